"""Stage 7: the sampled crops, kept losslessly, and pasted into the source at its own resolution."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import Refusal
from ..geometry import Array, View, resize, same_shape, size_of
from ..media.clip import Clip
from ..media.writer import write_like
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea, kept_face
from ..region.masks import blend
from ..region.matte import Pasting, build_matte, to_box
from ..video.windows import Window
from .workspace import Workspace


@dataclass(frozen=True, eq=False)
class Render:
    clip: Clip
    area: EditArea
    workspace: Workspace
    made: dict[int, tuple[Window, View]] = field(default_factory=dict)  # by frame

    def store(self, window: Window, view: View, crops: Array, changes: Array) -> None:
        """The window's new frames, each with the mask of where it visibly differs from the source as its alpha."""
        for frame, crop, change in zip(window.new, crops, changes, strict=True):
            Image.fromarray(np.dstack([crop, change.astype(np.uint8)])).save(self._file(frame), compress_level=1)
            self.made[frame] = window, view

    def composited(self, how: Pasting, frames: range | None = None) -> Iterator[Array]:
        """Wherever the matte is zero, a pixel is exactly the source's."""
        frames = range(len(self.clip)) if frames is None else frames
        for picture, layer in zip(self.clip.frames(frames), self._layers(how, frames), strict=True):
            if layer:
                view, crop, matte = layer
                part = view.box.slices
                picture[part] = blend(picture[part], resize(crop, view.box.size), matte)
            yield picture

    def mattes(self, how: Pasting) -> Iterator[Array]:
        """[H, W] in 0..1, for every frame."""
        for layer in self._layers(how, range(len(self.clip))):
            whole = np.zeros(self.clip.size[::-1], np.float32)
            if layer:
                view, _, matte = layer
                whole[view.box.slices] = matte
            yield whole

    def write(self, path: Path, how: Pasting, progress: Progress = silent) -> None:
        write_like(self.clip, counted(self.composited(how), len(self.clip), "Compositing", progress), path)

    def write_matte(self, path: Path, how: Pasting, progress: Progress = silent) -> Array:
        """Also returns it small, as [N, h, w], since making it twice would take twice as long."""
        small = np.zeros(self.area.region.shape, np.float32)

        def greys() -> Iterator[Array]:
            for frame, matte in enumerate(counted(self.mattes(how), len(self.clip), "Writing the matte", progress)):
                small[frame] = resize(matte, size_of(small[frame]))
                yield np.dstack([(255 * matte).round().astype(np.uint8)] * 3)

        write_like(self.clip, greys(), path, with_sound=False)
        return small

    def _layers(self, how: Pasting, frames: Iterable[int]) -> Iterator[tuple[View, Array, Array] | None]:
        """Each frame's view, its crop and its matte at the box's size; None where the source passes through."""
        self._check_keep(how.keep)
        subject = self.area.subject
        stored = lru_cache(4)(lambda frame: np.asarray(Image.open(self._file(frame))))
        drawn = lru_cache(4)(self.area.draw)
        for frame in frames:
            if frame not in self.made:
                yield None
                continue
            window, view = self.made[frame]
            near = [other for other in (frame - 1, frame, frame + 1) if other in window.new]
            kept = kept_face(subject, frame, self.area.old(frame, view), view) & how.keep_face
            if how.keep is not None:
                kept |= view.mask(how.keep[frame % len(how.keep)], subject.size)
            torso = float(subject.torso[frame])
            areas, changes = [drawn(other, view) for other in near], [stored(other)[..., 3] for other in near]
            matte = build_matte(areas, changes, kept, torso * view.scale, how)
            yield view, stored(frame)[..., :3], to_box(matte, view, subject.size, how.feather * torso)

    def _check_keep(self, keep: Array | None) -> None:
        if keep is not None and not (len(keep) in (1, len(self.clip)) and same_shape(size_of(keep[0]), self.clip.size)):
            raise Refusal(
                f"`keep` is {len(keep)} masks of {keep.shape[2]}x{keep.shape[1]}, which do not fit the clip. "
                f"Give 1 or {len(self.clip)} in the shape of {self.clip.size[0]}x{self.clip.size[1]}."
            )

    def _file(self, frame: int) -> Path:
        return self.workspace.path / f"{frame}.png"
