"""The largest clip that a job takes. Keypoints and masks grow with its length, and a window's frames with its size."""

from ..errors import UserError
from ..geometry import Size

LONGEST_SIDE = 4096  # pixels: cinema 4K, upright or not
LONGEST_MINUTES = 30
MOST_FRAMES = 110_000  # that length at 60 fps
SLACK = 2  # seconds; a camera that stops at 30:00 writes a little more


def check_size(name: str, size: Size) -> None:
    if max(size) > LONGEST_SIDE:
        raise UserError(
            f"{name} is {size[0]}x{size[1]}, and the limit is {LONGEST_SIDE} pixels a side. Export it at 4K."
        )


def check_length(name: str, seconds: float, frames: int = 0) -> None:
    if seconds > 60 * LONGEST_MINUTES + SLACK:
        raise UserError(
            f"{name} lasts {seconds / 60:.1f} minutes, and the limit is {LONGEST_MINUTES}. Trim or split it."
        )
    if frames > MOST_FRAMES:
        raise UserError(
            f"{name} has {frames} frames, and the limit is {MOST_FRAMES}. Trim it, or lower its frame rate."
        )
