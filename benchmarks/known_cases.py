"""Real footage with a known try-on. Its masks are colour rules, a published parsing or differences, and never SAM's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from boomvvt_core.geometry import Array, brightest
from boomvvt_core.masks.grain import LUMA
from boomvvt_core.masks.ops import erode, grow
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature import world
from boomvvt_core.miniature.wardrobe import SLEEVES, Top
from boomvvt_core.pose.keypoints import Entries, read_entries, to_entries

Rule = Callable[[Array, Array, Array], Array]  # from hue in degrees, saturation and value in 0..1


@dataclass(frozen=True, eq=False)
class Case:
    source: Array  # [T, H, W, 3]
    answers: Array
    old: Array  # [T, H, W] bool
    new: Array
    poses: Entries
    category: str
    in_front: Array | None = None  # hands and hair
    grain: float = 0


def footage(samples: Path, name: str, frames: range) -> tuple[Array, Entries]:
    clip = samples / f"{name}.mp4"
    poses = clip.with_suffix(".json") if clip.parent.name == "situations" else samples / "poses" / f"{clip.stem}.json"
    entries = read_entries(poses)
    return np.array(list(open_clip(str(clip)).frames(frames))), [entries[frame] for frame in frames]


def by_colour(frames: Array, rule: Rule, least: float = 0.2) -> Array:
    masks = []
    for frame in frames:
        mask = rule(*cv2.split(cv2.cvtColor(cv2.blur(frame, (3, 3)).astype(np.float32) / 255, cv2.COLOR_RGB2HSV)))
        masks.append(largest_pieces(erode(grow(mask, 2), 2), least))
    return np.array(masks)


def skin_beside(frames: Array, garment: Array) -> Array:
    """Within about a hand's width of it."""
    skin = by_colour(
        frames, lambda hue, saturation, value: (hue < 28) & (saturation > 0.2) & (saturation < 0.6) & (value > 0.4), 0
    )
    return skin & np.array([grow(each, 0.03 * len(each)) for each in garment])


def largest_pieces(mask: Array, least: float = 0.2) -> Array:
    _, labels, figures, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = figures[:, cv2.CC_STAT_AREA]
    return mask & (areas > least * areas[1:].max())[labels]


