"""Finding photos, and their backs."""

from pathlib import Path

from boomvvt_core.catalogue.photos import folder_requests
from boomvvt_core.config import DEFAULTS
from boomvvt_core.media.folders import PHOTOS, files_in


def test_linked_folders_are_entered_and_loops_are_not(tmp_path):
    for name in ("shop/a.jpg", "shop/.hidden/b.jpg", "stock/c.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "shop/linked").symlink_to(tmp_path / "stock")
    (tmp_path / "stock/back").symlink_to(tmp_path / "shop")
    (tmp_path / "shop/up").symlink_to(tmp_path)
    assert files_in(tmp_path / "shop", PHOTOS) == [tmp_path / "shop/a.jpg", tmp_path / "shop/linked/c.jpg"]


def test_a_folder_is_not_listed_again_for_each_photo(tmp_path, monkeypatch):
    for number in range(50):
        (tmp_path / f"{number}.jpg").touch()
        (tmp_path / f"{number}.BACK.png").touch()
    listings = []
    glob = Path.glob
    monkeypatch.setattr(Path, "glob", lambda folder, pattern: listings.append(folder) or glob(folder, pattern))
    requests = folder_requests(tmp_path / "clip.mp4", tmp_path, DEFAULTS, {}, ".mp4", None)
    backs = {request.name: request.fittings[0].garment.back.name for request in requests}
    assert backs == {str(number): f"{number}.BACK.png" for number in range(50)}
    assert len(listings) <= 2
