"""The edit area, the matte, and what passes between windows."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from boomvvt_core.cache.disk import Cache
from boomvvt_core.config import DEFAULTS, Category, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.geometry import Box, View
from boomvvt_core.masks.carry import CarriedMask
from boomvvt_core.masks.continuity import match_colour, tie_colour
from boomvvt_core.masks.edit_area import measure_new_garment
from boomvvt_core.masks.envelope import draw_shapes
from boomvvt_core.masks.ops import erode, grow, in_blocks
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, SHORTS, VEST, Piece, Scene
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.inputs import WindowPixels
from boomvvt_core.models.wan_animate.layout import GUIDED, GUIDED_CLOTHES
from boomvvt_core.pipeline.composite import Render, SampledWindow
from boomvvt_core.pipeline.crop_files import Crop, write_crops
from boomvvt_core.pipeline.edit_area import measured_area, with_keep
from boomvvt_core.pipeline.garment_mask import region_from_masks, region_from_pose
from boomvvt_core.pipeline.keyframes import choose_keyframes
from boomvvt_core.pipeline.planning import plan
from boomvvt_core.pipeline.try_on import TryOnPipeline
from boomvvt_core.pipeline.window_frames import window_request
from boomvvt_core.pose.keypoints import ANKLES, HIPS
from support.scenes import WORN, keyframes_of, sample_subject, subject_of, truly_dressed
from support.stages import sample

WALK = Scene((480, 320), frames=21, turn=0.5, travel=0.4)
HARD = TryOnConfig(follow_changes=False)


def add_window(render, window, view, crops, changed):
    nowhere = np.zeros(crops.shape[1:3], bool)
    file = render.cache.workspace.new_file(".zip")
    write_crops([Crop(crop, nowhere | changed, nowhere, nowhere) for crop in crops], file)
    render.add(SampledWindow(window, view, file))


def perfect_render(keyframes, scene, outfit, folder):
    """What a model that made no mistakes would store."""
    render = Render(keyframes, measured_area(keyframes, None), Cache(folder))
    for window, view in plan(
        render.area, replace(window_spec_of(GUIDED), smallest_area=0), TryOnConfig(megapixels=0.15)
    ).items():
        crops = np.array([view.picture(scene.picture(frame, outfit)) for frame in window.new])
        add_window(render, window, view, crops, changed=False)
    return render


@pytest.mark.parametrize(
    ("category", "old", "new"),
    [(Category.LOWER, SHORTS, LONG_SKIRT), (Category.OUTER, VEST, COAT), (Category.UPPER, VEST, COAT)],
)
def test_a_larger_garment_is_not_cut_off(video_models, tmp_path, cache, category, old, new):
    keyframes = truly_dressed(keyframes_of(WALK, tmp_path, category), WALK, new)
    render = sample(keyframes, video_models, TryOnConfig(steps=1), cache)
    for frame, matte in enumerate(replace(render, config=HARD).mattes()):
        garments = WALK.mask(frame, new) | WALK.mask(frame, old)
        box = render.made[frame].view.box
        assert garments.sum() > 2 * WALK.mask(frame, old).sum()
        assert garments[box.slices].sum() == garments.sum()
        assert box.w < WALK.size[0]
        assert (matte[garments] > 0.5).all()
        assert (matte > 0.5).sum() < 2.5 * garments.sum()


def test_a_long_skirt_painted_over_real_shorts_is_not_cut_off(samples):
    clip, subject = sample_subject(samples, "tshirt_shorts_turn")
    whole = View(Box.whole(clip.size), clip.size)

    def skirt(frame):
        skeleton = subject.skeleton(frame)
        ends = (skeleton.joints[HIPS].mean(axis=0), 0.35), (skeleton.joints[ANKLES].mean(axis=0), 0.8)
        corners = [middle + np.array([side * half * skeleton.torso, 0]) for middle, half in ends for side in (-1, 1)]
        return draw_shapes([np.array(corners)], whole)

    keyframes = choose_keyframes(
        clip, subject, region_from_pose(subject, Category.LOWER), TryOnConfig(category=Category.LOWER)
    )
    for frame in keyframes.frames:
        still = np.where(skirt(frame)[..., None], LONG_SKIRT.colour, clip.frame(frame)).astype(np.uint8)
        keyframes = keyframes.with_still(frame, still)
    area = measured_area(keyframes, None)
    for window, view in plan(area, window_spec_of(GUIDED)).items():
        for frame in window.new[::4]:
            assert skirt(frame)[view.box.slices].sum() == skirt(frame).sum()
            assert grow(area.draw(frame, whole), DEFAULTS.grow * subject.torso[frame])[skirt(frame)].mean() > 0.99


def test_a_smaller_garment_leaves_none_of_the_old_one(tmp_path):
    trunks = Piece((20, 20, 20), 0.85, 1.15)
    keyframes = keyframes_of(WALK, tmp_path)
    for frame in keyframes.frames:
        keyframes = keyframes.with_still(frame, WALK.picture(frame, [trunks, VEST]))
    render = perfect_render(keyframes, WALK, [trunks, VEST], tmp_path)
    for frame, picture in enumerate(render.composited()):
        assert (np.abs(WALK.picture(frame, WORN) - np.array(SHORTS.colour)).max(axis=2) < 20).any()
        assert not (np.abs(picture - np.array(SHORTS.colour)).max(axis=2) < 20).any()


@pytest.fixture
def coat(tmp_path):
    keyframes = truly_dressed(keyframes_of(WALK, tmp_path, Category.OUTER), WALK, COAT)
    return keyframes, perfect_render(keyframes, WALK, [*WORN, COAT], tmp_path)


def test_face_and_keep_mask_stay_the_sources(coat):
    _, render = coat
    x, y = WALK.joints(0)[0].astype(int)
    wide = TryOnConfig(grow=0.3)
    assert next(replace(render, config=replace(wide, keep_face=False)).mattes())[y + 6, x] == 1
    assert next(replace(render, config=wide).mattes())[y + 6, x] == 0
    keep = np.zeros((1, 32, 48), bool)
    keep[:, 16:] = True
    for source, picture in zip(
        render.clip.frames(), TryOnPipeline().composite(render, TryOnConfig(keep=keep)).frames(), strict=True
    ):
        assert np.array_equal(source[162:], picture[162:])
        assert not np.array_equal(source[:150], picture[:150])
    with pytest.raises(UserError, match="Give 1 or 21"):
        TryOnPipeline().composite(render, TryOnConfig(keep=keep.repeat(2, axis=0)))


def test_change_adds_to_the_matte_only_beside_the_garment(coat):
    _, render = coat
    before = next(render.mattes())
    window = render.made[0].window
    view = render.made[0].view
    crops = np.zeros((len(window.new), *view.size[::-1], 3), np.uint8)
    add_window(render, window, view, crops, changed=True)
    after = next(render.mattes())
    assert (after >= before).all()
    assert after.sum() > 1.1 * before.sum()
    assert not after[~grow(before > 0, 0.25 * WALK.torso)].any()


def window_pixels(keyframes, area, finished, window, view, layout):
    return WindowPixels.of(window_request(keyframes, area, finished, window, view, window_spec_of(layout)))


def test_window_continues_from_composited_frames_with_the_person_in_blocks(coat):
    keyframes, render = coat
    window = render.made[20].window
    view = render.made[20].view
    view = View(view.box, (480, 640))
    pixels = window_pixels(keyframes, render.area, render.composited(window.frames[:5]), window, view, GUIDED)
    assert window.overlap == 5
    for frame, overlap in zip(window.frames, pixels.overlap, strict=False):
        assert np.abs(overlap.astype(int) - view.picture(WALK.picture(frame, [*WORN, COAT]))).mean() < 3
    x, y = view.points(WALK.joints(20)[0]).astype(int)
    assert pixels.blacked_out[-1, y - 16, x]
    assert pixels.blacked_out[-1][view.mask(WALK.mask(20, COAT), WALK.size)].all()
    assert np.array_equal(pixels.blacked_out[-1], in_blocks(pixels.blacked_out[-1], 32))
    clothes = window_pixels(keyframes, render.area, [], window, view, GUIDED_CLOTHES).blacked_out
    assert clothes.sum() < pixels.blacked_out.sum() < 0.9 * clothes.size
    assert pixels.faces.shape == (len(window.frames), 512, 512, 3)


def test_what_keep_marks_is_not_blacked_out(coat):
    keyframes, render = coat
    window = render.made[20].window
    view = View(render.made[20].view.box, (480, 640))
    x, y = WALK.joints(20)[HIPS].mean(axis=0).astype(int)
    bag = np.zeros((1, *WALK.size[::-1]), bool)
    bag[:, y - 20 : y + 20, x - 20 : x + 20] = True
    hidden = window_pixels(keyframes, with_keep(render.area, bag), [], window, view, GUIDED).blacked_out[-1]
    assert not hidden[erode(view.mask(bag[0], WALK.size), 10)].any()
    assert hidden[view.mask(WALK.mask(20, COAT) & ~grow(bag[0], 6), WALK.size)].all()


def test_colour_cast_is_undone_but_only_so_far():
    source = np.random.default_rng(0).integers(60, 190, (2, 8, 8, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    everywhere = np.ones(source.shape[:3], bool)
    cast = (source * 1.04 + (3, -6, 0)).round().astype(np.uint8)
    assert np.abs(match_colour(cast, source, everywhere).astype(int) - source).max() <= 2
    assert np.array_equal(match_colour(source + 50, source, everywhere), source + 38)


def test_a_softer_picture_of_a_faint_wall_is_not_given_more_contrast():
    source = np.full((1, 256, 256, 3), 150, np.uint8)
    source[0][(np.indices((256, 256)) // 16).sum(axis=0) % 2 == 0] = 165
    source[0, 100:156, 100:156] = 30
    wall = source[..., 0] > 30
    softer = np.where(wall[..., None], cv2.GaussianBlur(source[0].clip(150), (0, 0), 2), source)
    assert match_colour(softer, source, wall)[0, 128, 128] == pytest.approx(30, abs=3)


def test_garment_is_tied_to_its_keyframe_without_a_step_at_the_seam():
    def wearing(red):
        picture = np.full((64, 64, 3), 128, np.uint8)
        picture[16:48, 16:48] = red, 40, 40
        return picture

    tied = tie_colour(np.array([wearing(210)] * 7), {0: wearing(208), 4: wearing(200)}).astype(int)
    np.testing.assert_allclose(tied[:, 32, 32, 0], [208, 206, 204, 202, 200, 200, 200], atol=1)
    np.testing.assert_allclose(tied[:, :8], 128, atol=1)
    assert tie_colour(wearing(240)[None], {0: wearing(200)})[0, 32, 32, 0] == 228
    np.testing.assert_allclose(tie_colour(wearing(240)[None], {0: wearing(60)})[0], wearing(240), atol=5)


def test_pose_carries_a_mask_to_nearby_frames():
    subject = subject_of(WALK)
    view = View(Box.whole(WALK.size), WALK.size)
    for piece in (COAT, SHORTS):
        carried = CarriedMask(WALK.mask(2, piece), subject.skeleton(2), view, bool(piece.sleeve)).at(
            subject.skeleton(5)
        )
        true = WALK.mask(5, piece)
        assert carried[true].mean() > 0.95
        assert carried.sum() < 1.6 * true.sum()
        assert (WALK.mask(2, piece) & true).sum() / true.sum() < 0.7


def test_given_masks_lose_other_people_and_gain_missed_frames():
    masks = np.array([WALK.mask(frame, VEST) for frame in range(WALK.frames)])
    masks[:, 100:150, :30] = True
    masks[3] = False
    region = region_from_masks(np.array(masks), subject_of(WALK), Category.UPPER)
    assert not region[:, :, :25].any()
    assert region[3].sum() == pytest.approx(region[2].sum(), rel=0.35)


def test_undressed_keyframes_are_refused(tmp_path):
    with pytest.raises(UserError, match="still show the old garment"):
        measured_area(keyframes_of(Scene(frames=1), tmp_path), None)


def test_sam_cannot_take_a_matching_top_for_new_trousers():
    scene = Scene()
    picture = scene.picture(0, WORN)
    skeleton = subject_of(scene).skeleton(0)
    whole = Box.whole(scene.size)
    suit = scene.mask(0, Piece((0, 0, 0), 0, 3))
    found = measure_new_garment(picture, picture, whole, suit, skeleton, Category.LOWER).draw(
        skeleton, View(whole, scene.size)
    )
    neck = round(skeleton.joints[1, 1])
    assert found[neck + round(scene.torso) :][suit[neck + round(scene.torso) :]].mean() > 0.95
    assert not found[: neck + round(0.2 * scene.torso)].any()
