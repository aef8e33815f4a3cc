"""Stage 8: the sampled crops, pasted into the source at its own resolution."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from pathlib import Path

import av
import cv2
import numpy as np

from ..cache.disk import Cache
from ..config import DEFAULTS, TryOnConfig
from ..geometry import Array, Size, View, resize
from ..masks.edit_area import EditArea, kept_face
from ..masks.grain import Grain
from ..masks.matte import DRIFT, build_matte, to_box, tracked_matte
from ..masks.ops import blend, grow, soft_edged, surroundings
from ..media import yuv420
from ..media.clip import Clip
from ..media.overlay import Overlay
from ..spans import in_words
from ..threads import ahead, in_parallel
from .crop_files import Crop, read_crop
from .keyframes import Keyframes
from .windows import Window

HANDOVER = 6  # frames over which a redone window fades into the take that the next window continues from
_Ingredients = tuple[int, Crop, list[Array], list[Array], Array | None]


@dataclass(frozen=True)
class SampledWindow:
    """One sampling of a window."""

    window: Window
    view: View
    file: Path
    grain: Grain | None = None  # that it lacks of the source's
    fades_into: Path | None = None
    folder: str = ""  # of the archive

    def crop(self, frame: int) -> Crop:
        new = self.window.new
        crop = read_crop(self.file, frame - new.start, self.folder)
        length = min(HANDOVER, len(new) // 2)
        if self.fades_into is None or new.stop - frame > length:
            return crop
        other = read_crop(self.fades_into, frame - new.start)
        share = (new.stop - frame - 1) / length
        if not share:
            return other
        pixels = cv2.addWeighted(crop.pixels, share, other.pixels, 1 - share, 0)
        need = None if crop.need is None or other.need is None else np.maximum(crop.need, other.need)
        return Crop(pixels, other.changed | crop.changed, other.in_front, other.garment | crop.garment, need)


@dataclass(frozen=True)
class Layer:
    """What is pasted over one frame, at the size of `view.box`."""

    view: View
    crop: Array  # at `view.size`
    matte: Array
    grain: Grain | None
    frame: int

    @property
    def pixels(self) -> Array:
        pixels = resize(self.crop, self.view.box.size)
        if self.grain:
            shown = surroundings(self.matte > 0, 0)
            pixels[shown] = self.grain.over(pixels[shown], self.frame)
        return pixels

    @property
    def overlay(self) -> Overlay:
        return Overlay(self.view.box, self.pixels, self.matte).shown()

    def over(self, picture: Array) -> Array:
        """In place. Wherever the matte is zero, a pixel stays exactly the source's."""
        overlay = self.overlay
        picture[overlay.box.slices] = blend(picture[overlay.box.slices], overlay.pixels, overlay.matte)
        return picture


@dataclass(frozen=True, eq=False)
class Render:
    keyframes: Keyframes
    area: EditArea
    cache: Cache  # holds the windows' files
    made: dict[int, SampledWindow] = field(default_factory=dict)  # by frame
    config: TryOnConfig = DEFAULTS  # for the matte
    keep: Array | Clip | None = None  # pixels that stay the source's: [N or 1, h, w], or a clip that is white on them

    def __str__(self) -> str:
        return ", ".join(
            f"{number} ({in_words([sampled.window.new])})" for number, sampled in enumerate(self.windows, 1)
        )

    @property
    def clip(self) -> Clip:
        return self.keyframes.clip

    @property
    def windows(self) -> list[SampledWindow]:
        return [sampled for frame, sampled in sorted(self.made.items()) if frame == sampled.window.new.start]

    def add(self, sampled: SampledWindow) -> None:
        self.made.update(dict.fromkeys(sampled.window.new, sampled))

    def composited(self, frames: range | None = None) -> Iterator[Array]:
        frames = range(len(self.clip)) if frames is None else frames
        return self.over(ahead(self.clip.frames(frames)), frames)

    def over(self, pictures: Iterable[Array], frames: range) -> Iterator[Array]:
        """In place, on the source's pictures of those frames."""
        pairs = zip(self.layers(frames), pictures, strict=True)
        return in_parallel(lambda pair: pair[0].over(pair[1]) if pair[0] else pair[1], pairs)

    def mattes(self) -> Iterator[Array]:
        """[H, W] in 0..1, for every frame."""
        for layer in self.layers():
            whole = np.zeros(self.clip.size[::-1], np.float32)
            if layer:
                whole[layer.view.box.slices] = layer.matte
            yield whole

    def layers(self, frames: range | None = None) -> Iterator[Layer | None]:
        """None where the source passes through."""
        frames = range(len(self.clip)) if frames is None else frames
        stored = lru_cache(4)(lambda frame: self.made[frame].crop(frame))
        drawn = lru_cache(4)(self.area.draw)

        def with_neighbours(frame: int, keep: Array | None) -> _Ingredients | None:
            if frame not in self.made:
                return None
            if stored(frame).need is not None:  # a tracked frame needs no edit area
                return frame, stored(frame), [], [], keep
            sampled = self.made[frame]
            near = [other for other in (frame - 1, frame, frame + 1) if other in sampled.window.new]
            areas = [drawn(other, sampled.view) for other in near]
            changes = [stored(other).changed for other in near]
            return frame, stored(frame), areas, changes, keep

        ingredients = map(with_neighbours, frames, _keep_masks(self.keep, frames))
        return in_parallel(lambda given: given and self._layer(*given), ingredients)

    def _layer(self, frame: int, crop: Crop, areas: list[Array], changes: list[Array], keep: Array | None) -> Layer:
        subject = self.area.subject
        config = self.config
        view = self.made[frame].view
        torso = float(subject.torso[frame])
        face = kept_face(subject, frame, self.area.old(frame, view), view) & ~grow(crop.garment, DRIFT + 1)
        protected = face | crop.in_front if config.keep_face else crop.in_front
        if crop.need is not None:
            matte = crop.need * tracked_matte(crop.garment, crop.changed, protected, torso * view.scale, config)
        else:
            matte = build_matte(areas, changes, protected, torso * view.scale, config)
        matte = to_box(matte, view, subject.size, config.feather * torso)
        if keep is not None:  # at the source's resolution, where a thin strap is still there
            matte *= 1 - soft_edged(View(view.box, view.box.size).mask(keep, subject.size), config.feather * torso / 2)
        return Layer(view, crop.pixels, matte, self.made[frame].grain, frame)


def for_mp4(layers: Iterable[Layer | None], pictures: Iterable[yuv420.Picture], size: Size) -> Iterator[av.VideoFrame]:
    def pasted(pair: tuple[Layer | None, yuv420.Picture]) -> av.VideoFrame:
        layer, picture = pair
        frame = yuv420.as_frame(picture)
        if layer:
            yuv420.paste(layer.overlay, frame, size)
        return frame

    return in_parallel(pasted, zip(layers, pictures, strict=True))


def _keep_masks(keep: Array | Clip | None, frames: range) -> Iterator[Array | None]:
    if keep is None:
        return repeat(None)
    if not isinstance(keep, Clip):
        return (keep[frame % len(keep)] for frame in frames)
    return keep.masks(frames) if len(keep) > 1 else repeat(*keep.masks())
