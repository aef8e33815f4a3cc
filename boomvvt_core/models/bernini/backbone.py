"""The VideoBackbone: from the published files, from small random networks, or from a graph's loader nodes.

Whatever imports ComfyUI is imported once that has been started. A plan needs none of it.
"""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from torch import Tensor

from ...cache.code import code_key
from ...cache.keys import key_of
from ...config import Route, TryOnConfig
from ...errors import UserError
from ...geometry import Array, Size
from ...host import startup
from ...host.distillation import Distillation
from ...host.model_files import ModelFile
from ...host.model_spec import check_file
from ...host.sampler_settings import SamplerSettings
from ...messages import warn_once
from ...progress import OnStep
from ..base import VideoBackbone, WindowRequest, WindowSpec
from ..family import Plugged
from ..from_files import Loaded, ModelSource
from ..model_config import ModelConfig, refuse_settings
from ..tiny.parts import TINY_WINDOW_AREA
from ..wan_base.spec import TEXT_SHAPE, WAN_GEOMETRY
from .checks import check_experts, check_layers, check_names, is_14b
from .inputs import CONTINUING_PROMPT, NEGATIVE_PROMPT, OPENING_PROMPT, prompt_of, references_of, source_of
from .spec import BERNINI, LORA_STRENGTHS, LOW_NOISE, SIZES_1_3B, SIZES_14B, SMALL, WINDOW, bernini_settings

if TYPE_CHECKING:
    from .components import BerniniComponents


