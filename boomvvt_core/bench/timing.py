"""A few steps of each model on ComfyUI's device, loaded and sampled as the command line does it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from ..config import Route
from ..host import loading, sampling
from ..host.attention_kernels import attention_kernels
from ..host.fast_blocks import BlockSpec, with_fast_blocks
from ..models.qwen_edit.components import QwenComponents
from ..models.qwen_edit.spec import image_settings
from ..models.specimen import Specimen
from ..models.wan_animate import components
from ..models.wan_animate.spec import video_settings
from ..models.wan_base.fast_vae import with_fast_vae
from ..models.wan_base.networks import random_vae
from ..progress import OnStep, Progress, silent
from . import random_files
from .baselines import Shape, Sheet
from .counts import Counts
from .meters import GIB, Peak, now
from .random_inputs import image_prompt, video_inputs, video_prompt
from .sizes import wan_sizes

Piece = TypeVar("Piece", Shape, Sheet)
Runs = dict[str, dict[str, Any]]
STEPS = 2  # the first, which also encodes the faces, and a later one
IN_THE_BENCHMARK = ", in the benchmark"  # so that no real job goes by what was found on random weights
NO_TIME = {"not_timed": "no time was left"}


class Timer:
    def __init__(self, counts: Counts, small: bool, progress: Progress) -> None:
        self.counts = counts
        self.small = small
        self.progress = progress
        self.device = loading.torch_device()
        self.deadline = np.inf
        self.loading_seconds = 0.0
        self.cuda = self.device.type == "cuda"
        self.vram = torch.cuda.mem_get_info(self.device)[1] if self.cuda else 0
        self.product_rate = self._product_rate()
        self.rate = self.product_rate / 2  # in FLOP/s, only to tell what there is time for
        self.about = {
            "device": torch.cuda.get_device_name(self.device) if self.cuda else self.device.type,
            "torch": str(torch.__version__),
            "size": "small" if small else "full",
            "dynamic_vram": loading.has_dynamic_vram(),
            "steps_timed": STEPS,
            "matrix_product_tflops": self.product_rate / 1e12,
        }

    def smaller(self, caps: Sequence[int]) -> list[int]:
        return [cap for cap in caps if cap * GIB < self.vram]

    def windows(self, file: Path, cases: Sequence[tuple[str, Shape, int | None]]) -> Runs:
        settings = replace(video_settings(Route.GUIDED, 0, distilled=True), steps=STEPS)

        def sample(model: Any, shape: Shape, on_step: OnStep) -> None:
            inputs = video_inputs(shape)
            patched = components.for_window(model, inputs, 0, faces_once=not shape.stock)
            components.sample_window(patched, video_prompt(), inputs, settings, 0, on_step)

        flops = {shape: (each.first_step.flops, each.later_step.flops) for shape, each in self.counts.windows.items()}
        return self._runs(file, components.WanComponents.blocks, sample, cases, flops)

    def sheets(self, file: Callable[[], Path], cases: Sequence[tuple[str, Sheet, int | None]]) -> Runs:
        settings = replace(image_settings(0, distilled=True), steps=STEPS)

        def sample(model: Any, sheet: Sheet, on_step: OnStep) -> None:
            prompt = image_prompt(sheet)
            like = prompt[0][1]["reference_latents"][0]
            sampling.sample(model, prompt, prompt, like, settings, 0, on_step)

        if now() + 2 * self.loading_seconds > self.deadline:
            return {name: NO_TIME for name, _, _ in cases}
        flops = {sheet: (step.flops, step.flops) for sheet, step in self.counts.sheets.items()}
        blocks = QwenComponents.blocks if self.cuda else None  # even a small one has the full width
        return self._runs(file(), blocks, sample, cases, flops)

    def specimen(self, specimen: Specimen, file: Callable[[], Path], caps: Sequence[int]) -> Runs:
        """Each step is one pass of the network, with no guidance."""
        settings = replace(specimen.settings, steps=STEPS, cfg=1)

        def sample(model: Any, shape: Shape, on_step: OnStep) -> None:
            specimen.sample(model, specimen.inputs(shape.frames, shape.size), settings, on_step)

        count = self.counts.specimens[specimen.name]
        plain = replace(count.shape, stock=True)
        cases: list[tuple[str, Shape, int | None]] = [(specimen.name, count.shape, None)]
        cases.append((f"{specimen.name}, plain kernels", plain, None))
        cases += [(f"{specimen.name}, in {cap} GB", count.shape, cap) for cap in caps]
        if now() + 2 * self.loading_seconds > self.deadline:
            return {name: NO_TIME for name, _, _ in cases}
        flops = dict.fromkeys((count.shape, plain), (count.step.flops, count.step.flops))
        blocks = replace(specimen.blocks, name=specimen.name)
        return self._runs(file(), blocks, sample, cases, flops, with_lora=False)

    def vae(self, shapes: dict[str, Shape]) -> Runs:
        runs: Runs = {}
        plain = random_vae(wan_sizes(self.small))
        fast = with_fast_vae(plain, IN_THE_BENCHMARK)
        for name, shape in shapes.items():
            if runs and now() > self.deadline:
                break
            self.progress(f"Timing the VAE: {name}", 0, 1)
            pictures = np.random.default_rng(0).integers(0, 256, (shape.frames, *shape.size[::-1], 3), np.uint8)
            vae = plain if shape.stock else fast
            sampling.decode(vae, sampling.encode(vae, pictures[:9]))  # which loads it, and chooses its kernels
            with self._vram(None) as memory:
                start = now()
                latents = sampling.encode(vae, pictures)
                encoded = now()
                sampling.decode(vae, latents)
                runs[name] = {"encode_seconds": encoded - start, "decode_seconds": now() - encoded}
            runs[name] |= memory
        return runs

    def _runs(
        self,
        file: Path,
        blocks: BlockSpec | None,  # None to choose no kernels
        sample: Callable[[Any, Piece, OnStep], None],
        cases: Sequence[tuple[str, Piece, int | None]],
        flops: dict[Piece, tuple[int, int]],  # of each step
        with_lora: bool = True,
    ) -> Runs:
        start = now()
        model = loading.load_diffusion_model(file)
        if with_lora:
            model = loading.with_speed_lora(model, random_files.speed_lora(model))
        candidates = None if self.cuda else attention_kernels(model)  # the others take a CPU minutes
        fast = model
        runs: Runs = {name: NO_TIME for name, _, _ in cases}
        warmed_under: list[int | None] = []
        for name, piece, cap in cases:
            warm = warmed_under[-1:] == [cap]
            loading_seconds = 0 if warm else self.loading_seconds
            if now() + sum(flops[piece]) / self.rate + loading_seconds > self.deadline:
                continue
            try:
                with self._vram(cap) as memory:
                    if not warm:  # so that no timed step waits for the disk
                        sample(model, piece.small(), silent)
                        warmed_under.append(cap)
                        self.loading_seconds = self.loading_seconds or now() - start
                    if blocks and not piece.stock and (fast is model or not warm):
                        self.progress(f"Choosing kernels: {name}", 0, 1)
                        work = blocks.name + IN_THE_BENCHMARK + (f", in {cap} GB" if cap else "")
                        fast = with_fast_blocks(model, replace(blocks, name=work), candidates)
                        sample(fast, piece, silent)
                    figures = self._run(name, partial(sample, model if piece.stock else fast, piece), flops[piece][1])
                runs[name] = vars(piece) | figures | memory
            except torch.OutOfMemoryError:
                runs[name] = {"not_timed": "out of memory"}
        del model, fast
        loading.unload_models()
        return runs

    def _run(self, name: str, sample: Callable[[OnStep], None], flops: int) -> dict[str, Any]:
        marks: list[float] = []

        def mark(done: int, total: int) -> None:
            marks.append(now())
            self.progress(f"Timing {name}", done, total)

        sample(mark)
        first, later = (after - before for before, after in pairwise(marks))
        self.rate = flops / later
        figures = {"first_step_seconds": first, "step_seconds": later, "step_tflop": flops / 1e12}
        return figures | {"tflops": self.rate / 1e12, "to_matrix_product": self.rate / self.product_rate}

    @contextmanager
    def _vram(self, cap: int | None) -> Iterator[dict[str, float]]:
        """Ballast leaves `cap` GiB of the card. The driver is asked, since dynamic VRAM allocates past torch."""
        figures: dict[str, float] = {}
        ballast = self.vram - cap * GIB if cap else 0
        (loading.unload_models if cap else loading.release_models)()
        held = torch.empty(ballast, dtype=torch.uint8, device=self.device)
        gauge = Peak(lambda: self.vram - torch.cuda.mem_get_info(self.device)[0] - ballast)
        try:
            with gauge if self.cuda else nullcontext():
                yield figures
        finally:
            del held
        figures |= {"vram_gib": gauge.gib} if self.cuda else {}

    def _product_rate(self) -> float:
        side, dtype = (8192, torch.float16) if self.cuda else (1024, torch.float32)
        matrix = torch.randn(side, side, device=self.device, dtype=dtype)
        seconds = []
        for _ in range(10):
            start = now()
            torch.mm(matrix, matrix)
            seconds.append(now() - start)
        return 2 * side**3 / float(np.median(seconds))
