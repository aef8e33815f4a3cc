"""Frame and latent arithmetic of the Wan VAE: one latent for the first frame, then one for every four."""

from ..geometry import Array

PIXELS_PER_LATENT = 8
SIDE_MULTIPLE = 16  # a token is two latents wide


def latent_of(frame: int) -> int:
    return (frame + 3) // 4


def slot_of(frame: int) -> int:
    """Also the frame's RoPE time. Slot 0 is the reference."""
    return 1 + latent_of(frame)


def padded_length(frames: int) -> int:
    """The least 4n+1 that holds `frames`."""
    return 4 * latent_of(frames - 1) + 1


def back_and_forth(frames: int) -> list[int]:
    """Indices that pad `frames` to 4n+1 by playing the end backwards, as Wan-Animate does."""
    period = max(2 * (frames - 1), 1)
    return [min(index % period, period - index % period) for index in range(padded_length(frames))]


def fold(masks: Array) -> Array:
    """[4n+1, h, w] to [4, n+1, h, w]: each latent's four frames as its channels, with frame 0 four times over."""
    return masks[[0, 0, 0, *range(len(masks))]].reshape(-1, 4, *masks.shape[1:]).swapaxes(0, 1)
