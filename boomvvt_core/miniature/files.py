"""A scene saved as the files that a user would bring."""

import json
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from ..media.writer import write_frames
from ..pose.keypoints import to_entries
from .mannequin import Piece, Scene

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
