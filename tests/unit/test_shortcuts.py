"""Each quick way of working on pixels, against the plain one."""

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from boomvvt_core.geometry import Box, View
from boomvvt_core.masks.ops import distance_to, grow_roughly
from boomvvt_core.masks.palette import coloured_like
from boomvvt_core.media.colour_space import ColourSpace


@pytest.mark.parametrize("factor", [1.55, 1.985, 2.3, 2.8, 3, 4.2])
def test_a_shrunk_picture_is_as_true_as_by_area(factor):
    rows, columns = np.indices((600, 600))
    rings = (127.5 + 127 * np.cos(np.pi * (rows**2 + columns**2) / 1200)).astype(np.uint8)  # every frequency
    size = (round(600 / factor),) * 2
    ideal = np.array(Image.fromarray(rings).resize(size, Image.Resampling.LANCZOS))
    by_area = cv2.resize(rings, size, interpolation=cv2.INTER_AREA)
    assert cv2.PSNR(View(Box.whole((600, 600)), size).picture(rings), ideal) > cv2.PSNR(by_area, ideal) - 0.5


def test_a_rough_margin_is_within_a_seventh_of_the_true_one():
    random = np.random.default_rng(0)
    for _ in range(100):
        mask = random.random(random.integers(150, 300, 2)) < 2e-4
        pixels = random.uniform(3, 80)
        distance = distance_to(mask)
        grown = grow_roughly(mask, pixels)
        assert grown[distance <= pixels * 6 / 7].all()
        assert not grown[distance > pixels * 8 / 7].any()


@pytest.mark.parametrize("period", [8, 9, 12, 15, 16, 21])
@pytest.mark.parametrize("across", [True, False])
def test_a_sample_of_a_large_garment_holds_its_pinstripes(period, across):
    picture = np.full((640, 480, 3), 200, np.uint8)
    garment = np.zeros((640, 480), bool)
    garment[40:600, 80:400] = True
    picture[garment] = 20, 30, 90
    picture[garment & (np.indices(garment.shape)[int(across)] % period < 2)] = 220, 40, 40
    found = coloured_like(picture, garment, ~garment)
    assert found[44:596, 84:396].all()
    assert not found[:36].any()


def test_eight_bit_samples_are_swscales():
    noise = np.random.default_rng(0).uniform(-600, 850, (64, 64, 3))
    picture = gaussian_filter(noise, (1, 1, 0)).clip(0, 255).astype(np.uint8)
    frame = av.VideoFrame.from_ndarray(picture, "rgb24")
    plain = frame.reformat(format="yuv444p", dst_colorspace="ITU709", dst_color_range="MPEG").to_ndarray()
    error = ColourSpace().to_bytes(picture) - plain.transpose(1, 2, 0).astype(int)
    assert np.abs(error).max() <= 1
    assert np.abs(error.mean(axis=(0, 1))).max() < 0.15
