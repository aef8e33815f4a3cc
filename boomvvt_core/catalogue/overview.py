"""One page for a whole catalogue, with the doubtful garments first. It is made from the labels in the videos."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..media import page
from ..media.clip import index_clip
from ..media.marks import read_mark
from ..media.photo import read_photo
from ..messages import LOG, listed
from ..pipeline.composite import Render
from ..pipeline.result import TryOnResult
from ..report.likeness import match_in
from .jobs import Catalogue
from .label import Label, Review

NAME = "catalogue.html"
SHOWN_AT = 400  # pixels
UNCHECKED = Review(0, 0, "Not checked.", is_doubtful=False)


def review_of(result: TryOnResult) -> Review:
    """The most doubtful of any person's, with its frame as the written video counts it."""
    first = result.layered.clip.trimmed
    reviews = [
        replace(review, frame=review.frame + render.clip.trimmed - first)
        for render in result.renders
        for review in _reviews(render)
    ]
    return max(reviews, key=_doubt, default=UNCHECKED)


def _reviews(render: Render) -> list[Review]:
    """From the stills' verdicts, and from the finished frame of each still."""
    keyframes = render.keyframes
    reviews = [
        Review(frame, round(verdict.distance, 2), f"The still: {verdict.reason}", is_doubtful=True)
        for frame, verdict in keyframes.verdicts.items()
        if verdict.fault
    ]
    if keyframes.product and len(keyframes.put_on) == 1:
        for frame in keyframes.stills:
            (result,) = render.over([keyframes.source(frame)], range(frame, frame + 1))
            match = match_in(render.area, keyframes.product.product, frame, keyframes.source(frame), result)
            reviews.append(Review(frame, round(match.distance, 2), match.reason, not match.passed))
    return reviews


def write_overview(catalogue: Catalogue, folder: Path, title: str, overwrite: bool) -> Path | None:
    path = folder / NAME
    if path.exists() and not (overwrite or read_mark(path).is_own):
        LOG.warning("%s is not this pack's file, so the catalogue's page was not written.", path)
        return None
    page.write_page(path, title, _parts(catalogue))
    return path


def _parts(catalogue: Catalogue) -> Iterator[str]:
    reviews = {}
    for video in sorted([*catalogue.made, *catalogue.present]):
        label = Label.parse(read_mark(video).label)
        reviews[video] = label.review if label and label.review else UNCHECKED
    doubtful = sum(review.is_doubtful for review in reviews.values())
    yield page.text("p", f"Results: {len(reviews)}. Doubtful: {doubtful}. Skipped: {len(catalogue.skipped)}.")
    if catalogue.skipped:
        yield page.table(("Skipped", "Why"), catalogue.skipped.items())
    for video, review in sorted(reviews.items(), key=lambda item: _doubt(item[1]), reverse=True):
        request = catalogue.requests[video]
        photos = [fitting.garment.front for fitting in request.fittings]
        yield page.text("h2", f"{request.name}: doubtful" if review.is_doubtful else request.name)
        yield page.text("p", review.note)
        yield page.figure(map(read_photo, photos), listed(photos), SHOWN_AT)
        yield page.figure([index_clip(str(video)).frame(review.frame)], f"{video}, frame {review.frame}", SHOWN_AT)


def _doubt(review: Review) -> tuple[bool, float]:
    return review.is_doubtful, review.distance
