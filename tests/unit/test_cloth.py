"""What is cloth and what is not, beside a tracker's masks, and the grain that goes over it."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from boomvvt_core.geometry import Box, View
from boomvvt_core.masks.cloth import cloth_in_face, is_lost, missed_cloth, off_the_face
from boomvvt_core.masks.edit_area import kept_face
from boomvvt_core.masks.fringe import mixed_with_cloth, moved_shadow
from boomvvt_core.masks.grain import Grain, fine_detail
from boomvvt_core.masks.hands import hand_in_front, shows_another_hand, stray_fingers
from boomvvt_core.masks.matte import DRIFT
from boomvvt_core.masks.ops import changed, distance_to, erode, grow
from boomvvt_core.masks.segment import _largest_plausible
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.pose.subject import follow
from support.scenes import points_of

TORSO = 100
WALL, SKIN, GREEN, BLUE = (200, 200, 205), (205, 150, 125), (70, 130, 80), (30, 40, 150)


def box(left, top, right, bottom):
    mask = np.zeros((200, 200), bool)
    mask[top:bottom, left:right] = True
    return mask


def painted(*layers):
    picture = np.full((200, 200, 3), WALL, np.uint8)
    for mask, colour in layers:
        picture[mask] = colour
    return picture


TOP = box(50, 60, 130, 170)
EVERYWHERE = box(0, 0, 200, 200)


def changes_of(source, made):
    return changed(source, made, box(0, 0, 200, 10))


@pytest.mark.parametrize("cuff_colour", [GREEN, (20, 20, 20)], ids=["the garment's colour", "another"])
@pytest.mark.parametrize("becomes", [BLUE, SKIN, WALL])
def test_a_cuff_that_both_tracks_miss_is_found_and_a_redrawn_hand_is_not(cuff_colour, becomes):
    cuff = box(130, 100, 146, 120)
    hand = box(26, 100, 50, 120)
    source = painted((TOP, GREEN), (cuff, cuff_colour), (hand, SKIN))
    made = painted((TOP, BLUE), (cuff, becomes), (np.roll(hand, 3, axis=0), SKIN))
    missed = missed_cloth(source, made, TOP, TOP, changes_of(source, made), EVERYWHERE, TORSO)
    assert grow(missed, DRIFT)[cuff].mean() > 0.95
    assert missed[grow(hand, 4) & ~grow(TOP, 4)].mean() < 0.02


def test_a_piece_that_a_strap_cuts_off_from_the_rest_is_found():
    piece = box(140, 100, 152, 160)
    strap = box(130, 0, 140, 200)
    source, made = (painted((TOP | piece, colour), (strap, (20, 20, 20))) for colour in (GREEN, BLUE))
    missed = missed_cloth(source, made, TOP, TOP, changes_of(source, made), EVERYWHERE, TORSO)
    assert missed[erode(piece, 1)].all()
    assert not missed[erode(strap, 3)].any()


def test_a_hood_inside_the_faces_outline_is_not_kept_with_the_face():
    outline = box(70, 25, 110, 72)
    source = painted((box(70, 25, 110, 60), SKIN), (TOP, GREEN))
    made = painted((box(72, 26, 112, 60), SKIN), (TOP, BLUE))
    cloth = cloth_in_face(source, made, outline, TOP, changes_of(source, made), TORSO)
    assert cloth[outline & TOP].all()
    assert not cloth[:55].any()


@pytest.mark.parametrize("colour", [SKIN, (25, 25, 30)], ids=["a face", "hair, from the side"])
def test_a_redrawn_head_is_not_taken_for_a_collar_when_the_mask_takes_in_the_neck(colour):
    face = box(70, 25, 110, 60)
    head = box(70, 25, 110, 70)
    source = painted((TOP, GREEN), (head, colour))
    source[35:50, 80:100:2] = 120, 80, 70  # features, which make skin rarer in the middle than on the neck
    made = painted((TOP, BLUE), (head, (150, 110, 90)))
    assert not cloth_in_face(source, made, face, TOP, changes_of(source, made), TORSO).any()


def test_a_track_on_the_chin_counts_only_where_a_collar_covers_it():
    face = box(70, 25, 110, 60)
    new = TOP | box(70, 45, 110, 60)
    source = painted((face, SKIN), (TOP, GREEN))
    for collar, expected in ((TOP, False), (new, True)):
        made = painted((face, SKIN), (collar, BLUE))
        assert off_the_face(new, face, changes_of(source, made), TORSO)[48, 90] == expected


def test_a_chin_that_the_frame_cuts_is_kept():
    scene = Scene()
    nose = scene.joints(0)[0]
    points = points_of(scene)[:1]
    points[..., 1] -= nose[1] + 0.08 * scene.torso
    points[points[..., 1] < 0] = 0
    view = View(Box.whole(scene.size), scene.size)
    assert kept_face(follow(points, scene.size, 16), 0, view.blank() > 0, view)[0, round(nose[0])]


def test_the_sources_hand_stays_unless_the_model_has_drawn_it_elsewhere():
    hand = box(80, 100, 104, 120)
    around = box(65, 85, 125, 140)
    source = painted((TOP, GREEN), (hand, SKIN))
    kept = hand_in_front(source, TOP & ~hand, around, TORSO)
    assert kept[erode(hand, 3)].all()
    assert not kept[~hand].any()
    assert not hand_in_front(painted((TOP & ~hand, GREEN)), TOP & ~hand, around, TORSO).any()  # a gap, with wall in it

    for shift, has_moved in ((2, False), (14, True)):
        drawn = np.roll(hand, shift, axis=1)
        assert (
            shows_another_hand(painted((TOP, BLUE), (drawn, SKIN)), TOP & ~hand, TOP & ~drawn, around, TORSO)
            == has_moved
        )
    slimmer = box(50, 60, 105, 170)
    assert not shows_another_hand(painted((slimmer, BLUE), (hand, SKIN)), TOP & ~hand, slimmer & ~hand, around, TORSO)


def test_a_hand_beside_the_garment_stays_and_the_models_does_not_stick_out_behind_it():
    hand = box(130, 100, 150, 120)
    around = box(128, 88, 162, 132)
    drawn = np.roll(hand, 6, axis=0)
    kept = hand_in_front(painted((TOP, GREEN), (hand, SKIN)), TOP, around, TORSO)
    assert kept[erode(hand, 3)].all()
    stray = stray_fingers(painted((TOP, BLUE), (drawn, SKIN)), kept, TOP, TOP | drawn, around, TORSO)
    assert (kept | stray)[drawn & ~grow(TOP, DRIFT)].all()
    assert not stray[grow(TOP, 1)].any()  # a track may stop a pixel short of the old garment's edge
    on_a_beige_wall = painted((EVERYWHERE, SKIN), (TOP, GREEN))
    assert not hand_in_front(on_a_beige_wall, TOP, around, TORSO).any()


def test_the_edge_takes_in_blurred_cloth_and_spares_what_both_pictures_show():
    def with_a_blurred_side(colour):
        picture = painted((TOP, colour))
        picture[:, 110:] = cv2.blur(picture, (9, 1))[:, 110:]
        return picture

    need = mixed_with_cloth(with_a_blurred_side(GREEN), with_a_blurred_side(BLUE), TOP, TORSO)
    assert (need[100, 50:132] == 1).all()
    assert (np.diff(need[100, 131:140]) <= 0).all()
    assert not need[100, :48].any()
    assert not need[100, 136:].any()


def test_a_shadow_follows_the_hem_and_another_hue_does_not():
    short = box(50, 60, 130, 140)
    source = painted((box(50, 170, 130, 182), (170, 170, 174)), (TOP, GREEN))
    made = painted((box(132, 140, 146, 170), (200, 160, 205)), (short, BLUE))
    shadow = moved_shadow(source, made, TOP, short, ~EVERYWHERE, TORSO)
    assert (shadow[174:181, 55:125] == 1).all()
    assert not shadow[145:160, 136:146].any()
    assert not shadow[:130].any()
    assert not moved_shadow(source, painted((TOP, BLUE)), TOP, TOP, ~EVERYWHERE, TORSO).any()


def test_a_track_that_has_lost_its_garment_is_not_trusted():
    assert not is_lost(TOP, TOP, grow(TOP, 3), grow(TOP, 8), TORSO)
    assert is_lost(box(50, 60, 130, 80), TOP, TOP, TOP, TORSO)
    assert is_lost(TOP, ~EVERYWHERE, TOP, TOP, TORSO)


@pytest.mark.parametrize(("size", "strength"), [(0, 3), (0, 8), (0.8, 4)])
def test_grain_matches_the_sources_in_strength_and_size_and_moves(size, strength):
    clean = painted((TOP, GREEN))
    noise = gaussian_filter(np.random.default_rng(0).standard_normal((200, 200)), size)
    source = (clean + (strength * noise / noise.std())[..., None]).round().astype(np.uint8)
    made = painted((TOP, BLUE))
    grain = Grain.missing_from(made, source, TOP)
    first, again, second = (grain.over(made, frame) for frame in (0, 0, 1))
    inside = erode(TOP, 6)
    assert fine_detail(first)[inside].std() == pytest.approx(fine_detail(source)[inside].std(), rel=0.2)
    assert first[inside].std(axis=0) == pytest.approx(source[inside].std(axis=0), rel=0.3)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, second)


def test_a_clean_source_or_a_woven_old_garment_adds_no_grain():
    woven = painted((TOP, GREEN))
    woven[TOP] += np.random.default_rng(0).integers(0, 30, (TOP.sum(), 1), np.uint8)
    assert Grain.missing_from(painted((TOP, BLUE)), woven, TOP) is None


def test_hair_or_gravel_beside_a_smooth_garment_is_not_taken_for_grain():
    source = np.random.default_rng(0).integers(90, 130, (200, 200, 3), np.uint8)
    source[TOP] = GREEN
    made = cv2.GaussianBlur(source, (0, 0), 1.5)
    assert Grain.missing_from(made, source, TOP) is None


@pytest.mark.parametrize("seed", range(20))
def test_growing_and_eroding_by_any_distance_agree_with_the_distances(seed):
    random = np.random.default_rng(seed)
    mask = gaussian_filter(random.normal(size=random.integers(5, 80, 2)), 4) > random.uniform(-0.05, 0.1)
    for pixels in (0, *random.uniform(0, 14, 4)):
        assert np.array_equal(grow(mask, pixels), distance_to(mask) <= pixels)
        assert np.array_equal(erode(mask, pixels), distance_to(~mask) > pixels)


def test_a_reading_that_crosses_the_whole_picture_is_not_the_garment():
    post = box(80, 0, 100, 200)
    logits = np.where([TOP | post, TOP & ~post, post], 10.0, -10.0)
    chosen = _largest_plausible(logits, box(30, 20, 170, 190), np.zeros((0, 2)))
    assert np.array_equal(chosen, TOP & ~post)
