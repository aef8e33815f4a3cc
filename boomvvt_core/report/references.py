"""The keyframes that another method's result is checked against."""

from dataclasses import replace

from ..geometry import Box
from ..keyframes.coverage import FOR_A_WINDOW
from ..media.counterpart import Frames
from ..pipeline.keyframes import Keyframes, Patch


def references_in(keyframes: Keyframes, result: Frames) -> Keyframes:
    """The user's stills, or else the result's own frames: a few, or a slow drift would carry them along with it."""
    if keyframes.dressed:
        return replace(keyframes, reasons={frame: keyframes.reasons[frame] for frame in keyframes.dressed})
    reasons = {frame: reason for frame, reason in keyframes.reasons.items() if reason != FOR_A_WINDOW}
    whole = Box.whole(keyframes.clip.size)
    dressed = {frame: Patch(whole, *result(range(frame, frame + 1))) for frame in reasons}
    return replace(keyframes, reasons=reasons, dressed=dressed)
