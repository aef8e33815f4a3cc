"""Reading a photo as a viewer shows it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ..errors import Refusal
from ..geometry import Array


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


def on_white(picture: Array, opacity: Array) -> Array:
    return (255 - (255 - picture) * opacity[..., None]).round().astype(np.uint8)
