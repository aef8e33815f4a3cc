"""Widgets, made from the same settings as the command line's options."""

from typing import Any

from comfy_api.latest import io

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.models.model_config import ModelConfig
from ..boomvvt_core.settings import settings_of

SETTINGS = settings_of(TryOnConfig) | settings_of(ModelConfig)


def widget(name: str, id: str = "", **details: Any) -> Any:
    """`id` is the input's name, where it is not the setting's."""
    setting = SETTINGS[name]
    id = id or name
    details = {"tooltip": setting.help, "default": setting.default} | details
    if setting.choices:
        return io.Combo.Input(id, list(setting.choices), **details)
    if setting.bounds:
        least, most, step = setting.bounds
        kind = io.Int if isinstance(setting.default, int) else io.Float
        return kind.Input(id, min=least, max=most, step=step, **details)
    if isinstance(setting.default, bool):
        return io.Boolean.Input(id, **details)
    return io.String.Input(id, **details)


def seed_widget() -> Any:
    return widget("seed", control_after_generate=io.ControlAfterGenerate.fixed)