class BerniniBackbone(VideoBackbone):
    """All that does not depend on where the networks come from."""

    largest_area: int | None = None

    def __init__(self) -> None:
        self._texts: dict[tuple[str, ...], Any] = {}

    @property
    @abstractmethod
    def has_two_experts(self) -> bool: ...

    @abstractmethod
    def settings(self, config: TryOnConfig) -> SamplerSettings: ...

    @abstractmethod
    def components(self, config: TryOnConfig) -> "BerniniComponents": ...

    def window_spec(self, config: TryOnConfig) -> WindowSpec:
        return replace(WINDOW, steps=self.settings(config).steps, largest_area=self.largest_area)

    def describe(self, config: TryOnConfig) -> str:
        return f"{BERNINI.name} {'14B' if self.has_two_experts else '1.3B'}, {self.settings(config).steps} steps"

    def flops(self, frames: int, size: Size, continues: bool, config: TryOnConfig) -> float:
        """The source's tokens and the references' go through the network beside the video's own."""
        references = 2 if continues else 1
        tokens = (2 * WAN_GEOMETRY.latents(frames) + references) * WAN_GEOMETRY.tokens_in(size)
        sizes = SIZES_14B if self.has_two_experts else SIZES_1_3B
        return self.settings(config).passes * sizes.block_flops(tokens, TEXT_SHAPE[0])

    def encode_prompt(self, reference: Array, config: TryOnConfig) -> dict[str, Any]:
        """All that any window needs, by their words, so that umT5 comes to the card once."""
        components = self.components(config)
        prompts = [OPENING_PROMPT, CONTINUING_PROMPT]
        if self.settings(config).cfg != 1:
            prompts.append(NEGATIVE_PROMPT)
        key = *components.identity, *prompts
        if key not in self._texts:
            self._texts = {key: {prompt: components.encode_text(prompt) for prompt in prompts}}
        return self._texts[key]

    def sample(self, request: WindowRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> Array:
        from ...host import sampling

        vae = self.components(config).tuned(config.autotune).vae
        clips = [source_of(request), *(picture[None] for picture in references_of(request))]
        context = [sampling.encode(vae, clip) for clip in clips]
        texts = prompt[prompt_of(request)], prompt.get(NEGATIVE_PROMPT, [])
        return sampling.decode(vae, self.denoise(context, texts, seed, config, on_step))

    def denoise(
        self, context: list[Tensor], texts: tuple[Any, Any], seed: int, config: TryOnConfig, on_step: OnStep
    ) -> Tensor:
        from .components import sample_window

        experts = self.components(config).tuned(config.autotune).experts
        return sample_window(experts, *texts, context, self.settings(config), seed, on_step)

    def cache_key(self, config: TryOnConfig) -> Any:
        code = code_key("models.bernini.backbone")
        return code, self.components(config).identity, self.settings(config), config.autotune

    def check(self, config: TryOnConfig) -> None:
        refuse_settings(config, BERNINI.name, "clothes_only", "sparse")
        if config.route is Route.GUIDED:
            raise UserError(f"{BERNINI.name} takes no mask, and so has no guided route. Set `route` to auto.")
        self.settings(config)


class Bernini(BerniniBackbone):
    """Takes the options of ModelConfig. It is the 14B, unless `video_model` is the 1.3B."""

    published = BERNINI

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = ModelConfig(**options)
        refuse_settings(self.options, BERNINI.name, "appearance_lora", "location_lora", "layout")
        self.needs_gpu = not self.options.allow_cpu
        self._loaded = Loaded["BerniniComponents"]()

    @cached_property
    def sources(self) -> list[ModelSource]:
        """Of each expert."""
        options = self.options
        spec = self.published
        if options.video_model:
            spec = BERNINI if is_14b(check_file(BERNINI, options.video_model)) else SMALL
        sources = [ModelSource(spec, options.video_model, options.distillation_merged)]
        if spec is BERNINI:
            sources.append(ModelSource(LOW_NOISE, options.low_noise_model, options.distillation_merged))
        else:
            refuse_settings(options, SMALL.name, "low_noise_model")
        return sources

    @property
    def source(self) -> ModelSource:
        return self.sources[0]

    @property
    def has_two_experts(self) -> bool:
        return len(self.sources) == 2

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        """The speed LoRA is loaded if the steps call for it."""
        spec = self.source.spec
        distilled = any(source.is_distilled for source in self.sources)
        return bernini_settings(spec, config, distilled, lora_at_hand=spec.speed_lora_file is not None)

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        steps = self.settings(config).steps
        encoders = BERNINI.text_encoder_file, BERNINI.vae_file
        return list(dict.fromkeys(file for source in self.sources for file in source.required_files(steps, encoders)))

    def check(self, config: TryOnConfig) -> None:
        super().check(config)
        self._check_weights(config)

    def components(self, config: TryOnConfig) -> "BerniniComponents":
        steps = self.settings(config).steps
        speed_loras = tuple(source.speed_lora(steps) for source in self.sources)
        return self._loaded.get(speed_loras, lambda: self._load(steps))

    def release(self) -> None:
        self._loaded.release()

    def _check_weights(self, config: TryOnConfig) -> None:
        for source in self.sources:
            if layers := source.check(self.required_files(config), []):
                check_layers(layers, source.name)
                if self.has_two_experts:
                    check_experts([True, is_14b(layers)])
        if warning := check_names([[source.name] for source in self.sources]):
            warn_once(warning)

    def _load(self, steps: int) -> "BerniniComponents":
        text_encoder, vae, origin = self.source.load_encoders()
        from .components import BerniniComponents

        model = self.source.load(steps, LORA_STRENGTHS[0])
        low_noise_model = self.sources[1].load(steps, LORA_STRENGTHS[1]) if self.has_two_experts else None
        origin = key_of([source.path for source in self.sources], origin)
        return BerniniComponents(model, low_noise_model, text_encoder, vae, origin)


class LightBernini(Bernini):
    published = SMALL


class TinyBernini(Bernini):
    """Two experts with random weights, so it draws noise."""

    largest_area = TINY_WINDOW_AREA

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.needs_gpu = False

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []

    def release(self) -> None:
        """It is a few megabytes."""

    def _check_weights(self, config: TryOnConfig) -> None:
        self.components(config)
        warn_once(f"The tiny {BERNINI.name} has random weights, and draws noise.")

    def _load(self, steps: int) -> "BerniniComponents":
        startup.start()
        from ..tiny.vae import tiny_vae
        from ..wan_base.networks import tiny_video_text_encoder
        from .components import BerniniComponents
        from .networks import tiny_bernini, tiny_low_noise_expert

        return BerniniComponents(tiny_bernini(), tiny_low_noise_expert(), tiny_video_text_encoder(), tiny_vae(), "tiny")


class LoadedBernini(BerniniBackbone):
    """On networks that the caller has loaded, and goes on owning."""

    def __init__(self, components: "BerniniComponents", distillation: Distillation, warning: str | None = None) -> None:
        super().__init__()
        self._components = components
        self.distillation = distillation
        self.warning = warning
        self.largest_area = components.largest_area

    @classmethod
    def of(cls, plugged: Plugged) -> Self:
        from .components import BerniniComponents

        low = plugged.low_noise_model
        experts = [plugged.model, low] if low else [plugged.model]
        warning = check_names([expert.checkpoints for expert in experts])
        networks = plugged.model.model, low.model if low else None, plugged.text_encoder, plugged.vae
        components = BerniniComponents(*networks, plugged.origin)
        if low and low.model.model is plugged.model.model.model:
            raise UserError(f"Both experts are the same model. Connect {LOW_NOISE.model_file.name} to the second.")
        distillations = [plugged.distillation(BERNINI, expert) for expert in experts]
        if len({each.found for each in distillations}) > 1:
            raise UserError("Only one of the two experts has a speed LoRA. Load it on both, or on neither.")
        return cls(components, distillations[0], warning)

    @property
    def has_two_experts(self) -> bool:
        return self._components.low_noise_model is not None

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        spec = BERNINI if self.has_two_experts else SMALL
        return bernini_settings(spec, config, self.distillation.found, why_not=f"{self.distillation.reason} ")

    def components(self, config: TryOnConfig) -> "BerniniComponents":
        return self._components
