"""FLUX.2 klein 4B on one still, with the garment and the primary keyframe beside it."""

from functools import partial
from typing import Any

import torch

from ...geometry import Size
from ...host.sampler_settings import SamplerSettings
from ...progress import OnStep
from ..sheet import panel_size
from ..specimen import Inputs, Specimen
from .components import KleinComponents, sample_sheet
from .networks import HEAD_WIDTH, LATENT_CHANNELS, bare_klein, bare_klein_vae
from .spec import KLEIN, PIXELS_PER_TOKEN, TEXT_TOKENS, TEXT_WIDTH_4B, klein_settings


def specimens(small: bool) -> list[Specimen]:
    specimen = Specimen(
        name=f"{KLEIN.name} 4B",
        spec=KLEIN,
        blocks=KleinComponents.blocks,
        settings=klein_settings(0, distilled=True),
        frames=1,
        size=panel_size(1),
        is_fp8=True,
        bare=partial(bare_klein, HEAD_WIDTH, (1, 1)) if small else bare_klein,
        bare_vae=bare_klein_vae,
        inputs=_inputs,
        sample=_sample,
    )
    return [specimen]


def _inputs(frames: int, size: Size) -> Inputs:
    pictures = [torch.randn(1, LATENT_CHANNELS, *(side // PIXELS_PER_TOKEN for side in size[::-1])) for _ in range(3)]
    return pictures[0], torch.randn(1, TEXT_TOKENS, TEXT_WIDTH_4B), {"reference_latents": pictures}


def _sample(model: Any, inputs: Inputs, settings: SamplerSettings, on_step: OnStep) -> torch.Tensor:
    _, text, conditions = inputs
    prompt = [[text, conditions]]
    return sample_sheet(model, prompt, prompt, settings, 0, on_step)
