"""From a window as it was decoded to the crops that are cached."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..geometry import Array
from ..masks.bystanders import bystanders
from ..masks.cloth import cloth_in_face, is_lost, missed_cloth, off_the_face, with_its_rim
from ..masks.continuity import drift_from, ease_seam, match_colour, tie_colour
from ..masks.edit_area import CHANGE_REACH, EditArea, kept_face
from ..masks.envelope import draw_shapes
from ..masks.fringe import mixed_with_cloth, moved_shadow
from ..masks.hands import hand_in_front, hand_shapes, round_hand, shows_another_hand, stray_fingers, without_holes
from ..masks.ops import changed, surroundings, touching
from ..masks.outlines import head_shape
from ..models.base import BLACKED_OUT, WindowRequest
from ..pose.skeleton import Skeleton
from ..threads import in_parallel
from .crop_files import Crop
from .skin_tone import retone_skin
from .tracking import Reference, Tracks, WindowTracker

HAND_HELD = 7  # frames over which a hand stays the model's, so that it does not flicker between the two


@dataclass(frozen=True, eq=False)
class CorrectedWindow:
    """With its colour and its seam put right, which is all that the next window waits for."""

    request: WindowRequest
    made: Array
    quiet: Array  # [T, H, W] where nothing was meant to change
    area: EditArea

    def lead_in(self, count: int) -> dict[int, Crop]:
        """The last crops, untracked, by new frame."""
        overlap = len(self.request.overlap)
        indices = range(overlap, len(self.made))[max(len(self.made) - overlap - count, 0) :]
        return dict(zip((index - overlap for index in indices), _Cropper(self, indices, None).crops(), strict=True))

    def finished(self, tracker: WindowTracker | None, reference: Reference | None) -> Iterator[Crop]:
        tracks = tracker(self.request, self.made, reference) if tracker else None
        if tracks:
            retone_skin(self.made, self.request, self.area.subject, tracks)
        return _Cropper(self, range(len(self.request.overlap), len(self.made)), tracks).crops()


def corrected(
    made: Array,
    request: WindowRequest,
    area: EditArea,
    reference: Reference | None,
    join: Callable[[Array, Array, Array], Array] = ease_seam,
) -> CorrectedWindow:
    source = request.source
    overlap = len(request.overlap)
    quiet = ~request.reach
    quiet[:overlap] = False
    if BLACKED_OUT in request.controls:
        quiet &= ~request.controls[BLACKED_OUT]

    made = match_colour(made, source, quiet)
    stills = _as_the_reference(made, request, area, reference) if reference else request.keyframes
    # Outside the garment a keyframe has the image model's cast, so the source stands in for it there.
    anchors = {
        index: np.where(request.edit_area[index, ..., None], still, source[index]) for index, still in stills.items()
    }
    if overlap:
        anchors[overlap - 1] = request.overlap[-1]
    made = tie_colour(made, anchors)
    return CorrectedWindow(request, join(made, source, request.overlap), quiet, area)


def _as_the_reference(made: Array, request: WindowRequest, area: EditArea, reference: Reference) -> dict[int, Array]:
    """The window's keyframes as the model drew them, but for the garment's colour, which is the reference's."""
    stills = {}
    for index in range(len(request.overlap), len(made)):
        if request.frames[index] in area.envelopes:
            source = request.source[index]
            old, new = area.rough_cloth(request.frames[index], request.view, source, made[index])
            shift = drift_from(
                made[index][new], reference.still[reference.new], source[old], reference.source[reference.old]
            )
            stills[index] = made[index].copy()
            stills[index][new] = (made[index][new] - shift).round().clip(0, 255)
    return stills


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What is known of one frame before its neighbours are asked."""

    skeleton: Skeleton
    changes: Array
    old: Array  # as tracked, or else empty
    new: Array
    moved_hands: list[bool]


class _Cropper:
    def __init__(self, window: CorrectedWindow, indices: range, tracks: Tracks | None) -> None:
        self.request = window.request
        self.made = window.made
        self.quiet = window.quiet
        self.area = window.area
        self.indices = indices
        self.tracks = tracks

    def crops(self) -> Iterator[Crop]:
        evidence = list(in_parallel(self._evidence, self.indices))
        moved_hands = maximum_filter1d([each.moved_hands for each in evidence], HAND_HELD, axis=0)
        return in_parallel(lambda given: self._crop(*given), zip(self.indices, evidence, moved_hands, strict=True))

    def _crop(self, index: int, evidence: _Evidence, moved_hands: Array) -> Crop:
        request = self.request
        subject = self.area.subject
        frame = request.frames[index]
        source = request.source[index]
        made = self.made[index]
        torso = self._torso(index)
        skeleton = evidence.skeleton
        changes = evidence.changes
        old = evidence.old
        in_front = bystanders(source, request.view, subject, frame, request.edit_area[index])
        region = self.area.old(frame, request.view)
        face = kept_face(subject, frame, region, request.view)
        in_face = cloth_in_face(source, made, face, region, changes, torso)
        if self.tracks is None:
            return Crop(made, changes, in_front, in_face)
        if is_lost(old, evidence.new, region, self.area.envelope(frame).draw(skeleton, request.view), torso):
            return Crop(made, changes, in_front, in_face)

        new = off_the_face(evidence.new, face, changes, torso)
        garment = old | new | in_face
        if np.count_nonzero(garment & face) > np.count_nonzero(face) / 2:  # a track that has strayed onto it
            garment = garment & ~face | in_face
        missed = missed_cloth(source, made, old, new, changes, request.reach[index], torso)
        all_old = with_its_rim(old, source, garment | missed, torso)
        hands = hand_shapes(skeleton)
        for shape, has_moved in zip(hands, moved_hands, strict=True):
            hand = draw_shapes([shape], request.view)
            if has_moved:
                missed |= hand
            else:
                near = round_hand(hand, torso)
                kept = hand_in_front(source[near], all_old[near], hand[near], torso)
                in_front[near] |= kept | stray_fingers(made[near], kept, all_old[near], new[near], hand[near], torso)
        spared = draw_shapes([*hands, head_shape(skeleton)], request.view)
        need = moved_shadow(source, made, old, new, spared, torso)
        shadow = need > 0
        cloth = garment | missed | all_old
        near = surroundings(cloth | shadow, CHANGE_REACH * torso)  # further than the loosest matte reaches
        need[near] = np.maximum(need[near], mixed_with_cloth(source[near], made[near], cloth[near], torso))
        return Crop(made, missed | shadow, in_front, garment, need)

    def _evidence(self, index: int) -> _Evidence:
        request = self.request
        made = self.made[index]
        torso = self._torso(index)
        skeleton = self.area.subject.skeleton(request.frames[index])
        # The quiet pixels show how much the VAE alone changes, which spares the source a round trip through it.
        changes = changed(request.source[index], made, self.quiet[index])
        if self.tracks is None:
            nothing = np.broadcast_to(False, changes.shape)
            return _Evidence(skeleton, changes, nothing, nothing, [])
        hands = [draw_shapes([shape], request.view) for shape in hand_shapes(skeleton)]
        old, new = (
            without_holes(touching(track[index - len(request.overlap)], request.reach[index]), reduce(or_, hands))
            for track in (self.tracks.old, self.tracks.new)
        )
        moved = []
        for hand in hands:
            near = round_hand(hand, torso)
            # A track may take in a bare hand, which is then as it was.
            moved.append(shows_another_hand(made[near], old[near] & changes[near], new[near], hand[near], torso))
        return _Evidence(skeleton, changes, old, new, moved)

    def _torso(self, index: int) -> float:
        return float(self.area.subject.torso[self.request.frames[index]]) * self.request.view.scale
