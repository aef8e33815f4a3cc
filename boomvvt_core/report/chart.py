"""Every check over time, in one picture."""

import numpy as np

from ..geometry import Array
from .canvas import ALARM, ALARM_TINT, CURVE, FAINT, RULE, WIDTH, Canvas
from .checks import Check
from .findings import Report

LEFT = 250
RIGHT = WIDTH - 30
TOP = 34
ROW = 66
GAP = 10
FOOT = 52
TICKS = (0.5, 1, 2, 5, 10, 30, 60, 120, 300)  # seconds
MOST_TICKS = 14


def timeline(report: Report) -> Array:
    checked = report.checked
    bottom = TOP + ROW * len(report.curves)
    seconds = np.array([checked.source.seconds(frame) for frame in range(len(checked.source) + 1)])
    edges = LEFT + (seconds / seconds[-1] * (RIGHT - LEFT)).round().astype(int)  # of each frame
    canvas = Canvas(WIDTH, bottom + FOOT)
    for row, check in enumerate(report.curves):
        _draw_check(canvas, report, check, edges, TOP + row * ROW)
    _draw_windows(canvas, report, edges, bottom)
    step = next((step for step in TICKS if seconds[-1] / step <= MOST_TICKS), TICKS[-1])
    for time in np.arange(0, seconds[-1], step):
        x = LEFT + time / seconds[-1] * (RIGHT - LEFT)
        canvas.line((x, bottom - GAP, x, bottom - GAP + 6), FAINT)
        canvas.write((x, bottom + 6), f"{time:g} s", FAINT, "mm", 13)
    canvas.write((12, bottom + 30), "Keyframes", FAINT)
    for frame in checked.keyframes.stills:
        canvas.regular_polygon(((edges[frame] + edges[frame + 1]) / 2, bottom + 31, 6), 3, fill=FAINT)
    return np.array(canvas.picture)


def _draw_check(canvas: Canvas, report: Report, check: Check, edges: Array, top: int) -> None:
    curve = report.curves[check]
    floor = top + ROW - GAP
    peak = report.peaks.get(check)
    canvas.write((12, top + 18), check.title)
    figures = f"worst {check.figure(peak.value)}, limit {check.limit:g}" if peak else "not measured"
    canvas.write((12, top + 38), figures, ALARM if peak and peak.severity > 1 else FAINT, size=13)
    for finding in report.findings:
        if finding.check is check:
            canvas.rectangle((edges[finding.frames.start], top, edges[finding.frames.stop], floor), ALARM_TINT)
    # Bars, so that one bad frame of a long take still shows. The limit is always half-way up.
    for frame in np.flatnonzero(np.isfinite(curve))[np.argsort(curve[np.isfinite(curve)])]:
        height = min(curve[frame] / check.limit / 2, 1) * (ROW - GAP)
        bar = edges[frame], floor - height, max(edges[frame + 1] - 2, edges[frame]), floor
        canvas.rectangle(bar, ALARM if curve[frame] > check.limit else CURVE)
    for x in range(LEFT, RIGHT, 10):
        canvas.line((x, (top + floor) / 2, x + 4, (top + floor) / 2), FAINT)
    canvas.line((LEFT, floor + 1, RIGHT, floor + 1), RULE)


def _draw_windows(canvas: Canvas, report: Report, edges: Array, bottom: int) -> None:
    if report.checked.windows:
        canvas.write((12, TOP / 2), "Window", FAINT)
    redo = report.redo
    for number, new in enumerate(report.checked.windows, 1):
        left = edges[new.start]
        right = edges[new.stop]
        if right - left >= 10 * len(str(number)):
            canvas.line((left, 6, left, bottom - GAP), RULE)
            canvas.write(((left + right) / 2, TOP / 2), str(number), ALARM if number in redo else FAINT, "mm")
