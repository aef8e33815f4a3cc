import cv2
import numpy as np
import pytest

from boomvvt_core.config import Category
from boomvvt_core.geometry import Box
from boomvvt_core.product.photo import find_garment
from boomvvt_core.product.shapes import bounds

SHAPE = 400, 480
RED = 190, 40, 50
NAVY = 30, 40, 90
SKIN = 200, 150, 120
PAPER = 250, 250, 250


def block(x, y, width, height):
    mask = np.zeros(SHAPE, bool)
    mask[y : y + height, x : x + width] = True
    return mask


BODY = block(200, 120, 80, 110)
SLEEVES = block(160, 120, 160, 35) & ~BODY
TEE = BODY | SLEEVES
HEAD = block(222, 60, 36, 60)
TROUSERS = block(200, 230, 80, 140) & ~block(234, 280, 12, 90)
PERSON = HEAD | TEE | TROUSERS


def drawn(*parts, busy=False):
    photo = np.full((*SHAPE, 3), PAPER, np.uint8)
    if busy:
        tiles = np.random.default_rng(0).integers(120, 230, (20, 24, 1), np.uint8).repeat(3, axis=2)
        photo = cv2.resize(tiles, SHAPE[::-1], interpolation=cv2.INTER_NEAREST)
    for mask, colour in parts:
        photo[mask] = colour
    return photo


def overlap(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


class KnownShapes:
    """Stands in for SAM: its readings of a point are the given shapes that hold it."""

    def __init__(self, *shapes):
        self.shapes = shapes
        self.looks = 0

    def look_at(self, picture):
        self.looks += 1

    def masks(self, inside, outside):
        x, y = inside[0]
        readings = [shape for shape in self.shapes if shape[y, x]] or [~np.any(self.shapes, axis=0)]
        return np.where(readings, 10.0, -10.0)


def test_a_packshot_is_cropped_without_sam():
    sam = KnownShapes(TEE)
    found = find_garment(drawn((TEE, RED)), Category.UPPER, sam)
    assert found.sure
    assert sam.looks == 0
    assert found.box.holds(bounds(TEE))
    assert found.box.w < 1.3 * bounds(TEE).w
    assert overlap(found.mask, TEE) > 0.9


@pytest.mark.parametrize("colour", [(230, 20, 30), (250, 120, 0), (220, 0, 170)])
def test_a_jpegs_ripples_are_not_cloth_or_skin(colour):
    close = np.s_[107:243, 146:334]
    coded = cv2.imencode(".jpg", drawn((TEE, colour))[close][..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    found = find_garment(cv2.imdecode(coded, cv2.IMREAD_COLOR)[..., ::-1].copy(), Category.UPPER, None)
    assert found.sure
    assert overlap(found.mask, TEE[close]) > 0.9


def test_a_large_photo_gives_its_box_and_mask_at_its_own_size():
    photo = drawn((TEE, RED)).repeat(4, axis=0).repeat(4, axis=1)
    truth = TEE.repeat(4, axis=0).repeat(4, axis=1)
    found = find_garment(photo, Category.UPPER, None)
    assert found.box.holds(bounds(truth))
    assert overlap(found.mask, truth) > 0.9


def test_white_sleeves_on_white_are_kept():
    assert find_garment(drawn((BODY, RED), (SLEEVES, (244, 244, 244))), Category.UPPER, None).box.holds(bounds(TEE))


def test_thin_straps_are_kept():
    straps = block(210, 60, 1, 60) | block(270, 60, 1, 60)
    assert find_garment(drawn((BODY | straps, RED)), Category.UPPER, None).box.holds(bounds(BODY | straps))


def test_a_white_top_is_not_taken_for_its_print():
    found = find_garment(drawn((TEE, (244, 244, 244)), (block(220, 150, 40, 30), NAVY)), Category.UPPER, None)
    assert overlap(found.mask, TEE) > 0.85


def test_the_gaps_under_long_sleeves_are_not_cloth():
    gaps = block(185, 160, 12, 60) | block(283, 160, 12, 60)
    found = find_garment(drawn((block(160, 120, 160, 110) & ~gaps, NAVY)), Category.UPPER, None)
    assert found.mask[gaps].mean() < 0.05


@pytest.mark.parametrize(
    "photo",
    [
        drawn((TEE, RED), busy=True),
        drawn((HEAD, SKIN), (TEE, RED), (TROUSERS, NAVY)),
        drawn((TEE, RED), (block(20, 120, 90, 110), NAVY)),
        drawn((TEE, RED), (block(0, 200, 480, 60), (90, 90, 90))),
        drawn(),
        np.zeros((2, 3, 3), np.uint8),
        np.zeros((8, 4000, 3), np.uint8),
    ],
    ids=["busy", "worn", "two things", "on a shelf", "blank", "tiny", "a strip"],
)
def test_without_sam_anything_else_is_the_whole_photo(photo):
    found = find_garment(photo, Category.UPPER, None)
    assert found.box == Box.whole(photo.shape[1::-1])
    assert found.mask is None
    assert not found.sure


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize(
    ("category", "truth"), [(Category.UPPER, TEE), (Category.LOWER, TROUSERS), (Category.FULL, TEE | TROUSERS)]
)
def test_the_category_picks_the_piece_that_is_worn(category, truth, busy):
    photo = drawn((HEAD, SKIN), (TEE, RED), (TROUSERS, NAVY), busy=busy)
    found = find_garment(photo, category, KnownShapes(HEAD, TEE, TROUSERS, PERSON))
    assert found.box.holds(bounds(truth))
    assert found.box.h < bounds(truth).h + 100
    assert overlap(found.mask, truth) > 0.95


def test_sleeves_that_sam_leaves_out_stay_in_the_crop():
    photo = drawn((HEAD, SKIN), (BODY, RED), (SLEEVES, NAVY), (TROUSERS, NAVY))
    assert find_garment(photo, Category.UPPER, KnownShapes(BODY, TROUSERS, PERSON)).box.holds(bounds(TEE))


def test_a_top_is_not_offered_as_trousers():
    photo = drawn((HEAD, SKIN), (TEE, RED))
    assert not find_garment(photo, Category.LOWER, KnownShapes(HEAD, TEE, HEAD | TEE)).sure


def test_a_skirt_is_not_offered_as_a_top():
    chest = block(200, 120, 80, 90)
    skirt = block(185, 210, 110, 170)
    photo = drawn((HEAD, SKIN), (chest, RED), (skirt, NAVY))
    sam = KnownShapes(skirt, HEAD | chest | skirt)
    assert not find_garment(photo, Category.UPPER, sam).sure


def test_a_busy_background_is_cropped_only_if_one_thing_stands_out():
    other = block(20, 120, 90, 110)
    sam = KnownShapes(TEE, other)
    assert overlap(find_garment(drawn((TEE, RED), busy=True), Category.UPPER, sam).mask, TEE) > 0.95
    assert not find_garment(drawn((TEE, RED), (other, NAVY), busy=True), Category.UPPER, sam).sure
