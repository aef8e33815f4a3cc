"""Between a master's 10-bit Y'CbCr samples and the sRGB picture that the models see."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..geometry import Array
from . import gamut, hdr

BT709 = 1  # ITU-T H.273's number for its primaries, its transfer and its matrix
BT601 = 6
# The shares of red and of blue in luma, by matrix.
MATRICES = {BT709: (0.2126, 0.0722), 5: (0.299, 0.114), BT601: (0.299, 0.114), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
BLACK = (64, 512, 512)
EXCURSIONS = (876, 896, 896)
PEAK = 1023


@dataclass(frozen=True)
class ColourSpace:
    matrix: int = BT709
    primaries: int = BT709
    transfer: int = BT709

    def to_picture(self, samples: Array) -> Array:
        """[H, W, 3] float32 to RGB."""
        signal = cv2.transform(samples, np.linalg.inv(self._from_signal)[:3]).clip(0, 1)
        fine = (65535 * signal + 0.5).astype(np.uint16)
        if self.transfer in hdr.TRANSFERS:
            return hdr.to_sdr(fine, self.transfer)
        if self.primaries in gamut.WIDE:
            return gamut.to_bt709(fine, self.primaries, self.transfer)
        return (255 * signal + 0.5).astype(np.uint8)

    def to_samples(self, picture: Array) -> Array:
        if self.transfer in hdr.TRANSFERS:
            signal = hdr.from_sdr(picture, self.transfer)
        elif self.primaries in gamut.WIDE:
            signal = gamut.from_bt709(picture, self.primaries, self.transfer)
        else:
            signal = picture / np.float32(255)
        return cv2.transform(signal, self._from_signal[:3])

    def to_bytes(self, picture: Array) -> Array:
        """As samples of 8 bits, by the matrix alone."""
        return cv2.transform(picture, self._from_signal[:3] / (255, 255, 255, 1) / 4)

    @cached_property
    def _from_signal(self) -> Array:
        """[4, 4], affine."""
        red, blue = MATRICES[self.matrix]
        luma = np.array([red, 1 - red - blue, blue])
        rows = [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
        matrix = np.eye(4)
        matrix[:3, :3] = np.diag(EXCURSIONS) @ rows
        matrix[:3, 3] = BLACK
        return matrix
