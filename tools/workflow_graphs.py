"""The shipped workflows: their groups, from left to right, and the nodes in each, from top to bottom."""

from typing import Any

from boomvvt_core.host.model_files import ModelFile
from boomvvt_core.models.bernini import spec as bernini
from boomvvt_core.models.klein.spec import KLEIN
from boomvvt_core.models.qwen_edit import spec as qwen
from boomvvt_core.models.wan_animate import spec as wan
from boomvvt_core.models.wan_base.spec import VIDEO_TEXT_ENCODER, VIDEO_VAE

Node = dict[str, Any]
Group = tuple[str, list[Node]]
Models = tuple[list[Node], dict[str, Any]]  # their loaders, and the links from those to the node that uses them

SDPOSE = ModelFile("checkpoints", "Comfy-Org/SDPose", "checkpoints/sdpose_wholebody_fp16.safetensors", 0)
SAM_3 = ModelFile("checkpoints", "Comfy-Org/sam3.1", "checkpoints/sam3.1_multiplex_fp16.safetensors", 0)
TRY_ON_LORA = ModelFile("loras", "zwpro/boomvvt", "qwen-mv-tryon-lora/lora.safetensors", 0)
APPEARANCE_LORA = ModelFile("loras", "zwpro/boomvvt", "wan-animate-lora/appearance-transfer_lora.safetensors", 0)
LOCATION_LORA = ModelFile("loras", "zwpro/boomvvt", "wan-animate-lora/localization_lora.safetensors", 0)

CONSENT = "Get the consent of whoever is in the clip."
START = (
    "Choose a **clip** and a **garment photo**, which are marked red until you do, and the **category**. "
    "Then press **Run**. "
    f"To look before you wait, press **Run to here** on a node. {CONSENT}"
)
FIRST_USE = "DWPose, SAM, SAM 2.1 and DINOv2 (1 GB in all) are downloaded from Hugging Face on first use."
UNTESTED = "This pack has not yet been run with the real weights of its diffusion models, or DWPose's."
FOR_SHOPS = "Mask-free try-on for shops"
LIGHT = "Light try-on"
ABOUT = {
    FOR_SHOPS: "FLUX.2 klein 4B dresses the stills, and Bernini-R 14B edits the clip from them with no mask. "
    "**Every model is Apache-2.0**, in 52 GB. klein 9B is non-commercial.\n\n"
    "**The video is some 15 to 40 times the work of Guided try-on's.** The Video Sampler gives the figure for your "
    f"clip as it starts. Look at the stills first, and then at a `draft`.\n\n{FIRST_USE}",
    LIGHT: "The smallest download, 23 GB: FLUX.2 klein 4B, and Bernini-R 1.3B, which needs no mask. "
    "**Every model is Apache-2.0.** Bernini's makers find the 1.3B weaker on people than the 14B.\n\n"
    "**It is small but not quick: the video is some 3 to 8 times the work of Guided try-on's.** The Video Sampler "
    f"gives the figure for your clip as it starts.\n\n{FIRST_USE}",
    "Guided try-on": f"Try-on, with every stage laid out. Needs only the public base models.\n\n{FIRST_USE}",
    "Mask-free try-on": "The paper's route. **The authors' three LoRAs are non-commercial (CC BY-NC-SA 4.0) and "
    "untested with this pack.** Their input layout is unknown: "
    "if the result is wrong, try another `layout` on their loader.\n\n"
    f"For the paper's own settings, set `stride` to 1, `method` to paper and `crop` off.\n\n{FIRST_USE}",
    "Keyframes only": f"Saves the dressed keyframes as stills, to try seeds and prompts.\n\n{FIRST_USE}",
    "Layered try-on": "Each Keyframe Try-On adds one garment, from inner to outer, and has its own `category`. "
    "**Category** says what is replaced in the clip: `upper` for a top and a coat, `full` if the trousers change too. "
    f"Copy a layer's nodes to add another.\n\n{FIRST_USE}",
    "Cross-category try-on": "For a garment of another kind than the one worn, such as a dress in place of a top and "
    "trousers. **Category** must cover all that is replaced, and `description` should name the new garment and its "
    f"length. To replace a dress with two pieces, use Layered try-on.\n\n{FIRST_USE}",
    "Front and back try-on": f"For a clip in which the person turns round. Give a photo of each side.\n\n{FIRST_USE}",
    "Try-on for an editor": "Also saves ProRes masters, the matte, a side-by-side, and the layer as PNG frames. "
    "Connect a mask to Composite's `keep` for whatever must stay the source's. Changing Composite samples nothing "
    f"again.\n\n{FIRST_USE}",
    "Guided try-on with SDPose and SAM 3": "Core's SDPose and SAM 3 find the pose and the garment. "
    "In **What is worn now**, name the garment to be replaced.\n\n"
    "They hold every frame in memory, so use a short clip with one person in it.",
}


