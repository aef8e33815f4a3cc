"""The miniature set from nothing: base models first, then the `data` and `train` commands as a user runs them."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import save_file

from ..errors import UserError
from ..host.lora_keys import read_lora
from ..models.tiny.parts import OTHER_SET
from . import rule_judge
from .runs import RUNS, write_recipe
from .scene_files import save_as_vivid

PRETRAINING_STEPS = {"vae": 2400, "video-model": 4200, "image-model": 4000}
CLIPS = 240
PSEUDO_VIDEOS = 120
BOOMVVT = [sys.executable, "-m", "boomvvt_core"]
SHIPPED_FROM = {"try-on": "try-on", "appearance": "stage-3", "location": "stage-3"}


@dataclass(frozen=True)
class Job:
    command: Sequence[str | Path]
    makes: Path
    needs: Sequence[Path] = ()


def one_core(weights: Path) -> dict[str, str]:
    """The environment of a job: models this small run faster side by side than on several threads each."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    return os.environ | threads | {OTHER_SET: str(weights), "CUDA_VISIBLE_DEVICES": ""}


def remake(folder: Path, say: Callable[[str], None]) -> Path:
    for part in ("weights", "logs"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    say(f"Drawing {CLIPS} clips. Each job's messages go to {folder / 'logs'}.")
    save_as_vivid(range(CLIPS), folder / "clips")
    with rule_judge.judging() as address:
        _run(_jobs(folder, address), folder, say)
    for name, run in SHIPPED_FROM.items():
        lora = read_lora(folder / "runs" / run / f"{name}.safetensors")
        halved = {key: weight.half() for key, weight in lora.weights.items()}
        save_file(halved, folder / "weights" / lora.name, lora.metadata)
    return folder / "weights"


def _jobs(folder: Path, judge_address: str) -> list[Job]:
    base = {part: folder / "weights" / f"{part}.safetensors" for part in PRETRAINING_STEPS}
    judged = [f"--vlm-url={judge_address}", f"--vlm-model={rule_judge.NAME}"]
    tiny = "--models=tiny"

    def manifest(name: str) -> Path:
        return folder / "data" / f"{name}.jsonl"

    def lora(run: str, name: str) -> Path:
        return folder / "runs" / run / f"{name}.safetensors"

    def data(step: str, options: list[str], makes: str, *needs: Path) -> Job:
        return Job([*BOOMVVT, "data", step, folder / "data", *options], manifest(makes), needs)

    jobs = [
        Job(
            [sys.executable, "-m", f"{__package__}.pretraining", part, str(steps)],
            base[part],
            [] if part == "vae" else [base["vae"]],
        )
        for part, steps in PRETRAINING_STEPS.items()
    ]
    try_on = lora("try-on", "try-on")
    appearance = lora("stage-1", "appearance")
    redressing = [
        f"--try-on-lora={try_on}",
        f"--appearance-lora={appearance}",
        f"--count={PSEUDO_VIDEOS}",
        "--region=pose",
    ]
    jobs += [
        data("clips", [str(folder / "clips")], "clips"),
        data("pairs", ["--per-clip=2"], "pairs", manifest("clips")),
        data(
            "pseudo-images", ["--changes=intra", tiny, *judged], "pseudo-images", manifest("pairs"), base["image-model"]
        ),
        data("pseudo-videos", [*redressing, tiny, *judged], "pseudo-videos", try_on, appearance),
        data("latents", ["stage-1", "--draws=2", tiny], "stage-1", manifest("clips"), base["vae"]),
        data("latents", ["try-on", tiny], "try-on", manifest("pseudo-images")),
        data("latents", ["stage-2", tiny], "stage-2", manifest("pseudo-images")),
        data("latents", ["stage-3", "--draws=3", tiny], "stage-3", manifest("pseudo-videos")),
    ]
    for run, (stage, starts) in RUNS.items():
        needs = [lora(start, name) for name, start in starts.items() if start]
        needs += [manifest(stage), base["image-model" if stage == "try-on" else "video-model"]]
        jobs.append(Job([*BOOMVVT, "train", write_recipe(run, folder / "runs")], lora(run, list(starts)[-1]), needs))
    return jobs


def _run(jobs: list[Job], folder: Path, say: Callable[[str], None]) -> None:
    """Whichever are ready, in the order given, one to a core."""
    waiting = [job for job in jobs if not job.makes.exists()]
    running: dict[Path, subprocess.Popen[bytes]] = {}
    try:
        while waiting or running:
            for job in [job for job in waiting if all(path.exists() for path in job.needs)]:
                if len(running) < (os.cpu_count() or 1):
                    waiting.remove(job)
                    log = folder / "logs" / f"{job.makes.parent.name}-{job.makes.stem}.log"
                    say(f"{time.strftime('%H:%M')} Making {job.makes.relative_to(folder)}")
                    with log.open("w") as output:
                        running[log] = subprocess.Popen(
                            job.command, stdout=output, stderr=output, env=one_core(folder / "weights")
                        )
            time.sleep(1)
            for log in [log for log, process in running.items() if process.poll() is not None]:
                if running.pop(log).returncode:
                    raise UserError(f"A job failed: see {log}. Run the same command again to resume.")
    finally:
        for process in running.values():
            process.terminate()
            process.wait()
