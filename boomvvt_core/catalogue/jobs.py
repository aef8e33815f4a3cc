"""The jobs of a catalogue that lack a file, or have one that is out of date."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..cache.keys import key_of
from ..config import TryOnConfig
from ..errors import UserError
from ..media.layer_folder import layer_files
from ..media.marks import Mark, read_mark
from ..outputs import Outputs
from ..report.writers import WRITERS
from .inputs import Inputs
from .label import Label
from .requests import Fitting, JobRequest

EXTRAS = ("matte", "side_by_side", "layer", "report")


@dataclass(frozen=True, eq=False)
class GarmentJob:
    request: JobRequest
    outputs: Outputs
    label: Label
    keeps_video: bool = False  # it is up to date, and only the other outputs are written

    @property
    def fittings(self) -> list[Fitting]:
        """The first has the second takes that the label holds."""
        first, *further = self.request.fittings
        reroll = {**first.config.reroll, **self.label.reroll}
        redo = {**first.config.redo, **self.label.redo}
        return [replace(first, config=replace(first.config, reroll=reroll, redo=redo)), *further]


@dataclass
class Catalogue:
    waiting: list[GarmentJob] = field(default_factory=list)
    present: list[Path] = field(default_factory=list)  # results that are up to date
    skipped: dict[str, str] = field(default_factory=dict)  # why, by a request's title
    requests: dict[Path, JobRequest] = field(default_factory=dict)  # by video

    @property
    def made(self) -> list[Path]:
        """Once it has been run."""
        return [job.outputs.video for job in self.waiting if job.request.title not in self.skipped]


def list_jobs(requests: Iterable[JobRequest], folders: Outputs, inputs: Inputs, takes: TryOnConfig) -> Catalogue:
    """A result that was made from anything else is made again. `takes` has the second takes that are asked for."""
    _check_folders(folders)
    catalogue = Catalogue()
    for request in requests:
        outputs = folders.named(request.name, request.suffix)
        catalogue.requests[outputs.video] = request
        try:
            if request.refusal:
                raise UserError(request.refusal)
            clip_keys = inputs.keys(request.fittings[0].clip)
            label = Label(
                clip=clip_keys[0],
                job=key_of(*request.recipe),
                sampling=key_of(*request.sampling),
                reroll=dict(takes.reroll),
                redo=dict(takes.redo),
            )
            job = _job_for(request, outputs, label, clip_keys)
            if job is None:
                catalogue.present.append(outputs.video)
            else:
                inputs.check_photos(request.fittings[0])
                _check(job, clip_keys)
                catalogue.waiting.append(job)
        except (UserError, OSError) as why:
            catalogue.skipped[request.title] = str(why)
    return catalogue


def _check_folders(folders: Outputs) -> None:
    for folder in folders.paths:
        named_as_report = folder is folders.report and folder.suffix in WRITERS
        if folder.is_file() or folder.suffix.lower() in (".mp4", ".mov") or named_as_report:
            raise UserError(
                f"A catalogue's outputs are folders, and {folder} is not one. Name a folder, as in: -o results"
            )


def _job_for(request: JobRequest, outputs: Outputs, wanted: Label, clip_keys: tuple[str, str]) -> GarmentJob | None:
    """A second take that is asked for is always made. A later run without it leaves it as it is."""
    found = Label.parse(read_mark(outputs.video).label)
    if found is None or found.clip not in clip_keys:
        return GarmentJob(request, outputs, wanted)
    if found.job != wanted.job or wanted.reroll or wanted.redo:
        return GarmentJob(request, outputs, wanted.after(found))
    current: dict[str, Any] = {extra: None for extra in EXTRAS if _belongs_to(getattr(outputs, extra), found)}
    if len(current) == len(EXTRAS):
        return None
    return GarmentJob(request, replace(outputs, **current), found, keeps_video=True)


def _belongs_to(extra: Path | None, video: Label) -> bool:
    if extra is None:
        return True
    mark = _mark_of(extra)
    if mark is None:
        return False
    # Version 1 labelled only the video.
    return mark.label == str(video) or (video.version == 1 and not mark.is_own)


def _check(job: GarmentJob, clip_keys: tuple[str, str]) -> None:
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
    job.outputs.check(job.request.inputs, job.keeps_video)


def _mark_of(output: Path) -> Mark | None:
    """None where nothing is there. A layer's is its first frame's."""
    files = [output] if output.is_file() else layer_files(output)
    return read_mark(files[0]) if files else None