def node(key: str, kind: str, title: str = "", height: int = 0, **inputs: Any) -> Node:
    """An input is a widget's value, a ModelFile, or a link as (node's key, output's index)."""
    files = [value for value in inputs.values() if isinstance(value, ModelFile)]
    return {
        "key": key,
        "type": kind,
        "title": title,
        "height": height,
        "labels": {},
        "links": {name: value for name, value in inputs.items() if isinstance(value, tuple)},
        "values": {n: v.name if isinstance(v, ModelFile) else v for n, v in inputs.items() if not isinstance(v, tuple)},
        "models": [{"name": file.name, "url": file.url, "directory": file.folder} for file in files],
    }


def clip(category: str = "upper") -> Group:
    # The clip's preview grows downwards to the clip's shape, so nothing sits below it.
    chosen = node("category", "PrimitiveNode", "Category", category=category)
    return "Your clip", [
        chosen,
        node("clip", "LoadVideo", "Clip", 760, file="your_clip.mp4") | {"labels": {"file": "clip"}},
    ]


def garment(key: str = "garment", description: str = "", with_back: bool = False) -> Group:
    sides = {"front": ("Garment photo", f"your_{key}.png")} | (
        {"back": ("Its back", f"your_{key}_back.png")} if with_back else {}
    )
    photos = [
        node(f"{key} {side}", "LoadImage", title, 400, image=file) | {"labels": {"image": "photo"}}
        for side, (title, file) in sides.items()
    ]
    links: dict[str, Any] = {side: (f"{key} {side}", 0) for side in sides}
    return f"Your {key}", [*photos, node(key, "BoomVVTGarment", description=description, **links)]


def _person() -> Node:
    return node("person", "BoomVVTSelectPerson", "", 400, poses=("poses", 0), video=("clip", 0))


def _keyframes() -> Node:
    links = {"video": ("clip", 0), "poses": ("person", 0), "region": ("region", 0), "category": ("category", 0)}
    return node("keyframes", "BoomVVTKeyframes", "", 800, **links)


def analysis() -> list[Group]:
    region = node("region", "BoomVVTGarmentRegion", video=("clip", 0), poses=("person", 0), category=("category", 0))
    person = [node("poses", "BoomVVTDWPose", video=("clip", 0)), _person()]
    return [("Find the person", person), ("Pick the keyframes", [region, _keyframes()])]


def core_analysis() -> list[Group]:
    pose = [
        node("frames", "GetVideoComponents", video=("clip", 0)),
        node("small", "ImageScaleToTotalPixels", image=("frames", 0), upscale_method="area", megapixels=0.3),
        node("sdpose", "CheckpointLoaderSimple", "Load SDPose", ckpt_name=SDPOSE),
        node("poses", "SDPoseKeypointExtractor", model=("sdpose", 0), vae=("sdpose", 2), image=("small", 0)),
        _person(),
    ]
    region = [
        node("sam 3", "CheckpointLoaderSimple", "Load SAM 3", ckpt_name=SAM_3),
        node("worn", "CLIPTextEncode", "What is worn now", 110, clip=("sam 3", 1), text="shirt"),
        node("region", "SAM3_Detect", model=("sam 3", 0), image=("small", 0), conditioning=("worn", 0)),
        _keyframes(),
    ]
    return [("Find the person", pose), ("Find the garment and the keyframes", region)]


def qwen_models(with_lora: bool = False) -> Models:
    models = [
        node("qwen", "UNETLoader", unet_name=qwen.IMAGE_MODEL),
        node(
            "lightning",
            "LoraLoaderModelOnly",
            "Lightning LoRA",
            model=("qwen", 0),
            lora_name=qwen.IMAGE_SPEED_LORA,
        ),
        *(
            [node("try-on lora", "BoomVVTTryOnLoraLoader", model=("lightning", 0), lora=TRY_ON_LORA)]
            if with_lora
            else []
        ),
        node("qwen text", "CLIPLoader", clip_name=qwen.IMAGE_TEXT_ENCODER, type="qwen_image"),
        node("qwen vae", "VAELoader", vae_name=qwen.IMAGE_VAE),
    ]
    links: dict[str, Any] = {
        "model": ("try-on lora" if with_lora else "lightning", 0),
        "clip": ("qwen text", 0),
        "vae": ("qwen vae", 0),
    }
    return models, links


