"""The counted costs of every baseline, for each job and over all of them."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from ..models.presets import MODELS
from ..models.wan_animate.sparse import noted_bytes
from ..models.wan_base.spec import WanSizes
from ..progress import Progress
from .baselines import PAPER, SHEET_STEPS, STOCK, Shape, Work
from .count_process import count_all
from .counts import Counts, SpecimenCount
from .meters import GIB

PFLOP = 1e15


@dataclass(frozen=True)
class Job:
    clip: str
    category: str
    garment: str  # its size: everyday, or the largest that a dry run assumes
    work: dict[str, Work]  # by baseline


def measure(jobs: list[Job], progress: Progress) -> dict[str, Any]:
    works = [work for job in jobs for work in job.work.values()]
    largest = {
        baseline: max((s for job in jobs for s in job.work[baseline].windows), key=_volume) for baseline in jobs[0].work
    }
    shapes = [s for work in works for s in work.windows]
    sheets = [s for work in works for s in work.sheets]
    counts = count_all(shapes, sheets, list(largest.values()), MODELS, False, progress)
    rows: list[dict[str, Any]] = [
        {"clip": job.clip, "category": job.category, "garment": job.garment, "ways": _compared(job, counts)}
        for job in jobs
    ]
    summary = {
        garment: {
            baseline: _spread([row["ways"][baseline] for row in rows if row["garment"] == garment])
            for baseline in largest
        }
        for garment in dict.fromkeys(job.garment for job in jobs)
    }
    memory = {
        baseline: _memory([job.work[baseline] for job in jobs], shape, counts) for baseline, shape in largest.items()
    }
    others = {name: _other_model(count) for name, count in counts.specimens.items()}
    return {"summary": summary, "peak_gib": memory, "other_models": others, "jobs": rows}


def _other_model(count: SpecimenCount) -> dict[str, Any]:
    flops = count.passes * count.step.flops
    return {
        "frames": count.shape.frames,
        "size": count.shape.size,
        "pass_tflop": count.step.flops / 1e12,
        "passes": count.passes,
        "pflop": flops / PFLOP,
        "to_default": flops / count.usual_flops,
        "weights_gb": count.gigabytes,
        "live_gib": count.step.peak / GIB,
        "vae_gib": count.vae_peak / GIB,
    }


def _compared(job: Job, counts: Counts) -> dict[str, dict[str, float]]:
    """Both routes and the paper encode two clips for each window, the conditioning and the pose, and decode one."""

    def video(work: Work, steps: int) -> float:
        return sum(counts.sampling_flops(shape, steps) for shape in work.windows) / PFLOP

    rows = {}
    for baseline, work in job.work.items():
        vae = sum(2 * counts.windows[s].encode.flops + counts.windows[s].decode.flops for s in work.windows) / PFLOP
        try_on = SHEET_STEPS * sum(counts.sheets[sheet].flops for sheet in work.sheets) / PFLOP
        rows[baseline] = {"windows": len(work.windows), "video_pflop": video(work, work.steps), "vae_pflop": vae}
        rows[baseline] |= {"try_on_pflop": try_on, "total_pflop": video(work, work.steps) + vae + try_on}
        rows[baseline] |= {
            "video_to_paper": rows[baseline]["video_pflop"] / rows[PAPER]["video_pflop"],
            "video_to_paper_at_equal_steps": rows[baseline]["video_pflop"] / video(job.work[PAPER], work.steps),
            "video_to_stock_at_equal_steps": rows[baseline]["video_pflop"] / video(job.work[STOCK], work.steps),
            "total_to_paper": rows[baseline]["total_pflop"] / rows[PAPER]["total_pflop"],
            "density_to_stock": work.density,
        }
    return rows


def _spread(rows: list[dict[str, float]]) -> dict[str, dict[str, float]]:
    columns = {name: [row[name] for row in rows] for name in rows[0] if "_to_" in name}
    return {
        name: {"median": median(values), "worst": min(values) if name.startswith("density") else max(values)}
        for name, values in columns.items()
    }


def _memory(works: list[Work], largest: Shape, counts: Counts) -> dict[str, float]:
    """Live tensors beside the weights, in the worst window or sheet of any job."""
    shapes = [shape for work in works for shape in work.windows]
    unwanted = max(shape.tokens - (shape.wanted or shape.tokens) for shape in shapes)
    peaks = {
        "video": max(max(counts.windows[s].first_step.peak, counts.windows[s].later_step.peak) for s in shapes),
        "vae": counts.vae_peaks[largest.frames, largest.size],
        "try_on": max(counts.sheets[sheet].peak for work in works for sheet in work.sheets),
        "noted_in_ram": unwanted * WanSizes.layers * noted_bytes(WanSizes.width, WanSizes().heads),
    }
    return {name: size / GIB for name, size in peaks.items()}


def _volume(shape: Shape) -> tuple[int, int]:
    return shape.size[0] * shape.size[1], shape.frames
