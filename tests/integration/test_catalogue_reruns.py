"""What a second run of a catalogue keeps, and what it makes again."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from boomvvt_core.cache import keys
from boomvvt_core.catalogue.label import Label
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.marks import read_mark
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.wardrobe import Top
from boomvvt_core.miniature.world import UNSEEN, numbered, product_photo
from boomvvt_core.pipeline import video_sampling
from support.command import refusal, succeeds
from support.served import RELEASED

TAKE = numbered(UNSEEN, 0, post_share=0)[0]
TAKE = replace(TAKE, scene=replace(TAKE.scene, frames=5, turn=0, heading=0))
VIDEO = Path("out/a.mp4")
EXTRAS = "--matte=mattes", "--side-by-side=pairs", "--layer=layers", "--report=reports", "--look=none"
EXTRA_FILES = [Path(name) for name in ("mattes/a.mp4", "pairs/a.mp4", "layers/a/layer_000002.png", "reports/a.html")]


def stock(hue):
    Image.fromarray(product_photo(Top.named([hue, "cream", "bib", "elbow", "hip"]))).save("shop/a.png")


def contents(paths):
    return [path.read_bytes() for path in paths]


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = save_take(TAKE, TAKE.worn, tmp_path / "take")
    Path("shop").mkdir()
    stock("red")
    quick = "--models=tiny", "--region=pose", "--steps=1", "--frames=0,4"
    return "try-on", files.clip, "shop", "--poses", files.poses, *quick, "-o", "out"


@pytest.mark.parametrize("second_take", ["--redo=1:9", "--reroll=0:9"])
def test_new_extras_are_those_of_the_second_take(job, second_take):
    succeeds(*job, second_take, *EXTRAS)
    approved = contents([VIDEO, *EXTRA_FILES])
    for folder in ("mattes", "pairs", "layers", "reports"):
        shutil.rmtree(folder)
    assert succeeds(*job, *EXTRAS)["made"]
    assert contents([VIDEO, *EXTRA_FILES]) == approved
    assert succeeds(*job, *EXTRAS)["present"]


def test_second_takes_add_up_and_last_until_what_they_were_sampled_from_changes(job):
    def take():
        label = Label.parse(read_mark(VIDEO).label)
        return label.reroll, label.redo

    succeeds(*job, "--reroll=0:9")
    succeeds(*job, "--redo=1:7")
    approved = VIDEO.read_bytes()
    assert succeeds(*job, "--grow=0.1")["made"]
    assert take() == ({0: 9}, {1: 7})
    succeeds(*job)
    assert VIDEO.read_bytes() == approved
    stock("blue")
    succeeds(*job)
    assert take() == ({}, {})


def test_a_take_that_the_models_no_longer_give_stays_and_gets_its_own_extras(job, monkeypatch):
    succeeds(*job)
    approved = VIDEO.read_bytes()
    monkeypatch.setattr(video_sampling.EarlierTakes, "recall", lambda *_: None)
    sample = video_sampling.WindowSampler.sample
    monkeypatch.setattr(
        video_sampling.WindowSampler, "sample", lambda self, window, seed, *rest: sample(self, window, seed + 1, *rest)
    )
    succeeds(*job, "--side-by-side=pairs")
    succeeds(*job, "-o", "updated")
    assert VIDEO.read_bytes() == approved
    kept, updated, pair = (
        open_clip(name).frame(2).astype(int) for name in ("out/a.mp4", "updated/a.mp4", "pairs/a.mp4")
    )
    shown = pair[:, kept.shape[1] :]
    assert ((shown - kept) ** 2).mean() < ((shown - updated) ** 2).mean()


def test_extras_of_an_earlier_photo_are_made_again(job):
    succeeds(*job, *EXTRAS)
    earlier = contents(EXTRA_FILES)
    stock("blue")
    succeeds(*job)
    assert succeeds(*job, *EXTRAS)["made"]
    assert all(old != new for old, new in zip(earlier, contents(EXTRA_FILES), strict=True))


def test_a_users_video_among_the_extras_is_replaced_only_when_told(job):
    Path("pairs").mkdir()
    mine = Path(shutil.copy(job[1], "pairs/a.mp4"))
    assert "--overwrite" in refusal(*job, "--side-by-side=pairs")
    succeeds(*job)
    assert "--overwrite" in refusal(*job, "--side-by-side=pairs")
    assert mine.read_bytes() == job[1].read_bytes()
    assert succeeds(*job, "--side-by-side=pairs", "--overwrite")["made"]
    assert succeeds(*job, "--side-by-side=pairs")["present"]


def test_a_large_clip_with_a_new_date_is_the_same_clip(job, monkeypatch):
    monkeypatch.setattr(keys, "LARGEST_READ", job[1].stat().st_size - 1)
    succeeds(*job)
    os.utime(job[1], (1, 1))
    assert succeeds(*job)["present"]


def test_a_result_of_version_1_stays_when_it_gets_a_matte(tmp_path, monkeypatch, sampled):
    monkeypatch.chdir(shutil.copytree(RELEASED / "0.5.0" / "catalogue", tmp_path / "catalogue"))
    job = "try-on clip.mp4 shop -o results --poses clip.poses.json --region=pose --models=tiny --category=outer"
    job += " --frames=0,4 --steps=2 --megapixels=0.4 --whole-frame --route=guided --method=paper"
    job += " --over outer coat.png --description=wool --seed=3 --matte mattes"
    approved = Path("results/top.mp4").read_bytes()
    assert succeeds(*job.split())["made"]
    assert Path("results/top.mp4").read_bytes() == approved
    assert open_clip("mattes/top.mp4").frame(0).max() > 250
    assert not sampled
    assert succeeds(*job.split())["present"]
    shutil.copy("clip.mp4", "mattes/top.mp4")  # with no mark, as that version's mattes are
    assert succeeds(*job.split())["present"]


def test_label_format_2_is_read_and_written():
    text = 'boomvvt 2 c1 a2 {"redo": {"2": 7}, "reroll": {"40": 3}, "sampling": "b3", "windows": "d4"}'
    label = Label("c1", "a2", "b3", "d4", reroll={40: 3}, redo={2: 7})
    assert (Label.parse(text), str(label)) == (label, text)
    assert Label.parse(text.replace("7", "null")) is None
