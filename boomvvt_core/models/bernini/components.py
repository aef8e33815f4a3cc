"""Bernini-R's loaded networks, and one window through them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import node_helpers
import torch
from torch import Tensor

from ...host import sampling
from ...host.fast_blocks import BlockSpec
from ...host.identity import identity_of, unknown_origin
from ...host.model_spec import LARGEST_AREA, check_encoders, check_model, check_reads, layers_of
from ...host.sampler_settings import SamplerSettings
from ...progress import OnStep, silent
from ..tuned import Tunable
from .checks import check_experts, is_14b
from .spec import BERNINI

LATENT_CHANNELS = BERNINI.vae_form[1]


@dataclass(frozen=True)
class BerniniComponents(Tunable):
    blocks = BlockSpec(BERNINI.name, ("blocks",), exact=("cross_attn.k", "cross_attn.v"))
    transformers = "model", "low_noise_model"

    model: Any
    low_noise_model: Any  # None for the 1.3B
    text_encoder: Any
    vae: Any
    origin: Any = field(default_factory=unknown_origin)

    def __post_init__(self) -> None:
        for expert in self.experts:
            check_model(BERNINI, expert)
            network = expert.model.diffusion_model
            if (network.model_type, network.in_dim) != ("t2v", LATENT_CHANNELS):
                raise BERNINI.refuse("a Wan model that takes a first frame or a control video")
            check_reads(BERNINI, expert, "context_latents", torch.zeros(1, LATENT_CHANNELS, 1, 1, 1))
        check_experts([is_14b(layers_of(expert)) for expert in self.experts])
        check_encoders(BERNINI, self.text_encoder, self.vae)

    @property
    def experts(self) -> list[Any]:
        return [model for model in (self.model, self.low_noise_model) if model is not None]

    @property
    def largest_area(self) -> int | None:
        return self.model.get_attachment(LARGEST_AREA)

    @cached_property
    def identity(self) -> list[str]:
        return [identity_of(self.origin, expert, self.text_encoder, self.vae) for expert in self.experts]

    def encode_text(self, prompt: str) -> Any:
        return self.text_encoder.encode_from_tokens_scheduled(self.text_encoder.tokenize(prompt))


def sample_window(
    experts: list[Any],
    positive: Any,
    negative: Any,
    context: list[Tensor],
    settings: SamplerSettings,
    seed: int,
    on_step: OnStep = silent,
) -> Tensor:
    """`context` is the source's latents, and then each reference's."""
    source = context[0]
    latents = source.shape[2] + sum(each.shape[2] for each in context)
    first, *second = (sampling.with_room_for(expert, latents) for expert in experts)
    positive, negative = (
        node_helpers.conditioning_set_values(text, {"context_latents": context}) for text in (positive, negative)
    )
    low_noise_model = second[0] if second else None
    return sampling.sample(first, positive, negative, source, settings, seed, on_step, low_noise_model=low_noise_model)
