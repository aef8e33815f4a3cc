"""Socket types, the inputs that several nodes share, and conversions between ComfyUI's values and the core's."""

import math
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch
from av.video.reformatter import Colorspace
from comfy_api.latest import InputImpl, io

from ..boomvvt_core.geometry import Array, Box, View
from ..boomvvt_core.host.sampling import to_tensor
from ..boomvvt_core.media.clip import Clip, open_clip
from ..boomvvt_core.pipeline import composite as rendering
from ..boomvvt_core.pipeline import keyframes as keyframing
from ..boomvvt_core.progress import Progress

MENU = "BooM-VVT"
MOST_PIXELS = 2**31 // 12  # of an IMAGE output: 2 GB
HIDDEN = [io.Hidden.unique_id, io.Hidden.dynprompt]
Poses = io.Custom("POSE_KEYPOINT")
Garment = io.Custom("BOOMVVT_GARMENT")
Keyframes = io.Custom("BOOMVVT_KEYFRAMES")
Render = io.Custom("BOOMVVT_RENDER")

# Each node that is handed the same VIDEO gets the same Clip, and with it the same survey.
_clips: WeakKeyDictionary[Any, Clip] = WeakKeyDictionary()


def clip_of(video: Any) -> Clip:
    if video not in _clips:
        _clips[video] = _read(video)
    return _clips[video]


def _read(video: Any) -> Clip:
    if isinstance(video, InputImpl.VideoFromComponents):
        return _reencoded(_with_even_sides(video), Colorspace.ITU601)  # core encodes as BT.601, without saying so
    clip = open_clip(video.get_stream_source(), *video.get_active_trim_window())
    # Core's Crop Video keeps its box private, and shows it only in the size. A turned clip has its sides swapped.
    is_cropped = sorted(video.get_dimensions()) != sorted(clip.stored_size)
    return _reencoded(video, clip.untagged_as) if is_cropped else clip


def _reencoded(video: Any, untagged_as: Colorspace) -> Clip:
    encoded = BytesIO()
    video.save_to(encoded, crf=0)
    return open_clip(encoded, untagged_as=untagged_as)


def _with_even_sides(video: Any) -> Any:
    """Core cannot encode any other."""
    parts = video.get_components()
    height, width = parts.images.shape[1:3]
    if not (height % 2 or width % 2):
        return video
    padded = torch.nn.functional.pad(parts.images.movedim(3, 1), (0, width % 2, 0, height % 2), "replicate")
    return InputImpl.VideoFromComponents(replace(parts, images=padded.movedim(1, 3).contiguous()))


def video_of(
    render: rendering.Render, write: Callable[[rendering.Render, Path, Progress], None], progress: Progress
) -> Any:
    path = render.cache.workspace.new_file(".mp4")
    write(render, Path(path), progress)
    return InputImpl.VideoFromFile(path)


def images_of(keyframes: keyframing.Keyframes) -> torch.Tensor:
    """At full size, unless a long take has so many that they would fill the memory."""
    count = len(keyframes.stills)
    size = keyframes.clip.size
    scale = math.sqrt(MOST_PIXELS / (count * size[0] * size[1]))
    view = View.capped(Box.whole(size), int(scale * max(size)))
    images = torch.empty(count, *view.size[::-1], 3)
    for image, picture in zip(images, keyframes.pictures(), strict=True):
        image.copy_(to_tensor(view.picture(picture)))
    return images


def masks_of(mask: torch.Tensor) -> Array:
    """[N, H, W] bool. A MASK may come without its batch dimension."""
    return (mask.reshape(-1, *mask.shape[-2:]) > 0.5).cpu().numpy()


def dressed_outputs() -> list[Any]:
    return [
        Keyframes.Output("dressed", "keyframes", tooltip="For the video sampler, or for another layer."),
        io.Image.Output("images", tooltip="The keyframes at full size. Look at them before you wait for the video."),
    ]


def clicks_input(name: str, purpose: str) -> Any:
    tooltip = f"{purpose} The panel writes them, each as frame:x,y in shares of the frame, as in: +12:0.4,0.65"
    return io.String.Input(name, default="", optional=True, advanced=True, tooltip=tooltip)


def video_input() -> Any:
    return io.Video.Input(
        "video", tooltip="The clip. It is streamed from its file, and may be up to 4K and 30 minutes."
    )


def render_input(lazy: bool | None = None) -> Any:
    return Render.Input("render", lazy=lazy, tooltip="From the video sampler, or from Composite to use its settings.")


def poses_input() -> Any:
    return Poses.Input("poses", lazy=True, tooltip="Keypoints for every frame, from DWPose, SDPose or OpenPose.")
