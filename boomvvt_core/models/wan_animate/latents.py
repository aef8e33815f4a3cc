"""Frame and latent arithmetic of the Wan VAE: one latent for the first frame, then one for every four."""

from ...geometry import Array
from ..base import LatentGeometry

PIXELS_PER_LATENT = 8
GEOMETRY = LatentGeometry(frame_stride=4, size_multiple=2 * PIXELS_PER_LATENT, reference_latents=1)


def slot_of(frame: int) -> int:
    """Also the frame's RoPE time. Slot 0 is the reference."""
    return 1 + GEOMETRY.latent_of(frame)


def fold(masks: Array) -> Array:
    """[4n+1, h, w] to [4, n+1, h, w]: each latent's four frames as its channels, with frame 0 four times over."""
    return masks[[0, 0, 0, *range(len(masks))]].reshape(-1, 4, *masks.shape[1:]).swapaxes(0, 1)
