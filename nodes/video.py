from dataclasses import replace
from typing import Any

from comfy_api.latest import io

from ..boomvvt_core.host.files import work_folder
from ..boomvvt_core.host.wan import VideoModels
from ..boomvvt_core.kept.store import Store
from ..boomvvt_core.pipeline.areas import check_dressed, measured_area
from ..boomvvt_core.pipeline.exports import write_video
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pipeline.planning import Framing
from ..boomvvt_core.pipeline.sampling import Sampling, VideoSampler
from ..boomvvt_core.typed_lists import parse_seeds
from ..boomvvt_core.video.recipe import Route
from . import panels, sockets
from .feedback import NodeProgress
from .model_choices import load_sam, sam_choices
from .upstream import names_speed_lora, origin_of


class VideoSamplerNode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTVideoSampler",
            display_name="Video Sampler (BooM-VVT)",
            category=sockets.MENU,
            description="Carries the dressed keyframes through the whole clip with Wan 2.2 Animate, window by window.",
            inputs=[
                io.Model.Input("model", tooltip="Wan 2.2 Animate, with the lightx2v LoRA or the BooM-VVT video LoRAs."),
                io.Clip.Input("clip", tooltip="The umT5 text encoder."),
                io.Vae.Input("vae", tooltip="The Wan 2.1 VAE."),
                io.ClipVision.Input("clip_vision", tooltip="CLIP ViT-H."),
                sockets.Keyframes.Input("keyframes", tooltip="Dressed keyframes. They bring the clip with them."),
                io.Combo.Input(
                    "route",
                    [route.value for route in Route],
                    tooltip="guided needs only the base models. mask-free is the paper's, and needs the video LoRAs. "
                    "auto is mask-free when their loader is upstream.",
                ),
                sockets.seed_input(),
                io.Int.Input(
                    "steps",
                    default=0,
                    min=0,
                    max=200,
                    tooltip="0 means 6 on the guided route with a distillation LoRA, and otherwise 20.",
                ),
                io.Float.Input(
                    "megapixels",
                    default=Framing.megapixels,
                    min=0.01,
                    max=4,
                    step=0.01,
                    tooltip="The resolution that a whole frame would have. A crop never gets less than 480x640.",
                ),
                io.Boolean.Input(
                    "crop",
                    default=True,
                    tooltip="Sample only a box round the garment, which is faster. The paper samples the whole frame.",
                ),
                io.Combo.Input(
                    "sam",
                    sam_choices(),
                    tooltip="Finds the new garment on the keyframes. none goes only by what changed, "
                    "and can miss cloth of the background's colour.",
                ),
                io.Boolean.Input(
                    "clothes_only",
                    default=False,
                    advanced=True,
                    tooltip="Guided route: black out the clothes, not the person. Wan-Animate does not document this.",
                ),
                sockets.merged_input(),
                io.String.Input(
                    "redo",
                    default="",
                    optional=True,
                    tooltip="Windows to sample again, each with its own seed, as in: 3:7, 5:2. No other frame changes.",
                ),
                io.Boolean.Input(
                    "sparse",
                    default=False,
                    optional=True,
                    advanced=True,
                    tooltip="Experimental. Most steps denoise only what is near the garment: less work, but several GB "
                    "more RAM. It approximates the model, and has not been tried on real weights.",
                ),
            ],
            outputs=[
                io.Video.Output("video", tooltip="The finished clip, with the source's size, timing and sound."),
                sockets.Render.Output("render", tooltip="The lossless crops, to composite again without sampling."),
                io.String.Output("summary", tooltip="The route and the steps that were used."),
            ],
            hidden=[io.Hidden.unique_id, io.Hidden.prompt, io.Hidden.dynprompt],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        clip_vision: Any,
        keyframes: Keyframes,
        route: str,
        seed: int,
        steps: int,
        megapixels: float,
        crop: bool,
        sam: str,
        clothes_only: bool,
        distillation_merged: bool,
        redo: str = "",
        sparse: bool = False,
    ) -> io.NodeOutput:
        named = names_speed_lora(cls.hidden.prompt, cls.hidden.unique_id)
        how = Sampling(Route(route), seed, steps, distillation_merged, clothes_only, Framing(megapixels, crop), named)
        networks = {"model": model.model, "clip": clip.cond_stage_model, "vae": vae, "clip_vision": clip_vision}
        models = VideoModels(
            model, clip, vae, clip_vision, origin_of(cls.hidden.dynprompt, cls.hidden.unique_id, **networks)
        )
        sampler = VideoSampler(models, replace(how, redo=parse_seeds(redo, "window"), sparse=sparse))
        check_dressed(keyframes)
        progress, store = NodeProgress(cls.hidden.unique_id), Store(work_folder())
        render = sampler.run(keyframes, measured_area(keyframes, load_sam(sam), progress, store), store, progress)
        video = sockets.video_of(render, write_video, progress)
        progress.show(str(sampler))
        return io.NodeOutput(video, render, str(sampler), ui=panels.windows(render))
