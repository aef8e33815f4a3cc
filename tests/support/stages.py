"""The two diffusion stages, on components that a test has built."""

from boomvvt_core.host.distillation import Distillation
from boomvvt_core.models.qwen_edit.editor import LoadedQwenEdit
from boomvvt_core.models.wan_animate.backbone import LoadedWanAnimate
from boomvvt_core.pipeline.edit_area import measured_area
from boomvvt_core.pipeline.keyframe_edit import dress_keyframes
from boomvvt_core.pipeline.video_sampling import sample_video

WITH_SPEED_LORA = Distillation(True, "")


def dress(keyframes, garment, components, config, cache, distillation=WITH_SPEED_LORA):
    editor = LoadedQwenEdit(components, distillation)
    return dress_keyframes(keyframes, garment, keyframes.category, editor, config, cache)


def sample(keyframes, components, config, cache, **given):
    backbone = LoadedWanAnimate(components, WITH_SPEED_LORA)
    return sample_video(keyframes, measured_area(keyframes, None), backbone, config, cache, **given)
