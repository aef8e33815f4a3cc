"""A full disk is named as such, whichever library was writing."""

from pathlib import Path

import numpy as np
import pytest

from boomvvt_core.cache.disk import put_arrays
from boomvvt_core.errors import UserError
from boomvvt_core.media import atomic
from boomvvt_core.media.writer import write_frames

FULL = Path("/dev/full")
PICTURE = np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)
pytestmark = pytest.mark.skipif(not FULL.exists(), reason="only Linux has a device that is always full")


@pytest.fixture
def full_file(tmp_path):
    (tmp_path / "full").symlink_to(FULL)
    return tmp_path / "full"


def test_the_cache(cache, full_file, monkeypatch):
    monkeypatch.setattr(cache.workspace, "new_file", lambda _: full_file)
    with pytest.raises(UserError, match=r"is full\. .*BOOMVVT_KEPT_GB"):
        cache.workspace.save_array(PICTURE)
    with pytest.raises(UserError, match=r"is full\. .*BOOMVVT_KEPT_GB"):
        put_arrays(cache, cache.path_for("a"), {"picture": PICTURE})


def test_a_video(tmp_path, full_file, monkeypatch):
    monkeypatch.setattr(atomic, "partial_beside", lambda _: full_file)
    with pytest.raises(UserError, match=r"is full\. Free some space"):
        write_frames([PICTURE] * 3, 25, tmp_path / "a.mp4")
