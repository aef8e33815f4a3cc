"""Options that several commands share."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from ..config import TryOnConfig
from ..models.model_config import ModelConfig
from ..settings import settings_of, within

SETTINGS = settings_of(TryOnConfig) | settings_of(ModelConfig)
FRAMING = ("megapixels", "whole_frame")
ABOUT_PRESETS = {
    "light": "FLUX.2 klein and Bernini-R 1.3B, for a small card or disk",
    "tiny": "the miniature set, which knows only its own drawn world",
}


def add_settings(group: argparse._ActionsContainer, *names: str) -> None:
    """An option for each of those settings. Lists and words stay as they were typed, and the config checks them."""
    for name in names:
        setting = SETTINGS[name]
        flag = f"--{name.replace('_', '-')}"
        option: dict[str, Any] = {"help": setting.help.replace("%", "%%"), "default": setting.default}
        if isinstance(setting.default, bool):
            option["action"] = argparse.BooleanOptionalAction if setting.default else "store_true"
        elif isinstance(setting.metavar, tuple):
            option.update(nargs=len(setting.metavar), action="append", default=[], metavar=setting.metavar)
        elif setting.default == ():
            option.update(action="append", default=[], type=Path, metavar=setting.metavar)
        elif setting.choices:
            option["choices"] = setting.choices
        elif setting.bounds:
            option.update(type=_as_type(setting.check), metavar=setting.metavar)
        else:
            option.update(type=Path if setting.is_path else str, metavar=setting.metavar)
        if setting.default and not isinstance(setting.default, bool):
            option["help"] += " Default: %(default)s."
        group.add_argument(flag, **option)


def add_models(group: argparse._ActionsContainer, among: Collection[str] = ("default", "tiny")) -> None:
    about = "; ".join(f"{name}: {what}" for name, what in ABOUT_PRESETS.items() if name in among)
    group.add_argument("--models", choices=list(among), default="default", help=about)


def add_yes(group: argparse._ActionsContainer) -> None:
    group.add_argument("-y", "--yes", action="store_true", help="download missing models without asking")


def add_overwrite(group: argparse._ActionsContainer) -> None:
    group.add_argument("--overwrite", action="store_true", help="also replace files that BooM-VVT did not write")


def add_judge(
    parser: argparse.ArgumentParser, model: str = "the paper uses Qwen3-VL-32B", required: bool = True
) -> None:
    add = parser.add_argument_group("the vision-language model, which is sent your pictures").add_argument
    about = "an OpenAI-compatible server; its key goes in BOOMVVT_VLM_KEY"
    add("--vlm-url", required=required, metavar="URL", help=about)
    add("--vlm-model", required=required, metavar="NAME", help=model)
    add("--vlm-timeout", type=between(float, 0.01, 3600), default=120, metavar="SECONDS", help="default: %(default)s")


def between(kind: type, least: float, most: float) -> Callable[[str], Any]:
    return _as_type(within(kind, least, most))


def _as_type(check: Callable[[Any], Any]) -> Callable[[str], Any]:
    def parse(typed: str) -> Any:
        try:
            return check(typed)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse
