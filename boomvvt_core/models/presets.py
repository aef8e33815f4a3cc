"""The values of --models. Classes are named and not imported, so that listing them imports no torch."""

from pkgutil import resolve_name
from typing import Any

from ..errors import UserError
from ..messages import listed

PRESETS = {
    "default": ("qwen_edit.editor:QwenEdit", "wan_animate.backbone:WanAnimate"),
    "tiny": ("qwen_edit.editor:TinyQwenEdit", "wan_animate.backbone:TinyWanAnimate"),
}


def models_of(preset: str, **options: Any) -> tuple[Any, Any]:
    """An ImageEditor and a VideoBackbone. `options` are those of ModelConfig."""
    if preset not in PRESETS:
        raise UserError(f"There is no preset '{preset}'. Choose one of: {listed(PRESETS)}.")
    editor, backbone = (resolve_name(f"{__package__}.{name}") for name in PRESETS[preset])
    return editor(**options), backbone(**options)
