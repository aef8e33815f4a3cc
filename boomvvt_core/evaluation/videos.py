"""A video to be scored: a file, or a folder of frames."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from av.video.reformatter import Colorspace
from PIL import Image

from ..errors import UserError
from ..geometry import Array, Size, size_of
from ..media.clip import Clip, open_clip
from ..media.folders import CLIPS, PHOTOS, files_in
from ..media.photo import read_photo
from ..media.rgb import UNTAGGED


@dataclass(frozen=True)
class FrameFolder:
    files: list[Path]
    size: Size

    def __len__(self) -> int:
        return len(self.files)

    def frames(self, indices: Iterable[int]) -> Iterator[Array]:
        for file in map(self.files.__getitem__, indices):
            if size_of(picture := read_photo(file)) != self.size:
                raise UserError(
                    f"{file} is not the size of the frames before it. A folder must hold one video's frames."
                )
            yield picture


Video = Clip | FrameFolder


def open_video(path: Path, untagged_as: Colorspace | None = None) -> Video:
    if not path.is_dir():
        return open_clip(str(path), untagged_as=untagged_as)
    files = sorted(files_in(path, PHOTOS), key=lambda file: _by_number(file.name))
    size = size_of(read_photo(files[0]))
    first = files[0]
    if odd := next((file for file in files if _series(file) != _series(first)), None):
        raise UserError(
            f"{first} and {odd} are not numbered frames of one video. A folder of frames must hold no other picture."
        )
    with Image.open(first) as picture:
        if getattr(picture, "n_frames", 1) > 1:
            raise UserError(f"{first} is an animation, not a frame. Save it as an MP4, or as a folder of frames.")
    return FrameFolder(files, size)


def is_tagged(path: Path) -> bool:
    """Whether it is a file that says which colour matrix it has."""
    if path.is_dir():
        return False
    with open_clip(str(path)).open() as container:
        return container.streams.video[0].codec_context.colorspace != UNTAGGED


def find_videos(path: Path) -> dict[str, Path]:
    """By their path within the folder, less its suffix. If `path` is itself one video, its name is empty."""
    if path.is_file():
        return {"": path}
    files = files_in(path, CLIPS + PHOTOS)
    clips = [file for file in files if file.suffix.lower() in CLIPS]
    # Pictures that lie beside videos are thumbnails or garments.
    beside = {folder for file in files for folder in file.parent.parents} | {clip.parent for clip in clips}
    found: dict[str, Path] = {}
    for video in clips + sorted({file.parent for file in files} - beside):
        name = "" if video == path else name_within(path, video)
        if name in found:
            raise UserError(
                f"{found[name]} and {video} have the same name. Move one, or list the videos in a manifest."
            )
        found[name] = video
    return dict(sorted(found.items()))


def name_within(folder: Path, path: Path) -> str:
    return (path if path.is_dir() else path.with_suffix("")).relative_to(folder).as_posix()


def _series(file: Path) -> tuple[Path, list[str | int]]:
    return file.parent, _by_number(file.name)[::2]


def _by_number(name: str) -> list[str | int]:
    """So that 10.png comes after 9.png."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
