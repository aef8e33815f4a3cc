"""The OmniView-style set. Each photo is a flat colour that tells the server what it shows."""

import json

import numpy as np
from PIL import Image

from boomvvt_core.miniature.rule_judge import Handler, judging
from boomvvt_core.pose.keypoints import to_entries
from boomvvt_core.training.data.manifest import read_manifest
from boomvvt_core.training.data.pseudo_images import edit_jobs
from boomvvt_core.training.data.records import Pair
from support.command import succeeds
from support.sets import lines, short_take

HOSTILE = "coat <img src=x onerror=document.title='run'> & \"co\""
# What it shows, its side, its category, which garment and which model.
PHOTOS = {
    f"{HOSTILE}/a.png": ("person", "front", "upper", "red", "first"),
    f"{HOSTILE}/b.png": ("person", "front", "upper", "red", "first"),
    f"{HOSTILE}/c.png": ("person", "back", "upper", "red", "first"),
    f"{HOSTILE}/d.png": ("person", "back", "upper", "red", "second"),
    f"{HOSTILE}/e.png": ("garment", "front", "outer", "blue", None),
    f"{HOSTILE}/f.png": ("garment", "front", "outer", "red", None),
    f"{HOSTILE}/g.png": ("garment", "back", "outer", "red", None),
    f"{HOSTILE}/sizes.png": ("other", "front", "upper", None, None),
    "dress/a.png": ("person", "front", "full", "green", "first"),
    "dress/b.png": ("person", "side", "full", "green", "first"),
    "lonely/a.png": ("person", "front", "lower", "black", "first"),
}


class Shop(Handler):
    def respond(self, question, pictures):
        first, *second = (list(PHOTOS.values())[round(picture.mean() / 20)] for picture in pictures)
        if second:
            reply = {"same_garment": first[3] == second[0][3], "same_person": first[4] == second[0][4]}
        else:
            reply = dict(zip(("shows", "side", "category"), first, strict=False)) | {"description": "a garment"}
        self.say(json.dumps(reply))


def test_photos_are_labelled_regrouped_reviewed_and_paired(browser, tmp_path):
    photos = tmp_path / "photos"
    folder = tmp_path / "set"
    scene = short_take(0)[0].scene
    for number, name in enumerate(PHOTOS):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((*scene.size[::-1], 3), 20 * number, np.uint8)).save(photos / name)
        (photos / name).with_suffix(".poses.json").write_text(
            json.dumps(to_entries([scene.keypoints(0)[None]], scene.size))
        )
    (photos / "dress" / "broken.jpg").write_text("not a photo")
    with judging(Shop) as address:
        judged = f"--vlm-url={address}", "--vlm-model=shop"
        assert succeeds("data", "label", folder, photos, *judged)["skipped"] == 1
        made = succeeds("data", "group", folder, *judged)
    assert (made["lines"], made["dropped"]) == (2, 1)
    coat, dress = lines(folder / "groups.jsonl")
    assert [path[-5] for path in (*coat["images"], coat["garment"], coat["garment_back"])] == list("acbfg")
    assert (coat["category"], dress["category"], "garment" in dress) == ("outer", "full", False)
    assert {line["labelled_by"] for line in (coat, *lines(folder / "labels.jsonl"))} == {"model-labelled by shop"}

    succeeds("data", "pairs", folder, "--region=pose")
    jobs = edit_jobs(read_manifest(folder / "pairs.jsonl", Pair), ["intra", "cross", "removal"])
    assert [job.change for job in jobs] == ["intra", "cross", "removal"] * 2 + ["intra", "cross"]

    with browser.new_page() as page:
        page.goto((folder / "review.html").as_uri())
        assert page.locator("img").count() == 7
        page.get_by_label(HOSTILE).check()
        with page.expect_download() as download:
            page.get_by_text("save rejected.txt").click()
        download.value.save_as(folder / download.value.suggested_filename)
        assert page.title() == "Review the groups"
    succeeds("data", "pairs", folder, "--region=pose")
    assert [line["id"] for line in lines(folder / "pairs.jsonl")] == ["dress/a.png#0-1"]
