"""Reading a photo as a viewer shows it."""

import base64
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..errors import Refusal
from ..geometry import Array, Box, View, size_of


def read_photo(path: Path) -> Array:
    """Upright RGB, with transparency on white."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # Pillow clips 16-bit grey instead of scaling it
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            rgba = np.asarray(image.convert("RGBA"))
    except FileNotFoundError:
        raise Refusal(f"There is no file {path}. Check the path.") from None
    except (OSError, Image.DecompressionBombError) as error:
        raise Refusal(f"Cannot read {path.name} as a photo ({error}). Save it as JPEG, PNG or WebP.") from None
    return on_white(rgba[..., :3], rgba[..., 3] / 255)


def data_url(picture: Array, longest: int, quality: int = 95) -> str:
    """A JPEG of at most `longest` pixels a side, for a page or a request."""
    small = View.capped(Box.whole(size_of(picture)), longest).picture(picture)
    jpeg = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def on_white(picture: Array, opacity: Array) -> Array:
    return (255 - (255 - picture) * opacity[..., None]).round().astype(np.uint8)
