"""The benchmark's figures as Markdown tables."""

from collections.abc import Iterable, Iterator
from typing import Any

RATIOS = {
    "video_to_paper": "Video model, to the paper",
    "video_to_paper_at_equal_steps": "At equal steps, to the paper",
    "video_to_stock_at_equal_steps": "At equal steps, to stock",
    "total_to_paper": "With VAE and try-on, to the paper",
}
PEAKS = {"video": "Video model", "vae": "VAE", "try_on": "Keyframe try-on", "noted_in_ram": "Keys and values, in RAM"}
OTHERS = {"frames": "Frames", "pass_tflop": "A pass, TFLOP", "passes": "Passes", "to_default": "To the default model"}
OTHERS |= {"weights_gb": "Weights, GB", "live_gib": "Live tensors, GiB", "vae_gib": "VAE, GiB"}
RUNS = {"first_step_seconds": "First step, s", "step_seconds": "Second step, s", "tflops": "TFLOP/s"}
RUNS |= {"to_matrix_product": "To a matrix product", "vram_gib": "VRAM, GiB"}
VAE = {"encode_seconds": "Encode, s", "decode_seconds": "Decode, s", "vram_gib": "VRAM, GiB"}


def tables(figures: dict[str, Any]) -> str:
    writers = {"count": _count, "around": _around, "device": _device, "job": _job}
    parts = (
        [f"The part `{name}` was not timed: {part['not_timed']}."] if "not_timed" in part else writers[name](part)
        for name, part in figures.items()
    )
    return "\n\n".join(text for part in parts for text in part)


def _count(figures: dict[str, Any]) -> Iterator[str]:
    for garment, baselines in figures["summary"].items():
        yield f"FLOPs with the {garment} garment, counted on fake tensors: median (worst)."
        rows = (
            [baseline, *(f"{row[r]['median']:.3f} ({row[r]['worst']:.3f})" for r in RATIOS)]
            for baseline, row in baselines.items()
        )
        yield _table(["Recipe", *RATIOS.values()], rows)
    yield "Peak live tensors beside the weights, in GiB, counted on fake tensors."
    yield _columns("Recipe", PEAKS, figures["peak_gib"])
    yield "The other models, on one still or on their longest window of whole frames, counted on fake tensors."
    yield _columns("Model", OTHERS, figures["other_models"])


def _around(figures: dict[str, Any]) -> Iterator[str]:
    yield (
        "Outside the networks: {clip}, {frames} frames of {size[0]}x{size[1]}, on {cores} cores. "
        "A plain transcode takes {transcode_seconds:.1f} s, and {transcode_cpu_seconds:.1f} CPU seconds."
    ).format(**figures)
    ratios = {"to_transcode": "To transcode", "cpu_to_transcode": "The same in CPU seconds", "ram_gib": "RAM, GiB"}
    yield _by("stages", figures["jobs"], {"seconds": "All, s"} | ratios)
    if longer := figures.get("longer"):
        yield "{times} times the length takes {time:.2f} times the time and {ram:.2f} times the RAM.".format(**longer)


def _device(figures: dict[str, Any]) -> Iterator[str]:
    yield (
        "Only {steps_timed} steps of each model were timed, at {size} size on {device}. A large matrix product runs "
        "at {matrix_product_tflops:.3g} TFLOP/s there. Peak RAM: {ram_gib:.1f} GiB."
    ).format(**figures)
    yield _columns("Run", RUNS, figures["runs"])
    yield "\n".join(figures["kernels"])
    yield _columns("VAE, one clip", VAE, figures["vae"])
    yield _columns(
        "Second step, to stock at that size", {"seconds": "Time", "tflop": "FLOPs"}, figures["step_to_stock"]
    )


def _job(figures: dict[str, Any]) -> Iterator[str]:
    yield (
        "A whole job on the {models} models, {image_editor} and {video_backbone}: "
        "{clip}, {frames} frames of {size[0]}x{size[1]}."
    ).format(**figures)
    totals = {"seconds": "All, s", "seconds_once_loaded": "Less loading, s", "ram_gib": "RAM, GiB"}
    yield _by("stages", figures["jobs"], totals)
    yield _by("networks", figures["jobs"], {})


def _by(parts: str, jobs: dict[str, dict[str, Any]], totals: dict[str, str]) -> str:
    columns = {part: f"{part[0].upper()}{part[1:]}, s" for part in next(iter(jobs.values()))[parts]}
    return _columns("Job", columns | totals, {name: job | job[parts] for name, job in jobs.items()})


def _columns(title: str, columns: dict[str, str], rows: dict[str, dict[str, Any]]) -> str:
    def cells(row: dict[str, Any]) -> list[str]:
        return [f"{row[key]:.3g}" if key in row else row.get("not_timed", "") for key in columns]

    return _table([title, *columns.values()], ([name, *cells(row)] for name, row in rows.items()))


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [head, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
