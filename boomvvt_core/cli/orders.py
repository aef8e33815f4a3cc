"""What `try-on` has been asked for: one garment, or those of a catalogue that have no result yet."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import Refusal
from ..kept.keys import key_of
from ..keyframes.garment import Garment
from ..media.clip import read_comment
from ..media.folders import BACK, PHOTOS, back_of, files_in
from ..media.photo import read_photo
from ..report.files import WRITERS
from .arguments import build_parser
from .outputs import Outputs

LABEL = "boomvvt 1"  # a catalogue's video has this, the key of its clip and the key of its job as its comment
OUTPUTS = ("output", "matte", "side_by_side", "layer", "report")
NOT_SETTINGS = ("clip", "garment", "back", *OUTPUTS, "look", "yes", "reroll", "redo")


@dataclass(frozen=True)
class Order:
    front: Path
    back: Path | None
    description: str
    outputs: Outputs
    comment: str = ""

    def garment(self) -> Garment:
        return read_garment(self.front, self.back, self.description)


@dataclass
class Orders:
    waiting: list[Order] = field(default_factory=list)
    present: list[Path] = field(default_factory=list)  # results that are up to date
    skipped: dict[str, str] = field(default_factory=dict)  # why, by photo


def read_garment(front: Path, back: Path | None, description: str = "") -> Garment:
    return Garment(read_photo(front), read_photo(back) if back else None, description)


def is_catalogue(options: Namespace) -> bool:
    return options.garment.is_dir() or bool(options.output and options.output.is_dir())


def single_order(options: Namespace) -> Orders:
    read_garment(options.garment, options.back)
    outputs = Outputs.of(options)
    outputs.check([options.garment, *_other_inputs(options)])
    return Orders([Order(options.garment, options.back, options.description, outputs)])


def catalogue_orders(options: Namespace) -> Orders:
    folders, orders = Outputs.of(options), Orders()
    for folder in folders.paths:
        if (
            folder.is_file()
            or folder.suffix.lower() == ".mp4"
            or (folder is folders.report and folder.suffix in WRITERS)
        ):
            raise Refusal(
                f"A catalogue's outputs are folders, and {folder} is not one. Name a folder, as in: -o results"
            )
    if options.garment.is_dir() and (options.back or options.still):
        raise Refusal(f"--back and --still are for one garment. In a folder, name a back as in coat{BACK}.jpg.")
    clip, settings = key_of(options.clip), _settings(options)
    for photo, (name, back) in _named_photos(options).items():
        try:
            if photo.stem.lower().endswith(BACK) and options.garment.is_dir():
                raise Refusal("It is named as the back of a garment, and there is no photo of that front.")
            outputs = folders.named(name)
            order = Order(photo, back, options.description, outputs, f"{LABEL} {clip} {key_of(photo, back, settings)}")
            # A second take is always made, and is not undone by a later run without it.
            if _is_present(order, f"{LABEL} {clip}") and not (options.reroll or options.redo):
                orders.present.append(outputs.video)
                continue
            order.garment()
            for path in outputs.paths:
                path.parent.mkdir(parents=True, exist_ok=True)
            outputs.check([photo, *_other_inputs(options)])
            orders.waiting.append(order)
        except (Refusal, OSError) as why:
            orders.skipped[str(photo)] = str(why)
    return orders


def _named_photos(options: Namespace) -> dict[Path, tuple[str, Path | None]]:
    """Each front's name and its back. Photos that differ only in their suffix keep it in their name."""
    if not options.garment.is_dir():
        return {options.garment: (options.garment.stem, options.back or back_of(options.garment))}
    photos = files_in(options.garment, PHOTOS, options.layer)
    backs = {photo: back_of(photo) for photo in photos}
    taken = set(backs.values())
    names = {photo: photo.relative_to(options.garment) for photo in photos if photo not in taken}
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    return {
        photo: (str(n if stems[str(n.with_suffix("")).casefold()] > 1 else n.with_suffix("")), backs[photo])
        for photo, n in names.items()
    }


def _is_present(order: Order, of_this_clip: str) -> bool:
    """A result from another photo or other settings is made again. Any other file is not ours to replace."""
    video = order.outputs.video
    if not video.exists():
        return False
    if not (comment := read_comment(str(video))).startswith(of_this_clip):
        raise Refusal(
            f"{video} is there, and is not this catalogue's result for this clip. Move it, or choose another -o."
        )
    return comment == order.comment and all(path.exists() for path in order.outputs.paths)


def _settings(options: Namespace) -> list[Any]:
    """Only those that are not at their default, so that an option added later outdates no result."""
    usual = vars(build_parser().parse_args(["try-on", "", ""]))
    given = {name: value for name, value in vars(options).items() if name not in NOT_SETTINGS and value != usual[name]}
    return [sorted(given.items()), _named_files(options)]


def _named_files(options: Namespace) -> list[Path]:
    """Those whose options are not parsed as paths."""
    layers = [Path(file) for _, file in options.over]
    region = [Path(options.region)] * (options.region not in ("sam", "pose"))
    return [*region, *(Path(file) for _, file in options.still), *layers, *filter(None, map(back_of, layers))]


def _other_inputs(options: Namespace) -> list[Path]:
    return [*filter(None, (options.clip, options.back, options.poses, options.keep)), *_named_files(options)]
