"""A decoded frame as an upright sRGB picture, and how opaque it is."""

from dataclasses import dataclass, field

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from ..geometry import Array, Size
from . import gamut, hdr
from .decoding import planes_of
from .photo import on_white

UNTAGGED = 2  # FFmpeg's AVCOL_SPC_UNSPECIFIED
# swscale's fast path darkens by a level or two on every conversion.
ACCURATE = 0x40000 | 0x2000  # SWS_ACCURATE_RND and SWS_FULL_CHR_H_INT, which PyAV 16 has no names for
EXACT = int(Interpolation.BILINEAR) | ACCURATE
SHRUNK = int(Interpolation.AREA) | ACCURATE
ROUGH = int(Interpolation.BILINEAR)  # far quicker, and a level or two off: for finding people, not for showing


@dataclass(frozen=True)
class RgbConverter:
    size: Size  # before a frame is turned; a browser's or a call's recording changes size as it goes
    flags: int  # swscale's
    untagged_as: Colorspace
    primaries: int
    transfer: int
    colours: VideoReformatter = field(default_factory=VideoReformatter)
    alphas: VideoReformatter = field(default_factory=VideoReformatter)

    def picture(self, frame: av.VideoFrame) -> Array:
        is_hdr = self.transfer in hdr.TRANSFERS
        is_wide = self.primaries in gamut.WIDE
        converted = self.colours.reformat(
            frame,
            *self.size,
            format="gbrp16le" if is_hdr or is_wide else "gbrp",  # twice as quick as to packed RGB
            src_colorspace=self.untagged_as if frame.colorspace == UNTAGGED else None,
            src_color_range=frame.color_range,
            # RGB has no matrix. But PyAV 16 applies the source's only when it is asked for another.
            dst_colorspace=Colorspace.FCC,
            interpolation=self.flags,
        )
        green, blue, red = planes_of(converted)
        rgb = cv2.merge([red, green, blue])
        if is_hdr:
            rgb = hdr.to_sdr(rgb, self.transfer)
        elif is_wide:
            rgb = gamut.to_bt709(rgb, self.primaries, self.transfer)
        return upright(rgb, frame)

    def on_white(self, frame: av.VideoFrame) -> Array:
        opacity = self.opacity(frame)
        return self.picture(frame) if opacity is None else on_white(self.picture(frame), opacity)

    def opacity(self, frame: av.VideoFrame) -> Array | None:
        """From 0 to 1. None for a frame that is opaque all over."""
        if not (frame.format.has_palette or any(component.is_alpha for component in frame.format.components)):
            return None
        alpha = self.alphas.reformat(frame, *self.size, format="rgba", interpolation=self.flags).to_ndarray()[..., 3]
        return None if alpha.min() == 255 else upright(alpha, frame) / np.float32(255)


def upright(picture: Array, frame: av.VideoFrame) -> Array:
    transposed, flipped, mirrored = orientation(frame)
    if transposed:
        picture = cv2.transpose(picture)
    if flipped:
        picture = cv2.flip(picture, 0)
    return cv2.flip(picture, 1) if mirrored else picture


def orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to swap its axes, then its top and bottom, then its sides. `frame.rotation` misreads a mirror."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False, False, False
    (x_from_x, y_from_x, _), (x_from_y, y_from_y, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    if abs(y_from_x) > abs(x_from_x):
        return True, y_from_x < 0, x_from_y < 0
    return False, y_from_y < 0, x_from_x < 0
