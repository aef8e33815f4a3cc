"""Stage 5: the garment, put on the keyframes by the image editor."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..cache.disk import Cache, put_arrays, read_arrays
from ..config import Category, TryOnConfig
from ..errors import UserError
from ..garment import Garment
from ..geometry import Array, Box, View, resize
from ..host.sampler_settings import BLACK_CAUSES
from ..keyframes.framing import panel_view
from ..keyframes.realign import realign
from ..masks.bystanders import bystanders, nearby
from ..masks.edit_area import kept_face
from ..masks.matte import to_box
from ..masks.ops import blend, soft_edged
from ..masks.outlines import LARGEST
from ..messages import listed, numbered
from ..models.base import EditRequest, ImageEditor
from ..pose.subject import Subject
from ..progress import Progress, counted, silent
from .keyframes import Keyframes, Patch, is_black

PASSES_AT_ONCE = 32  # whose prompts wait in memory
FEATHER = 0.04  # torso lengths


def dress_keyframes(
    keyframes: Keyframes,
    garment: Garment,
    category: Category,
    editor: ImageEditor,
    config: TryOnConfig,
    cache: Cache,
    progress: Progress = silent,
) -> Keyframes:
    """Dress those that are not dressed yet. If all are, the garment is a further layer on every one."""
    waiting = keyframes.next_to_dress
    check_rerolls(keyframes, config.reroll)
    keyframes = keyframes.decoded(cache.workspace)
    edit = _KeyframeEdit(keyframes, garment, category, editor, config, cache, progress)
    passes = [_Pass(frames, config.seed) for frames in _in_groups(waiting, editor.panels_per_pass)]
    primary = next((frame for frame in keyframes.frames if frame not in waiting), None)
    first = replace(keyframes, put_on=(*keyframes.put_on, category))
    if primary is None:
        first = edit.run(first, [passes.pop(0)])
        primary = waiting[0]
    for group in _in_groups(passes, PASSES_AT_ONCE):
        first = edit.run(first, [replace(each, like=primary) for each in group])

    # Alone, and like another keyframe's first take, so that no re-roll changes another keyframe.
    rerolls = []
    for frame, seed in config.reroll.items():
        like = next((other for other in (primary, *keyframes.frames) if other != frame), None)
        rerolls.append(_Pass([frame], seed, like))
    return edit.run(first, rerolls) if rerolls else first


def check_rerolls(keyframes: Keyframes, reroll: Mapping[int, int]) -> None:
    for frame in reroll.keys() - keyframes.next_to_dress:
        dressed = listed(keyframes.next_to_dress)
        raise UserError(
            f"Frame {frame} cannot be re-rolled: those dressed here are {dressed}. Take it out of `reroll`."
        )


def check_not_black(panel: Array, original: Array, frame: int) -> None:
    if is_black(panel, original):
        raise UserError(f"The try-on of frame {frame} came out black. {BLACK_CAUSES}")


def with_panel(
    picture: Array, panel: Array, view: View, subject: Subject, frame: int, old: Array, category: Category
) -> Array:
    """A copy of a frame with its edited `view` put back, realigned, and with the face and other people kept."""
    skeleton = subject.skeleton(frame)
    original = view.picture(picture)
    size = subject.size
    check_not_black(panel, original, frame)
    garment = LARGEST[category].draw(skeleton, view) | view.mask(old, size)
    aligned = resize(realign(np.ascontiguousarray(panel), original, ~garment), view.box.size)

    box = view.box.clipped(size)
    inside = View(box, box.size)
    feather = FEATHER * skeleton.torso
    protected = kept_face(subject, frame, inside.mask(old, size), inside)
    protected |= bystanders(picture[box.slices], inside, subject, frame, LARGEST[category].draw(skeleton, inside))
    matte = to_box(1 - soft_edged(protected, feather), inside, size, feather)
    panel_part = Box(box.x - view.box.x, box.y - view.box.y, *box.size)
    return Patch(box, blend(picture[box.slices], aligned[panel_part.slices], matte)).over(picture)


def _in_groups(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@dataclass(frozen=True)
class _Pass:
    frames: list[int]
    seed: int
    like: int | None = None  # the dressed keyframe that is shown with them


@dataclass(frozen=True)
class _KeyframeEdit:
    before: Keyframes
    garment: Garment
    category: Category
    editor: ImageEditor
    config: TryOnConfig
    cache: Cache
    progress: Progress

    def run(self, so_far: Keyframes, passes: list[_Pass]) -> Keyframes:
        """All prompts are encoded before any pass is sampled, so the two large models swap places only once."""
        paths = []
        missing = {}
        for each in counted(passes, len(passes), "Reading the garment", self.progress):
            request = self._request(each, so_far)
            path = self.cache.path_for("panels", self.editor.cache_key(self.config), each.seed, request)
            paths.append(path)
            if not self.cache.has(path):
                missing[path] = request, self.editor.encode_prompt(request, self.config)

        dressed = dict(so_far.dressed)
        for each, path in zip(passes, paths, strict=True):
            stage = f"Dressing {numbered('frame', each.frames)}"
            if path in missing:
                request, prompt = missing.pop(path)
                panels = self.editor.edit(request, prompt, each.seed, self.config, partial(self.progress, stage))
                for frame, panel, original in zip(each.frames, panels, request.panels, strict=True):
                    check_not_black(panel, original, frame)
                put_arrays(self.cache, path, {"panels": np.array(panels)})
            else:
                self.progress(f"{stage}: from the cache", 1, 1)
            for frame, panel in zip(each.frames, read_arrays(path)["panels"], strict=True):
                dressed[frame] = self._put_back(frame, panel, self._view(frame, len(each.frames)))
        return replace(so_far, dressed=dressed)

    def _request(self, each: _Pass, so_far: Keyframes) -> EditRequest:
        views = {frame: self._view(frame, len(each.frames)) for frame in each.frames}
        return EditRequest(
            views=views,
            panels=[view.picture(self.before.picture(frame)) for frame, view in views.items()],
            garment=self.garment,
            category=self.category,
            primary=None if each.like is None else self._view(each.like, 1).picture(so_far.picture(each.like)),
            in_company=any(any(nearby(self.before.subject, frame, view.box)) for frame, view in views.items()),
        )

    def _view(self, frame: int, panels: int) -> View:
        skeleton = self.before.subject.skeleton(frame)
        size = self.editor.panel_size(panels)
        return panel_view(skeleton, self.before.region[frame], self.category, self.before.clip.size, size)

    def _put_back(self, frame: int, panel: Array, view: View) -> Patch:
        before = self.before
        picture = with_panel(
            before.picture(frame), panel, view, before.subject, frame, before.region[frame], self.category
        )
        box = view.box.clipped(before.clip.size)
        if earlier := before.dressed.get(frame):
            box = Box.around(np.vstack([box.corners, earlier.box.corners]))
        return Patch.on_disk(box, picture[box.slices], self.cache.workspace)
