"""The source's grain, measured and laid over the pasted cloth. A video model draws none, which shows as a halo."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from ..geometry import Array

BLOCK = 12  # pixels
BANDS = 6  # of brightness
FLATTEST = 30  # percentile of the blocks; the busier ones hold edges and texture
FEWEST_BLOCKS = 12
BUSIEST = 1.6  # times the calmest band; more is taken for texture
SHADING = 2  # levels by which a flat block may vary, beyond its grain
STRONGEST = 12.0  # levels
SIZES = (0, 0.45, 0.6, 0.8, 1.1, 1.5)  # blurs of white noise that are tried for the grain's size
TILE = 256
CENTRES = (np.arange(BANDS) + 0.5) * 256 / BANDS
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class Grain:
    strength: Array  # [256] by brightness, in levels
    tile: Array  # [TILE, TILE, 3] noise of the grain's size and colour, at a strength of 1

    @classmethod
    def missing_from(cls, made: Array, source: Array, old_garment: Array) -> Self | None:
        """What `made` lacks of the grain of `source`, or None if it would not show. The old weave is not grain."""
        wanted, flat = _measured(source, ~old_garment)
        if not len(flat):
            return None
        # The grain lies on the old garment too. Any more than shows there is the scene's own texture.
        if len(on_garment := _spread(_blocks(fine_detail(source))[_inside(old_garment)])):
            wanted = wanted.clip(max=BUSIEST * np.percentile(on_garment, FLATTEST))
        strength = np.sqrt(np.maximum(wanted**2 - _measured(made, ~old_garment)[0] ** 2, 0)).clip(max=STRONGEST)
        if strength.max() < 0.3:
            return None
        return cls(np.interp(range(256), CENTRES, strength).astype(np.float32), _tile_like(flat))

    def over(self, picture: Array, frame: int) -> Array:
        """Each frame has its own, and the same every time."""
        tile = np.roll(self.tile, -np.random.default_rng(frame).integers(TILE, size=2), axis=(0, 1))
        grainy = np.empty_like(picture)
        # Tile by tile, so that the floats stay in the processor's cache.
        for top, left in product(range(0, picture.shape[0], TILE), range(0, picture.shape[1], TILE)):
            place = np.s_[top : top + TILE, left : left + TILE]
            part = picture[place]
            strength = cv2.LUT(cv2.cvtColor(part, cv2.COLOR_RGB2GRAY), self.strength)
            noise = cv2.multiply(tile[: part.shape[0], : part.shape[1]], cv2.merge([strength] * 3))
            grainy[place] = cv2.add(part, noise, dtype=cv2.CV_8U)
        return grainy


def fine_detail(picture: Array) -> Array:
    values = picture.astype(np.float32)
    return values - cv2.GaussianBlur(values, (0, 0), 1.5)


def _measured(picture: Array, where: Array) -> tuple[Array, Array]:
    """The grain's strength in each band, and the fine detail of the flat blocks, [N, BLOCK, BLOCK, 3]."""
    detail = _blocks(fine_detail(picture))
    brightness = (_blocks(picture) @ LUMA).mean(axis=(1, 2))
    spread = _spread(detail)
    has_edge = _spread(_blocks(picture) - detail) > spread + SHADING
    unclipped = (brightness > 5) & (brightness < 250)  # pure white and black have lost theirs
    usable = unclipped & ~has_edge & _inside(where)
    bands = {}
    flat = np.zeros(len(detail), bool)
    for band in range(BANDS):
        own = usable & (brightness * BANDS // 256 == band)
        if own.sum() >= FEWEST_BLOCKS:
            bands[band] = np.percentile(spread[own], FLATTEST)
            flat |= own & (spread <= 1.2 * bands[band])
    if not bands:
        return np.zeros(BANDS), detail[:0]
    most = BUSIEST * min(bands.values())
    strength = np.interp(range(BANDS), list(bands), np.minimum(list(bands.values()), most))
    return strength, detail[flat & (spread <= 1.2 * most)]


def _tile_like(flat: Array) -> Array:
    white = np.random.default_rng(0).standard_normal((TILE, TILE, 3))
    variances, axes = np.linalg.eigh(np.cov(flat.reshape(-1, 3).T) + 1e-6 * np.eye(3))
    coloured = white @ (axes * np.sqrt(variances)).T
    tiles = [gaussian_filter(coloured, (size, size, 0), mode="wrap") for size in SIZES]
    wanted = _likeness(flat)
    tile = min(tiles, key=lambda each: abs(_likeness(_blocks(fine_detail(each))) - wanted))
    return (tile / (fine_detail(tile) @ LUMA).std()).astype(np.float32)


def _likeness(blocks: Array) -> float:
    """Of neighbouring pixels, which says how coarse the grain is."""
    luma = blocks @ LUMA
    return float((luma[:, :, 1:] * luma[:, :, :-1]).mean() / max((luma**2).mean(), 1e-9))


def _spread(blocks: Array) -> Array:
    return (blocks @ LUMA).std(axis=(1, 2))


def _inside(mask: Array) -> Array:
    return np.asarray(_blocks(mask[..., None]).all(axis=(1, 2, 3)))


def _blocks(picture: Array) -> Array:
    rows, columns = (side // BLOCK for side in picture.shape[:2])
    whole = picture[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK, picture.shape[2])
    return whole.swapaxes(1, 2).reshape(-1, BLOCK, BLOCK, picture.shape[2])
