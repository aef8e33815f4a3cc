"""The image editor and the video backbone, from the networks that are plugged into a node."""

from typing import Any

from ..boomvvt_core.host.distillation import find_distillation
from ..boomvvt_core.models.qwen_edit.components import QwenComponents
from ..boomvvt_core.models.qwen_edit.editor import LoadedQwenEdit
from ..boomvvt_core.models.qwen_edit.spec import QWEN
from ..boomvvt_core.models.wan_animate.backbone import LoadedWanAnimate
from ..boomvvt_core.models.wan_animate.components import WanComponents
from ..boomvvt_core.models.wan_animate.spec import WAN
from .upstream import files_behind, origin_of


def editor_of(hidden: Any, model: Any, clip: Any, vae: Any, merged: bool) -> LoadedQwenEdit:
    origin = origin_of(hidden.dynprompt, hidden.unique_id, model=model.model, clip=clip.cond_stage_model, vae=vae)
    components = QwenComponents(model, clip, vae, origin)
    files = files_behind(hidden.dynprompt, hidden.unique_id)
    distillation = find_distillation(model, QWEN, files.checkpoints, files.loras, merged)
    return LoadedQwenEdit(components, distillation, files.checkpoints)


def backbone_of(hidden: Any, model: Any, clip: Any, vae: Any, clip_vision: Any, merged: bool) -> LoadedWanAnimate:
    networks = {"model": model.model, "clip": clip.cond_stage_model, "vae": vae, "clip_vision": clip_vision}
    components = WanComponents(model, clip, vae, clip_vision, origin_of(hidden.dynprompt, hidden.unique_id, **networks))
    files = files_behind(hidden.dynprompt, hidden.unique_id)
    return LoadedWanAnimate(components, find_distillation(model, WAN, files.checkpoints, files.loras, merged))
