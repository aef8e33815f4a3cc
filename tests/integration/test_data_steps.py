"""Resuming, skipping, sharding, and reading folders and manifests."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.config import Category
from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.pose.keypoints import to_entries
from boomvvt_core.training.data.discovery import find_clips
from boomvvt_core.training.data.manifest import Record, read_manifest
from boomvvt_core.training.data.pairs import Portrait
from boomvvt_core.training.data.records import AnalysedClip, GivenPair, Pair
from boomvvt_core.training.data.step import Dropped, Step
from support.command import on_two_processes, refusal, succeeds
from support.sets import lines, save_clips, short_take


def test_step_resumes_retries_what_was_skipped_and_redoes_what_is_stale(tmp_path):
    items = [Record(id=name) for name in ("../good", "flaky", "poor", "last")]
    calls = []
    faults = {"flaky": UserError("busy"), "poor": Dropped("blurred"), "last": KeyboardInterrupt()}

    def work(item, folder):
        calls.append(item.id)
        assert folder.parent == tmp_path / "step"
        if item.id in faults:
            raise faults.pop(item.id) if item.id == "last" else faults[item.id]
        return [item]

    step = Step(tmp_path, "step", {"seed": 0})
    with pytest.raises(KeyboardInterrupt):
        step.run(items, lambda: work)
    assert not step.manifest.exists()
    assert step.run(items, lambda: work) == {"manifest": str(step.manifest), "lines": 2, "skipped": 1, "dropped": 1}
    assert calls[4:] == ["flaky", "last"]
    omitted = [(line["id"], line["outcome"], line["reason"]) for line in lines(tmp_path / "step.omitted.jsonl")]
    assert omitted == [("flaky", "skipped", "busy"), ("poor", "dropped", "blurred")]

    del faults["flaky"]
    assert step.run(items, lambda: work)["lines"] == 3
    assert step.run(items, lambda: pytest.fail("nothing is left, so no model should be loaded"))["lines"] == 3
    Step(tmp_path, "step", {"seed": 1}).run(items, lambda: work)
    assert calls[-4:] == [item.id for item in items]


def test_vivid_layout_gives_categories_garments_and_masks_and_holds_out_its_test_clips(tmp_path):
    for name in (
        *("dresses/videos/1_detail.mp4", "dresses/images/1_in_xl.jpg", "dresses/agnostic_mask/1_detail.mp4"),
        *("dresses/densepose/1_detail.mp4", "dresses/videos/2_detail.mp4", "dresses/videos/._1_detail.mp4"),
        *("lower_body/videos/3_detail.mp4", "lower_body/images/other.jpg", "mine/Été 1.MOV"),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "dresses" / "test_pairs.txt").write_text("2_detail.mp4 2_in_xl.jpg\r\n")
    (tmp_path / "lower_body" / "train_pairs.txt").write_text("3_detail.mp4 other.jpg\n\n")
    found = [
        (clip.video.name, clip.category, clip.garment and clip.garment.name, bool(clip.mask))
        for clip in find_clips(tmp_path, Category.OUTER, tmp_path / "set")
    ]
    assert found == [
        ("1_detail.mp4", "full", "1_in_xl.jpg", True),
        ("3_detail.mp4", "lower", "other.jpg", False),
        ("Été 1.MOV", "outer", None, False),
    ]


def test_two_processes_make_the_same_set_as_one_and_list_a_broken_clip(tmp_path):
    videos = save_clips(tmp_path / "clips", 3) / "upper_body" / "videos"
    (videos / "1_detail.mp4").write_bytes((videos / "1_detail.mp4").read_bytes()[:900])
    shared, said = on_two_processes("data", "clips", tmp_path / "two", tmp_path / "clips", "--region=pose")
    assert "Process 2 of 2 takes 1 of 3" in said
    assert (shared["lines"], shared["skipped"]) == (2, 1)
    succeeds("data", "clips", tmp_path / "one", tmp_path / "clips", "--region=pose")
    assert lines(tmp_path / "two" / "clips.jsonl") == lines(tmp_path / "one" / "clips.jsonl")
    (omitted,) = lines(tmp_path / "two" / "clips.omitted.jsonl")
    assert "1_detail.mp4: the file is incomplete" in omitted["reason"]

    made = [line["region"] for line in lines(tmp_path / "one" / "clips.jsonl")]
    succeeds("data", "clips", tmp_path / "one", (tmp_path / "clips").rename(tmp_path / "déplacé"), "--region=pose")
    assert [line["region"] for line in lines(tmp_path / "one" / "clips.jsonl")] == made
    assert all(clip.video.is_file() for clip in read_manifest(tmp_path / "one" / "clips.jsonl", AnalysedClip))


def test_agnostic_video_hides_the_garment_and_a_moved_set_still_resumes(small_set, tmp_path):
    moved = shutil.copytree(small_set, tmp_path / "moved", copy_function=shutil.copy)
    first = read_manifest(moved / "clips.jsonl", AnalysedClip)[0]
    take = short_take(0)[0]
    agnostic = open_clip(str(first.agnostic)).frame(2)
    assert first.agnostic.is_relative_to(moved)
    assert agnostic[take.garment(2)].mean() < 3 < agnostic[:, :10].mean()
    before = set((moved / "pairs").iterdir())
    succeeds("data", "pairs", moved)
    assert {path for path in (moved / "pairs").iterdir() if path.is_dir()} <= before


def test_pairs_from_a_manifest_such_as_mvg(tmp_path):
    take, _ = short_take(0)
    for frame in (0, 2, 4):
        sideways = Image.fromarray(take.picture(frame)).rotate(90, expand=True)
        exif = sideways.getexif()
        exif[0x0112] = 6
        sideways.save(tmp_path / f"{frame}.jpg", exif=exif, quality=95)
        (tmp_path / f"{frame}.poses.json").write_text(
            json.dumps(to_entries([take.scene.keypoints(frame)[None]], take.scene.size))
        )
    given = [
        {"id": 7, "category": "upper", "images": ["0.jpg", ".\\2.jpg", "4.jpg"], "garment": "0.jpg"},
        {"id": "gone", "category": "upper", "images": ["0.jpg", "9.jpg"], "poses": ["0.poses.json"] * 2},
    ]
    (tmp_path / "mvg.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(map(json.dumps, given))).encode())
    made = succeeds("data", "pairs", tmp_path / "set", "--from", tmp_path / "mvg.jsonl", "--region=pose")
    assert (made["lines"], made["skipped"]) == (2, 1)
    last = read_manifest(tmp_path / "set" / "pairs.jsonl", Pair)[-1]
    portrait = Portrait.read(last.photos[1])
    assert (last.id, last.garment) == ("7#1-2", tmp_path / "0.jpg")
    assert np.abs(portrait.picture.astype(int) - take.picture(4)).mean() < 4
    assert portrait.region[take.garment(4)].mean() > 0.7 > 0.3 > portrait.region.mean()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "b", "category": "upper", "images": ["a", "b"], "garmnet": "c"}', "line 2: unknown key 'garmnet'"),
        ('{"id": "b", "category": "hat", "images": ["a", "b"]}', "line 2: category: Input should be 'upper'"),
        ('{"id": "b", "category": "upper", "images": ["a", "b"], "version": 2}', "newer BooM-VVT"),
        ('{"id": "a", "category": "upper", "images": ["a", "b"]}', "the id 'a' more than once"),
        ('{"id": "b", "categ', "line 2: Invalid JSON"),
    ],
)
def test_bad_manifest_line_is_named(tmp_path, line, message):
    (tmp_path / "m.jsonl").write_text('{"id": "a", "category": "upper", "images": ["a", "b"]}\n' + line)
    with pytest.raises(UserError, match=message):
        read_manifest(tmp_path / "m.jsonl", GivenPair)


def test_step_out_of_order_names_the_one_before(tmp_path):
    assert "Run `boomvvt data pseudo-videos` first" in refusal("data", "latents", tmp_path, "stage-3")
    assert "holds no .mp4" in refusal("data", "clips", tmp_path / "set", tmp_path)
    assert "Give the output a folder of its own" in refusal("data", "clips", tmp_path, tmp_path)
