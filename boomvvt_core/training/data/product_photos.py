"""An OmniView-style set from a shop's own photos (the paper's section 2): each is labelled, then they are regrouped.

A folder is taken for one listing, which may still mix colours of the garment, models and size charts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path, PurePosixPath

from ...errors import UserError
from ...media.folders import PHOTOS, files_in
from ...media.photo import read_photo
from . import questions
from .manifest import File, Record
from .questions import Label, Match
from .records import GivenPair
from .step import Dropped
from .vision_language import VisionLanguageModel

MOST_IN_A_LISTING = 60  # each photo may be compared with every other


class FoundPhoto(Record):
    image: File


class LabelledPhoto(FoundPhoto):
    label: Label
    labelled_by: str


class Listing(Record):
    photos: list[LabelledPhoto]


def find_photos(folder: Path, set_folder: Path) -> list[FoundPhoto]:
    return [
        FoundPhoto(id=path.relative_to(folder).as_posix(), image=path) for path in files_in(folder, PHOTOS, set_folder)
    ]


def label(photo: FoundPhoto, judge: VisionLanguageModel) -> list[LabelledPhoto]:
    answer = judge.ask(questions.LABEL_PHOTO, [read_photo(photo.image)], Label)
    return [LabelledPhoto(**dict(photo), label=answer, labelled_by=judge.label)]


def listings(photos: Iterable[LabelledPhoto]) -> list[Listing]:
    by_folder = defaultdict(list)
    for photo in photos:
        by_folder[str(PurePosixPath(photo.id).parent)].append(photo)
    return [Listing(id=folder, photos=inside) for folder, inside in by_folder.items()]


def regroup(listing: Listing, judge: VisionLanguageModel) -> list[GivenPair]:
    """One group for each model in each garment that is seen from two sides or more."""
    if len(listing.photos) > MOST_IN_A_LISTING:
        raise UserError(f"The folder has over {MOST_IN_A_LISTING} photos. Give each product a folder of its own.")

    def match(first: LabelledPhoto, second: LabelledPhoto) -> Match:
        question = questions.MATCH_PHOTOS.format(garment=questions.GARMENTS[first.label.category])
        return judge.ask(question, [read_photo(first.image), read_photo(second.image)], Match)

    def showing(what: str) -> Iterator[LabelledPhoto]:
        return (photo for photo in listing.photos if photo.label.shows == what)

    outfits: list[list[LabelledPhoto]] = []
    for photo in showing("person"):
        if alike := next((o for o in outfits if (m := match(o[0], photo)).same_garment and m.same_person), None):
            alike.append(photo)
        else:
            outfits.append([photo])

    groups = []
    for outfit in outfits:
        sides = [[p for p in outfit if p.label.side == side] for side in ("front", "back", "side")]
        if sum(map(bool, sides)) < 2:
            continue
        flat = {}
        for side, worn in zip(("front", "back"), sides, strict=False):
            candidates = (p for p in showing("garment") if p.label.side == side)
            flat[side] = next((p for p in candidates if match(p, (worn or outfit)[0]).same_garment), None)
        # A person wears several things, so the garment's own photo says best which one is for sale.
        voters = [photo for photo in flat.values() if photo] or outfit
        groups.append(
            GivenPair(
                id=outfit[0].id,
                category=Counter(photo.label.category for photo in voters).most_common(1)[0][0],
                images=[photo.image for photo in chain(*zip_longest(*sides)) if photo],  # neighbours differ in side
                garment=flat["front"].image if flat["front"] else None,
                garment_back=flat["back"].image if flat["back"] else None,
                labelled_by=judge.label,
            )
        )
    if not groups:
        raise Dropped("No person is shown in one garment from two sides.")
    return groups
