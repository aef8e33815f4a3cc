"""The FLOPs and the live memory of ComfyUI's own networks, with this pack's wrappers on them, on fake tensors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch._subclasses import FakeTensorMode

from ..geometry import Size
from ..host.sampling import denoiser
from ..models.qwen_edit.networks import bare_qwen
from ..models.specimen import Specimen
from ..models.wan_animate import components
from ..models.wan_animate.latents import GEOMETRY
from ..models.wan_animate.networks import bare_animate
from ..models.wan_base.networks import bare_vae
from ..models.wan_base.spec import PIXELS_PER_LATENT, WanSizes
from .baselines import GUIDED_STEPS, SHEET_STEPS, Shape, Sheet
from .counts import Pass, SpecimenCount, WindowCount
from .fakes import Flops, LiveBytes, Repeats, give_fake_weights
from .random_inputs import image_prompt, video_inputs, video_prompt


@dataclass(eq=False)
class Counter:
    wan: WanSizes
    qwen_layers: int
    shortcuts: bool = True  # False runs every layer and every frame

    def __post_init__(self) -> None:
        self.fake = FakeTensorMode(allow_non_fake_inputs=True)
        self.repeats = Repeats()
        self.video = bare_animate(self.wan)
        self.image = bare_qwen(self.qwen_layers)
        self.vae = bare_vae(self.wan)
        with self.fake:
            give_fake_weights(self.video.diffusion_model)
            give_fake_weights(self.image.diffusion_model)
            give_fake_weights(self.vae, torch.bfloat16)
        if self.shortcuts:
            network = self.video.diffusion_model
            self.repeats.among([*network.blocks, *network.face_adapter.fuser_blocks])
            self.repeats.among([network.motion_encoder], "get_motion")
            self.repeats.among(self.image.diffusion_model.transformer_blocks)
        self._vae_passes = cache(self.vae_passes)
        self._decoding_peak = cache(self.decoding_peak)

    def window(self, shape: Shape) -> WindowCount:
        with self.fake:
            inputs = video_inputs(shape)
            text, seen = video_prompt()[0]
            wrappers = components.wrappers_for(self.video, inputs, 0, faces_once=not shape.stock)
            step = self._step(self.video, inputs.conditioning, text, seen | components.conditions_of(inputs), wrappers)
        first = self._count(step)
        later = first if shape.stock else self._count(step)
        if not self.shortcuts:
            return WindowCount(first, later, *self.vae_passes(shape.frames, shape.size))
        # To within 0.2%, the VAE does the same work for every four frames after the first.
        one = self._vae_passes(1, shape.size)
        five = self._vae_passes(5, shape.size)
        more = GEOMETRY.latent_of(shape.frames - 1)
        encode, decode = (Pass(a.flops + more * (b.flops - a.flops), 0) for a, b in zip(one, five, strict=True))
        return WindowCount(first, later, encode, decode)

    def sheet(self, sheet: Sheet) -> Pass:
        """One step."""
        with self.fake:
            text, values = image_prompt(sheet)[0]
            step = self._step(self.image, values["reference_latents"][0], text, values, [])
        return self._count(step)

    def specimen(self, specimen: Specimen, shape: Shape) -> SpecimenCount:
        model = specimen.bare()
        with self.fake:
            give_fake_weights(model.diffusion_model)
            like, text, conditions = specimen.inputs(shape.frames, shape.size)
            step = self._step(model, like, text, conditions, [])
        if self.shortcuts:
            for name in specimen.blocks.lists:
                self.repeats.among(getattr(model.diffusion_model, name))
        if specimen.frames == 1:
            usual = SHEET_STEPS * self.sheet(Sheet(shape.size, 3)).flops
        else:
            window = self.window(shape)
            usual = window.first_step.flops + (GUIDED_STEPS - 1) * window.later_step.flops
        vae_peak = self._decoding_peak(specimen.bare_vae, like.shape)
        gigabytes = specimen.spec.model_file.gigabytes
        return SpecimenCount(shape, self._count(step), specimen.settings.passes, usual, vae_peak, gigabytes)

    def decoding_peak(self, bare_vae: Callable[[], Any], latents: torch.Size) -> int:
        vae = bare_vae()
        with self.fake:
            give_fake_weights(vae, torch.bfloat16)
        return self._count(lambda: vae.decode(torch.empty(latents, dtype=torch.bfloat16))).peak

    def vae_passes(self, frames: int, size: Size) -> tuple[Pass, Pass]:
        """Encoding and decoding."""
        pixels = 1, 3, frames, *size[::-1]
        latents = 1, 16, GEOMETRY.latent_of(frames - 1) + 1, *(side // PIXELS_PER_LATENT for side in size[::-1])
        return (
            self._count(lambda: self.vae.encode(torch.empty(pixels, dtype=torch.bfloat16))),
            self._count(lambda: self.vae.decode(torch.empty(latents, dtype=torch.bfloat16))),
        )

    @staticmethod
    def _step(model: Any, like: torch.Tensor, text: torch.Tensor, values: Any, wrappers: Any) -> Callable[[], Any]:
        denoise = denoiser(model, like, text, values, wrappers)
        return lambda: denoise(like, torch.ones(1))

    def _count(self, run: Callable[[], Any]) -> Pass:
        with torch.inference_mode(False), torch.no_grad(), self.fake, LiveBytes() as memory, Flops() as flops:
            self.repeats.start(flops)
            run()
        return Pass(flops.total, memory.peak)
