"""Each size of Bernini-R on its longest window, of whole frames, with a still and a finished frame beside it."""

from functools import partial
from typing import Any

import torch

from ...config import DEFAULTS
from ...geometry import Size
from ...host.sampler_settings import SamplerSettings
from ...progress import OnStep
from ..specimen import Inputs, Specimen
from ..wan_base.networks import bare_vae
from ..wan_base.spec import PIXELS_PER_LATENT, SMALL_WAN, TEXT_SHAPE, WAN_GEOMETRY, WanSizes
from .components import LATENT_CHANNELS, BerniniComponents, sample_window
from .networks import bare_bernini
from .spec import BERNINI, SIZES_1_3B, SIZES_14B, SMALL, WINDOW, bernini_settings


def specimens(small: bool) -> list[Specimen]:
    sizes = ((SMALL.name, SMALL, SIZES_1_3B), (f"{BERNINI.name} 14B", BERNINI, SIZES_14B))
    vae = partial(bare_vae, SMALL_WAN if small else WanSizes())
    return [
        Specimen(
            name=name,
            spec=spec,
            blocks=BerniniComponents.blocks,
            settings=bernini_settings(spec, DEFAULTS, distilled=False),
            frames=WINDOW.length,
            size=(624, 832),
            is_fp8=spec is BERNINI,
            bare=partial(bare_bernini, SMALL_WAN if small else full),
            bare_vae=vae,
            inputs=_inputs,
            sample=_sample,
        )
        for name, spec, full in sizes
    ]


def _inputs(frames: int, size: Size) -> Inputs:
    grid = [side // PIXELS_PER_LATENT for side in size[::-1]]
    context = [torch.randn(1, LATENT_CHANNELS, latents, *grid) for latents in (WAN_GEOMETRY.latents(frames), 1, 1)]
    return context[0], torch.randn(1, *TEXT_SHAPE), {"context_latents": context}


def _sample(model: Any, inputs: Inputs, settings: SamplerSettings, on_step: OnStep) -> torch.Tensor:
    """One expert, since the two cost the same."""
    _, text, conditions = inputs
    prompt = [[text, {}]]
    return sample_window([model], prompt, prompt, conditions["context_latents"], settings, 0, on_step)
