"""boomvvt report: the checks of `try-on --report`, on a result from any method."""

import json
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..geometry import Box
from ..host import files, startup
from ..kept.store import Store
from ..keyframes.coverage import FOR_A_WINDOW
from ..media.clip import open_clip
from ..pipeline.areas import measured_area
from ..pipeline.keyframes import Keyframes, Patch
from ..report.files import figures_of
from ..report.take import Frames, Take, frames_like
from ..video.layout import MASK_FREE
from .analysis import Analysis, load_sam
from .downloads import obtain
from .outputs import check_not_an_input, check_report
from .reporting import Reporter, look_needs
from .terminal import Bars


def run(options: Namespace) -> None:
    check_report(options.output)
    stills = (Path(file) for _, file in options.still)
    check_not_an_input(options.output, [options.clip, options.result, *filter(None, [options.poses]), *stills])
    with closing(Bars()) as progress:
        analysis = Analysis(options, progress)
        result = frames_like(open_clip(str(options.result)), analysis.clip)
        paths = obtain(analysis.needs + look_needs(options), options.yes)
        reporter = Reporter(options, paths, progress)
        store = Store(files.work_folder()) if analysis.needs and startup.find_comfyui() else None
        keyframes = _references(analysis.keyframes(paths, MASK_FREE, store), result)
        area = measured_area(keyframes, load_sam(options, paths), progress, store)
        report = reporter.write(Take(keyframes, area, result), options.output)
    print(json.dumps(figures_of(report)))


def _references(keyframes: Keyframes, result: Frames) -> Keyframes:
    """The user's stills, or else the result's own frames: a few, or a slow drift would carry them along with it."""
    if keyframes.dressed:
        return replace(keyframes, reasons={frame: keyframes.reasons[frame] for frame in keyframes.dressed})
    reasons = {frame: reason for frame, reason in keyframes.reasons.items() if reason != FOR_A_WINDOW}
    whole = Box.whole(keyframes.clip.size)
    dressed = {frame: Patch(whole, *result(range(frame, frame + 1))) for frame in reasons}
    return replace(keyframes, reasons=reasons, dressed=dressed)
