"""The garments of a catalogue that have no result yet."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..cache.keys import key_of
from ..config import TryOnConfig
from ..errors import UserError
from ..garment import read_garment
from ..media.clip import read_comment
from ..media.folders import BACK, PHOTOS, back_of, files_in
from ..messages import LOG
from ..outputs import Outputs
from ..pipeline.job_inputs import input_files
from ..report.writers import WRITERS

LABEL = "boomvvt 1"  # a catalogue's video has this, the key of its clip and the key of its job as its comment


@dataclass(frozen=True)
class GarmentJob:
    front: Path
    back: Path | None
    outputs: Outputs
    comment: str


@dataclass
class Catalogue:
    waiting: list[GarmentJob] = field(default_factory=list)
    present: list[Path] = field(default_factory=list)  # results that are up to date
    skipped: dict[str, str] = field(default_factory=dict)  # why, by photo

    @property
    def made(self) -> list[Path]:
        """Once it has been run."""
        return [job.outputs.video for job in self.waiting if str(job.front) not in self.skipped]


def list_jobs(clip: Path, garments: Path, folders: Outputs, config: TryOnConfig, settings: Any) -> Catalogue:
    """`garments` is a folder of photos, or one photo. A result that was made under other `settings` is made again."""
    _check_folders(folders)
    if garments.is_dir() and (config.back or config.still):
        raise UserError(f"--back and --still are for one garment. In a folder, name a back as in coat{BACK}.jpg.")
    of_this_clip = f"{LABEL} {key_of(clip)}"
    catalogue = Catalogue()
    for photo, (name, back) in _named_photos(garments, config.back, folders.layer).items():
        try:
            if photo.stem.lower().endswith(BACK) and garments.is_dir():
                raise UserError("It is named as the back of a garment, and there is no photo of that front.")
            job = GarmentJob(photo, back, folders.named(name), f"{of_this_clip} {key_of(photo, back, settings)}")
            # A second take is always made, and is not undone by a later run without it.
            if _is_present(job, of_this_clip) and not (config.reroll or config.redo):
                catalogue.present.append(job.outputs.video)
                continue
            read_garment(photo, back)
            for path in job.outputs.paths:
                path.parent.mkdir(parents=True, exist_ok=True)
            job.outputs.check([photo, clip, *input_files(config)])
            catalogue.waiting.append(job)
        except (UserError, OSError) as why:
            catalogue.skipped[str(photo)] = str(why)
            LOG.warning("Skipped %s: %s", photo, why)
    return catalogue


def _check_folders(folders: Outputs) -> None:
    for folder in folders.paths:
        named_as_report = folder is folders.report and folder.suffix in WRITERS
        if folder.is_file() or folder.suffix.lower() == ".mp4" or named_as_report:
            raise UserError(
                f"A catalogue's outputs are folders, and {folder} is not one. Name a folder, as in: -o results"
            )


def _named_photos(garments: Path, back: Path | None, layers: Path | None) -> dict[Path, tuple[str, Path | None]]:
    """Each front's name and its back. Photos that differ only in their suffix keep it in their name."""
    if not garments.is_dir():
        return {garments: (garments.stem, back or back_of(garments))}
    photos = files_in(garments, PHOTOS, layers)
    backs = {photo: back_of(photo) for photo in photos}
    taken = set(backs.values())
    names = {photo: photo.relative_to(garments) for photo in photos if photo not in taken}
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    return {
        photo: (str(n if stems[str(n.with_suffix("")).casefold()] > 1 else n.with_suffix("")), backs[photo])
        for photo, n in names.items()
    }


def _is_present(job: GarmentJob, of_this_clip: str) -> bool:
    """A result from another photo or other settings is made again. Any other file is not ours to replace."""
    video = job.outputs.video
    if not video.exists():
        return False
    if not (comment := read_comment(str(video))).startswith(of_this_clip):
        raise UserError(
            f"{video} is there, and is not this catalogue's result for this clip. Move it, or choose another -o."
        )
    return comment == job.comment and all(path.exists() for path in job.outputs.paths)
