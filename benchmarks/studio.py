"""How a shoot's work grows with its size, a 4K master's memory, and the sizes that the check for free space assumes.

python -m benchmarks.studio scaling|memory|sizes [SAMPLES]
"""

import math
import sys
import time
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from boomvvt_core import TryOnConfig, TryOnPipeline
from boomvvt_core.bench.meters import Peak, in_new_process, ram_in_use
from boomvvt_core.cache.disk import bytes_in
from boomvvt_core.catalogue.inputs import Inputs
from boomvvt_core.catalogue.job_list import list_catalogue
from boomvvt_core.catalogue.jobs import list_jobs
from boomvvt_core.catalogue.photos import folder_requests
from boomvvt_core.config import DEFAULTS
from boomvvt_core.geometry import Size
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.colour_space import ColourSpace
from boomvvt_core.media.planes import YUV422, MasterFormat
from boomvvt_core.media.writer import write_frames, write_master
from boomvvt_core.miniature.mannequin import COAT, SHORTS, VEST, Scene
from boomvvt_core.models.base import LatentGeometry, WindowSpec
from boomvvt_core.outputs import Outputs
from boomvvt_core.pipeline.person import find_cast
from boomvvt_core.pose.keypoints import to_entries
from tests.support.stand_ins import ReplayBackbone, ReplayEditor

Work = Callable[[], object]
HLG = ColourSpace(9, 9, 18)
WINDOW = 9  # frames, so that the shorter clip has more than one


def photos(folder: Path, count: int) -> Work:
    """Listing and checking a folder of garments, each with a back."""
    clip = _shop(folder, count)
    requests = folder_requests(clip, folder / "shop", DEFAULTS, {}, ".mp4", None)
    return partial(list_jobs, requests, Outputs(folder / "out", None, None, None, None), Inputs(), DEFAULTS)


def rows(folder: Path, count: int) -> Work:
    """Reading and checking a job list, with a clip for every ten rows."""
    clip = _shop(folder, count)
    for number in range(count // 10):
        (folder / f"{number}.mp4").write_bytes(clip.read_bytes())
    (folder / "jobs.csv").write_text("clip,garment\n" + "".join(f"{n // 10}.mp4,shop/{n}.png\n" for n in range(count)))
    outputs = Outputs(folder / "out", None, None, None, None)
    return partial(list_catalogue, folder / "jobs.csv", DEFAULTS, {}, ".mp4", outputs, Inputs())


def frames(folder: Path, count: int, size: Size = (384, 216)) -> Work:
    """A whole job from an HLG master to a master, with a known answer in place of the two diffusion models."""
    scene = Scene(size, frames=1, travel=0)
    before, after = (scene.picture(0, worn) for worn in ([SHORTS, VEST], [SHORTS, COAT]))
    write_frames([before[:16, :16]] * count, 25, folder / "timing.mp4")
    form = MasterFormat(YUV422, size, Fraction(1), HLG)
    luma, blue, red = HLG.to_samples(before).round().transpose(2, 0, 1)
    planes = [luma, blue[:, ::2], red[:, ::2]]
    write_master(open_clip(str(folder / "timing.mp4")), [planes] * count, form, folder / "in.mov", with_sound=False)
    poses = to_entries([scene.keypoints(0)[None]] * count, size)
    config = TryOnConfig(poses=poses, region="pose", category="outer", window=WINDOW, check_stills=False)
    spec = WindowSpec(LatentGeometry(frame_stride=1, size_multiple=1), length=WINDOW)
    models = ReplayEditor(lambda _: after), ReplayBackbone(lambda _: after, spec)
    models[1].requests = deque(maxlen=0)  # or it would hold every window
    pipeline = TryOnPipeline(*models, cache_dir=folder / "cache")
    return lambda: pipeline(folder / "in.mov", scene.garment_photo(COAT), config).save(folder / "out.mov")


def passers_by(folder: Path, count: int) -> Work:
    """Following everyone, as one after another walks past the model for ten frames, each in their own colour."""
    scene = Scene((96, 128), frames=1, travel=0)
    person = scene.keypoints(0)
    pictures = []
    crowd = []
    for colour in np.random.default_rng(0).integers(0, 256, (count, 3)):
        picture = np.hstack([scene.picture(0, [SHORTS, VEST]), np.full((128, 96, 3), colour, np.uint8)])
        pictures += [picture] * 20
        crowd += [np.array([person, np.add(person, (96, 0, 0))])] * 10 + [person[None]] * 10
    write_frames(pictures, 25, folder / "crowd.mp4")
    return partial(find_cast, to_entries(crowd, (192, 128)), open_clip(str(folder / "crowd.mp4")))


def scaling() -> None:
    for prepare, count in ((photos, 300), (rows, 300), (frames, 30), (passers_by, 20)):
        seconds = []
        for size in (10, count, 10 * count):  # the first pays for what is loaded once
            with TemporaryDirectory() as folder:
                work = prepare(Path(folder), size)
                start = time.process_time()
                work()
                seconds.append(time.process_time() - start)
        _, few, many = seconds
        print(f"{prepare.__name__}: {count} in {few:.2f}, {10 * count} in {many:.2f} CPU seconds: {many / few:.1f}x")


def memory() -> None:
    for count in (20, 100):
        print(f"{count} frames of 4K: {in_new_process(_peak_of_4k, count):.2f} GiB")


def sizes(samples: str) -> None:
    """Each clip is pasted into itself, so that the layer and the cache hold real cloth."""
    for name in ("dance_hoodie", "turn_mint_dress", "tshirt_shorts_turn"):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            clip = Path(samples, "clips", f"{name}.mp4")
            config = TryOnConfig(poses=Path(samples, "poses", f"{name}.json"), region="pose", end=16, trim=True)
            pipeline = TryOnPipeline(cache_dir=folder / "cache")
            result = pipeline.paste(pipeline.analyse(clip, config), clip, config)
            sampled = sum(math.prod(window.view.size) for window in result.render.made.values())
            figures = {"cache": bytes_in(folder / "cache") / sampled}
            for save, names in (
                (result.save, ("video.mp4", "video.mov")),
                (result.save_matte, ("matte.mp4", "matte.mov")),
                (result.save_layer, ("layer", "layer.mov")),
            ):
                for path in map(folder.joinpath, names):
                    save(path)
                    size = sum(file.stat().st_size for file in (path, *path.glob("*")))
                    figures[path.name] = size / len(result) / math.prod(result.render.clip.size)
            print(name, "bytes a pixel:", {kind: round(figure, 3) for kind, figure in figures.items()})


def _shop(folder: Path, count: int) -> Path:
    (folder / "shop").mkdir()
    for number in range(count):
        for side in ("", ".back"):
            Image.new("RGB", (64, 64)).save(folder / "shop" / f"{number}{side}.png")
    write_frames([np.zeros((64, 64, 3), np.uint8)] * 10, 25, folder / "clip.mp4")
    return folder / "clip.mp4"


def _peak_of_4k(count: int) -> float:
    with TemporaryDirectory() as folder:
        work = frames(Path(folder), count, (3840, 2160))
        with Peak(ram_in_use) as peak:
            work()
    return peak.gib


if __name__ == "__main__":
    parts: dict[str, Callable[..., None]] = {"scaling": scaling, "memory": memory, "sizes": sizes}
    parts[sys.argv[1]](*sys.argv[2:])
