"""The table of models, and the values of --models. Folders are only named, so that listing them imports no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import UserError
from ..messages import listed

if TYPE_CHECKING:
    from .family import Family, Plugged
    from .specimen import Specimen

IMAGE_EDITORS = {
    "qwen": "qwen_edit",
    "klein": "klein",
}
VIDEO_BACKBONES = {
    "animate": "wan_animate",
    "bernini": "bernini",
}
PRESETS = {
    "default": ("qwen", "animate"),
    "light": ("klein", "bernini"),
    "tiny": ("qwen", "animate"),
}
MODELS = IMAGE_EDITORS | VIDEO_BACKBONES
AUTO = "auto"


def named(name: str) -> Any:
    """As in "klein.networks:tiny_klein". `pkgutil.resolve_name` refuses the name that ComfyUI gives a pack."""
    module, attribute = name.split(":")
    return getattr(import_module(f".{module}", __package__), attribute)


def family_of(name: str) -> "Family":
    return named(f"{MODELS[name]}.family:FAMILY")


def all_families() -> list["Family"]:
    return [family_of(name) for name in MODELS]


def names_of(preset: str, image_editor: str = AUTO, video_backbone: str = AUTO) -> tuple[str, str]:
    if preset not in PRESETS:
        raise UserError(f"There is no preset '{preset}'. Choose one of: {listed(PRESETS)}.")
    editor, backbone = PRESETS[preset]
    return editor if image_editor == AUTO else image_editor, backbone if video_backbone == AUTO else video_backbone


def models_of(preset: str, **options: Any) -> tuple[Any, Any]:
    """An ImageEditor and a VideoBackbone. `options` are those of ModelConfig."""
    from .model_config import ModelConfig

    config = ModelConfig(**options)
    families = map(family_of, names_of(preset, config.image_editor, config.video_backbone))
    editor, backbone = (family.presets.get(preset, family.presets["default"])(**options) for family in families)
    return editor, backbone


def plugged_into(table: dict[str, str], plugged: "Plugged") -> Any:
    """The ImageEditor or the VideoBackbone of that table whose class the MODEL has."""
    from ..host.model_spec import WrongModelError, class_of

    families = {family.spec.model_class: family for family in map(family_of, table)}
    wanted = [family.spec for family in families.values()]
    found = class_of(plugged.model.model)
    if found not in families:
        raise WrongModelError(wanted, f"a {found} model")
    try:
        return families[found].plugged(plugged)
    except WrongModelError as error:
        if plugged.low_noise_model:
            raise
        # A sibling of one model may have been meant for the other.
        raise WrongModelError(wanted, error.found) from None


def specimens_of(name: str, small: bool) -> list["Specimen"]:
    """ComfyUI must have been started."""
    listing = family_of(name).specimens
    return named(listing)(small) if listing else []
