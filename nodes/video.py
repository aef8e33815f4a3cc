from pathlib import Path
from typing import Any

import torch
from comfy_api.latest import InputImpl, io

from ..boomvvt_core.host.files import work_folder
from ..boomvvt_core.host.wan import VideoModels
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pipeline.planning import Framing, check_dressed, measured_area
from ..boomvvt_core.pipeline.render import Render
from ..boomvvt_core.pipeline.sampling import Sampling, VideoSampler
from ..boomvvt_core.region.matte import Pasting
from ..boomvvt_core.video.recipe import Route
from . import sockets
from .feedback import NodeProgress
from .model_choices import load_sam, sam_choices
from .upstream import names_speed_lora


def _video(render: Render, how: Pasting, progress: NodeProgress) -> Any:
    path = render.workspace.new_file(".mp4")
    render.write(Path(path), how, progress)
    return InputImpl.VideoFromFile(path)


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
            ],
            outputs=[
                io.Video.Output("video", tooltip="The finished clip, with the source's size, timing and sound."),
                sockets.Render.Output("render", tooltip="The lossless crops, to composite again without sampling."),
                io.String.Output("summary", tooltip="The route and the steps that were used."),
            ],
            hidden=[io.Hidden.unique_id, io.Hidden.prompt],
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
    ) -> io.NodeOutput:
        named = names_speed_lora(cls.hidden.prompt, cls.hidden.unique_id)
        how = Sampling(Route(route), seed, steps, distillation_merged, clothes_only, Framing(megapixels, crop), named)
        sampler = VideoSampler(VideoModels(model, clip, vae, clip_vision), how)
        check_dressed(keyframes)
        progress = NodeProgress(cls.hidden.unique_id)
        area = measured_area(keyframes, load_sam(sam), progress)
        render = sampler.run(keyframes, area, work_folder(), progress)
        video = _video(render, Pasting(), progress)
        progress.show(str(sampler))
        return io.NodeOutput(video, render, str(sampler))


class Composite(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        def distance(name: str, default: float, about: str) -> Any:
            return io.Float.Input(
                name, default=default, min=0, max=0.3, step=0.01, tooltip=f"{about}, in torso lengths."
            )

        return io.Schema(
            node_id="BoomVVTComposite",
            display_name="Composite (BooM-VVT)",
            category=sockets.MENU,
            description="Pastes a sampled try-on into the source again with other settings, and gives the matte.",
            inputs=[
                sockets.Render.Input("render", tooltip="From the video sampler."),
                distance("grow", Pasting.grow, "How far the matte reaches beyond the garment"),
                distance("feather", Pasting.feather, "How soft the matte's edge is"),
                io.Boolean.Input(
                    "follow_changes",
                    default=True,
                    tooltip="Also paste what visibly changed beside the garment, such as a swinging hem.",
                ),
                io.Boolean.Input("keep_face", default=True, tooltip="Keep the source's face."),
                io.Mask.Input(
                    "keep", optional=True, tooltip="Pixels that stay the source's: one mask, or one for every frame."
                ),
            ],
            outputs=[
                io.Video.Output("video", tooltip="The clip, composited with these settings."),
                io.Mask.Output("matte", tooltip="The matte as one small mask for every frame."),
                io.Video.Output("matte_video", tooltip="The matte at the source's size and timing."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls,
        render: Render,
        grow: float,
        feather: float,
        follow_changes: bool,
        keep_face: bool,
        keep: torch.Tensor | None = None,
    ) -> io.NodeOutput:
        how = Pasting(grow, feather, follow_changes, keep_face, None if keep is None else sockets.masks_of(keep))
        progress, matte_path = NodeProgress(cls.hidden.unique_id), render.workspace.new_file(".mp4")
        video = _video(render, how, progress)
        small = render.write_matte(Path(matte_path), how, progress)
        return io.NodeOutput(video, torch.from_numpy(small), InputImpl.VideoFromFile(matte_path))
