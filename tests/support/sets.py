"""Small training sets and recipes, made with the real commands."""

import json
from dataclasses import replace

from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.world import RATE, TRAINING, numbered


def short_take(number, frames=5):
    take, top = numbered(TRAINING, number)
    return replace(take, scene=replace(take.scene, frames=frames, turn=0.1, heading=0)), top


def save_clips(folder, count, frames=5):
    """In ViViD's layout and under its names, with a mask for the first."""
    part = folder / "upper_body"
    for name in ("videos", "images", "agnostic_mask"):
        (part / name).mkdir(parents=True)
    for number in range(count):
        take, _ = short_take(number, frames)
        files = save_take(take, take.worn, part / "videos" / f"{number}_detail")
        files.garment.replace(part / "images" / f"{number}_in_xl.png")
    take, _ = short_take(0, frames)
    white = [take.garment(frame)[..., None].repeat(3, axis=2) * take.wall.dtype.type(255) for frame in range(frames)]
    write_frames(white, RATE, part / "agnostic_mask" / "0_detail.mp4")
    return folder


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_recipe(path, examples, adapters, **keys):
    keys = {
        "examples": examples if isinstance(examples, list) else [examples],
        "output": path.stem,
        "steps": 2,
        "precision": "fp32",
        "sample_every": 0,
    } | keys
    tables = {"": {"learning_rate": 0.01} | keys} | {f"[adapters.{name}]": values for name, values in adapters.items()}
    text = ""
    for header, values in tables.items():
        text += header + "\n" + "".join(f"{k} = {json.dumps(v, default=str)}\n" for k, v in values.items())
    path.write_text(text)
    return path
