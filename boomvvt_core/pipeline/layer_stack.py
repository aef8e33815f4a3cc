"""Several renders of one clip as one layer: different people, or different parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from ..errors import UserError
from ..geometry import Array
from ..media.clip import Clip
from ..threads import ahead, in_parallel
from .composite import Layer, Render
from .depth import Shown, merged
from .wearers import check_apart


@dataclass(frozen=True, eq=False)
class LayerStack:
    """Is written as a Render is."""

    clip: Clip
    renders: Sequence[Render]

    def composited(self) -> Iterator[Array]:
        pairs = zip(self.layers(), ahead(self.clip.frames()), strict=True)
        return in_parallel(lambda pair: pair[0].over(pair[1]) if pair[0] else pair[1], pairs)

    def layers(self) -> Iterator[Layer | None]:
        return in_parallel(merged, self._by_frame())

    def _by_frame(self) -> Iterator[Shown]:
        """The source is decoded only where two layers overlap."""
        streams = [render.layers() for render in self.renders]
        crowded = dict.fromkeys(frame for frame in self.clip.span if self._is_crowded(frame))
        sources = self.clip.untrimmed.frames(crowded)
        for frame in self.clip.span:
            layers = [
                (render, layer)
                for render, stream in zip(self.renders, streams, strict=True)
                if frame in render.clip.span and (layer := next(stream))
            ]
            yield Shown(layers, next(sources) if frame in crowded else None)

    def _is_crowded(self, frame: int) -> bool:
        windows = filter(None, (render.made.get(frame - render.clip.trimmed) for render in self.renders))
        corners = [window.view.box.corners for window in windows]
        return any((one[0] < other[1]).all() and (other[0] < one[1]).all() for one, other in combinations(corners, 2))


Layered = Render | LayerStack


def stacked(renders: Sequence[Render], whole_clip: bool) -> Layered:
    """Without `whole_clip`, from the first frame that any of them has to the last."""
    first, *others = renders
    whole = first.clip.untrimmed
    if any(other.clip.untrimmed.identity != whole.identity for other in others):
        raise UserError("The renders are of different clips. Make each from the same video, trimmed or not.")
    check_apart([(render.clip, render.keyframes.subject) for render in renders])
    spans = [render.clip.span for render in renders]
    clip = whole if whole_clip else whole.part(range(min(s.start for s in spans), max(s.stop for s in spans)))
    return LayerStack(clip, renders) if others or len(clip) > len(first.clip) else first
