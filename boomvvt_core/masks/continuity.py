"""Small, bounded corrections that keep a long take from drifting in colour or jumping at its seams."""

import cv2
import numpy as np

from ..geometry import Array, brightest, resize

LARGEST_GAIN = 0.08
PLAIN = 30  # levels of spread
LARGEST_OFFSET = 12
SAME_THING = 48  # of 255; pixels further apart show different things, and say nothing about colour
RIDGE = 0.002  # holds the colours that a frame has too few of
DARK = 20  # levels; a black garment says little about the light
RANKS = np.linspace(0.05, 0.95, 19)
EASED_OVER = 8  # frames


def match_colour(generated: Array, source: Array, unchanged: Array) -> Array:
    """A copy of a window [T, H, W, 3], less the small cast that its `unchanged` pixels show, so none builds up."""
    # Means of blocks, or a softer picture would pass for one of less contrast.
    step = max(generated.shape[1] // 64, 4)
    whole = _block_means(unchanged.view(np.uint8) * np.uint8(255), step) == 255
    made, true = (_block_means(frames, step)[whole].astype(np.float64) for frames in (generated, source))
    if len(made) < 100:
        return generated.copy()
    # A garment may reach further than was expected.
    apart = np.abs(true - made - np.median(true - made, axis=0)).max(axis=1)
    alike = apart <= max(SAME_THING / 2, np.median(apart))
    made = made[alike]
    true = true[alike]
    # The ridge keeps a plain wall, which says nothing about contrast, from setting the gain.
    gain = np.sqrt((true.var(axis=0) + PLAIN**2) / (made.var(axis=0) + PLAIN**2))
    gain = np.clip(gain, 1 - LARGEST_GAIN, 1 + LARGEST_GAIN)
    offset = np.clip(true.mean(axis=0) - made.mean(axis=0), -LARGEST_OFFSET, LARGEST_OFFSET)
    table = (np.arange(256)[:, None] - made.mean(axis=0)) * gain + made.mean(axis=0) + offset
    table = table.round().clip(0, 255).astype(np.uint8)[:, None]
    return cv2.LUT(generated.reshape(-1, *generated.shape[2:]), table).reshape(generated.shape)


def _block_means(frames: Array, side: int) -> Array:
    rows, columns = (max(length // side, 1) for length in frames.shape[1:3])
    return np.array([resize(frame[: rows * side, : columns * side], (columns, rows)) for frame in frames])


def tie_colour(generated: Array, anchors: dict[int, Array]) -> Array:
    """In place, a window's colours eased through those of `anchors`: what some of its frames are known to look like.

    A grey wall does not show that the garment is growing more saturated with every window. Its keyframe does.
    """
    frames = sorted(anchors)
    shifts = np.array([_colour_shift(generated[frame], anchors[frame]) for frame in frames])
    bound = np.full_like(generated[0], LARGEST_OFFSET)
    for index, picture in enumerate(generated):
        weights = [np.interp(index, frames, one) for one in np.eye(len(frames))]
        shifted = cv2.transform(picture, np.eye(3, 4) + np.tensordot(weights, shifts, 1) / (255, 255, 255, 1))
        cv2.min(cv2.max(shifted, cv2.subtract(picture, bound)), cv2.add(picture, bound), picture)
    return generated


def _colour_shift(made: Array, known: Array) -> Array:
    """[3, 4] from a colour in 0..1 to the levels that it is off by. It goes by colour alone, so it has no edges."""
    made, known = (cv2.blur(picture, (3, 3))[::2, ::2].reshape(-1, 3).astype(np.float64) for picture in (made, known))
    alike = np.abs(known - made).max(axis=1) < SAME_THING
    colours = np.column_stack([made / 255, np.ones(len(made))])[alike]
    return np.linalg.solve(colours.T @ colours + RIDGE * len(made) * np.eye(4), colours.T @ (known - made)[alike]).T


def drift_from(cloth: Array, known: Array, old_now: Array, old_then: Array) -> Array:
    """The levels by which a garment's pixels are off from its `known` ones, which are from another moment.

    The old garment, at the same two moments, shows how the light has changed.
    """
    if min(map(len, (cloth, known, old_now, old_then))) < 100:
        return np.zeros(3)
    light = (np.median(old_now) + DARK) / (np.median(old_then) + DARK)
    steps = np.quantile(cloth, RANKS, axis=0) - light * np.quantile(known, RANKS, axis=0)
    # A cast moves every rank one way. A print of which more has come into view does not.
    return np.clip(0, *np.quantile(steps, (0.25, 0.75), axis=0))


def ease_seam(generated: Array, source: Array, overlap: Array) -> Array:
    """In place, spread the step from the last finished frame to a window's first over the frames that follow.

    Not where the source moves, nor where the step is an edge that moved, such as a hem: both would leave a ghost.
    """
    if not len(overlap):
        return generated
    last = len(overlap) - 1
    step = overlap[last].astype(np.float32) - generated[last + 1]
    step *= np.clip(2 - brightest(np.abs(step))[..., None] / (SAME_THING / 2), 0, 1)
    for index in range(last + 1, min(last + EASED_OVER, len(generated))):
        motion = cv2.blur(brightest(cv2.absdiff(source[index], source[last])), (3, 3))
        share = (1 - (index - last) / EASED_OVER) * np.clip(1 - motion / SAME_THING, 0, 1)
        generated[index] = (generated[index] + share[..., None] * step).round().clip(0, 255)
    return generated
