"""Ten windows of the trained miniature: no seam, and no drift."""

from dataclasses import replace

import numpy as np
import pytest

from boomvvt_core.config import Category, Route, TryOnConfig
from boomvvt_core.masks.continuity import ease_seam
from boomvvt_core.masks.ops import erode
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.world import FRAMES, UNSEEN, Part, numbered, product_photo
from boomvvt_core.models.qwen_edit.editor import TinyQwenEdit
from boomvvt_core.models.tiny.parts import file_of
from boomvvt_core.models.wan_animate.backbone import TinyWanAnimate
from boomvvt_core.pipeline.garment_mask import region_from_pose
from boomvvt_core.pipeline.keyframes import choose_keyframes
from boomvvt_core.pipeline.try_on import TryOnPipeline

LENGTH = FRAMES + 9 * (FRAMES - 5)


class ShortWindows(TinyWanAnimate):
    def layout(self, config):
        return replace(super().layout(config), window=FRAMES)


@pytest.mark.parametrize("route", [Route.MASK_FREE, Route.GUIDED])
def test_ten_windows(tmp_path, route):
    take, top = numbered(UNSEEN, 4, post_share=0)
    take = replace(take, scene=replace(take.scene, frames=LENGTH, turn=0.1, heading=0))  # a turn would hide a seam
    clip = open_clip(str(save_take(take, top, tmp_path / "take").clip))
    subject = take.subject
    region = region_from_pose(subject, Category.UPPER)
    keyframes = choose_keyframes(clip, subject, region, TryOnConfig(category=Category.UPPER, window=FRAMES))
    loras = {"appearance_lora": file_of("appearance"), "location_lora": file_of("location")}
    pipeline = TryOnPipeline(TinyQwenEdit(), ShortWindows(**loras), cache_dir=tmp_path / "cache")
    config = TryOnConfig(route=route, region="pose", steps=20)
    keyframes = pipeline.edit_keyframes(keyframes, product_photo(top), config)
    render = pipeline.sample_video(keyframes, pipeline.measure_edit_area(keyframes, config), config)
    frames = np.array(list(render.composited()), int)
    windows = [each.window for each in render.windows]
    assert len(windows) == 10

    def change(frame):
        return np.abs(frames[frame] - frames[frame - 1])[take.garment(frame, top) | take.garment(frame - 1, top)].mean()

    # The small VAE moves in steps, at each new latent. A seam is such a step, so it is compared with the others.
    seams = [change(window.new.start) for window in windows[1:]]
    steps = [change(frame) for window in windows for frame in window.frames[1::4] if frame > window.new.start]

    def colour(window):
        return np.mean([np.median(frames[f][erode(take.parts(f, top) == Part.CLOTH, 2)], 0) for f in window.new], 0)

    drift = np.abs(colour(windows[-1]) - colour(windows[0])).max()
    usual = np.mean([change(frame) for window in windows for frame in window.new[1:]])
    print(f"{route}: seams {np.mean(seams):.1f}, steps {np.mean(steps):.1f}, all {usual:.1f}, colour {drift:.0f}")
    assert np.mean(seams) <= np.mean(steps)
    assert max(seams) <= max(steps)
    assert drift < 15 < 100 < np.abs(np.subtract(take.worn.colour, colour(windows[-1]))).max()


def test_a_small_step_is_spread_out_where_nothing_moves():
    source = np.zeros((10, 8, 16, 3), np.uint8)
    source[1:, :, 8:] = 200
    eased = ease_seam(np.full_like(source, 100), source, np.full_like(source[:1], 116))
    assert eased[1:, 4, 2, 0].tolist() == [114, 112, 110, 108, 106, 104, 102, 100, 100]
    assert (eased[1:, :, 10:] == 100).all()
    assert (ease_seam(np.full_like(source, 100), source, np.full_like(source[:1], 160)) == 100).all()
