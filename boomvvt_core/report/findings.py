"""From curves to the stretches that are worth a look, and the windows that made them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..messages import numbered
from ..spans import in_words, runs
from .checks import FACE, HANDS, OUTSIDE, Check
from .curves import Curves
from .remedies import remedy_for
from .report_input import ReportInput

PAUSE = 0.25  # seconds; frames over a limit that are no further apart make one finding
MOST_SHOWN = 6
MOST_SAID = 12


@dataclass(frozen=True)
class Finding:
    check: Check
    frames: range
    worst: int  # the frame
    value: float
    windows: list[int]  # counted from 1, as `redo` takes them
    remedy: str  # empty if another seed can cure it

    @property
    def severity(self) -> float:
        return self.value / self.check.limit

    @property
    def advice(self) -> str:
        if not self.windows:  # another method's result
            return "Pass it through `composite`." if self.check in (OUTSIDE, FACE, HANDS) else ""
        return self.remedy or f"Redo {numbered('window', self.windows)}."

    @property
    def verdict(self) -> str:
        check = self.check
        side = "over" if self.severity > 1 else "within"
        return f"{check.title}: {check.figure(self.value)}, {side} {check.limit:g}."


@dataclass(frozen=True, eq=False)
class Report:
    checked: ReportInput
    curves: Curves

    @cached_property
    def findings(self) -> list[Finding]:
        """In order of time."""
        found = []
        for check, curve in self.curves.items():
            over = np.flatnonzero(curve > check.limit)
            breaks = np.flatnonzero(np.diff(over) > max(PAUSE * self.checked.area.subject.rate, 1)) + 1
            found += [self._finding(check, frames.tolist()) for frames in np.split(over, breaks) if len(frames)]
        return sorted(found, key=lambda finding: finding.frames.start)

    @cached_property
    def peaks(self) -> dict[Check, Finding]:
        """The worst frame of each check that applied anywhere, whether or not it is over the limit."""
        measured = {check: curve for check, curve in self.curves.items() if np.isfinite(curve).any()}
        return {check: self._finding(check, [int(np.nanargmax(curve))]) for check, curve in measured.items()}

    @property
    def worst(self) -> list[Finding]:
        """Each check's worst finding comes before any check's second. With no finding, the nearest misses."""
        ranked = sorted(self.findings or self.peaks.values(), key=lambda finding: -finding.severity)
        return sorted(ranked, key=lambda finding: finding.worst != self.peaks[finding.check].worst)[:MOST_SHOWN]

    @property
    def redo(self) -> list[int]:
        return sorted({window for finding in self.findings if not finding.remedy for window in finding.windows})

    @property
    def unchecked(self) -> list[range]:
        return runs(~self.checked.area.subject.present)

    def when(self, frames: range) -> str:
        start, stop = (self.checked.source.seconds(frame) for frame in (frames.start, frames.stop))
        if len(frames) == 1:
            return f"{start:.1f} s, frame {frames[0]}"
        return f"{start:.1f}-{stop:.1f} s, {in_words([frames])}"

    def lines(self, most: int | None = MOST_SAID) -> list[str]:
        said = sorted(self.findings, key=lambda finding: -finding.severity)[:most]
        said.sort(key=lambda finding: finding.frames.start)
        lines = [f"{self.when(finding.frames)}. {finding.verdict} {finding.advice}".strip() for finding in said]
        if milder := len(self.findings) - len(said):
            lines.append(f"And {milder} milder, which the timeline shows.")
        return [*(lines or ["No frame is over a limit."]), *self.remarks]

    @property
    def remarks(self) -> list[str]:
        """What was not looked at."""
        lines = []
        if self.unchecked:
            lines.append(f"The person was not found in {in_words(self.unchecked)}. Look there for the old garment.")
        if missing := [check.name for check in self.curves if check not in self.peaks]:
            lines.append(f"Not measured: {', '.join(missing)}.")
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())

    @cached_property
    def _window_of(self) -> dict[int, int]:
        return {frame: number for number, new in enumerate(self.checked.windows, 1) for frame in new}

    def _finding(self, check: Check, over: list[int]) -> Finding:
        curve = self.curves[check]
        windows = sorted({self._window_of[f] for f in over if f in self._window_of})
        worst = max(over, key=lambda frame: curve[frame])
        remedy = remedy_for(check, self.checked, worst) if curve[worst] > check.limit else check.remedy
        return Finding(check, range(over[0], over[-1] + 1), worst, float(curve[worst]), windows, remedy)
