"""Frame and latent arithmetic of the Wan VAE: one latent for the first frame, then one for every four."""

from dataclasses import replace

from ...geometry import Array
from ..wan_base.spec import WAN_GEOMETRY

GEOMETRY = replace(WAN_GEOMETRY, reference_latents=1)


def slot_of(frame: int) -> int:
    """Also the frame's RoPE time. Slot 0 is the reference."""
    return 1 + GEOMETRY.latent_of(frame)


def fold(masks: Array) -> Array:
    """[4n+1, h, w] to [4, n+1, h, w]: each latent's four frames as its channels, with frame 0 four times over."""
    return masks[[0, 0, 0, *range(len(masks))]].reshape(-1, 4, *masks.shape[1:]).swapaxes(0, 1)
