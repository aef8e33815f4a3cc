"""An IMAGE input as a photo.

Core's Load Image leaves the four mirrored EXIF orientations mirrored and ignores colour profiles, so a picture that
comes straight from it is read again from its file.
"""

from contextlib import suppress
from typing import Any

import torch

from ..boomvvt_core.errors import UserError
from ..boomvvt_core.geometry import Array, resize, size_of
from ..boomvvt_core.host.sampling import to_pictures
from ..boomvvt_core.media.photo import on_white, read_photo
from .upstream import loaded_file


def photo_of(hidden: Any, name: str, image: torch.Tensor, transparency: torch.Tensor | None = None) -> Array:
    """The first of a batch, on white. `transparency` is the input `<name>_alpha`."""
    if file := loaded_file(hidden.dynprompt, hidden.unique_id, name):
        with suppress(UserError):  # core also reads formats that Pillow does not, such as EXR
            own_alpha = file == loaded_file(hidden.dynprompt, hidden.unique_id, f"{name}_alpha", output=1)
            return _on_white(read_photo(file), None if own_alpha else transparency)
    picture = to_pictures(image[0])
    if picture.shape[2] == 4:
        picture = on_white(picture[..., :3], picture[..., 3] / 255)
    return _on_white(picture, transparency)


def _on_white(picture: Array, transparency: torch.Tensor | None) -> Array:
    """Load Image's MASK is 1 where transparent, or a 64x64 blank if nothing is."""
    if transparency is None:
        return picture
    clear = transparency.reshape(-1, *transparency.shape[-2:])[0].float().cpu().numpy()
    return on_white(picture, 1 - resize(clear, size_of(picture)).clip(0, 1))
