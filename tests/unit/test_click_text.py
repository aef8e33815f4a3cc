"""Clicks, as they are saved in a widget."""

import pytest

from boomvvt_core.errors import UserError
from boomvvt_core.pipeline.clicks import Click, parse_clicks


def test_clicks_are_read_as_the_panel_writes_them():
    assert parse_clicks(" +12:0.400,0.65  -0:1,0 ") == [Click(12, 0.4, 0.65, True), Click(0, 1, 0, False)]
    for wrong in ("12:0.4,0.6", "+12:1.5,0.6", "+12:250,300"):
        with pytest.raises(UserError, match="is not a click"):
            parse_clicks(wrong)
