import cv2
import numpy as np
import pytest

from boomvvt_core.product.match import compare
from boomvvt_core.product.palette import transport
from boomvvt_core.product.reference import Product

RED = 190, 40, 50
ORANGE = 190, 130, 40
NAVY = 30, 40, 90
WHITE = 240, 240, 240
GREY = 120, 120, 120


def top(colour, size=(240, 320), wall=WHITE, lettering=None, band=None):
    """A shaded top and its mask. `band` is a second colour, and the share of the top that it takes."""
    picture = np.full((320, 240, 3), wall, np.uint8)
    cloth = np.zeros((320, 240), np.uint8)
    cloth[80:240, 60:180] = 255
    picture[cloth > 0] = colour
    if band:
        picture[80 : 80 + round(160 * band[1]), 60:180] = band[0]
    if lettering:
        for row in (130, 165):
            cv2.putText(picture, "BOOM", (76, row), cv2.FONT_HERSHEY_SIMPLEX, 1, lettering, 3)
    folds = 1 - 0.05 * (1 + np.sin(np.arange(240) / 9))[:, None]
    picture = np.where(cloth[..., None], picture * folds, picture).astype(np.uint8)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA), cv2.resize(cloth, size) > 127


def check(photos, worn, facing=1.0, light=(1, 1, 1), rough=False):
    picture, cloth = worn
    lit = (picture * np.power(light, 1 / 2.2)).astype(np.uint8)
    return compare(Product.of(photos), lit, cloth, ~cloth, facing, rough)


@pytest.mark.parametrize("light", [(1, 1, 1), (1, 0.7, 0.42), (0.62, 0.74, 1), (0.3, 0.3, 0.3)])
def test_the_scenes_light_is_allowed_for_and_a_wrong_hue_is_not(light):
    assert check([top(RED)], top(RED), light=light).passed
    assert check([top(WHITE, wall=GREY)], top(WHITE), light=light).passed
    wrong = check([top(RED)], top(ORANGE), light=light)
    assert not wrong.passed
    assert "colours are not" in wrong.reason


def test_a_cast_on_the_garment_alone_is_a_wrong_colour():
    assert not check([top(WHITE, wall=GREY)], top((240, 204, 162))).passed
    assert not check([top(WHITE, wall=GREY)], top(GREY)).passed


def test_a_coloured_wall_need_not_be_a_coloured_light():
    assert check([top(GREY)], top(GREY, wall=(230, 190, 130))).passed


def test_the_distance_ranks_takes():
    distances = [check([top(RED)], top((190, green, 50))).distance for green in (40, 70, 100, 160)]
    assert distances == sorted(distances)
    assert distances[0] < 1 < distances[-1]


def test_shares_may_change_a_little():
    photos = [top(NAVY, band=(RED, 0.25))]
    assert check(photos, top(NAVY, band=(RED, 0.4))).passed
    assert "shares" in check(photos, top(NAVY, band=(RED, 0.85))).reason


@pytest.mark.parametrize("size", [(240, 320), (96, 128), (720, 960)])
def test_a_print_must_be_there_at_any_size(size):
    photos = [top(NAVY, lettering=WHITE)]
    assert check(photos, top(NAVY, size, lettering=WHITE)).passed
    assert "missing" in check(photos, top(NAVY, size)).reason


def test_an_added_print_is_flagged_unless_the_mask_is_rough():
    assert "has a print" in check([top(NAVY)], top(NAVY, lettering=WHITE)).reason
    assert check([top(NAVY)], top(NAVY, lettering=WHITE), rough=True).passed


@pytest.mark.parametrize("facing", [-1, -0.3, 0, 0.3, np.nan])
def test_a_side_with_no_photo_is_judged_by_colour_alone(facing):
    photos = [top(NAVY, lettering=WHITE)]
    assert check(photos, top(NAVY), facing).passed
    assert not check(photos, top(RED), facing).passed
    assert not check(photos, top(WHITE), facing).passed


def test_each_side_is_compared_with_its_own_photo():
    plain = top(NAVY)
    printed = top(NAVY, lettering=WHITE)
    assert [check([plain, printed], plain, facing).passed for facing in (1, 0, -1)] == [True, True, False]
    assert [check([plain, printed], printed, facing).passed for facing in (1, 0, -1)] == [False, True, True]


def test_with_no_mask_any_colour_of_the_photo_passes():
    photos = [(top(RED)[0], None)]
    assert check(photos, top(RED)).passed
    assert not check(photos, top(NAVY)).passed


def test_too_little_cloth_is_not_judged():
    picture, cloth = top(ORANGE)
    match = check([top(RED)], (picture, np.zeros_like(cloth)))
    assert match.passed
    assert not match.judged


def test_a_crop_with_no_scene_is_judged_in_white_light():
    for colour, passes in ((RED, True), (ORANGE, False)):
        crop = top(colour)[0][80:240, 60:180]
        assert check([top(RED)], (crop, np.ones(crop.shape[:2], bool))).passed == passes


@pytest.mark.parametrize("room", [1, 3, 1000])
def test_spare_room_does_not_dilute_the_cost(room):
    halves = np.array([0.5, 0.5])
    assert transport(np.full((2, 2), 7.0), halves, room * halves, 0.8) == pytest.approx(7, rel=1e-4)


def test_a_bold_print_may_lose_half_its_contrast_and_a_quiet_one_may_not():
    def striped(contrast):
        picture, cloth = top(GREY)
        light = (np.arange(320) // 6 % 2 == 0)[:, None]
        picture[cloth & light] += contrast
        picture[cloth & ~light] -= contrast
        return picture, cloth

    assert check([striped(60)], striped(30)).passed
    assert not check([striped(60)], striped(24)).passed
    assert not check([striped(20)], striped(10)).passed
