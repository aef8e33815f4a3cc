"""Choosing one of several people, keeping to them, and leaving the others alone."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.errors import UserError
from boomvvt_core.masks.ops import erode, grow
from boomvvt_core.miniature.mannequin import COAT, Scene
from boomvvt_core.pipeline.person import find_cast, find_subject
from boomvvt_core.pose.cast import Cast
from boomvvt_core.pose.keypoints import chosen_entries
from boomvvt_core.pose.tracking import join, link
from support.command import boomvvt
from support.crowds import FIGURE, GREEN, RED, STAGE, Walker, filmed, frame_of, walk
from support.scenes import points_of, sample_subject

SCENE = Scene(frames=60)


def select_person(crowd, number=0):
    """By place and motion alone."""
    cast = Cast.of(join(link(crowd)), len(crowd))
    return cast.split(cast.numbers(number))[0]


def follows(cast, numbers, walker, missed=()):
    true = [walker.keypoints(frame) * (frame not in missed) for frame in range(cast.frames)]
    return np.allclose(cast.split(numbers)[0], true, atol=0.01)


def test_person_is_kept_through_crossing_paths_and_an_absence():
    rightwards, leftwards = (points_of(Scene((600, 256), 60, travel=travel)) for travel in (0.8, -0.8))
    leftwards[..., :2] *= 0.95
    random = np.random.default_rng(0)
    crowd = [random.permutation(np.array(pair)) for pair in zip(rightwards, leftwards, strict=True)]
    crowd[26:34] = leftwards[26:34, None]
    rightwards[26:34] = 0
    assert np.array_equal(select_person(crowd, 1), rightwards)
    assert np.array_equal(select_person(crowd, 2), leftwards)
    with pytest.raises(UserError, match="no person 3"):
        select_person(crowd, 3)


def test_person_is_not_lost_at_a_cut_to_someone_who_left_long_before():
    person = points_of(SCENE)
    person[50:, :18, 0] += 400
    crowd = list(person[:, None])
    crowd[0] = person[[0, 55]]
    assert np.array_equal(select_person(crowd, 1), person)


def test_default_person_is_the_most_prominent():
    near = points_of(SCENE)
    far = near * (0.4, 0.4, 1)
    assert np.array_equal(select_person(list(np.stack([far, near], axis=1))), near)


@pytest.mark.parametrize("paths", [((80, 400), (400, 80)), ((80, 240, 80), (400, 240, 400))], ids=["pass", "turn back"])
@pytest.mark.parametrize("hidden", [range(0), range(17, 24)], ids=["seen", "hidden"])
def test_choice_survives_a_meeting(tmp_path, paths, hidden):
    walkers = Walker(RED, walk(*paths[0])), Walker(GREEN, walk(*paths[1]), 0.95)
    clip, entries = filmed(walkers, tmp_path / "a.mp4", missed={(0, frame) for frame in hidden})
    cast = find_cast(entries, clip)
    assert len(cast.tracks) == 2
    assert follows(cast, [1], walkers[0], hidden)
    assert follows(cast, [2], walkers[1])


def test_people_dressed_alike_are_told_apart_by_their_motion(tmp_path):
    walkers = Walker(RED, walk(80, 400)), Walker(RED, walk(400, 80), 0.95)
    clip, entries = filmed(walkers, tmp_path / "a.mp4", missed={(0, frame) for frame in range(18, 22)})
    assert follows(find_cast(entries, clip), [2], walkers[1])


def test_newcomer_is_not_taken_for_the_person_who_left_and_comes_back(tmp_path):
    first = Walker(RED, [200] * 20 + [None] * 45 + [380] * 15)
    newcomer = Walker(GREEN, [None] * 26 + [200] * 20 + [None] * 34)
    clip, entries = filmed([first, newcomer], tmp_path / "a.mp4")
    cast = find_cast(entries, clip)
    assert follows(cast, cast.numbers(0), first)
    assert follows(cast, [2], newcomer)


def test_choice_survives_a_cut_that_swaps_the_sides(tmp_path):
    walkers = Walker(RED, [120] * 8 + [360] * 8), Walker(GREEN, [360] * 8 + [120] * 8)
    clip, entries = filmed(walkers, tmp_path / "a.mp4", cuts=[8])
    assert follows(find_cast(entries, clip), [1], walkers[0])


def test_lone_person_who_looks_different_in_another_shot(tmp_path):
    walkers = [Walker(RED, [200] * 10 + [None] * 6), Walker(GREEN, [None] * 10 + [200] * 6)]
    walkers.append(Walker(replace(RED, colour=(20, 20, 20)), [420] * 6 + [None] * 10, 0.3))  # far behind
    clip, entries = filmed(walkers, tmp_path / "a.mp4", cuts=[10])
    cast = find_cast(entries, clip)
    assert (cast.numbers(0), cast.numbers(1), cast.numbers(1, [3])) == ([1, 3], [1], [1, 3])
    assert find_subject(clip, chosen_entries(*cast.split([1, 3]), STAGE)).appearances() == [range(10), range(10, 16)]

    walkers[2] = replace(walkers[2], scale=0.8)  # no longer a lone person
    clip, entries = filmed(walkers, tmp_path / "a.mp4", cuts=[10])
    assert find_cast(entries, clip).numbers(0) == [1]


def test_real_close_up_after_a_cut_is_still_the_model(samples):
    assert sample_subject(samples, "jeans_bag_cut")[1].appearances() == [range(103), range(103, 106)]


def test_a_false_detection_takes_nobodys_number():
    person = points_of(SCENE)
    crowd = list(person[:, None])
    crowd[0] = np.array([person[0] - (150, 0, 0), person[0]])
    assert np.array_equal(select_person(crowd, 1), person)


@pytest.mark.parametrize(
    "other",
    [Walker(GREEN, walk(130, 330, frames=13), 1), Walker(GREEN, [295] * 13)],
    ids=["passes in front", "stands alongside"],
)
def test_nobody_else_changes(tmp_path, renders, other):
    walkers = Walker(RED, [240] * 13), other
    clip, entries = filmed(walkers, tmp_path / "a.mp4", missed={(1, 5)})
    (tmp_path / "a.json").write_text(json.dumps(entries))
    Image.fromarray(FIGURE.garment_photo(replace(COAT, colour=(30, 60, 230)))).save(tmp_path / "coat.png")
    job = ["try-on", clip.source, tmp_path / "coat.png", "--poses", tmp_path / "a.json", "-o", tmp_path / "b.mp4"]
    number = 1 + (other.path[0] < 240)
    code, _, said = boomvvt(*job, f"--person={number}", "--category=outer", "--models=tiny", "--region=pose")
    assert code == 0
    assert f"Following person {number}, of: 1 (frames 0-12" in said
    pasted_over_top = []
    for frame, (source, result) in enumerate(zip(clip.frames(), renders[0].composited(), strict=True)):
        picture, shown = frame_of(walkers, frame)
        same = (source == result).all(axis=2)
        assert same[erode(shown == 1, 1)].mean() > 0.99
        top = (picture == RED.colour).all(axis=2) & ~grow(shown == 1, 5)
        pasted_over_top += list(~same[top])
    assert np.mean(pasted_over_top) > 0.97


def test_two_people_on_screen_together_are_not_taken_for_one(tmp_path):
    clip, entries = filmed((Walker(RED, [120] * 6), Walker(GREEN, [360] * 6)), tmp_path / "a.mp4")
    with pytest.raises(UserError, match=r"Persons 1 and 2 are both in frame 0.*To dress both"):
        find_cast(entries, clip).numbers(1, [2])
