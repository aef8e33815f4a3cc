"""Each setting has one default and one check."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from boomvvt_core.cli.arguments import build_parser
from boomvvt_core.cli.job import config_of
from boomvvt_core.config import Category, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.host.startup import PACK
from boomvvt_core.models.model_config import ModelConfig
from boomvvt_core.settings import settings_of


def test_the_command_line_has_every_setting_at_its_default():
    options = build_parser().parse_args(["try-on", "clip", "garment"])
    assert {*settings_of(TryOnConfig), *settings_of(ModelConfig)} <= vars(options).keys()
    assert vars(config_of(options)) == vars(TryOnConfig())


def test_typed_text_and_python_values_give_the_same_config():
    typed = "--category=outer --frames=3,9 --redo=2:7 --still 4 a.png --over lower b.png --no-keep-face --grow=0.1"
    options = build_parser().parse_args(["try-on", "clip", "garment", *typed.split()])
    config = TryOnConfig(
        category=Category.OUTER,
        frames=[3, 9],
        redo={2: 7},
        still={4: "a.png"},
        over=[("lower", Path("b.png"))],
        keep_face=False,
        grow=0.1,
    )
    assert vars(config_of(options)) == vars(config) == vars(replace(config))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"category": "hat"}, "`category`: 'hat' is not one of: upper"),
        ({"count": 0}, "`count`: 0 is not between 1 and 16"),
        ({"steps": 2.5}, "not a whole number"),
        ({"megapixels": float("nan")}, "not between"),
        ({"sparse": "no"}, "not True or False"),
        ({"frames": "first"}, "not a list of frames"),
        ({"description": None}, "`description`"),
    ],
)
def test_a_bad_value_is_refused_by_name(given, message):
    with pytest.raises(UserError, match=message):
        TryOnConfig(**given)


def test_every_option_is_in_the_manual():
    manual = (PACK / "docs" / "command-line.md").read_text("utf-8")
    names = [name.replace("_", "-") for name in (*settings_of(TryOnConfig), *settings_of(ModelConfig))]
    assert [name for name in names if not re.search(rf"`--(no-)?{name}\b", manual)] == []
