"""`boomvvt report` on a video of three equal panels (garment, source, result), as MagicTryOn publishes them.

python -m benchmarks.published_report PANELS.mp4 -o REPORT.html [the options of `boomvvt report`]
"""

import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from PIL import Image

from boomvvt_core.cli.main import main as boomvvt
from boomvvt_core.media.clip import Clip, open_clip


def save_panel(clip: Clip, index: int, path: Path) -> None:
    """Losslessly, or the encoder's noise would be measured too."""
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264rgb", clip.rate, {"crf": "0", "preset": "ultrafast"})
        assert isinstance(stream, av.VideoStream)
        stream.width = clip.size[0] // 3
        stream.height = clip.size[1]
        stream.pix_fmt = "rgb24"
        for frame in clip.frames():
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(np.hsplit(frame, 3)[index]))))
        output.mux(stream.encode(None))


def main(panels: str, *options: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / Path(panels).name
        result = Path(folder) / "result panel.mp4"
        for index, path in ((1, source), (2, result)):
            save_panel(open_clip(panels), index, path)
        photo = Path(folder) / "garment.png"
        Image.fromarray(np.hsplit(open_clip(panels).frame(0), 3)[0]).save(photo)
        return boomvvt(["report", str(source), str(result), "--garment", str(photo), *options])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
