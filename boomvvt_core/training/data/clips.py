"""Each clip's person and garment region, found once and stored."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...config import Category
from ...geometry import Array, Size
from ...masks.edit_area import EditArea
from ...masks.ops import region_view
from ...masks.outlines import USUAL
from ...masks.sam import Sam
from ...media.clip import Clip, open_clip
from ...media.writer import write_frames
from ...models.wan_animate.controls import blacked_out
from ...pipeline import garment_mask
from ...pipeline.person import find_subject
from ...pipeline.pose import detect_people
from ...pose.dwpose import DWPose
from ...pose.keypoints import chosen_entries, read_entries
from ...pose.subject import Subject
from .records import AnalysedClip, FoundClip


@dataclass(frozen=True)
class Analyst:
    dwpose: DWPose | None  # None when every item brings its poses
    sam: Sam | None  # None: the skeleton's outline

    def subject(self, clip: Clip, poses: Path | None) -> Subject:
        if poses:
            return find_subject(clip, read_entries(poses))
        assert self.dwpose
        return find_subject(clip, detect_people(clip, self.dwpose))

    def region(self, clip: Clip, subject: Subject, category: Category, mask: Path | None = None) -> Array:
        if mask:
            return garment_mask.region_from_masks(open_clip(str(mask)), subject, category)
        if self.sam:
            return garment_mask.region_from_sam(clip, subject, category, self.sam)
        return garment_mask.region_from_pose(subject, category)

    def analyse(self, found: FoundClip, folder: Path) -> list[AnalysedClip]:
        clip = open_clip(str(found.video))
        subject = self.subject(clip, found.poses)
        region = self.region(clip, subject, found.category, found.mask)
        record = AnalysedClip(
            **{name: value for name, value in found if name not in ("poses", "mask")},
            poses=folder / "poses.json",
            region=folder / "region.npz",
            agnostic=folder / "agnostic.mp4",
            frames=len(clip),
        )
        write_poses(record.poses, subject.detected, clip.size)
        np.savez_compressed(record.region, region=region)
        _write_agnostic(clip, EditArea(subject, region, {0: USUAL[found.category]}), record.agnostic)
        return [record]


def write_poses(path: Path, points: Array, size: Size) -> None:
    nobody_else = [np.zeros(0)] * len(points)
    path.write_text(json.dumps(chosen_entries(points.astype(np.float64).round(3), nobody_else, size)))


def _write_agnostic(clip: Clip, area: EditArea, path: Path) -> None:
    """Small, and for checking by eye. An example is blacked out on the grid of its own crop."""
    view = region_view(clip.size)
    pictures = [view.picture(picture) for picture in clip.frames()]
    for frame in np.flatnonzero(area.subject.present).tolist():
        pictures[frame][blacked_out(area, frame, view, whole_person=False)] = 0
    write_frames(pictures, max(round(clip.rate), 1), path)


def reopen(record: AnalysedClip) -> tuple[Clip, Subject, Array]:
    """The clip, its person and its garment region."""
    clip = open_clip(str(record.video))
    subject = find_subject(clip, read_entries(record.poses))
    with np.load(record.region) as stored:
        region = stored["region"]
    return clip, subject, region