def recoloured(frames: Array, garment: Array, colour: tuple[int, int, int], stripes: bool = False) -> Array:
    """With the old garment's folds."""
    grey = frames @ LUMA
    shading = (1 + 0.6 * (grey - np.median(grey[garment])) / max(np.median(grey[garment]), 60))[..., None]
    cloth = np.broadcast_to(colour, frames.shape).copy()
    if stripes:
        cloth[:, np.arange(frames.shape[1]) // 14 % 2 == 0] = 235
    return np.where(garment[..., None], (cloth * shading).clip(0, 255), frames).astype(np.uint8)


def recolour(
    name: str,
    frames: range,
    category: str,
    rule: Rule,
    colour: tuple[int, int, int],
    stripes: bool = False,
    grain: float = 0,
    with_skin: bool = False,
) -> Callable[[Path], Case]:
    def case(samples: Path) -> Case:
        source, poses = footage(samples, name, frames)
        garment = by_colour(source, rule)
        answers = recoloured(source, garment, colour, stripes)
        noise = np.random.default_rng(0).normal(0, grain, (*source.shape[:3], 1))
        grainy = (source + noise).round().clip(0, 255).astype(np.uint8)
        return Case(
            grainy,
            answers,
            garment,
            garment,
            poses,
            category,
            skin_beside(source, garment) if with_skin else None,
            grain,
        )

    return case


def parsed_photo(samples: Path) -> Case:
    """VITON-HD's parsing: 2 is hair, 5 the top, and 14 and 15 the arms."""
    source, poses = footage(samples, "situations/v03615", range(1))
    labels = np.asarray(Image.open(samples / "situations" / "v03615_labels.png"))[None]
    top = labels == 5
    near = grow(top[0], 40)[None]
    return Case(
        source, recoloured(source, top, (170, 30, 40)), top, top, poses, "upper", np.isin(labels, (2, 14, 15)) & near
    )


def source_and_result(samples: Path, name: str, frames: range) -> tuple[Array, Array]:
    panels = np.array(list(open_clip(str(samples / "published" / f"magictryon_{name}.mp4")).frames(frames)))
    _, source, result = (np.ascontiguousarray(panel) for panel in np.split(panels, 3, axis=2))
    return source, result


def patchwork_jeans(samples: Path) -> Case:
    """The bag crosses the leg. The panels begin at the clip's frame 20."""
    source, answers = source_and_result(samples, "jeans_patchwork", range(48, 57, 3))
    poses = footage(samples, "clips/jeans_bag_cut", range(68, 77, 3))[1]
    old, new = (
        by_colour(each, lambda hue, saturation, value: blue(hue, saturation, value) & (value > 0.12))
        for each in (source, answers)
    )
    return Case(source, answers, old, new, poses, "lower", skin_beside(source, old) & ~old & ~new)


def drawn(number: int, old_sleeve: str, new_sleeve: str) -> Callable[[Path], Case]:
    """From the miniature world, enlarged. Its masks are exact, and a post passes in front."""

    def case(_: Path) -> Case:
        take, top = world.numbered(world.UNSEEN, number, post_share=1)
        worn = replace(take.worn, sleeve=SLEEVES[old_sleeve])
        top = replace(top, sleeve=SLEEVES[new_sleeve])
        frames = range(4)

        def enlarged(draw: Callable[[int, Top], Array], which: Top) -> Array:
            return np.array([draw(frame, which) for frame in frames]).repeat(4, 1).repeat(4, 2)

        old = enlarged(take.garment, worn)
        new = enlarged(take.garment, top)
        bare = np.isin(enlarged(take.parts, worn), (world.Part.SKIN, world.Part.HAIR)) & ~new
        beside = bare & np.array([grow(each, 0.03 * len(each)) for each in old | new])
        poses = to_entries(list(take.subject.detected[frames, None]), world.SIZE)
        return Case(enlarged(take.picture, worn), enlarged(take.picture, top), old, new, poses, "upper", beside)

    return case


def published(name: str, clip: str, frames: range, category: str, backwards: bool = False) -> Callable[[Path], Case]:
    """Only what changed strongly is known to be cloth, of one garment or the other."""

    def case(samples: Path) -> Case:
        source, answers = source_and_result(samples, name, frames)
        if backwards:
            source, answers = answers, source
        differences = (
            brightest(cv2.absdiff(cv2.blur(a, (5, 5)), cv2.blur(b, (5, 5))))
            for a, b in zip(source, answers, strict=True)
        )
        cloth = np.array([largest_pieces(grow(erode(each > 40, 5), 5)) for each in differences])
        hands = np.zeros_like(cloth) if backwards else skin_beside(source, cloth)  # that source's cloth is pink
        cloth &= ~np.array([grow(each, 3) for each in hands])
        return Case(
            source, answers, cloth, cloth, footage(samples, clip, frames)[1], category, None if backwards else hands
        )

    return case


def blue(hue: Array, saturation: Array, value: Array) -> Array:
    return (hue > 195) & (hue < 250) & (saturation > 0.2)


def mint(hue: Array, saturation: Array, value: Array) -> Array:
    return (hue > 140) & (hue < 200) & (saturation > 0.07)


def navy(hue: Array, saturation: Array, value: Array) -> Array:
    return (hue > 200) & (hue < 290) & (value < 0.45)


def red(hue: Array, saturation: Array, value: Array) -> Array:
    return ((hue > 340) | (hue < 6)) & (saturation > 0.7)


TUNED_ON = {
    "jeans": recolour("clips/jeans_bag_short", range(8, 12), "lower", blue, (150, 90, 40), grain=4),
    "long hair": parsed_photo,
    "hoodie": published("dance_hoodie", "clips/dance_hoodie", range(12, 24), "upper"),
    "navy dress, striped": recolour(
        "clips/turn_navy_dress", range(150, 166, 4), "full", navy, (200, 40, 40), stripes=True
    ),
    "drawn, sleeves off": drawn(0, "wrist", "cap"),
    "drawn, sleeves on": drawn(1, "cap", "wrist"),
    "drawn, behind a post": drawn(2, "cap", "wrist"),
    "patchwork jeans": patchwork_jeans,
    "red skirt, nearly the same": recolour("clips/dance_red_skirt", range(100, 106, 2), "lower", red, (205, 45, 50)),
}
HELD_OUT = {
    "mint dress, as the wall": recolour(
        "clips/turn_mint_dress", range(20, 32, 4), "full", mint, (243, 243, 243), with_skin=True
    ),
    "shorts": recolour(
        "clips/tshirt_shorts_turn", range(40, 52), "lower", blue, (40, 110, 50), grain=3, with_skin=True
    ),
    "hoodie, backwards": published("dance_hoodie", "clips/dance_hoodie", range(40, 48, 2), "upper", backwards=True),
    "tilt to the legs": recolour("situations/tilt_trousers", range(10, 22, 4), "lower", blue, (60, 50, 45), grain=3),
    "hand on trousers": recolour("situations/openpose", range(1), "lower", navy, (200, 170, 60), with_skin=True),
    "drawn, another scene": drawn(3, "cap", "wrist"),
}
CASES = TUNED_ON | HELD_OUT
