"""A scene saved as the files that a user would bring."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..media.writer import write_frames
from ..pose.keypoints import to_entries
from . import world
from .mannequin import Piece, Scene
from .wardrobe import Top
from .world import Take, numbered, product_photo

RATE = 16


@dataclass(frozen=True)
class SceneFiles:
    clip: Path
    poses: Path
    garment: Path


def save_scene(scene: Scene, worn: list[Piece], garment: Piece, folder: Path) -> SceneFiles:
    files = SceneFiles(folder / "mannequin.mp4", folder / "mannequin.json", folder / "garment.png")
    frames = range(scene.frames)
    write_frames([scene.picture(frame, worn) for frame in frames], RATE, files.clip)
    files.poses.write_text(json.dumps(to_entries([scene.keypoints(frame)[None] for frame in frames], scene.size)))
    Image.fromarray(scene.garment_photo(garment)).save(files.garment)
    return files


def save_take(take: Take, garment: Top, stem: Path) -> SceneFiles:
    """`garment` is the top to try on."""
    files = SceneFiles(stem.with_suffix(".mp4"), stem.with_suffix(".poses.json"), stem.with_suffix(".png"))
    write_frames([take.picture(frame) for frame in range(take.scene.frames)], world.RATE, files.clip)
    files.poses.write_text(json.dumps(to_entries(list(take.subject.detected[:, None]), world.SIZE)))
    Image.fromarray(product_photo(garment)).save(files.garment)
    return files


def save_as_vivid(numbers: range, folder: Path) -> None:
    """Training takes in ViViD's layout, each with the mask and the photos of the top that it wears."""
    videos, masks, images = (folder / "upper_body" / name for name in ("videos", "agnostic_mask", "images"))
    for path in (videos, masks, images):
        path.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        take = numbered(world.TRAINING, number)[0]
        name = f"{number:04}"
        if not (masks / f"{name}.mp4").exists():
            save_take(take, take.worn, videos / name).garment.replace(images / f"{name}.png")
            Image.fromarray(product_photo(take.worn, back=True)).save(images / f"{name}.back.png")
            white = [np.dstack([take.garment(frame)] * 3) * np.uint8(255) for frame in range(take.scene.frames)]
            write_frames(white, world.RATE, masks / f"{name}.mp4")
