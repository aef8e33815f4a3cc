from dataclasses import replace
from typing import Any

from comfy_api.latest import io

from ..boomvvt_core.config import DEFAULTS, TryOnConfig
from ..boomvvt_core.messages import LOG, capitalised
from ..boomvvt_core.pipeline.frame_rate import at_rate
from ..boomvvt_core.pipeline.job_inputs import check_inputs
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pipeline.result import write_video
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import marking, panel_store, panels, sockets
from .checks_first import ChecksFirst
from .downstream import check_redos
from .families import take_backbone
from .feedback import NodeProgress
from .keep import keep_of, with_clicks
from .model_choices import sam_choices, sam_settings
from .widgets import seed_widget, widget


class VideoSamplerNode(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTVideoSampler",
            display_name="Video Sampler (BooM-VVT)",
            category=sockets.MENU,
            description="Carries the dressed keyframes through the whole clip with Wan 2.2 Animate or Bernini-R.",
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="Wan 2.2 Animate, with the lightx2v LoRA or the BooM-VVT video LoRAs. "
                    "Or Bernini-R: the 1.3B, or the 14B's high-noise expert.",
                ),
                io.Clip.Input("clip", tooltip="The umT5 text encoder."),
                io.Vae.Input("vae", tooltip="The Wan 2.1 VAE."),
                io.ClipVision.Input("clip_vision", optional=True, tooltip="CLIP ViT-H, for Wan 2.2 Animate."),
                sockets.Keyframes.Input(
                    "keyframes", lazy=True, tooltip="Dressed keyframes. They bring the clip with them."
                ),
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
                sockets.clicks_input("keep_clicks", "Clicks on things to leave as they are (+), and beside them (-)."),
                widget("autotune", optional=True, advanced=True),
                io.Model.Input("low_noise_model", optional=True, tooltip="Bernini-R 14B's second expert."),
            ],
            outputs=[
                io.Video.Output("video", tooltip="The finished clip, with the source's size, timing and sound."),
                sockets.Render.Output("render", tooltip="The lossless crops, to composite again without sampling."),
                io.String.Output("summary", tooltip="The route and the steps that were used."),
            ],
            hidden=sockets.HIDDEN,
            has_intermediate_output=True,
        )

    @classmethod
    def check(cls, **inputs: Any) -> tuple[Any, TryOnConfig]:
        backbone = take_backbone(cls.hidden, inputs)
        keyframes = inputs.pop("keyframes")
        sam = inputs.pop("sam")
        marking.checked_clicks(cls.hidden, inputs.pop("keep_clicks", ""), sam)
        keep = keep_of(cls.hidden, inputs.pop("keep", None))
        whole_frame = not inputs.pop("crop")
        config = TryOnConfig(whole_frame=whole_frame, keep=keep, **sam_settings(sam, with_tracker=True), **inputs)
        backbone.check(config)
        if clip := keyframes.clip if keyframes else marking.early_clip(cls.hidden):
            check_inputs(clip, config)
            check_redos(cls.hidden, len(keyframes.frames if keyframes else clip))
        return backbone, config

    @classmethod
    def execute(cls, keyframes: Keyframes, sam: str, keep_clicks: str = "", **inputs: Any) -> io.NodeOutput:
        backbone, config = cls.check(keyframes=keyframes, sam=sam, **inputs)
        if backbone.warning:
            LOG.warning(backbone.warning)
        progress = NodeProgress(cls.hidden)
        pipeline = TryOnPipeline(None, backbone, progress=progress)
        config = replace(config, keep=with_clicks(config.keep, keep_clicks, pipeline, keyframes.clip, sam))
        area = pipeline.measure_edit_area(keyframes, config)
        with progress.previewing():
            render = pipeline.sample_video(keyframes, area, config, encode=True)
        render = pipeline.composite(render, config).render
        video = sockets.video_of(render, write_video, progress)
        summary = at_rate(backbone, keyframes.subject.rate, config).describe(config)
        shown = panels.windows(cls.hidden, render, config.redo)
        notes = f"{capitalised(summary)}.", progress.cost, backbone.distillation.reason
        shown |= {"note": " ".join(filter(None, notes)), "warning": backbone.warning or ""}
        return io.NodeOutput(video, render, summary, ui=panel_store.show(cls.hidden, shown))
