"""Unseen takes, tried on through the nodes of a real ComfyUI and measured against the known answers."""

import json
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..config import DEFAULTS, Category
from ..keyframes import gsks
from ..media.atomic import write_atomically
from ..media.clip import open_clip
from ..media.photo import read_photo
from ..models.tiny.parts import SHIPPED
from ..pipeline.garment_mask import region_from_pose
from ..pipeline.keyframes import choose_keyframes
from ..pipeline.person import find_subject
from ..pose.keypoints import read_entries
from . import proof_graph
from .metrics import garment_error, post_error
from .proof_graph import STILLS, VARIANTS
from .remake import BOOMVVT, one_core
from .scene_files import save_take
from .server import Server, serving
from .wardrobe import Top
from .world import UNSEEN, numbered, product_photo

Figures = dict[str, dict[str, float]]  # for each variant
SURVIVES = 0.5  # the post is then nearer to itself than to the garment


def prove(folder: Path, scenes: int, say: Callable[[str], None]) -> dict[str, Any]:
    """Of the set that was remade in `folder`. Failing that, of the shipped one, which has no ablations."""
    remade = (folder / "weights" / "location.safetensors").exists()
    weights = folder / "weights" if remade else SHIPPED
    runs = {variant.loras: folder / "runs" / variant.loras for variant in VARIANTS.values() if variant.loras and remade}
    runs["stage-3"] = weights  # as shipped, in half precision
    variants = [name for name, variant in VARIANTS.items() if variant.loras in (None, *runs)]
    results = folder / ("proof" if remade else "proof-of-shipped")
    workers = min(os.cpu_count() or 1, scenes, 8)

    def work(worker: int) -> None:
        base = results / f"server-{worker}"
        place_loras(runs, base)
        if waiting := [n for n in range(worker, scenes, workers) if not (results / f"{n}.json").exists()]:
            command = [*BOOMVVT, "serve", "--models=tiny", f"--base-directory={base}"]
            with serving(command, base, env=one_core(weights)) as server:
                for number in waiting:
                    write_atomically(results / f"{number}.json", json.dumps(measure(server, number, variants)).encode())
                    say(f"Measured scene {number}")

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers)))
    return summarise([json.loads((results / f"{number}.json").read_bytes()) for number in range(scenes)])


def place_loras(runs: dict[str, Path], base: Path) -> None:
    (loras := base / "models" / "loras").mkdir(parents=True, exist_ok=True)
    for run, source in runs.items():
        for role in ("appearance", "location"):
            shutil.copy(source / f"{role}.safetensors", loras / f"{run}-{role}.safetensors")


def measure(server: Server, number: int, variants: list[str]) -> Figures:
    take, top = numbered(UNSEEN, number)
    inputs = server.base / "input"
    name = f"scene-{number}"
    other = Top.random(np.random.default_rng([UNSEEN, number, 1]), unlike=top)
    inputs.mkdir(exist_ok=True)
    files = save_take(take, top, inputs / name)
    Image.fromarray(product_photo(other)).save(inputs / f"{name}-other.png")

    clip = open_clip(str(files.clip))
    poses = read_entries(files.poses)
    subject = find_subject(clip, poses)
    keyframes = choose_keyframes(clip, subject, region_from_pose(subject, Category.UPPER), DEFAULTS).frames
    for frame in keyframes:
        Image.fromarray(take.picture(frame, top)).save(inputs / f"{name}-{frame}.png")
    by_pose = gsks.pick_paper(gsks.score(subject.detected, np.zeros(len(clip)), Category.FULL, 0), 2)
    graph, savers = proof_graph.build(name, poses, keyframes, by_pose, variants)
    result = server.run(graph)
    source = dict(enumerate(clip.frames()))

    figures: Figures = {}
    for variant, saver in savers.items():
        saved = server.saved(result, saver)
        if variant in STILLS:
            frames = dict(zip(keyframes, map(read_photo, saved), strict=True))
        else:
            frames = dict(enumerate(open_clip(str(saved[0])).frames()))
        asked, unasked = (other, top) if variant == "other photo" else (top, other)
        figures[variant] = {
            "error": garment_error(frames, take, asked),
            "source": garment_error({frame: source[frame] for frame in frames}, take, asked),
            "unasked": garment_error(frames, take, unasked),
        }
        if (post := post_error(frames, take, asked)) is not None:
            figures[variant]["post"] = post
    return figures


def summarise(scenes: list[Figures]) -> dict[str, Any]:
    """`share` is the mean error over the mean error of returning the source."""
    rows = {}
    for variant in scenes[0]:
        errors, sources, unasked = np.transpose(
            [[s[variant][key] for key in ("error", "source", "unasked")] for s in scenes]
        )
        posts = np.array([scene[variant]["post"] for scene in scenes if "post" in scene[variant]])
        rows[variant] = {
            "error": round(errors.mean(), 1),
            "source_error": round(sources.mean(), 1),
            "share": round(errors.mean() / sources.mean(), 3),
            "worst_share": round((errors / sources).max(), 3),
            "follows_photo": int((errors < unasked).sum()),
            "posts": len(posts),
            "posts_surviving": int((posts < SURVIVES).sum()),
            "post_error": round(posts.mean(), 3) if len(posts) else None,
        }
        if variant in VARIANTS and variant != "other photo":
            gaps = (errors - [scene["full"]["error"] for scene in scenes]) / sources.mean()
            rows[variant]["gap_to_full"] = round(gaps.mean(), 3)
            rows[variant]["gap_standard_error"] = round(gaps.std() / max(len(gaps) - 1, 1) ** 0.5, 3)
    return {"scenes": len(scenes), "ways": rows}
