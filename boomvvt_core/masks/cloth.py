"""Checking a tracker's masks against the other evidence. Where it is in doubt, more is pasted."""

import cv2
import numpy as np

from ..geometry import Array
from .edit_area import CHANGE_REACH
from .ops import NOTICEABLE, blurred_difference, distance_to, erode, grow, grow_roughly, only, surroundings, touching
from .palette import coloured_like
from .skin import may_be_skin, to_ycrcb

STRONG = 45  # levels; a change that no redrawing of the same thing explains
THICK = 0.03  # torso lengths; thinner change is an outline that has moved
SLIVER = 0.02  # torso lengths
SHIFT = 0.04  # torso lengths by which a redrawn chin or finger may lie off
SAME_THING = np.array([NOTICEABLE, 8.0, 8.0])  # Y, Cr and Cb
BELOW_THE_NECK = 0.15  # torso lengths from the face
HELD = 0.5  # of the old garment's core, that a track must cover
SHRUNK = 0.2  # of the new garment's outline, that a track must fill


def is_lost(old: Array, new: Array, region: Array, outline: Array, torso: float) -> bool:
    """`region` is where the pose has carried the old garment, and `outline` where it puts the new one."""
    core = erode(region, 0.08 * torso)
    has_slipped = np.count_nonzero(old & core) < HELD * np.count_nonzero(core)
    return bool(has_slipped or np.count_nonzero(new & outline) < SHRUNK * np.count_nonzero(outline))


def missed_cloth(
    source: Array, made: Array, old: Array, new: Array, changes: Array, reach: Array, torso: float
) -> Array:
    """Change beside the tracks that is no redrawn hand, hair or wall: it has a garment's colour, or is strong."""
    reach = reach | grow_roughly(old | new, CHANGE_REACH * torso)
    near = surroundings(reach, 2 * THICK * torso)
    missed = np.zeros_like(reach)
    missed[near] = _missed_within(source[near], made[near], old[near], new[near], changes[near], reach[near], torso)
    return missed


def _missed_within(
    source: Array, made: Array, old: Array, new: Array, changes: Array, reach: Array, torso: float
) -> Array:
    cloth = old | new
    calm = reach & ~grow(cloth, 2) & ~changes
    alike = coloured_like(source, erode(old, 2), calm) | coloured_like(made, erode(new, 2), calm)
    strong = blurred_difference(source, made, 5) > STRONG
    other_thing = grow(erode(strong & ~cloth, THICK * torso), 2 * THICK * torso)
    found = changes & reach & (alike | other_thing)
    near = surroundings(found, SHIFT * torso + 3)
    found[near] &= ~_has_only_moved(source[near], made[near], cloth[near], torso)
    # A sliver along an edge, such as the hair's, is that edge redrawn, unless it is plainly cloth.
    solid = grow(erode(cloth | found, SLIVER * torso), 2 * SLIVER * torso)
    # A strap or a post in front may cut a piece off from the rest.
    islands = erode(found & alike, SLIVER * torso)
    return touching(cloth | found & (solid | alike & strong), cloth | islands) & ~cloth


def with_its_rim(old: Array, source: Array, pasted: Array, torso: float) -> Array:
    """The old garment, with whatever has its colour in and beside what is pasted. None of that may be spared."""
    rim = grow(pasted, SLIVER * torso)
    scene = grow_roughly(rim, CHANGE_REACH * torso)
    near = surroundings(scene, 0)
    alike = old.copy()
    alike[near] |= rim[near] & coloured_like(source[near], erode(old[near], 2), scene[near] & ~rim[near])
    # A hair's breadth of it is the blurred edge of a finger.
    return old | alike & grow(erode(alike, 2), 3)


def off_the_face(new: Array, face: Array, changes: Array, torso: float) -> Array:
    """A new collar may cover the chin. A track that lies where the face has not changed has strayed."""
    covered = grow(erode(changes & new, SLIVER * torso), 2 * SLIVER * torso)
    return new & (~face | covered)


def cloth_in_face(source: Array, made: Array, face: Array, old: Array, changes: Array, torso: float) -> Array:
    """A face's outline is a guess, and may take in a hood or a collar. Keeping the face must not keep those."""
    if not face.any():
        return face
    near = surroundings(face, 0.3 * torso)
    depth = distance_to(~face[near])
    changes = changes[near] & ~_has_only_moved(source[near], made[near], old[near] & ~face[near], torso)
    collar = old[near] & changes & ~face[near]
    # A loose mask takes in the neck and the nape, so a redrawn cheek or hair must not pass for a collar.
    middle = depth > depth.max() / 2
    head = coloured_like(source[near], middle, np.zeros_like(collar)) & may_be_skin(to_ycrcb(source[near]))
    head |= coloured_like(source[near], middle, old[near] & ~grow(face[near], BELOW_THE_NECK * torso))
    cloth = coloured_like(source[near], collar, head) & changes & ~head
    found = np.zeros_like(face)
    found[near] = grow(touching(cloth, collar) & face[near], 2)
    return found


def _has_only_moved(source: Array, made: Array, cloth: Array, torso: float) -> Array:
    elsewhere = ~grow(cloth, 2)
    # In RGB, every colour lies between a black strap's and a white wall's.
    source, made = (cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb) for each in (source, made))
    return _is_nearby(made, source, elsewhere, SHIFT * torso) & _is_nearby(source, made, elsewhere, SHIFT * torso)


def _is_nearby(picture: Array, other: Array, where: Array, pixels: float) -> Array:
    """Whether each pixel's colour lies among those that `other` has within `pixels` of it, in `where`."""
    square = np.ones((2 * round(pixels) + 1,) * 2, np.uint8)
    darkest = cv2.bitwise_not(cv2.dilate(only(~other, where), square))
    lightest = cv2.dilate(only(other, where), square)
    beyond = cv2.max(cv2.subtract(darkest, picture), cv2.subtract(picture, lightest))
    return cv2.inRange(beyond, np.zeros(3), SAME_THING) > 0
