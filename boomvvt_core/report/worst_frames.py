"""A card for each of the worst frames, with the pictures that show what is wrong in it."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..geometry import Array, Box, View, brightest
from ..masks.ops import resize_mask
from ..masks.outlines import head_shape
from .canvas import ALARM, CURVE, FAINT, INK, PAPER, WIDTH, Canvas
from .changes import free_to_change
from .checks import FACE, FLICKER, HANDS, OLD, OUTSIDE, PRODUCT, SEAM
from .findings import Finding, Report
from .garment_box import garment_box
from .leftovers import leftovers
from .report_input import ReportInput
from .surroundings import Surroundings

CARD = (WIDTH // 2, 372)
PANEL = (204, 272)
MARGIN = 10
HEAD = 58
LINE = 24
GAIN = 4  # of a difference picture


def cards(report: Report) -> list[Array]:
    return [_card(report, finding) for finding in report.worst]


def sheet(timeline: Array, lines: list[str], cards: list[Array]) -> Array:
    """The timeline, over the lines, over the cards in two columns."""
    words = Canvas(WIDTH, LINE * (len(lines) + 1))
    for number, line in enumerate(lines, 1):
        words.write((MARGIN, LINE * number), line, size=17)
    cells = cards + [np.full_like(cards[0], PAPER)] * (len(cards) % 2)
    rows = (np.hstack(cells[first : first + 2]) for first in range(0, len(cells), 2))
    return np.vstack([timeline, np.array(words.picture), *rows])


def _card(report: Report, finding: Finding) -> Array:
    canvas = Canvas(*CARD)
    over = finding.severity > 1
    canvas.write((MARGIN, 20), finding.verdict, ALARM if over else INK, size=17)
    canvas.write(
        (MARGIN, 42), f"{report.when(range(finding.worst, finding.worst + 1))}. {finding.advice if over else ''}"
    )
    for column, (caption, picture) in enumerate(_panels(report.checked, finding).items()):
        left = MARGIN + column * (PANEL[0] + 4)
        canvas.picture.paste(Image.fromarray(picture), (left, HEAD))
        canvas.write((left, HEAD + PANEL[1] + 14), caption, FAINT, size=13)
    return np.array(canvas.picture)


def _panels(checked: ReportInput, finding: Finding) -> dict[str, Array]:
    frame = finding.worst
    check = finding.check
    view = _view(checked, finding, frame)
    *before, whole_result = checked.frames(range(frame - (check in (FLICKER, SEAM)), frame + 1))
    whole_source = checked.source.frame(frame)
    source = view.picture(whole_source)
    result = view.picture(whole_result)
    if before:
        return {"source": source, "result, a frame earlier": view.picture(before[0]), "result": result}
    if check is PRODUCT and checked.product:
        is_back = checked.area.subject.facing[frame] < 0
        photo = checked.product.previews[-1 if is_back else 0]
        padded = ImageOps.pad(Image.fromarray(photo), PANEL, color="white")
        return {"source": source, "result": result, "photo": np.asarray(padded)}
    if check is OLD:
        seen = Surroundings.of(checked.area, frame, whole_source, whole_result)
        marked = np.zeros((*checked.source.size[::-1], 3), np.uint8)
        if (left := leftovers(seen)) is not None:
            marked[seen.view.box.slices][resize_mask(left, seen.view.box.size)] = ALARM
        return {"source": source, "result": result, "what is left": cv2.add(result // 3, view.picture(marked))}
    if check in (OUTSIDE, FACE, HANDS):
        difference = np.dstack([cv2.convertScaleAbs(brightest(cv2.absdiff(source, result)), alpha=GAIN)] * 3)
        if check is OUTSIDE:
            difference[free_to_change(checked.area, frame, view)] = CURVE
        return {"source": source, "result": result, f"difference, times {GAIN}": difference}
    key = min(checked.keyframes.stills, key=lambda keyframe: abs(keyframe - frame))
    keyframe = _view(checked, finding, key).picture(checked.keyframes.picture(key))
    return {"source": source, "result": result, f"keyframe {key}": keyframe}


def _view(checked: ReportInput, finding: Finding, frame: int) -> View:
    subject = checked.area.subject
    if finding.check is OUTSIDE:
        needed = Box.whole(subject.size)
    elif finding.check is FACE:
        needed = Box.around(head_shape(subject.skeleton(frame)))
    else:
        needed = garment_box(checked.area, frame).clipped(subject.size)
    return View.holding(needed, PANEL, subject.size)