def klein_models() -> Models:
    models = [
        node("klein", "UNETLoader", unet_name=KLEIN.model_file),
        node("klein text", "CLIPLoader", clip_name=KLEIN.text_encoder_file, type=KLEIN.text_encoder_type),
        node("klein vae", "VAELoader", vae_name=KLEIN.vae_file),
    ]
    return models, {"model": ("klein", 0), "clip": ("klein text", 0), "vae": ("klein vae", 0)}


def dressing(chosen: Models | None = None, save: bool = False, layered: bool = False) -> list[Group]:
    models, links = chosen or qwen_models()

    def layer(key: str, after: str, garment: str, **settings: Any) -> Node:
        return node(
            key, "BoomVVTKeyframeTryOn", "", 1000, **links, keyframes=(after, 0), garment=(garment, 0), **settings
        )

    if layered:
        inner = layer("inner", "keyframes", "garment", category="upper")
        outer = layer("dressed", "inner", "coat", category="outer")
        return [("Image models", models), ("Put on the inner layer", [inner]), ("Put on the outer layer", [outer])]
    stills = node("stills", "SaveImage", "Stills", 420, images=("dressed", 1), filename_prefix="BooM-VVT/keyframe")
    work = [("Dress the keyframes", [layer("dressed", "keyframes", "garment")])]
    if save:
        work.append(("Save them", [stills]))
    return [("Image models", models), *work]


def animate_models(mask_free: bool = False) -> Models:
    if mask_free:
        lora = node(
            "lora", "BoomVVTVideoLoraLoader", model=("wan", 0), appearance=APPEARANCE_LORA, location=LOCATION_LORA
        )
    else:
        lora = node("lora", "LoraLoaderModelOnly", "lightx2v LoRA", model=("wan", 0), lora_name=wan.VIDEO_SPEED_LORA)
    models = [
        node("wan", "UNETLoader", unet_name=wan.VIDEO_MODEL),
        lora,
        *_wan_encoders(),
        node("vision", "CLIPVisionLoader", clip_name=wan.CLIP_VISION),
    ]
    return models, {"model": ("lora", 0), "clip": ("wan text", 0), "vae": ("wan vae", 0), "clip_vision": ("vision", 0)}


def bernini_models(light: bool = False) -> Models:
    links = {"model": ("bernini", 0), "clip": ("wan text", 0), "vae": ("wan vae", 0)}
    if light:
        return [node("bernini", "UNETLoader", unet_name=bernini.SMALL.model_file), *_wan_encoders()], links
    experts = [
        node("bernini", "UNETLoader", "High-noise expert", unet_name=bernini.BERNINI.model_file),
        node("low noise", "UNETLoader", "Low-noise expert", unet_name=bernini.LOW_NOISE.model_file),
    ]
    return [*experts, *_wan_encoders()], links | {"low_noise_model": ("low noise", 0)}


def _wan_encoders() -> list[Node]:
    return [
        node("wan text", "CLIPLoader", clip_name=VIDEO_TEXT_ENCODER, type="wan"),
        node("wan vae", "VAELoader", vae_name=VIDEO_VAE),
    ]


def video(chosen: Models | None = None, for_editor: bool = False, **settings: Any) -> list[Group]:
    models, links = chosen or animate_models()
    sampler = node("video", "BoomVVTVideoSampler", "", 1100, **links, keyframes=("dressed", 0), **settings)
    saving = _for_editor() if for_editor else [_saved("Result", "try-on", ("video", 0))]
    made, output = ("pasted", 3) if for_editor else ("video", 1)
    review = node("review", "BoomVVTReview", "", 800, render=(made, output), video=(made, 0))
    return [("Video models", models), ("Make the video", [sampler]), *saving, ("Review it", [review])]


def _saved(title: str, name: str, video: tuple[str, int]) -> Group:
    return title, [node(name, "SaveVideo", title, 700, video=video, filename_prefix=f"BooM-VVT/{name}")]


def _for_editor() -> list[Group]:
    compositing = [
        node("pasted", "BoomVVTComposite", render=("video", 1)),
        node("pair", "BoomVVTSideBySide", render=("pasted", 3)),
        node("layer", "BoomVVTSaveLayer", "", 400, render=("pasted", 3)),
    ]
    saved = (
        ("Result", "try-on", ("pasted", 0)),
        ("Matte", "matte", ("pasted", 2)),
        ("Side by side", "side-by-side", ("pair", 0)),
    )
    masters = [
        node(
            f"{content} master",
            "BoomVVTSaveMaster",
            f"ProRes {content}",
            160,
            render=("pasted", 3),
            content=content,
            filename_prefix=f"BooM-VVT/{content}-master",
        )
        for content in ("video", "layer")
    ]
    return [("Composite", compositing), ("Masters", masters), *(_saved(*each) for each in saved)]


