"""What the panels in web/ show. Pictures are stored, so that the history holds only their names."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..boomvvt_core.geometry import Array, Box, Size, View
from ..boomvvt_core.keyframes.views import FAULTS
from ..boomvvt_core.media.clip import Clip
from ..boomvvt_core.models.wan_animate.pose_drawing import draw_pose
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pipeline.references import reference_of, stills_of
from ..boomvvt_core.pose.cast import Cast
from ..boomvvt_core.pose.keypoints import BODY, seen
from ..boomvvt_core.pose.subject import Subject
from ..boomvvt_core.pose.tracking import place_of
from ..boomvvt_core.progress import Progress, counted
from ..boomvvt_core.report.checks import FACE, HANDS, OLD, OUTSIDE
from ..boomvvt_core.report.findings import Report
from ..boomvvt_core.report.remedies import REROLL
from ..boomvvt_core.spans import spread
from . import panel_store
from .panel_store import Shown, path_for, save_picture
from .signatures import signatures_of

SMALL = (150, 200)
LARGE = (450, 600)
FILMSTRIP = 96
CURVE = 600
MOST_PEOPLE = 60
MOST_TAKES = 8
MOST_FINDINGS = 60
CHOICES = "frames", "reroll", "redo"  # an earlier take outlasts a change of these
ON_NODES = {  # the report's remedies name the command line's settings
    OUTSIDE.remedy: "Click it in Keep, or lower `grow` on a Composite node.",
    FACE.remedy: "Click it in Keep, and leave `keep_face` on if you use Composite.",
    OLD.remedy: "Click it in Mask, or set the Video Sampler's `sam` to none, which pastes more.",
    HANDS.remedy: "Click it in Keep, and leave the Video Sampler's `sam` on.",
}


def people(cast: Cast, numbers: list[int], clip: Clip | None) -> Shown:
    """Each person where they are largest and alone. Without the clip, as a skeleton."""
    cards = []
    for number, track in list(cast.listed.items())[:MOST_PEOPLE]:
        frame = max(track.looks, key=lambda frame: place_of(track.people[frame])[2])
        view = _view_of(track.people[frame], clip.size if clip else None, SMALL)
        picture = view.picture(clip.frame(frame)) if clip else draw_pose(track.people[frame], view)
        cards.append(
            {"number": number, "first": min(track.people), "last": max(track.people), "picture": save_picture(picture)}
        )
    return {"people": cards, "chosen": numbers, "count": len(cast.listed)}


def filmstrip(keyframes: Keyframes, progress: Progress) -> Shown:
    clip = keyframes.clip
    subject = keyframes.subject
    frames = sorted({*spread(len(clip), FILMSTRIP), *keyframes.frames})
    cards = []
    whole = View.capped(Box.whole(clip.size), max(SMALL))
    pictures = counted(clip.frames(frames), len(frames), "Making the filmstrip", progress)
    for frame, picture in zip(frames, pictures, strict=True):
        present = bool(subject.present[frame])
        rank = keyframes.fit[frame]
        view = _view_of(subject.points[frame], clip.size, SMALL) if present else whole
        cards.append(
            {
                "frame": frame,
                "picture": save_picture(view.picture(picture)),
                "present": present,
                "facing": _facing(subject, frame),
                "fault": FAULTS[rank] if rank < len(FAULTS) else None,
            }
        )
    values = np.column_stack([keyframes.capacity, subject.facing]).round(3).tolist()
    curve = [[f, *values[f]] if subject.present[f] else [f, None, None] for f in spread(len(clip), CURVE)]
    picks = [{"frame": frame, "reason": reason} for frame, reason in keyframes.reasons.items()]
    region = path_for(".npy", keyframes.region)
    np.save(region, keyframes.region)
    shown = {"clip": clip.name, "length": len(clip), "cuts": subject.cuts, "region": region.name}
    return shown | {"curve": curve, "cards": cards, "picks": picks}


def stills(hidden: Any, before: Keyframes, after: Keyframes, reroll: Mapping[int, int]) -> Shown:
    job = signatures_of(hidden, CHOICES).of(hidden.unique_id)
    cards = []
    for frame in after.stills:
        view = _view_of(before.subject.points[frame], before.clip.size, LARGE)
        is_own = frame in after.own and after.dressed[frame] is before.dressed.get(frame)
        old = save_picture(view.picture(before.source(frame) if is_own else before.picture(frame)))
        new = save_picture(view.picture(after.picture(frame)))
        card = {"frame": frame, "facing": _facing(before.subject, frame), "before": old, "after": new}
        if is_own:
            cards.append(card | {"verdict": "Your own still.", "doubtful": False, "takes": []})
        else:
            verdict = after.verdicts[frame]
            takes = _takes((job, frame, old), reroll.get(frame), new)
            cards.append(card | {"verdict": str(verdict), "doubtful": bool(verdict.fault), "takes": takes})
    return {
        "cards": cards,
        "photos": [save_picture(photo) for photo in after.product.previews] if after.product else [],
    }


def windows(hidden: Any, render: Render, redo: Mapping[int, int]) -> Shown:
    job = signatures_of(hidden, CHOICES).of(hidden.unique_id)
    cards = []
    for number, sampled in enumerate(render.windows, 1):
        new = sampled.window.new
        crop = sampled.crop(new[(len(new) - 1) // 2]).pixels
        picture = save_picture(View.capped(Box.whole(sampled.view.size), max(LARGE)).picture(crop))
        seconds = [render.clip.seconds(frame) for frame in (new.start, new.stop)]
        made_from = {
            frame: render.keyframes.dressed[frame].key for frame in stills_of(render.keyframes, sampled.window)
        }
        card = {"number": number, "first": new.start, "last": new[-1], "seconds": seconds, "picture": picture}
        takes = _takes((job, new, made_from), redo.get(number), picture)
        cards.append(card | {"stills": list(made_from), "takes": takes})
    return {"cards": cards}


def findings(render: Render, report: Report | None) -> Shown:
    """Each with the windows to redo or the still to re-roll, where that is its remedy."""
    found = sorted(report.findings if report else [], key=lambda finding: -finding.severity)[:MOST_FINDINGS]
    rows = []
    for finding in sorted(found, key=lambda finding: finding.frames.start):
        row = {"check": finding.check.name, "first": finding.frames.start, "last": finding.frames[-1]}
        row |= {
            "worst": finding.worst,
            "verdict": finding.verdict,
            "advice": ON_NODES.get(finding.advice, finding.advice),
        }
        if not finding.remedy:
            row["redo"] = finding.windows
        elif finding.remedy.startswith(REROLL):
            row["reroll"] = reference_of(render.keyframes, render.made[finding.worst].window.new)
        rows.append(row)
    spans = [[sampled.window.new.start, sampled.window.new[-1]] for sampled in render.windows]
    return {"findings": rows, "windows": spans, "remarks": report.remarks if report else [], "is_checked": bool(report)}


def _takes(key: Any, seed: int | None, picture: str) -> list[dict[str, Any]]:
    """Those of a still or a window so far, with this one. Seeds are text, since they may not fit the page's numbers."""
    takes = dict(panel_store.read(key) or []) | {"" if seed is None else str(seed): picture}
    earlier = [each for each in takes.items() if each[0]]
    kept = [*(each for each in takes.items() if not each[0]), *earlier[-MOST_TAKES:]]
    panel_store.write(key, kept)
    return [{"seed": seed, "picture": picture} for seed, picture in kept]


def _facing(subject: Subject, frame: int) -> str:
    return "front" if subject.facing[frame] > 0.5 else "back" if subject.facing[frame] < -0.5 else "side"


def _view_of(person: Array, frame: Size | None, size: Size) -> View:
    needed = Box.around(person[BODY][seen(person[BODY]), :2], 0.15 * place_of(person)[2])
    needed = needed.clipped(frame) if frame else needed
    return View.holding(needed, size, frame or (2**16, 2**16))
