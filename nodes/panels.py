"""What the panels in web/ show. Pictures go to ComfyUI's temp folder, so that the history holds only their names."""

from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
from PIL import Image

from ..boomvvt_core.cache.keys import key_of
from ..boomvvt_core.geometry import Array, Box, Size, View
from ..boomvvt_core.keyframes.views import FAULTS
from ..boomvvt_core.media.clip import Clip
from ..boomvvt_core.models.wan_animate.pose_drawing import draw_pose
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pose.cast import Cast
from ..boomvvt_core.pose.keypoints import BODY, seen
from ..boomvvt_core.pose.subject import Subject
from ..boomvvt_core.pose.tracking import place_of
from ..boomvvt_core.progress import Progress, counted
from ..boomvvt_core.spans import spread

Ui = dict[str, list[dict[str, Any]]]
SMALL = (150, 200)
LARGE = (450, 600)
FILMSTRIP = 96
CURVE = 600
MOST_PEOPLE = 60


def people(cast: Cast, numbers: list[int], clip: Clip | None) -> Ui:
    """Each person where they are largest and alone. Without the clip, as a skeleton."""
    cards = []
    for number, track in list(cast.listed.items())[:MOST_PEOPLE]:
        frame = max(track.looks, key=lambda frame: place_of(track.people[frame])[2])
        view = _view_of(track.people[frame], clip.size if clip else None, SMALL)
        picture = view.picture(clip.frame(frame)) if clip else draw_pose(track.people[frame], view)
        cards.append(
            {"number": number, "first": min(track.people), "last": max(track.people), "picture": _save(picture)}
        )
    return _ui(people=cards, chosen=numbers, count=len(cast.listed))


def filmstrip(keyframes: Keyframes, progress: Progress) -> Ui:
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
                "picture": _save(view.picture(picture)),
                "present": present,
                "facing": _facing(subject, frame),
                "fault": FAULTS[rank] if rank < len(FAULTS) else None,
            }
        )
    values = np.column_stack([keyframes.capacity, subject.facing]).round(3).tolist()
    curve = [[f, *values[f]] if subject.present[f] else [f, None, None] for f in spread(len(clip), CURVE)]
    picks = [{"frame": frame, "reason": reason} for frame, reason in keyframes.reasons.items()]
    return _ui(clip=clip.name, length=len(clip), cuts=subject.cuts, curve=curve, cards=cards, picks=picks)


def before_and_after(before: Keyframes, after: Keyframes, description: str, warning: str, speed_lora: str) -> Ui:
    cards = []
    for frame in before.next_to_dress:
        view = _view_of(before.subject.points[frame], before.clip.size, LARGE)
        old, new = (_save(view.picture(keyframes.picture(frame))) for keyframes in (before, after))
        card = {"frame": frame, "facing": _facing(before.subject, frame), "before": old, "after": new}
        verdict = after.verdicts[frame]
        cards.append(card | {"verdict": str(verdict), "doubtful": bool(verdict.fault)})
    photos = [_save(photo) for photo in after.product.previews] if after.product else []
    return _ui(cards=cards, photos=photos, description=description, warning=warning or None, speed_lora=speed_lora)


def windows(render: Render, speed_lora: str) -> Ui:
    cards = []
    for number, sampled in enumerate(render.windows, 1):
        new = sampled.window.new
        crop = sampled.crop(new[len(new) // 2]).pixels
        picture = _save(View.capped(Box.whole(sampled.view.size), max(SMALL)).picture(crop))
        seconds = [render.clip.seconds(frame) for frame in (new.start, new.stop)]
        cards.append({"number": number, "first": new.start, "last": new[-1], "seconds": seconds, "picture": picture})
    return _ui(cards=cards, speed_lora=speed_lora)


def _ui(**shown: Any) -> Ui:
    return {"boomvvt": [shown]}


def _facing(subject: Subject, frame: int) -> str:
    return "front" if subject.facing[frame] > 0.5 else "back" if subject.facing[frame] < -0.5 else "side"


def _view_of(person: Array, frame: Size | None, size: Size) -> View:
    needed = Box.around(person[BODY][seen(person[BODY]), :2], 0.15 * place_of(person)[2])
    needed = needed.clipped(frame) if frame else needed
    return View.holding(needed, size, frame or (2**16, 2**16))


def _save(picture: Array) -> str:
    path = Path(folder_paths.get_temp_directory()) / "boomvvt" / f"{key_of(picture)}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, quality=90)
    return path.name
