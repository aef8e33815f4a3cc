"""Reading a photo as a viewer shows it."""

import base64
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageOps
from pillow_heif import register_heif_opener

from ..errors import UserError
from ..geometry import Array, Box, View, size_of

register_heif_opener()


def read_photo(path: Path) -> Array:
    """Upright sRGB, with transparency on white."""
    return on_white(*_read(path))


def as_picture(given: Any) -> Array:
    """From a file's path, or from an RGB array."""
    if isinstance(given, str | os.PathLike):
        return read_photo(Path(given))
    picture = np.asarray(given)
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3:
        raise UserError(f"A picture is a path, or uint8 [height, width, 3], and not {picture.dtype} {picture.shape}.")
    return picture


def read_mask(path: Path) -> Array:
    """Where a picture is white, and not transparent."""
    picture, opacity = _read(path)
    return picture.max(axis=2) * opacity > 127


def is_animated(path: Path) -> bool:
    """A phone's JPEG, or a TIFF, may hold further pictures too, but they are not frames."""
    with _opened(path) as file:
        return file.format in ("GIF", "PNG", "WEBP") and getattr(file, "is_animated", False)


def _read(path: Path) -> tuple[Array, Array]:
    with _opened(path) as file:
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):  # Pillow clips 16-bit grey instead of scaling it
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        opacity = np.asarray(image.convert("RGBA"))[..., 3] / np.float32(255)
        return np.asarray(in_srgb(image)), opacity


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as file:
            yield file
    except FileNotFoundError:
        raise UserError(f"There is no file {path}. Check the path.") from None
    except Image.DecompressionBombError:
        most = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise UserError(f"{path.name} has more than {most} megapixels. Save a smaller copy: 12 are plenty.") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise UserError(f"Cannot read {path.name} as a photo ({error}). Save it as JPEG, PNG or WebP.") from None


def in_srgb(image: Image.Image) -> Image.Image:
    """Phones save Display P3, and printers CMYK. A profile that does not fit its picture is ignored, as viewers do."""
    colours = image if image.mode in ("CMYK", "L", "RGB") else image.convert("RGBA").convert("RGB")
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            colours = ImageCms.profileToProfile(colours, io.BytesIO(profile), srgb, outputMode="RGB") or colours
    return colours.convert("RGB")


def data_url(picture: Array, longest: int, quality: int = 95) -> str:
    """A JPEG of at most `longest` pixels a side, for a page or a request."""
    small = View.capped(Box.whole(size_of(picture)), longest).picture(picture)
    jpeg = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def on_white(picture: Array, opacity: Array) -> Array:
    return (255 - (255 - picture) * opacity[..., None]).round().astype(np.uint8)
