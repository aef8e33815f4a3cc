"""A folder of garments as a catalogue's requests."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..config import TryOnConfig
from ..errors import UserError
from ..media.folders import BACK, PHOTOS, back_of, backs_of, files_in
from ..pipeline.job_inputs import GarmentFiles, input_files
from ..pipeline.wearers import further_people, own_config
from .requests import Fitting, JobRequest, recipe_of, sampling_of

LONE_BACK = "It is named as the back of a garment, and there is no photo of that front."


def folder_requests(
    clip: Path, garments: Path, config: TryOnConfig, options: dict[str, Any], suffix: str, layers: Path | None
) -> Iterator[JobRequest]:
    """`garments` is a folder of photos, or one photo. Those whom `dress` names wear the same in every video."""
    if garments.is_dir():
        check_no_garments_own(config, f"In a folder, a back is coat{BACK}.jpg.")
    own = own_config(config)
    further = [Fitting(clip, GarmentFiles(photo, back_of(photo), ""), each) for photo, each in further_people(config)]
    inputs = [clip, *input_files(config)]
    for name, front, back in _garments(garments, config.back, layers):
        garment = GarmentFiles(front, back, config.description)
        yield JobRequest(
            title=str(front),
            name=name,
            suffix=suffix,
            fittings=(Fitting(clip, garment, own), *further),
            inputs=[front, *inputs],
            recipe=recipe_of(garment, options, config),
            sampling=sampling_of(garment, options, own),
            refusal=LONE_BACK if garments.is_dir() and front.stem.lower().endswith(BACK) else "",
        )


def check_no_garments_own(config: TryOnConfig, remedy: str) -> None:
    if config.back or config.still or config.close_up:
        raise UserError(f"--back, --close-up and --still are for one garment. {remedy}")


def _garments(garments: Path, back: Path | None, layers: Path | None) -> list[tuple[str, Path, Path | None]]:
    """Each one's name, front and back. Photos that differ only in their suffix keep it in their name."""
    if not garments.is_dir():
        return [(garments.stem, garments, back or back_of(garments))]
    photos = files_in(garments, PHOTOS, layers)
    backs = backs_of(photos)
    taken = set(backs.values())
    stems = {photo: str(photo.relative_to(garments).with_suffix("")) for photo in photos if photo not in taken}
    uses = Counter(stem.casefold() for stem in stems.values())
    return [
        (stem + photo.suffix if uses[stem.casefold()] > 1 else stem, photo, backs[photo])
        for photo, stem in stems.items()
    ]
