"""Folders of results and of ground truth, as evaluation takes them."""

import numpy as np
from PIL import Image

from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature import world


def frames_of(number, count=4, dressed=True):
    rng = np.random.default_rng([world.UNSEEN, number])
    take = world.Take.random(rng, count)
    top = world.Top.random(rng, unlike=take.worn) if dressed else None
    return [take.picture(frame, top) for frame in range(count)]


def save(frames, path):
    """An MP4, or without that suffix a folder of PNGs whose numbers are not padded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".mp4":
        write_frames(frames, world.RATE, path)
    else:
        path.mkdir()
        for number, frame in enumerate(frames):
            Image.fromarray(frame).save(path / f"frame_{number}.png")
    return path


def save_cases(folder, names, count=4):
    """Each result is its source in another top. Returns the two folders."""
    for number, name in enumerate(names):
        save(frames_of(number, count), folder / "results" / name)
        save(frames_of(number, count, dressed=False), folder / "sources" / name)
    return folder / "results", folder / "sources"
