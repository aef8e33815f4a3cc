"""The kinds of setting. Each has one default, check and description, which make both its option and its widget."""

import operator
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from .errors import UserError
from .messages import listed

LARGEST_SEED = 2**64 - 1


@dataclass(frozen=True)
class Setting:
    default: Any  # as a user would type it
    help: str
    check: Callable[[Any], Any]  # from typed text or a Python value to the value that stages read
    metavar: str | tuple[str, ...] = ""  # several, for an option that takes as many values and may be repeated
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float, float] | None = None  # least, most and a widget's step
    is_path: bool = False


class Settings:
    """A frozen dataclass whose fields are made by the functions below, and are checked when it is built."""

    def __post_init__(self) -> None:
        for name, setting in settings_of(type(self)).items():
            try:
                object.__setattr__(self, name, setting.check(getattr(self, name)))
            except (ValueError, TypeError) as error:
                raise UserError(f"`{name}`: {error}.") from None


def settings_of(config_class: Any) -> dict[str, Setting]:
    return {each.name: each.metadata["setting"] for each in fields(config_class)}


def changed_settings(config: Any) -> dict[str, Any]:
    """Those that are not at their default. A choice is given as its text."""
    usual = type(config)()
    values = {name: getattr(config, name) for name in settings_of(config)}
    changed = {name: value for name, value in values.items() if value != getattr(usual, name)}
    return {name: str(value) if isinstance(value, str) else value for name, value in changed.items()}


def setting(default: Any, help: str, check: Callable[[Any], Any], metavar: Any = "", **details: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(default, help, check, metavar, **details)})


def switch(default: bool, help: str) -> Any:
    def check(value: Any) -> bool:
        if value not in (True, False):
            raise ValueError(f"{value!r} is not True or False")
        return bool(value)

    return setting(default, help, check)


def number(default: float, least: float, most: float, help: str, step: float = 1, metavar: str = "N") -> Any:
    return setting(default, help, within(type(default), least, most), metavar, bounds=(least, most, step))


def choice(default: str, among: Iterable[str], help: str) -> Any:
    check = one_of(among)
    return setting(str(default), help, check, choices=tuple(map(str, among)))


def text(help: str) -> Any:
    return setting("", help, str.__str__, "TEXT")


def file(help: str, in_memory: bool = False) -> Any:
    """With `in_memory`, a program may give the file's content in its place."""

    def check(value: Any) -> Any:
        return path_or_value(value) if in_memory or value is None else Path(value)

    return setting(None, help, check, "FILE", is_path=True)


def numbers(what: str, help: str) -> Any:
    def check(value: Any) -> tuple[int, ...]:
        return tuple(parse_numbers(value, what) if isinstance(value, str) else map(operator.index, value))

    return setting("", help, check, "N,N")


def seeds(what: str, help: str) -> Any:
    def check(value: Any) -> dict[int, int]:
        pairs = parse_seeds(value, what) if isinstance(value, str) else dict(value)
        return {operator.index(number): within(int, 0, LARGEST_SEED)(seed) for number, seed in pairs.items()}

    return setting("", help, check, f"{what.upper()}:SEED,...")


def within(kind: type, least: float, most: float) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        try:
            parsed = kind(value) if isinstance(value, str) or kind is float else operator.index(value)
        except (ValueError, TypeError):
            raise ValueError(f"{value!r} is not a {'whole ' if kind is int else ''}number") from None
        if not least <= parsed <= most:
            raise ValueError(f"{value} is not between {least} and {most}")
        return parsed

    return check


def one_of(among: Iterable[str]) -> Callable[[Any], Any]:
    by_name = {str(option): option for option in among}

    def check(value: Any) -> Any:
        if value not in by_name:
            raise ValueError(f"'{value}' is not one of: {listed(by_name)}")
        return by_name[value]

    return check


def path_or_value(value: Any) -> Any:
    return Path(value) if isinstance(value, str | os.PathLike) else value


def parse_numbers(text: str, what: str = "frames") -> list[int]:
    try:
        return [int(number) for number in text.replace(",", " ").split()]
    except ValueError:
        raise UserError(f"'{text}' is not a list of {what}. Write their numbers, as in: 12, 140") from None


def parse_seeds(text: str, what: str) -> dict[int, int]:
    """`3:7, 5:2` gives 3 the seed 7 and 5 the seed 2."""
    pair = r"(\d{1,9})\s*:\s*(\d{1,20})"
    if not re.fullmatch(rf"[\s,]*({pair}([\s,]+|$))*", text):
        raise UserError(f"'{text}' is not a list of {what}s with seeds. Write each as {what}:seed, as in: 3:7, 5:2")
    return {int(number): int(seed) for number, seed in re.findall(pair, text)}
