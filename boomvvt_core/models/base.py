"""What the pipeline asks of a diffusion model. Pictures go in and come out, so it knows nothing of ComfyUI."""

import math
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..config import Category, TryOnConfig
from ..garment import Garment
from ..geometry import Array, Size, View
from ..host.model_files import ModelFile
from ..masks.edit_area import EditArea
from ..progress import OnStep

BLACKED_OUT = "blacked_out"  # the control that holds what is hidden from the model, if anything is
Controls = Callable[[Array, int, View, EditArea], dict[str, Array]]  # from a whole source frame and its number


class DiffusionModel:
    """Construction is cheap. Weights are loaded on first use, and held until `release`."""

    needs_gpu = False
    warning: str | None = None  # about the weights that it was given

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []

    def check(self, config: TryOnConfig) -> None:
        """Raise UserError for whatever cannot work. It is called before any download, and again before use."""

    def cache_key(self, config: TryOnConfig) -> Any:
        """All that decides a result beside the inputs and the seed. By default, only this object reuses its results."""
        return self._unique, config.prompt, *map(config.steps_or_draft, (config.image_steps, config.steps))

    def release(self) -> None:
        """Free the weights."""

    @cached_property
    def _unique(self) -> str:
        return uuid.uuid4().hex


@dataclass(frozen=True, eq=False)
class EditRequest:
    """The keyframes that are dressed in one pass."""

    views: dict[int, View]  # by frame
    panels: list[Array]  # those frames, in those views
    garment: Garment
    category: Category
    primary: Array | None  # a keyframe that is dressed already, which these must match
    in_company: bool  # whether other people are in view


class ImageEditor(DiffusionModel, ABC):
    """Puts a garment on keyframes."""

    panels_per_pass = 1
    size_multiple = 16

    @property
    def prefers_sheets(self) -> bool:
        """Whether it was trained to dress several keyframes side by side."""
        return False

    @abstractmethod
    def panel_size(self, count: int) -> Size:
        """Of each keyframe, when that many share a pass."""

    def still_size(self, aspect: float) -> Size:
        """Of a keyframe that has a pass to itself, and is that many times as wide as it is high."""
        height = math.sqrt(math.prod(self.panel_size(1)) / aspect)
        width, height = (self.size_multiple * round(side / self.size_multiple) for side in (height * aspect, height))
        return width, height

    def encode_prompt(self, request: EditRequest, config: TryOnConfig) -> Any:
        """Many are encoded before any is edited, so that the text encoder and the model seldom swap places."""
        return None

    @abstractmethod
    def edit(self, request: EditRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> list[Array]:
        """The panels, dressed, at their own size."""


@dataclass(frozen=True)
class LatentGeometry:
    """Of a causal video VAE: one latent for the first frame, then one for every `frame_stride`."""

    frame_stride: int
    size_multiple: int  # pixels along a token's side
    reference_latents: int = 0  # that are denoised beside the video's

    def latent_of(self, frame: int) -> int:
        return -(-frame // self.frame_stride)

    def latents(self, frames: int) -> int:
        return self.reference_latents + 1 + self.latent_of(frames - 1)

    def tokens_in(self, size: Size) -> int:
        """Of one latent."""
        return size[0] * size[1] // self.size_multiple**2

    def padded_length(self, frames: int) -> int:
        """The shortest length that the VAE takes and that holds `frames`."""
        return 1 + self.frame_stride * self.latent_of(frames - 1)

    def back_and_forth(self, frames: int) -> list[int]:
        """Indices that pad `frames` to that length by playing the end backwards."""
        period = max(2 * (frames - 1), 1)
        return [min(index % period, period - index % period) for index in range(self.padded_length(frames))]


@dataclass(frozen=True)
class WindowSpec:
    """What planning must know of a backbone."""

    geometry: LatentGeometry
    length: int  # frames, at most
    overlap: int = 0  # finished frames that a window continues from
    redraws_overlap: bool = False  # if it cannot be given those, and draws them again in its own way
    steps: int = 1
    fastest_rate: float = 30  # frames a second that it was trained on
    area_share: float = 1  # of the usual pixels, for a draft
    frame_step: int = 1  # one frame in this many is sampled
    smallest_area: int = 0  # pixels of a box
    largest_area: int | None = None
    splits_at_turns: bool = False  # if a window can show only one side of the garment
    takes_keyframes: bool = True  # if not, a window is given its reference alone, and needs no still of its own
    quadratic_from: float = math.inf  # tokens at which attention costs as much as the rest of the network
    controls: Controls | None = None  # further pictures or masks for each frame. It is called on other threads

    def __post_init__(self) -> None:
        if self.geometry.padded_length(self.length) != self.length or self.overlap >= self.length:
            raise ValueError(f"a window of {self.length} frames does not suit the frame stride or the overlap")


@dataclass(frozen=True, eq=False)
class WindowRequest:
    """Any number of frames T, cropped to `view`. Padding them is the backbone's job."""

    frames: Sequence[int]  # of the clip; some are left out where it has more a second than the model takes
    view: View
    source: Array  # [T, H, W, 3]
    overlap: Array  # [0 or more, H, W, 3] finished frames, in place of the source's first
    keyframes: dict[int, Array]  # those that are dressed, by frame of the window
    reference: Array  # the dressed keyframe that shows this side best, from anywhere in the clip
    edit_area: Array  # [T, H, W] bool
    reach: Array  # that, and what lies near enough to be pasted back
    controls: dict[str, Array]  # [T, ...] each


class VideoBackbone(DiffusionModel, ABC):
    """Carries dressed keyframes through a window of the clip."""

    @abstractmethod
    def window_spec(self, config: TryOnConfig) -> WindowSpec:
        """Loads no weights."""

    def describe(self, config: TryOnConfig) -> str:
        return f"{self.window_spec(config).steps} steps"

    def flops(self, frames: int, size: Size, continues: bool, config: TryOnConfig) -> float | None:
        """Of sampling such a window, if that is known."""
        return None

    def encode_prompt(self, reference: Array, config: TryOnConfig) -> Any:
        """From a window's reference. Many windows' are encoded before any is sampled."""
        return None

    @abstractmethod
    def sample(self, request: WindowRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> Array:
        """[T or more, H, W, 3] uint8."""
