import numpy as np
from PIL import Image, ImageCms

UPRIGHT = np.full((64, 48, 3), 140, np.uint8)
UPRIGHT[:16, :16] = 200, 30, 30
# How a camera stores the picture under each EXIF orientation.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: np.rot90(UPRIGHT)[:, ::-1],
    8: np.rot90(UPRIGHT, -1),
}


def save_oriented(path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(STORED[orientation]).save(path, exif=exif)
    return path


def with_red_and_blue_swapped():
    """An ICC profile whose effect is known exactly."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
