"""The settings of a job. Imports nothing heavy, so that --help answers at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .moments import Moment, parse_moment
from .settings import (
    LARGEST_SEED,
    Settings,
    choice,
    file,
    number,
    numbers,
    one_of,
    parse_numbers,
    path_or_value,
    seeds,
    setting,
    switch,
    text,
    within,
)

MOST_CLOSE_UPS = 4
MOST_PEOPLE = 999
DRAFT_STEPS = 4


class Category(StrEnum):
    UPPER = "upper"
    LOWER = "lower"
    FULL = "full"
    OUTER = "outer"

    @property
    def has_sleeves(self) -> bool:
        return self is not Category.LOWER


class Method(StrEnum):
    VIEWS = "views"
    PAPER = "paper"


class Route(StrEnum):
    AUTO = "auto"
    GUIDED = "guided"
    MASK_FREE = "mask-free"


class Quality(StrEnum):
    DRAFT = "draft"
    STANDARD = "standard"


class Sheets(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


def _region(value: Any) -> Any:
    return value if isinstance(value, str) and value in ("sam", "pose") else path_or_value(value)


def _stills(value: Any) -> dict[int, Any]:
    pairs = value.items() if isinstance(value, Mapping) else value
    return {frame: path_or_value(still) for frames, still in pairs for frame in parse_numbers(str(frames))}


def _close_ups(value: Any) -> tuple[Any, ...]:
    photos = tuple(map(path_or_value, [value] if isinstance(value, str | Path) else value))
    if len(photos) > MOST_CLOSE_UPS:
        raise ValueError(f"{len(photos)} are too many; choose {MOST_CLOSE_UPS}")
    return photos


def _layers(value: Any) -> tuple[tuple[Category, Any], ...]:
    return tuple((one_of(Category)(category), path_or_value(garment)) for category, garment in value)


def _people(value: Any) -> tuple[tuple[int, Category, Any], ...]:
    return tuple((within(int, 1, MOST_PEOPLE)(person), *_layers([layer])[0]) for person, *layer in value)


@dataclass(frozen=True, kw_only=True, eq=False)
class TryOnConfig(Settings):
    """Named as the command line's options are. Each takes what would be typed there, or the Python value."""

    # The part of the clip
    start: Moment | None = setting(
        "", "Dress only from here: a frame, as in 120, or a time, as in 4.5s or 1:04.5.", parse_moment, "WHEN"
    )
    end: Moment | None = setting(
        "", "Dress only up to this time, or up to and including this frame.", parse_moment, "WHEN"
    )
    trim: bool = switch(False, "Write only the part that is dressed, and not the whole clip.")

    # Pose and person
    poses: Any = file("POSE_KEYPOINT JSON with one entry a frame, in place of DWPose.", in_memory=True)
    detector: Path | None = file("DWPose's person detector, in place of yolox_l.onnx.")
    estimator: Path | None = file("DWPose's keypoint model, in place of dw-ll_ucoco_384.onnx.")
    person: int = number(
        0, 0, MOST_PEOPLE, "0 is the most prominent. 1, 2, 3 count from the left, then in order of appearance."
    )
    also: Sequence[int] = numbers("people", "Other numbers that are the same person, as in: 3, 5.")

    # Garment mask
    category: Category = choice(
        Category.UPPER,
        Category,
        "What the garment is: a top (upper), trousers or a skirt (lower), a dress (full) or a coat (outer).",
    )
    region: Any = setting(
        "sam",
        "What finds the garment that is worn now: SAM, the skeleton's outline, or a video that is white on it.",
        _region,
        "sam|pose|FILE",
    )
    sam: Path | None = file("A SAM checkpoint, in place of facebook/sam-vit-base.")
    stride: int = number(
        12, 1, 240, "SAM sees one frame in this many, and the pose carries its mask between. The paper uses 1."
    )

    # Keyframes
    method: Method = choice(
        Method.VIEWS,
        Method,
        "views finds a square front and back, and passes over blur and fades. "
        "paper is the paper's Algorithm 1, which wants SAM's mask of every frame.",
    )
    count: int = number(2, 1, 16, "How many keyframes to pick.", metavar="K")
    frames: Sequence[int] = numbers(
        "frames", "Your own keyframes, counted from 0, as in: 12, 140. Empty picks for you."
    )
    area_weight: float = number(
        0.2, 0, 1, "The paper's lambda: how much the garment's area counts against visible limbs.", 0.05, "W"
    )
    window: int = number(
        65, 9, 77, "Every stretch of this many frames gets a keyframe. Lower it for LoRAs trained on short windows.", 4
    )
    still: Mapping[int, Any] = setting(
        (), "That frame with the new garment already on. May be repeated.", _stills, ("FRAME", "FILE")
    )

    # Keyframe edit
    back: Any = file("A photo of the garment's back.", in_memory=True)
    close_up: Sequence[Any] = setting(
        (), "A close-up photo of the garment's logo or weave. Up to four may be given.", _close_ups, "FILE"
    )
    description: str = text("A few words about the garment, such as: a long wool coat.")
    over: Sequence[tuple[Category, Any]] = setting(
        (), "A further garment, put on over the last. May be repeated.", _layers, ("CATEGORY", "PHOTO")
    )
    dress: Sequence[tuple[int, Category, Any]] = setting(
        (), "A garment for a further person. May be repeated.", _people, ("PERSON", "CATEGORY", "PHOTO")
    )
    prompt: str = text("The image model's instruction. {person}, {photos}, {change} and {garment} are filled in.")
    image_steps: int = number(
        0, 0, 200, "The image model's steps. 0 means Qwen's 8 with the Lightning LoRA and 40 without, or klein's 4."
    )
    sheets: Sheets = choice(
        Sheets.AUTO,
        Sheets,
        "always dresses every keyframe, two to a pass, as the paper does. never gives each side's still a pass of "
        "its own, which is sharper. auto is always when a try-on LoRA is loaded.",
    )
    crop_photo: bool = switch(True, "Crop the photo to the garment, where it is found for certain.")
    check_stills: bool = switch(True, "Compare each still with the photo, and stop if it shows the old garment.")
    retries: int = number(2, 0, 8, "How often a still that fails its check is drawn again with another seed.")
    reroll: Mapping[int, int] = seeds(
        "frame",
        "Keyframes to dress again, each with a number that is added to the seed, as in: 12:7, 140:3. The others stay.",
    )
    seed: int = number(0, 0, LARGEST_SEED, "Another seed gives another result.")
    quality: Quality = choice(
        Quality.STANDARD,
        Quality,
        "draft takes few steps of each model, and samples half the pixels at up to 16 frames a second.",
    )
    autotune: bool = switch(
        True, "Time faster kernels on this card once, and use those that agree with the plain ones."
    )

    # Video sampling
    route: Route = choice(
        Route.AUTO,
        Route,
        "guided needs only the base models. mask-free is the paper's, and needs the video LoRAs. "
        "auto is mask-free when they are loaded.",
    )
    steps: int = number(
        0,
        0,
        200,
        "The video model's steps. 0 means 6 on the guided route with a speed LoRA, and otherwise 20. "
        "Bernini-R takes 40, or 6 with a speed LoRA.",
    )
    megapixels: float = number(
        0.52, 0.01, 4, "The resolution that a whole frame would have. A crop never gets less than 480x640.", 0.01, "M"
    )
    every_frame: bool = switch(
        False, "Sample every frame. Otherwise the garment is sampled at up to 30 a second, and interpolated between."
    )
    whole_frame: bool = switch(False, "Sample the whole frame, as the paper does, and not a box round the garment.")
    clothes_only: bool = switch(
        False, "Guided route: black out the clothes, not the person. Wan-Animate does not document this."
    )
    sparse: bool = switch(
        False,
        "Experimental. Most steps denoise only what is near the garment: less work, but several GB more RAM. "
        "It approximates the model, and has not been tried on real weights.",
    )
    redo: Mapping[int, int] = seeds(
        "window",
        "Windows to sample again, counted from 1, each with a number that is added to the seed, as in: 3:7, 5:2.",
    )

    # Composite
    grow: float = number(0.05, 0, 0.3, "How far the matte reaches beyond the garment, in torso lengths.", 0.01, "T")
    feather: float = number(0.04, 0, 0.3, "How soft the matte's edge is, in torso lengths.", 0.01, "T")
    follow_changes: bool = switch(True, "Also paste what visibly changed beside the garment, such as a swinging hem.")
    keep_face: bool = switch(True, "Keep the source's face.")
    keep: Any = file("A picture or a video that is white where the source must stay.", in_memory=True)

    if TYPE_CHECKING:  # a field is annotated as it is once checked, and also takes the text that a user would type

        def __init__(self, **settings: Any) -> None: ...

    def steps_or_draft(self, steps: int) -> int:
        """0 leaves them to the model."""
        return steps or (DRAFT_STEPS if self.quality is Quality.DRAFT else 0)

    @property
    def has_part(self) -> bool:
        return self.start is not None or self.end is not None

    @property
    def keeps_the_rest(self) -> bool:
        """Whether the result also has the frames before `start` and after `end`."""
        return self.has_part and not self.trim

    @property
    def uses_sam(self) -> bool:
        return isinstance(self.region, str) and self.region == "sam"


DEFAULTS = TryOnConfig()
