"""What a config names, read from its files. A program may give the same things in memory."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..config import DEFAULTS, Category, TryOnConfig
from ..errors import UserError
from ..garment import Garment, read_garment
from ..geometry import Array, same_shape
from ..masks.ops import resize_mask
from ..media.clip import Clip, index_clip, open_clip
from ..media.folders import PHOTOS, back_of
from ..media.part import part_between
from ..media.photo import as_picture, is_animated, read_mask
from ..pose import keypoints
from ..pose.keypoints import Entries
from .garment_mask import check_masks, size_of_masks
from .keyframes import check_exists, check_still


@dataclass(frozen=True)
class GarmentFiles:
    """In place of a further garment's photo, where its back has any name."""

    front: Path
    back: Path | None
    description: str


def as_clip(clip: Any, config: TryOnConfig = DEFAULTS) -> Clip:
    """The part of it that `config` names."""
    if not config.has_part:
        return clip if isinstance(clip, Clip) else open_clip(os.fspath(clip))
    return part_between(clip if isinstance(clip, Clip) else index_clip(os.fspath(clip)), config.start, config.end)


def counterpart_of(clip: Clip, given: Any) -> Clip:
    """A video that goes frame for frame with `clip`, or with the whole of which that is a part."""
    if not isinstance(given, Clip):
        given = index_clip(os.fspath(given)) if clip.whole else open_clip(os.fspath(given))
    return given.part(clip.span) if len(given) == len(clip.untrimmed) else given


def check_inputs(clip: Clip, config: TryOnConfig) -> None:
    """Reads each once, so that a bad one is refused before any model is fetched."""
    read_layers(config)
    read_keep(config, clip)
    for frame in config.frames:
        check_exists(frame, len(clip))
    for frame, still in config.still.items():
        check_still(clip, frame, as_picture(still))
    if (masks := read_region(config, clip)) is not None:
        check_masks(masks, len(clip), clip.size)
    if config.poses is not None:
        keypoints.fit(read_poses(config, clip), clip.size, len(clip), clip.stored_size)


def input_files(config: TryOnConfig) -> list[Path]:
    """No output may take the place of one of these."""
    named = [config.back, config.poses, config.keep]
    return [*(file for file in named if isinstance(file, Path)), *picture_files(config)]


def picture_files(config: TryOnConfig) -> list[Path]:
    """The mask video, the stills, the close-ups, and the further garments' photos."""
    layers = [photo for *_, photo in (*config.over, *config.dress) if isinstance(photo, Path)]
    named = [config.region, *config.still.values(), *config.close_up, *layers, *map(back_of, layers)]
    return [file for file in named if isinstance(file, Path)]


def read_poses(config: TryOnConfig, clip: Clip) -> Entries:
    entries = keypoints.read_entries(config.poses) if isinstance(config.poses, Path) else config.poses
    return _for_part(clip, entries) if isinstance(entries, list) else entries


def read_region(config: TryOnConfig, clip: Clip) -> Array | Clip | None:
    """The user's own masks of the garment that is worn now."""
    if isinstance(config.region, str):
        return None
    return _masks_for(clip, config.region)


def read_layers(config: TryOnConfig) -> list[tuple[Category, Garment]]:
    """From inner to outer."""
    return [(category, with_its_back(photo)) for category, photo in config.over]


def with_its_back(photo: Any) -> Garment:
    if isinstance(photo, GarmentFiles):
        return read_garment(photo.front, photo.back, photo.description)
    return read_garment(photo, back_of(photo) if isinstance(photo, Path) else None)


def read_keep(config: TryOnConfig, clip: Clip) -> Array | Clip | None:
    keep = config.keep
    if keep is None:
        return None
    if isinstance(keep, Path) and keep.suffix.lower() in PHOTOS and not is_animated(keep):
        keep = read_mask(keep)
    keep = _masks_for(clip, keep)
    size = size_of_masks(keep)
    if len(keep) not in (1, len(clip)) or not same_shape(size, clip.size):
        raise UserError(
            f"`keep` is {len(keep)} masks of {size[0]}x{size[1]}, which do not fit the clip. "
            f"Give 1 or {len(clip)} in the shape of {clip.size[0]}x{clip.size[1]}."
        )
    return keep


def _masks_for(clip: Clip, given: Any) -> Array | Clip:
    """Those made from an anamorphic clip as it is stored are stretched as it is."""
    masks = counterpart_of(clip, given) if isinstance(given, Path | Clip) else _for_part(clip, _as_masks(given))
    size = size_of_masks(masks)
    if same_shape(size, clip.size) or not clip.has_shape_of(size):
        return masks
    if isinstance(masks, Clip):
        return replace(masks, size=clip.size)
    stretched = round(size[1] * clip.size[0] / clip.size[1]), size[1]
    return np.array([resize_mask(mask, stretched) for mask in masks])


def _for_part(clip: Clip, by_frame: Any) -> Any:
    """What was given for the whole clip serves a part of it too."""
    return by_frame[clip.span.start : clip.span.stop] if len(by_frame) == len(clip.untrimmed) else by_frame


def _as_masks(given: Any) -> Array:
    masks = np.asarray(given)
    if masks.dtype != bool or masks.ndim not in (2, 3):
        raise UserError(f"Masks are a path, or bool [frames, height, width], and not {masks.dtype} {masks.shape}.")
    return masks.reshape(-1, *masks.shape[-2:])
