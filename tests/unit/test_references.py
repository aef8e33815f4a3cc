"""Which still a window is given."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from boomvvt_core.config import TryOnConfig
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, Scene
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.inputs import WindowPixels, build_inputs
from boomvvt_core.models.wan_animate.layout import GUIDED
from boomvvt_core.pipeline.boxes import plan_view
from boomvvt_core.pipeline.edit_area import measured_area
from boomvvt_core.pipeline.references import reference_of
from boomvvt_core.pipeline.try_on import TryOnPipeline
from boomvvt_core.pipeline.window_frames import window_request
from boomvvt_core.pipeline.windows import Window
from support.scenes import keyframes_of, truly_dressed

TURN = Scene(frames=49, turn=0.75)


@pytest.fixture(scope="module")
def turning(tmp_path_factory):
    """Square on, in profile, from the back, and in profile again."""
    return keyframes_of(TURN, tmp_path_factory.mktemp("turn"), frames=[14, 0, 32, 46])


def test_a_profile_is_passed_over_for_the_square_view_of_the_same_side(turning):
    assert reference_of(turning, range(2, 16)) == 0
    assert reference_of(turning, range(34, 48)) == 32


def test_the_users_own_still_comes_first_but_only_for_its_side(turning):
    own = turning.with_still(5, TURN.picture(5, [COAT])).with_still(14, TURN.picture(14, [COAT]))
    assert reference_of(own, range(0, 4)) == 5
    assert reference_of(own, range(28, 36)) == 32
    assert reference_of(turning.with_still(14, TURN.picture(14, [COAT])), range(0, 16)) == 0


def test_a_still_from_elsewhere_reaches_the_model_with_its_garment_whole(tmp_path):
    walk = Scene((960, 320), frames=40, turn=0.2, travel=0.8)
    keyframes = truly_dressed(keyframes_of(walk, tmp_path, frames=[38, 0]), walk, LONG_SKIRT)
    keyframes = keyframes.with_still(0, walk.picture(0, [replace(LONG_SKIRT, colour=(250, 0, 250))]))
    area = measured_area(keyframes, None)
    late = Window(range(34, 40), 0, (38,))
    view = plan_view(area.bounds(late.new), walk.size, 0.3, replace(window_spec_of(GUIDED), smallest_area=0))
    request = window_request(keyframes, area, [], late, view, window_spec_of(GUIDED))
    shown = (request.reference[..., 1] < 60) & (request.reference[..., 2] > 150)
    assert shown.sum() == pytest.approx(walk.mask(0, LONG_SKIRT).sum() * view.scale**2, rel=0.3)
    assert not shown[:, [0, -1]].any()
    encoded = []
    build_inputs(GUIDED, WindowPixels.of(request), lambda x: encoded.append(x) or torch.zeros(1, 16, 1, 1, 1))
    assert np.array_equal(encoded[0][0], request.reference)


@pytest.mark.parametrize("name", ["dance_hoodie", "tshirt_shorts_turn", "turn_navy_dress"])
def test_on_real_footage_every_window_gets_a_square_view_of_its_side(samples, name):
    clip = samples / "clips" / f"{name}.mp4"
    config = TryOnConfig(poses=samples / "poses" / f"{name}.json", region="pose")
    pipeline = TryOnPipeline.from_preset()
    keyframes = pipeline.choose_stills(pipeline.analyse(clip, config), config)
    facing = keyframes.subject.facing
    for each in pipeline.plan(keyframes, config):
        assert facing[reference_of(keyframes, each.new)] * np.sign(facing[each.new].mean()) > 0.85
