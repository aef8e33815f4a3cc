"""Newly bare skin, in the tone of the person's own."""

from functools import partial

import cv2
import numpy as np

from ..geometry import Array
from ..masks.envelope import draw_shapes
from ..masks.hands import hand_shapes
from ..masks.ops import grow
from ..masks.outlines import LIMBS
from ..masks.skin import FEWEST_PIXELS, Retoning, skin_tones
from ..models.base import WindowRequest
from ..pose.faces import face_outline
from ..pose.subject import Subject
from ..threads import in_parallel
from .tracking import Tracks

STRIDE = 8  # frames


def retone_skin(made: Array, request: WindowRequest, subject: Subject, tracks: Tracks) -> None:
    """In place. One shift serves the whole window, so that the tone holds still."""
    overlap = len(request.overlap)
    indices = range(overlap, len(made))

    def hands_and_face(index: int) -> list[Array]:
        face = face_outline(subject, request.frames[index])
        hands = hand_shapes(subject.skeleton(request.frames[index]))
        return hands if face is None else [*hands, face]

    def limbs(index: int) -> list[Array]:
        return LIMBS.shapes(subject.skeleton(request.frames[index]))

    def tones_in(shapes: list[Array], index: int) -> Array:
        cloth = grow(tracks.old[index - overlap] | tracks.new[index - overlap], 2)
        return skin_tones(request.source[index], made[index], draw_shapes(shapes, request.view) & ~cloth)

    def retone(retoning: Retoning, index: int) -> None:
        body = draw_shapes([*limbs(index), *hands_and_face(index)], request.view) | tracks.old[index - overlap]
        bare = body & ~tracks.new[index - overlap]
        retoning.apply(made[index], cv2.boxFilter(bare.view(np.uint8), cv2.CV_32F, (3, 3)))

    # A limb may be in khaki, so it counts only where nothing else shows.
    for parts in (hands_and_face, limbs):
        tones = np.concatenate([tones_in(parts(index), index) for index in indices[::STRIDE]])
        if len(tones) >= FEWEST_PIXELS:
            list(in_parallel(partial(retone, Retoning.of(tones)), indices))
            return
