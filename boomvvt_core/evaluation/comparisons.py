"""Each result beside the video that it is compared with. All are opened and checked before anything is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from av.video.reformatter import Colorspace

from ..errors import UserError
from ..media.photo import read_photo
from ..progress import Progress, counted, silent
from .cases import Case, listed
from .videos import Video, is_tagged, open_video


@dataclass(frozen=True)
class Pair:
    name: str
    result: Video
    other: Video

    @property
    def frames(self) -> range:
        return range(min(len(self.result), len(self.other)))


class Opened:
    def __init__(self, cases: Sequence[Case], trim: bool, progress: Progress = silent) -> None:
        self.cases = cases
        self.trim = trim
        named = (path for case in cases for path in (case.result, case.source, case.truth) if path)
        paths = list(dict.fromkeys(named))
        # Research code takes untagged video of any size for BT.601. This pack tags, and guesses as players do.
        matrix = None if is_tagged(cases[0].result) else Colorspace.ITU601
        opening = counted(paths, len(paths), "Opening the videos", progress)
        self.videos = {path: open_video(path, matrix) for path in opening}
        for garment in {case.garment for case in cases if case.garment}:
            read_photo(garment)

    def has(self, role: str) -> bool:
        return any(getattr(case, role) for case in self.cases)

    def require(self, role: str, metric: str) -> None:
        if not self.has(role):
            option = "--truth" if role == "truth" else f"--{role}s"
            raise UserError(f"{metric} needs the {role} of each result. Give {option}, or `{role}` in the manifest.")
        if missing := [case.id for case in self.cases if not getattr(case, role)]:
            raise UserError(f"{metric} needs the {role} of each result, and these have none: {listed(missing)}.")

    def pairs(self, role: str, metric: str) -> list[Pair]:
        """`role` is source or truth."""
        self.require(role, metric)
        pairs = [Pair(case.id, self.videos[case.result], self.videos[getattr(case, role)]) for case in self.cases]
        refuse_any(
            pairs,
            lambda p: not self.trim and len(p.result) != len(p.other) and f"{len(p.result)} against {len(p.other)}",
            f"These results have another number of frames than their {role}",
            "Pass --trim to compare the first frames of each, as many as both have.",
        )
        return pairs


def refuse_any(pairs: Sequence[Pair], fault: Callable[[Pair], str | bool], what: str, remedy: str) -> None:
    if faulty := [f"{pair.name} ({found})" for pair in pairs if (found := fault(pair))]:
        raise UserError(f"{what}: {listed(faulty)}. {remedy}")


def extent(pairs: Sequence[Pair]) -> str:
    """For a protocol."""
    trimmed = sum(len(pair.result) != len(pair.other) for pair in pairs)
    cut = f", {trimmed} of them trimmed to the shorter of the pair" if trimmed else ""
    videos = "1 video" if len(pairs) == 1 else f"{len(pairs)} videos"
    return f"{sum(len(pair.frames) for pair in pairs)} frames of {videos}{cut}"
