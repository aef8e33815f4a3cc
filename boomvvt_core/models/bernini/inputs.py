"""What Bernini-R is shown and told for a window: the unmasked source, and pictures of the person once dressed."""

import numpy as np

from ...geometry import Array
from ..base import WindowRequest
from ..wan_base.spec import WAN_GEOMETRY

MOST_REFERENCES = 5  # that it was trained on
# Every prompt of this task began so in training, with no space after it.
SYSTEM_LINE = "You are a helpful assistant specialized in video editing with reference."
CHANGE = (
    "Replace the person's clothes with those that the same person wears in image0. "
    "Copy their colour, pattern, lettering, fabric, cut and length exactly."
)
CONTINUE = "The edited video begins as image1 shows."
KEEP = "Keep the face, hair, body, motion, held objects, other people, background, lighting and framing unchanged."
OPENING_PROMPT = f"{SYSTEM_LINE}{CHANGE} {KEEP}"
CONTINUING_PROMPT = f"{SYSTEM_LINE}{CHANGE} {CONTINUE} {KEEP}"
# Wan's own, which Bernini's makers and core's blueprint keep.
NEGATIVE_PROMPT = (
    "色调艳丽，过曝，静态，细节模糊不清，字幕，风格，作品，画作，画面，静止，整体发灰，最差质量，低质量，"  # noqa: RUF001
    "JPEG压缩残留，丑陋的，残缺的，多余的手指，画得不好的手部，画得不好的脸部，畸形的，毁容的，形态畸形的肢体，"  # noqa: RUF001
    "手指融合，静止不动的画面，杂乱的背景，三条腿，背景人很多，倒着走"  # noqa: RUF001
)


def prompt_of(request: WindowRequest) -> str:
    return CONTINUING_PROMPT if len(request.overlap) else OPENING_PROMPT


def source_of(request: WindowRequest) -> Array:
    """Its first frames too show the old garment: the model never saw a source that was edited in part."""
    return request.source[WAN_GEOMETRY.back_and_forth(len(request.source))]


def references_of(request: WindowRequest) -> list[Array]:
    """The still of this side, the first frame as the last window finished it, and the window's other stills."""
    others = [still for still in request.keyframes.values() if not np.array_equal(still, request.reference)]
    return [request.reference, *request.overlap[:1], *others][:MOST_REFERENCES]
