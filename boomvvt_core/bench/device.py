"""Which windows are timed on a device, within the time allowed, and how they compare."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..host import kernel_choices, startup
from ..models.presets import MODELS, PRESETS, specimens_of
from ..progress import Progress, silent
from .baselines import FREE_6, OURS, PAPER, PAPER_KEYFRAMES, SPARSE, STOCK, Shape, Sheet, Work
from .count_process import count_all
from .meters import Peak, in_new_process, now, ram_in_use
from .sizes import qwen_layers, wan_sizes

SAME_SIZE = "stock, at guided's size"
STOCK_TRY_ON = "keyframe try-on, plain kernels"
MASK_FREE = "mask-free, at guided's size"
TRY_ON = "keyframe try-on"
CAPS = 16, 12  # GiB
VIDEO_SHARE = 0.7  # of the time


@dataclass(frozen=True)
class Setup:
    scratch: Path
    minutes: float = 8
    small: bool = False
    fp8_products: bool = False
    video_model: Path | None = None  # real weights, in place of random ones
    image_model: Path | None = None
    models: tuple[str, ...] = tuple(MODELS)  # those that are timed


def measure(work: dict[str, Work], setup: Setup, progress: Progress) -> dict[str, Any]:
    start = now()
    editor, backbone = PRESETS["default"]
    shapes = _shapes(work, setup.small) if backbone in setup.models else {}
    sheet = Sheet.of(PAPER_KEYFRAMES, 3)
    sheet = sheet.small() if setup.small else sheet
    stock_sheet = replace(sheet, stock=True)
    progress("Counting FLOPs", 0, 1)
    counts = count_all(list(shapes.values()), [sheet, stock_sheet], [], setup.models, setup.small, silent)
    startup.start(dynamic_vram=True)
    from .timing import IN_THE_BENCHMARK, Timer  # imports ComfyUI, which has only now been started

    runs: dict[str, dict[str, Any]] = {}
    clips = {}
    with Peak(ram_in_use) as ram:
        timer = Timer(counts, setup.small, progress)
        caps = timer.smaller(CAPS)
        if shapes:
            windows: list[tuple[str, Shape, int | None]] = [(name, shape, None) for name, shape in shapes.items()]
            windows[3:3] = [(f"{OURS}, in {cap} GB", shapes[OURS], cap) for cap in caps]
            timer.deadline = start + 60 * setup.minutes * VIDEO_SHARE
            progress("Loading the video model", 0, 1)
            with _random_file(setup, _write_default, True) as file:
                runs |= timer.windows(setup.video_model or file(), windows)
            clips = timer.vae({name: shapes[name] for name in (OURS, SAME_SIZE, STOCK, PAPER)})
        timer.deadline = start + 60 * setup.minutes
        if editor in setup.models:
            sheets: list[tuple[str, Sheet, int | None]] = [(TRY_ON, sheet, None), (STOCK_TRY_ON, stock_sheet, None)]
            sheets += [(f"{TRY_ON}, in {cap} GB", sheet, cap) for cap in caps]
            progress("Loading the image model", 0, 1)
            with _random_file(setup, _write_default, False) as file:
                runs |= timer.sheets(lambda: setup.image_model or file(), sheets)
        for model in setup.models:
            for index, specimen in enumerate(specimens_of(model, setup.small)):
                progress(f"Loading {specimen.name}", 0, 1)
                with _random_file(setup, _write_specimen, model, index) as specimen_file:
                    runs |= timer.specimen(specimen, specimen_file, caps[-1:])
    weights = {"video": setup.video_model, "image": setup.image_model}
    return {
        **timer.about,
        "weights": {kind: file.name if file else "random" for kind, file in weights.items()},
        "runs": runs,
        "vae": clips,
        "kernels": [choice.summary for choice in kernel_choices.remembered() if IN_THE_BENCHMARK in choice.work],
        "step_to_stock": _to_stock(runs),
        "ram_gib": ram.gib,
        "seconds": now() - start,
    }


def _shapes(work: dict[str, Work], small: bool) -> dict[str, Shape]:
    """Each way's costliest window, in the order that they matter if time runs out."""
    ours, stock, paper, sparse = (max(work[w].windows, key=lambda s: s.tokens) for w in (OURS, STOCK, PAPER, SPARSE))
    appended = max(shape.appended for shape in work[FREE_6].windows)
    shapes = {OURS: ours, SAME_SIZE: replace(ours, stock=True), MASK_FREE: replace(ours, appended=appended)}
    shapes |= {STOCK: stock, PAPER: paper, SPARSE: sparse}
    return {name: shape.small() if small else shape for name, shape in shapes.items()}


def _to_stock(runs: dict[str, dict[str, Any]]) -> dict[str, dict[str, float]]:
    """A later step's time and FLOPs, as shares of those of stock at the same size."""
    timed = {name: run for name, run in runs.items() if "step_seconds" in run}
    return {
        name: {key: timed[name][f"step_{key}"] / timed[SAME_SIZE][f"step_{key}"] for key in ("seconds", "tflop")}
        for name in (OURS, MASK_FREE, SPARSE)
        if name in timed and SAME_SIZE in timed
    }


@contextmanager
def _random_file(setup: Setup, write: Callable[..., None], *which: Any) -> Iterator[Callable[[], Path]]:
    """It is written only if there is time to use it, and in another process.

    Under dynamic VRAM a model is built without its weights, so their shapes cannot be read in this one.
    """

    def written() -> Path:
        in_new_process(write, *which, setup, path := Path(folder) / "random.safetensors")
        return path

    with TemporaryDirectory(dir=setup.scratch, ignore_cleanup_errors=True) as folder:
        yield written


def _write_default(video: bool, setup: Setup, path: Path) -> None:
    startup.start(cpu=True)
    from ..models.qwen_edit.networks import bare_qwen
    from ..models.wan_animate.networks import bare_animate
    from . import random_files

    model = bare_animate(wan_sizes(setup.small)) if video else bare_qwen(qwen_layers(setup.small))
    random_files.write_fp8_file(model.diffusion_model, path, setup.fp8_products)


def _write_specimen(model: str, index: int, setup: Setup, path: Path) -> None:
    startup.start(cpu=True)
    from . import random_files

    specimen = specimens_of(model, setup.small)[index]
    network = specimen.bare().diffusion_model
    if specimen.is_fp8:
        random_files.write_fp8_file(network, path, setup.fp8_products)
    else:
        random_files.write_tensors(random_files.random_tensors(network, ())[0], {}, path)
