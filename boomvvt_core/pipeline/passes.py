"""Which keyframes the image editor draws in each pass, and the part of each that it is shown."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ..config import Category, Sheets, TryOnConfig
from ..geometry import View
from ..keyframes.framing import panel_view, still_views
from ..models.base import ImageEditor
from .keyframes import Keyframes
from .references import with_references_only


@dataclass(frozen=True)
class Pass:
    views: dict[int, View]  # by frame
    seed: int
    like: int | None = None  # the dressed keyframe that is shown with them


@dataclass(frozen=True, eq=False)
class PassPlanner:
    keyframes: Keyframes
    category: Category
    editor: ImageEditor
    config: TryOnConfig

    def first_takes(self, done: Collection[int] = ()) -> list[Pass]:
        """Of all but those `done`. All but the first are drawn like it, unless a keyframe is dressed already."""
        keyframes = self.keyframes
        waiting = [frame for frame in keyframes.next_to_dress if frame not in done]
        sharp = []
        if not uses_sheets(self.editor, self.config):
            # A re-roll must not change which pass another keyframe is drawn in.
            bare = replace(keyframes, dressed={frame: keyframes.dressed[frame] for frame in keyframes.own})
            references = with_references_only(bare).stills
            sharp = [frame for frame in waiting if frame in references or keyframes.spare]
            sharp.sort(key=lambda frame: frame not in references)
        groups = [[frame] for frame in sharp]
        groups += in_groups([frame for frame in waiting if frame not in sharp], self.editor.panels_per_pass)
        primary = next((frame for frame in keyframes.stills if frame not in waiting), None)
        passes = []
        for frames in groups:
            passes.append(Pass({frame: self.view(frame, len(frames)) for frame in frames}, self.config.seed, primary))
            primary = frames[0] if primary is None else primary
        return passes

    def view(self, frame: int, panels: int = 1) -> View:
        if panels == 1 and not uses_sheets(self.editor, self.config):
            return self._still_views(frame)[0]
        keyframes = self.keyframes
        skeleton = keyframes.subject.skeleton(frame)
        size = self.editor.panel_size(panels)
        return panel_view(skeleton, keyframes.region[frame], self.category, keyframes.clip.size, size)

    def larger(self, frame: int, view: View) -> View | None:
        """The next to try, for a garment that `view` cuts off."""
        shown = view.box.clipped(self.keyframes.clip.size)
        for other in self._still_views(frame):
            box = other.box.clipped(self.keyframes.clip.size)
            if box.w * box.h > shown.w * shown.h:
                return other
        return None

    def _still_views(self, frame: int) -> list[View]:
        keyframes = self.keyframes
        skeleton = keyframes.subject.skeleton(frame)
        return still_views(
            skeleton, keyframes.region[frame], self.category, keyframes.clip.size, self.editor.still_size
        )


def uses_sheets(editor: ImageEditor, config: TryOnConfig) -> bool:
    return editor.prefers_sheets if config.sheets is Sheets.AUTO else config.sheets is Sheets.ALWAYS


def in_groups(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
