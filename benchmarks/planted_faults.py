"""How often the report finds a planted fault, and how often it flags a true video.

python -m benchmarks.planted_faults
"""

import json
import tempfile
from collections import Counter
from pathlib import Path

from boomvvt_core.host import model_files
from boomvvt_core.report.checks import LOOK
from boomvvt_core.report.look import Look
from tests.support.faults import TrueTryOn, flagged

SCENES = range(100, 130)  # the limits were chosen on scenes 0 to 47


def main() -> None:
    look = Look(model_files.path_of(model_files.DINOV2))
    counts = Counter[str]()
    for number in SCENES:
        with tempfile.TemporaryDirectory() as folder:
            scene = TrueTryOn.numbered(number, Path(folder))
            raised = {finding.check.name for finding in scene.report(scene.true, look).findings}
            counts.update([f"true video flagged for {name}" for name in raised] or ["true video passes"])
            for name, (picture, check, frames) in scene.planted().items():
                found = set(flagged(scene.report(picture, look if check is LOOK else None), check))
                counts[f"{name}: found"] += bool(found & set(frames))
                counts[f"{name}: also flagged on other frames"] += bool(found - set(frames))
    print(json.dumps({"scenes": len(SCENES)} | dict(sorted(counts.items())), indent=1))


if __name__ == "__main__":
    main()
