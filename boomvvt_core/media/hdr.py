"""HDR frames to SDR, which is all that the models have seen, and back. By ITU-R BT.2100 and BT.2087."""

from functools import cache

import cv2
import numpy as np

from ..geometry import Array

PQ = 16  # ITU-T H.273's numbers, which FFmpeg uses
HLG = 18
TRANSFERS = (PQ, HLG)
M1, M2, C1, C2, C3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875  # PQ's, as BT.2100 names them
A, B, C = 0.17883277, 0.28466892, 0.55991073  # HLG's
TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
WHITE_NITS = 203  # BT.2408's reference white
KNEE = 0.7  # of white; brighter light is rolled off instead of clipped


def to_sdr(signal: Array, transfer: int) -> Array:
    """[H, W, 3] uint16 in BT.2020 to uint8 in BT.709."""
    light = _light_table(transfer)[signal]
    if transfer == HLG:  # HLG holds scene light, which a 1000-nit display shows with a gamma of 1.2
        light *= (1000 * (light @ LUMINANCE) ** 0.2)[..., None]
    light = np.maximum(cv2.transform(light, TO_BT709 / WHITE_NITS), 0)
    rolled = np.minimum(light, KNEE) + (1 - KNEE) * np.tanh(np.maximum(light - KNEE, 0) / (1 - KNEE))
    return (255 * rolled ** (1 / 2.4) + 0.5).astype(np.uint8)


def from_sdr(picture: Array, transfer: int) -> Array:
    """The inverse, as a signal in 0..1. SDR's peak white becomes 290 nits, so that white cloth does not glow."""
    light: Array = cv2.transform(cv2.LUT(picture, _unrolled()), WHITE_NITS * np.linalg.inv(TO_BT709))
    if transfer == HLG:
        shown = np.maximum(light @ LUMINANCE / 1000, 1e-12)
        light /= (1000 * shown ** (0.2 / 1.2))[..., None]
        return np.where(light <= 1 / 12, np.sqrt(3 * light), A * np.log(np.maximum(12 * light - B, 1e-6)) + C)
    power = (light / 10000) ** M1
    return ((C1 + C2 * power) / (1 + C3 * power)) ** M2


@cache
def _unrolled() -> Array:
    """The light of each SDR level, as a share of white."""
    rolled = (np.arange(256).clip(max=254.5) / 255) ** 2.4
    light = np.minimum(rolled, KNEE) + (1 - KNEE) * np.arctanh(np.maximum(rolled - KNEE, 0) / (1 - KNEE))
    return light.astype(np.float32)


@cache
def _light_table(transfer: int) -> Array:
    signal = np.linspace(0, 1, 65536)
    if transfer == PQ:
        root = signal ** (1 / M2)
        light = 10000 * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1)
    else:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - C) / A) + B) / 12)
    return light.astype(np.float32)
