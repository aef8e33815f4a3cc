"""The lights that a scene may be under, as gains on linear RGB that undo them."""

import cv2
import numpy as np

from ..geometry import Array

SAMPLES = 4000
FEWEST = 20
BRIGHTEST = 0.2  # the share of the scene that is taken for its white
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
WARMEST = 1.2  # the log of red over blue, either way
GREENEST = 0.12  # lamps and skies vary little from green to magenta, and walls vary much
DIMMEST = 5.0  # gain
SLACK = 1.25  # two photos of one garment differ in exposure, even in one studio
CASTS = (0.0, 0.33, 0.67, 1.0)
EXPOSURES = 13


def to_linear(pixels: Array) -> Array:
    levels = pixels.astype(np.float32) / 255
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def linear_to_lab(linear: Array) -> Array:
    """Of any shape that ends in 3. What a gain has pushed past white is white."""
    rows = np.clip(linear, 0, 1).astype(np.float32).reshape(1, -1, 3)
    return cv2.cvtColor(rows, cv2.COLOR_LRGB2Lab).reshape(linear.shape)


def possible_gains(picture: Array, scene: Array) -> Array:
    """[lights, 3]. A tan wall may be a white one under a lamp, so each step from none to all of its cast is tried."""
    step = max(int(np.sqrt(scene.size / SAMPLES)), 1)
    white = _white_of(to_linear(picture[::step, ::step][scene[::step, ::step]]))
    red, green, blue = np.log(white)
    warmth = np.clip(red - blue, -WARMEST, WARMEST)
    tint = np.clip(green - (red + blue) / 2, -GREENEST, GREENEST)
    cast = np.array([warmth / 2, tint, -warmth / 2])
    balances = np.exp(-np.outer(CASTS, cast - cast @ LUMINANCE))
    dimness = min(1 / float(white @ LUMINANCE), DIMMEST)
    exposures = np.geomspace(1 / SLACK, dimness * SLACK, EXPOSURES)
    return (exposures[:, None, None] * balances).reshape(-1, 3)


def _white_of(pixels: Array) -> Array:
    if len(pixels) < FEWEST:
        return np.ones(3)
    # By the weakest channel, so that a pale thing counts for more than a vivid one.
    paleness = pixels.min(axis=1)
    return np.maximum(pixels[paleness >= np.quantile(paleness, 1 - BRIGHTEST)].mean(axis=0), 1e-3)
