from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.config import DEFAULTS, TryOnConfig
from ..boomvvt_core.host.distillation import find_distillation
from ..boomvvt_core.media.writer import check_writable
from ..boomvvt_core.models.wan_animate.backbone import LoadedWanAnimate
from ..boomvvt_core.models.wan_animate.components import WanComponents
from ..boomvvt_core.models.wan_animate.spec import WAN
from ..boomvvt_core.pipeline.frame_rate import at_rate
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pipeline.result import write_video
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import panels, sockets
from .feedback import NodeProgress
from .model_choices import sam_choices, sam_settings
from .upstream import files_behind, origin_of
from .widgets import seed_widget, widget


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
                widget("route"),
                seed_widget(),
                widget("steps"),
                widget("megapixels"),
                io.Boolean.Input(
                    "crop",
                    default=not DEFAULTS.whole_frame,
                    tooltip="Sample only a box round the garment, which is faster. The paper samples the whole frame.",
                ),
                io.Combo.Input(
                    "sam",
                    sam_choices(),
                    tooltip="Finds the new garment, which SAM 2.1 then tracks. none goes by the pose and the change, "
                    "and also pastes hands and hair that lie near the garment.",
                ),
                widget("clothes_only", advanced=True),
                widget("distillation_merged", advanced=True),
                widget("redo", optional=True),
                widget("sparse", optional=True, advanced=True),
                io.Mask.Input(
                    "keep",
                    optional=True,
                    tooltip="A bag or a prop to leave as it is. The model sees it, and draws no other.",
                ),
                widget("quality", optional=True),
                widget("every_frame", optional=True, advanced=True),
            ],
            outputs=[
                io.Video.Output("video", tooltip="The finished clip, with the source's size, timing and sound."),
                sockets.Render.Output("render", tooltip="The lossless crops, to composite again without sampling."),
                io.String.Output("summary", tooltip="The route and the steps that were used."),
            ],
            hidden=[io.Hidden.unique_id, io.Hidden.dynprompt],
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
        keep: torch.Tensor | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        graph = cls.hidden.dynprompt
        networks = {"model": model.model, "clip": clip.cond_stage_model, "vae": vae, "clip_vision": clip_vision}
        components = WanComponents(model, clip, vae, clip_vision, origin_of(graph, cls.hidden.unique_id, **networks))
        files = files_behind(graph, cls.hidden.unique_id)
        distillation = find_distillation(model, WAN, files.checkpoints, files.loras, distillation_merged)
        backbone = LoadedWanAnimate(components, distillation)
        config = TryOnConfig(
            route=route,
            seed=seed,
            steps=steps,
            megapixels=megapixels,
            whole_frame=not crop,
            clothes_only=clothes_only,
            redo=redo,
            sparse=sparse,
            keep=None if keep is None else sockets.masks_of(keep),
            **sam_settings(sam),
            **settings,
        )
        backbone.check(config)  # before SAM takes its time
        check_writable(keyframes.clip)

        progress = NodeProgress(cls.hidden.unique_id)
        pipeline = TryOnPipeline(None, backbone, progress=progress)
        render = pipeline.sample_video(keyframes, pipeline.measure_edit_area(keyframes, config), config)
        render = pipeline.composite(render, config).render
        video = sockets.video_of(render, write_video, progress)
        summary = at_rate(backbone, keyframes.subject.rate, config).describe(config)
        progress.show(summary)
        return io.NodeOutput(video, render, summary, ui=panels.windows(render, distillation.reason))