def _with_notes(name: str, groups: list[Group]) -> list[Group]:
    models = [model for _, nodes in groups for each in nodes for model in each["models"]]
    rows = "\n".join(f"- {model['directory']}: [{model['name']}]({model['url']})" for model in models)
    notes = [
        node("about", "MarkdownNote", name, 380, text=f"{START}\n\n{ABOUT[name]}\n\n{UNTESTED}"),
        node(
            "links", "MarkdownNote", "Models", 380, text=f"Put each file in that folder of `ComfyUI/models`.\n\n{rows}"
        ),
    ]
    return [("Read me", notes), *((f"{n}. {title}", nodes) for n, (title, nodes) in enumerate(groups, 1))]


_GRAPHS = {
    "Guided try-on": [clip(), garment(), *analysis(), *dressing(), *video()],
    "Mask-free try-on": [
        clip(),
        garment(),
        *analysis(),
        *dressing(qwen_models(with_lora=True)),
        *video(animate_models(mask_free=True)),
    ],
    FOR_SHOPS: [clip(), garment(), *analysis(), *dressing(klein_models()), *video(bernini_models())],
    LIGHT: [clip(), garment(), *analysis(), *dressing(klein_models()), *video(bernini_models(light=True))],
    "Keyframes only": [clip(), garment(), *analysis(), *dressing(save=True)],
    "Layered try-on": [
        clip(),
        garment(),
        garment("coat", "a coat, worn open"),
        *analysis(),
        *dressing(layered=True),
        *video(),
    ],
    "Cross-category try-on": [
        clip("full"),
        garment(description="a knee-length dress"),
        *analysis(),
        *dressing(),
        *video(),
    ],
    "Front and back try-on": [clip(), garment(with_back=True), *analysis(), *dressing(), *video()],
    "Try-on for an editor": [clip(), garment(), *analysis(), *dressing(), *video(for_editor=True)],
    "Guided try-on with SDPose and SAM 3": [clip(), garment(), *core_analysis(), *dressing(), *video(sam="none")],
}
WORKFLOWS = {name: _with_notes(name, groups) for name, groups in _GRAPHS.items()}

FIRST = "Try-on"
APP = f"{FIRST}.app"
BLUEPRINT = "Video Try-On (BooM-VVT)"
# The templates, each with what its card says. The other workflows go to workflows/more.
CARDS = {
    FIRST: "Start here: a clip, a photo, Run",
    APP: "The same as a form, with no nodes",
    "Guided try-on": "Every stage laid out, for control",
    "Layered try-on": "Several garments, inner to outer",
    "Try-on for an editor": "Also ProRes, a matte and a layer",
    "Mask-free try-on": "The paper's route, with its LoRAs",
    FOR_SHOPS: "No mask, and all Apache-2.0",
    LIGHT: "23 GB of models, for a small card",
}
# Guided try-on, with all but these few nodes in a subgraph. A place is x, y, width and height on a 1440x900 screen.
ONE_SCREEN = {
    "groups": [
        ("Read me", [node("about", "MarkdownNote", "Read me", text=f"{CONSENT} {UNTESTED}")]),
        *((title, [each for each in nodes if each["key"] != "category"]) for title, nodes in _GRAPHS["Guided try-on"]),
    ],
    "name": BLUEPRINT,
    "description": "Puts the garment in a photo on the person in a clip. Connect Review to choose and to check.",
    "inputs": {
        "video": [("poses", "video"), ("person", "video"), ("region", "video"), ("keyframes", "video")],
        "photo": [("garment", "front")],
        "photo_of_back": [("garment", "back")],
        "category": [("region", "category"), ("keyframes", "category")],
        "quality": [("video", "quality")],  # not the stills', so that those approved for a draft stay
        "seed": [("dressed", "seed"), ("video", "seed")],
        "description": [("garment", "description")],
    },
    "outputs": {"video": ("video", 0), "render": ("video", 1)},
    "places": {
        "clip": (0, 0, 225, 460),
        "about": (0, 580, 225, 100),
        "garment front": (245, 0, 245, 340),
        "host": (245, 415, 245, 265),
        "try-on": (1040, 60, 225, 380),
        "review": (510, 0, 510, 680),
    },
}
