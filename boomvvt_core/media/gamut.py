"""Wide-gamut colours in BT.709's primaries, which are sRGB's, and back."""

from functools import cache

import cv2
import numpy as np

from ..geometry import Array

BT709 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))  # CIE x, y of red, green and blue
BT2020 = ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
D65 = (0.3127, 0.3290)
# By ITU-T H.273's numbers. Cinema's P3 is shown adapted to the display's white, as Display P3 is.
WIDE = {9: BT2020, 11: P3, 12: P3}
SRGB = 13  # H.273's number for that transfer
GAMMAS = {4: 2.2, 5: 2.8, 17: 2.6}  # by transfer
DISPLAY_GAMMA = 2.4  # BT.1886's, for the rest
STEPS = 4095  # of the square root of light, which is fine enough for 8 bits even near black


def to_bt709(signal: Array, primaries: int, transfer: int) -> Array:
    """[H, W, 3] uint16 to uint8, with the same transfer. Colours that BT.709 lacks are clipped."""
    to_light, to_levels = _tables(transfer)
    light = cv2.transform(to_light[signal], _matrix(primaries)).clip(0, 1)
    return to_levels[(STEPS * np.sqrt(light) + 0.5).astype(np.uint16)]


def from_bt709(picture: Array, primaries: int, transfer: int) -> Array:
    """The inverse, as a signal in 0..1."""
    to_light, _ = _tables(transfer)
    light = cv2.transform(cv2.LUT(picture, to_light[::257].copy()), np.linalg.inv(_matrix(primaries))).clip(0, 1)
    if transfer == SRGB:
        return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return light ** (1 / GAMMAS.get(transfer, DISPLAY_GAMMA))


@cache
def _tables(transfer: int) -> tuple[Array, Array]:
    signal = np.linspace(0, 1, 65536)
    if transfer == SRGB:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    else:
        light = signal ** GAMMAS.get(transfer, DISPLAY_GAMMA)
    levels = np.interp(np.linspace(0, 1, STEPS + 1) ** 2, light, 255 * signal)
    return light.astype(np.float32), levels.round().astype(np.uint8)


@cache
def _matrix(primaries: int) -> Array:
    """For linear light."""
    return np.linalg.solve(_to_xyz(BT709), _to_xyz(WIDE[primaries]))


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Array:
    colours = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, D65)]).T
    return colours[:, :3] * np.linalg.solve(colours[:, :3], colours[:, 3])
