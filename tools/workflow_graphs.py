"""The shipped workflows: their groups, from left to right, and the nodes in each, from top to bottom."""

from typing import Any

from boomvvt_core.host import catalogue
from boomvvt_core.host.catalogue import ModelFile

Node = dict[str, Any]
Group = tuple[str, list[Node]]

SDPOSE = ModelFile("checkpoints", "Comfy-Org/SDPose", "checkpoints/sdpose_wholebody_fp16.safetensors", 0)
SAM_3 = ModelFile("checkpoints", "Comfy-Org/sam3.1", "checkpoints/sam3.1_multiplex_fp16.safetensors", 0)
TRY_ON_LORA = ModelFile("loras", "zwpro/boomvvt", "qwen-mv-tryon-lora/lora.safetensors", 0)
APPEARANCE_LORA = ModelFile("loras", "zwpro/boomvvt", "wan-animate-lora/appearance-transfer_lora.safetensors", 0)
LOCATION_LORA = ModelFile("loras", "zwpro/boomvvt", "wan-animate-lora/localization_lora.safetensors", 0)

START = (
    "Choose a **clip**, a **garment photo** and the **category**, then press **Run**. "
    "Get the consent of whoever is in the clip."
)
FIRST_USE = "DWPose (0.3 GB) and SAM (0.4 GB) are downloaded from Hugging Face on first use."
UNTESTED = "This pack has not yet been run with the real Wan, Qwen or DWPose weights."
ABOUT = {
    "Guided try-on": f"Needs only the public base models. Things that cross the garment are redrawn.\n\n{FIRST_USE}",
    "Mask-free try-on": "The paper's route. **The authors' three LoRAs are non-commercial (CC BY-NC-SA 4.0) and "
    "untested with this pack.** Their input layout is unknown: "
    "if the result is wrong, try another `layout` on their loader.\n\n"
    f"For the paper's own settings, set `stride` to 1, `method` to paper and `crop` off.\n\n{FIRST_USE}",
    "Keyframes only": f"Saves the dressed keyframes as stills, to try seeds and prompts.\n\n{FIRST_USE}",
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
        "links": {name: value for name, value in inputs.items() if isinstance(value, tuple)},
        "values": {n: v.name if isinstance(v, ModelFile) else v for n, v in inputs.items() if not isinstance(v, tuple)},
        "models": [{"name": file.name, "url": file.url, "directory": file.folder} for file in files],
    }


def inputs() -> list[Group]:
    # The clip's preview grows downwards to the clip's shape, so nothing sits below it.
    clip = [node("category", "PrimitiveNode", "Category"), node("clip", "LoadVideo", "Clip", 760, file="your_clip.mp4")]
    garment = [
        node("photo", "LoadImage", "Garment photo", 500, image="your_garment.png"),
        node("garment", "BoomVVTGarment", front=("photo", 0), front_alpha=("photo", 1)),
    ]
    return [("Your clip", clip), ("Your garment", garment)]


def _keyframes() -> Node:
    links = {"video": ("clip", 0), "poses": ("person", 0), "region": ("region", 0), "category": ("category", 0)}
    return node("keyframes", "BoomVVTKeyframes", "", 0, **links)


def analysis() -> Group:
    return "Find the person and the keyframes", [
        node("poses", "BoomVVTDWPose", video=("clip", 0)),
        node("person", "BoomVVTSelectPerson", poses=("poses", 0)),
        node("region", "BoomVVTGarmentRegion", video=("clip", 0), poses=("person", 0), category=("category", 0)),
        _keyframes(),
    ]


def core_analysis() -> list[Group]:
    pose = [
        node("frames", "GetVideoComponents", video=("clip", 0)),
        node("small", "ImageScaleToTotalPixels", image=("frames", 0), upscale_method="area", megapixels=0.3),
        node("sdpose", "CheckpointLoaderSimple", "Load SDPose", ckpt_name=SDPOSE),
        node("poses", "SDPoseKeypointExtractor", model=("sdpose", 0), vae=("sdpose", 2), image=("small", 0)),
        node("person", "BoomVVTSelectPerson", poses=("poses", 0)),
    ]
    region = [
        node("sam 3", "CheckpointLoaderSimple", "Load SAM 3", ckpt_name=SAM_3),
        node("worn", "CLIPTextEncode", "What is worn now", 110, clip=("sam 3", 1), text="shirt"),
        node("region", "SAM3_Detect", model=("sam 3", 0), image=("small", 0), conditioning=("worn", 0)),
        _keyframes(),
    ]
    return [("Find the person", pose), ("Find the garment and the keyframes", region)]


