"""The garments of a catalogue that lack a file, or have one that is out of date."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..cache.keys import content_key, key_of
from ..config import TryOnConfig
from ..errors import UserError
from ..garment import read_garment
from ..media.folders import BACK
from ..media.layer_folder import layer_files
from ..media.marks import Mark, read_mark
from ..messages import LOG
from ..outputs import Outputs
from ..pipeline.job_inputs import input_files, picture_files
from ..report.writers import WRITERS
from .label import Label
from .photos import GarmentPhotos, list_garments

COMPOSITING = ("grow", "feather", "follow_changes", "keep_face")  # options that change no sampled window
EXTRAS = ("matte", "side_by_side", "layer", "report")


@dataclass(frozen=True)
class GarmentJob:
    front: Path
    back: Path | None
    outputs: Outputs
    label: Label = field(compare=False)
    keeps_video: bool = False  # it is up to date, and only the other outputs are written

    def config_from(self, config: TryOnConfig) -> TryOnConfig:
        return replace(config, reroll=self.label.reroll, redo=self.label.redo)


@dataclass
class Catalogue:
    waiting: list[GarmentJob] = field(default_factory=list)
    present: list[Path] = field(default_factory=list)  # results that are up to date
    skipped: dict[str, str] = field(default_factory=dict)  # why, by photo
    photos: dict[Path, Path] = field(default_factory=dict)  # by video

    @property
    def made(self) -> list[Path]:
        """Once it has been run."""
        return [job.outputs.video for job in self.waiting if str(job.front) not in self.skipped]


def list_jobs(clip: Path, garments: Path, folders: Outputs, config: TryOnConfig, options: dict[str, Any]) -> Catalogue:
    """`garments` is a folder of photos, or one photo. A result that was made under other `options` is made again."""
    _check_folders(folders)
    if garments.is_dir() and (config.back or config.still or config.close_up):
        raise UserError(f"--back, --close-up and --still are for one garment. In a folder, a back is coat{BACK}.jpg.")
    clip_keys = content_key(clip), key_of(clip)  # version 1 knew a large clip by the second
    settings = [sorted(options.items()), picture_files(config)]
    sampling = key_of(sorted(item for item in options.items() if item[0] not in COMPOSITING), picture_files(config))
    inputs = [clip, *input_files(config)]
    catalogue = Catalogue()
    for garment in list_garments(garments, config.back, folders.layer):
        outputs = folders.named(garment.name)
        catalogue.photos[outputs.video] = garment.front
        try:
            if garment.front.stem.lower().endswith(BACK) and garments.is_dir():
                raise UserError("It is named as the back of a garment, and there is no photo of that front.")
            label = Label(
                clip=clip_keys[0],
                job=key_of(garment.front, garment.back, settings),
                sampling=key_of(garment.front, garment.back, sampling),
                reroll=dict(config.reroll),
                redo=dict(config.redo),
            )
            job = _job_for(garment, outputs, label, clip_keys)
            if job is None:
                catalogue.present.append(outputs.video)
            else:
                _check(job, inputs, clip_keys)
                catalogue.waiting.append(job)
        except (UserError, OSError) as why:
            catalogue.skipped[str(garment.front)] = str(why)
            LOG.warning("Skipped %s: %s", garment.front, why)
    return catalogue


def _check_folders(folders: Outputs) -> None:
    for folder in folders.paths:
        named_as_report = folder is folders.report and folder.suffix in WRITERS
        if folder.is_file() or folder.suffix.lower() == ".mp4" or named_as_report:
            raise UserError(
                f"A catalogue's outputs are folders, and {folder} is not one. Name a folder, as in: -o results"
            )


def _job_for(garment: GarmentPhotos, outputs: Outputs, wanted: Label, clip_keys: tuple[str, str]) -> GarmentJob | None:
    """A second take that is asked for is always made. A later run without it leaves it as it is."""
    found = Label.parse(read_mark(outputs.video).label)
    if found is None or found.clip not in clip_keys:
        return GarmentJob(garment.front, garment.back, outputs, wanted)
    if found.job != wanted.job or wanted.reroll or wanted.redo:
        return GarmentJob(garment.front, garment.back, outputs, wanted.after(found))
    current: dict[str, Any] = {extra: None for extra in EXTRAS if _belongs_to(getattr(outputs, extra), found)}
    if len(current) == len(EXTRAS):
        return None
    return GarmentJob(garment.front, garment.back, replace(outputs, **current), found, keeps_video=True)


def _belongs_to(extra: Path | None, video: Label) -> bool:
    if extra is None:
        return True
    mark = _mark_of(extra)
    if mark is None:
        return False
    # Version 1 labelled only the video.
    return mark.label == str(video) or (video.version == 1 and not mark.is_own)


def _check(job: GarmentJob, inputs: list[Path], clip_keys: tuple[str, str]) -> None:
    read_garment(job.front, job.back)
    for path in job.outputs.paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        mark = _mark_of(path)
        if mark is None or job.outputs.overwrite:
            continue
        label = Label.parse(mark.label)
        if label is None or label.clip not in clip_keys:
            raise UserError(
                f"{path} is there, and is not this catalogue's result for this clip. "
                "Move it, choose another folder, or replace it with --overwrite."
            )
    job.outputs.check([job.front, *inputs], job.keeps_video)


def _mark_of(output: Path) -> Mark | None:
    """None where nothing is there. A layer's is its first frame's."""
    files = [output] if output.is_file() else layer_files(output)
    return read_mark(files[0]) if files else None
