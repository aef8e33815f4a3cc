"""FLUX.2 klein's loaded networks, and one edit of a sheet with them."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import node_helpers
import torch
from comfy.text_encoders.flux import Flux2TEModel
from torch import Tensor

from ...geometry import Array
from ...host import sampling
from ...host.fast_blocks import BlockSpec
from ...host.model_spec import ModelSpec, check_encoders, check_model, check_reads, layers_of
from ...host.sampler_settings import SamplerSettings
from ...progress import OnStep, silent
from ..editor_components import EditorComponents
from .schedule import sigmas_for
from .spec import KLEIN, spec_of

TEXTS_HELD = 8


@dataclass(frozen=True)
class KleinComponents(EditorComponents):
    blocks = BlockSpec(KLEIN.name, ("double_blocks", "single_blocks"), exact=("txt_",))

    texts: dict[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        check_model(KLEIN, self.model)
        check_reads(KLEIN, self.model, "reference_latents", torch.zeros(1, KLEIN.vae_form[1], 1, 1))
        check_encoders(self.spec, self.text_encoder, self.vae)
        if not isinstance(self.text_encoder.cond_stage_model, Flux2TEModel):
            raise self.spec.refuse_text_encoder("it was loaded as another model's")

    @cached_property
    def spec(self) -> ModelSpec:
        return spec_of(layers_of(self.model))

    def condition(self, pictures: list[Array], prompt: str, settings: SamplerSettings) -> tuple[Any, Any]:
        """Positive and negative. Pictures keep their size, so that the edit lies exactly on the first."""
        references = {"reference_latents": [sampling.encode(self.vae, picture[None]) for picture in pictures]}
        positive = node_helpers.conditioning_set_values(self._encoded(prompt), references)
        if settings.cfg == 1:
            return positive, positive
        return positive, node_helpers.conditioning_set_values(self._encoded(""), references)

    def edit(
        self, conditioning: tuple[Any, Any], settings: SamplerSettings, seed: int, on_step: OnStep = silent
    ) -> Array:
        """The first picture, edited, at exactly its own size."""
        return sampling.decode(self.vae, sample_sheet(self.model, *conditioning, settings, seed, on_step))[0]

    def _encoded(self, text: str) -> Any:
        """The encoder sees no pictures, so a retry or the next still need not bring its 8 GB back to the card."""
        if text not in self.texts:
            if len(self.texts) == TEXTS_HELD:
                del self.texts[next(iter(self.texts))]
            self.texts[text] = self.text_encoder.encode_from_tokens_scheduled(self.text_encoder.tokenize(text))
        return self.texts[text]


def sample_sheet(
    model: Any, positive: Any, negative: Any, settings: SamplerSettings, seed: int, on_step: OnStep = silent
) -> Tensor:
    sheet = positive[0][1]["reference_latents"][0]
    sigmas = sigmas_for(settings.steps, tokens=math.prod(sheet.shape[2:]))
    return sampling.sample(model, positive, negative, sheet, settings, seed, on_step, sigmas=sigmas)