def dressing(with_lora: bool = False, save: bool = False) -> list[Group]:
    models = [
        node("qwen", "UNETLoader", unet_name=catalogue.IMAGE_MODEL),
        node(
            "lightning",
            "LoraLoaderModelOnly",
            "Lightning LoRA",
            model=("qwen", 0),
            lora_name=catalogue.IMAGE_SPEED_LORA,
        ),
        *[node("try-on lora", "BoomVVTTryOnLoraLoader", model=("lightning", 0), lora=TRY_ON_LORA)] * with_lora,
        node("qwen text", "CLIPLoader", clip_name=catalogue.IMAGE_TEXT_ENCODER, type="qwen_image"),
        node("qwen vae", "VAELoader", vae_name=catalogue.IMAGE_VAE),
    ]
    links = {
        "model": ("try-on lora" if with_lora else "lightning", 0),
        "clip": ("qwen text", 0),
        "vae": ("qwen vae", 0),
    }
    stills = {"filename_prefix": "BooM-VVT/keyframe"} if save else {}
    work = [
        node("dressed", "BoomVVTKeyframeTryOn", "", 420, **links, keyframes=("keyframes", 0), garment=("garment", 0)),
        node(
            "stills", "SaveImage" if save else "PreviewImage", "Dressed keyframes", 420, images=("dressed", 1), **stills
        ),
    ]
    return [("Image models", models), ("Dress the keyframes", work)]


def video(mask_free: bool = False, **settings: Any) -> list[Group]:
    if mask_free:
        lora = node(
            "lora", "BoomVVTVideoLoraLoader", model=("wan", 0), appearance=APPEARANCE_LORA, location=LOCATION_LORA
        )
    else:
        lora = node(
            "lora", "LoraLoaderModelOnly", "lightx2v LoRA", model=("wan", 0), lora_name=catalogue.VIDEO_SPEED_LORA
        )
    models = [
        node("wan", "UNETLoader", unet_name=catalogue.VIDEO_MODEL),
        lora,
        node("wan text", "CLIPLoader", clip_name=catalogue.VIDEO_TEXT_ENCODER, type="wan"),
        node("wan vae", "VAELoader", vae_name=catalogue.VIDEO_VAE),
        node("vision", "CLIPVisionLoader", clip_name=catalogue.CLIP_VISION),
    ]
    links = {"model": ("lora", 0), "clip": ("wan text", 0), "vae": ("wan vae", 0), "clip_vision": ("vision", 0)}
    work = [
        node("video", "BoomVVTVideoSampler", "", 0, **links, keyframes=("dressed", 0), **settings),
        node("result", "SaveVideo", "Result", 700, video=("video", 0), filename_prefix="BooM-VVT/try-on"),
    ]
    return [("Video models", models), ("Make the video", work)]


def _with_notes(name: str, groups: list[Group]) -> list[Group]:
    models = [model for _, nodes in groups for each in nodes for model in each["models"]]
    rows = "\n".join(f"- {model['directory']}: [{model['name']}]({model['url']})" for model in models)
    notes = [
        node("about", "MarkdownNote", name, 300, text=f"{START}\n\n{ABOUT[name]}\n\n{UNTESTED}"),
        node(
            "links", "MarkdownNote", "Models", 380, text=f"Put each file in that folder of `ComfyUI/models`.\n\n{rows}"
        ),
    ]
    return [("Read me", notes), *((f"{n}. {title}", nodes) for n, (title, nodes) in enumerate(groups, 1))]


_GRAPHS = {
    "Guided try-on": [*inputs(), analysis(), *dressing(), *video()],
    "Mask-free try-on": [*inputs(), analysis(), *dressing(with_lora=True), *video(mask_free=True)],
    "Keyframes only": [*inputs(), analysis(), *dressing(save=True)],
    "Guided try-on with SDPose and SAM 3": [*inputs(), *core_analysis(), *dressing(), *video(sam="none")],
}
WORKFLOWS = {name: _with_notes(name, groups) for name, groups in _GRAPHS.items()}
