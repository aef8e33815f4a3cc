"""A clip's own samples, upright and in a format that ProRes holds, with no trip through RGB."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Self

import av
import numpy as np

from ..geometry import Array, Size
from .clip import Clip
from .colour_space import BT601, BT709, MATRICES, ColourSpace
from .decoding import form_of, graph_for, planes_of
from .rgb import orientation
from .timeline import picture_stream

Planes = list[Array]  # uint16 of 10 bits in video range: luma, the two of chroma, and any alpha
YUV422 = "yuv422p10le"
YUV444 = "yuv444p10le"
YUVA444 = "yuva444p10le"


@dataclass(frozen=True)
class MasterFormat:
    pixels: str  # FFmpeg's name
    size: Size
    pixel_aspect: Fraction
    space: ColourSpace

    @classmethod
    def of(cls, clip: Clip) -> Self:
        """The smallest that loses none of the clip's chroma."""
        (frame,) = clip.decoded([0])
        with clip.open() as container:
            pixel_aspect = Fraction(picture_stream(container, clip.name).sample_aspect_ratio or 1)
        transposed, _, _ = orientation(frame)
        chroma_across = frame.format.chroma_height(2) if transposed else frame.format.chroma_width(2)
        pixels = YUV422 if chroma_across == 1 and clip.stored_size[0] % 2 == 0 else YUV444
        if any(component.is_alpha for component in frame.format.components):
            pixels = YUVA444
        matrix = frame.colorspace
        if matrix not in MATRICES:
            matrix = BT709 if frame.format.is_rgb or clip.untagged_as == BT709 else BT601
        space = ColourSpace(matrix, clip.primaries, clip.transfer)
        return cls(pixels, clip.stored_size, 1 / pixel_aspect if transposed else pixel_aspect, space)

    def read(self, clip: Clip) -> Iterator[Planes]:
        for _, frames in groupby(clip.decoded(), form_of):
            graph = None
            for frame in frames:
                graph = graph or graph_for(frame, self._filters(frame))
                graph.vpush(frame)
                yield [plane.copy() for plane in planes_of(graph.vpull())]

    def filled(self, *values: int) -> Planes:
        width, height = self.size
        chroma = (width + 1) // 2 if self.pixels == YUV422 else width
        widths = width, chroma, chroma, width
        return [np.full((height, across), value, np.uint16) for value, across in zip(values, widths, strict=False)]

    def _filters(self, frame: av.VideoFrame) -> Iterator[tuple[str, str]]:
        transposed, flipped, mirrored = orientation(frame)
        if transposed:
            yield "transpose", "cclock_flip"
        if flipped:
            yield "vflip", ""
        if mirrored:
            yield "hflip", ""
        matrices = f"in_color_matrix={self.space.matrix}:out_color_matrix={self.space.matrix}"
        yield "scale", f"{self.size[0]}:{self.size[1]}:flags=bicubic+accurate_rnd:{matrices}:out_range=tv"
        yield "format", self.pixels
