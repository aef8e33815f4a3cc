"""The VideoBackbone: from the published files, from the miniature's, or from a graph's loader nodes.

Whatever imports ComfyUI is imported once that has been started. A plan needs none of it.
"""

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
from ...host.lora_keys import read_lora
from ...host.model_files import ModelFile, path_of
from ...host.sampler_settings import SamplerSettings
from ...progress import OnStep
from ..base import VideoBackbone, WindowRequest, WindowSpec
from ..family import Plugged
from ..from_files import Loaded, ModelSource
from ..model_config import ModelConfig, refuse_settings
from ..tiny.parts import TINY_WINDOW_AREA, file_of
from .controls import window_spec_of
from .inputs import ModelInputs, WindowPixels, build_inputs, reference_picture
from .latents import GEOMETRY
from .layout import NAMED, Layout
from .lora_roles import check_roles
from .sparse import tokens_touching
from .spec import CLIP_VISION, VIDEO_ENCODERS, WAN, choose_route, step_flops, video_settings
from .video_loras import VideoLoras

if TYPE_CHECKING:
    from .components import WanComponents


class WanAnimate(VideoBackbone):
    """Takes the options of ModelConfig."""

    largest_area: int | None = None
    has_faces = True

    def __init__(self, **options: Any) -> None:
        self.options = ModelConfig(**options)
        refuse_settings(self.options, WAN.name, "low_noise_model")
        self.needs_gpu = not self.options.allow_cpu
        self.source = ModelSource(WAN, self.options.video_model, self.options.distillation_merged)
        files = self.options.appearance_lora, self.options.location_lora
        appearance, location = (read_lora(file) if file else None for file in files)
        self._loras = VideoLoras(appearance, location, layout_name=self.options.layout)
        self._loaded = Loaded["WanComponents"]()

    def window_spec(self, config: TryOnConfig) -> WindowSpec:
        return window_spec_of(self.layout(config), self.largest_area, self.settings(config).steps)

    def describe(self, config: TryOnConfig) -> str:
        steps = "sparse steps" if config.sparse else "steps"
        return f"{self.route(config)} route, {self.settings(config).steps} {steps}"

    def flops(self, frames: int, size: Size, continues: bool, config: TryOnConfig) -> float:
        """At full steps, and with one keyframe on the mask-free route."""
        latents = GEOMETRY.latents(frames) + (self.layout(config).appended != "none")
        return self.settings(config).passes * step_flops(latents * GEOMETRY.tokens_in(size))

    def encode_prompt(self, reference: Array, config: TryOnConfig) -> Any:
        components = self.components(config)
        return components.with_reference(components.text, reference_picture(self.layout(config), reference))

    def sample(self, request: WindowRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> Array:
        components = self.components(config).tuned(config.autotune)
        inputs = build_inputs(self.layout(config), WindowPixels.of(request), components.encode)
        if config.sparse:
            inputs = replace(inputs, wanted=tokens_touching(request.reach, len(request.overlap)))
        return components.decode(self.denoise(inputs, prompt, seed, config, on_step))

    def denoise(self, inputs: ModelInputs, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> Tensor:
        """Each shortcut gives way to core's own where this ComfyUI does not bear it out."""
        from .self_check import Hook, is_proven

        if inputs.wanted is not None and not is_proven(Hook.SPARSE):
            inputs = replace(inputs, wanted=None)
        faces_once = inputs.faces is not None and is_proven(Hook.FACES_ONCE)
        components = self.components(config).tuned(config.autotune)
        return components.sample(prompt, inputs, self.settings(config), seed, on_step, faces_once)

    def loras(self, config: TryOnConfig) -> VideoLoras:
        return self._loras

    def lora_layout(self, config: TryOnConfig) -> Layout | None:
        loras = self.loras(config)
        return loras.layout if loras.weighted else None

    def route(self, config: TryOnConfig) -> Route:
        return choose_route(config.route, self.lora_layout(config), config.clothes_only)[0]

    def layout(self, config: TryOnConfig) -> Layout:
        known = self.lora_layout(config) or NAMED.get(self.options.layout)  # a plan needs no LoRA
        _, layout = choose_route(self.route(config), known, config.clothes_only)
        return layout if self.has_faces else layout.without_faces()

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        steps = config.steps_or_draft(config.steps)
        return video_settings(self.route(config), steps, distilled=True)  # lightx2v is loaded if need be

    def cache_key(self, config: TryOnConfig) -> Any:
        code = code_key("models.wan_animate.backbone")
        shortcuts = config.sparse, config.autotune
        return code, self.components(config).identity, self.settings(config), self.layout(config), shortcuts

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return self.source.required_files(self.settings(config).steps, VIDEO_ENCODERS)

    def check(self, config: TryOnConfig) -> None:
        if config.route is Route.MASK_FREE and self.lora_layout(config) is None:
            raise UserError(
                "The mask-free route needs the Appearance and Location LoRAs. Load them with the BooM-VVT video LoRA "
                "loader (--appearance-lora and --location-lora), or choose the guided route."
            )
        if self.route(config) is Route.MASK_FREE and self.loras(config).weighted:
            check_roles(self.loras(config))
        self._check_weights(config)
        if self.needs_gpu and not startup.has_accelerator():
            return  # the job is about to be refused
        self._start()
        from .self_check import check_hooks

        check_hooks(self.layout(config))

    def components(self, config: TryOnConfig) -> "WanComponents":
        key = self.source.speed_lora(self.settings(config).steps), self.route(config)
        return self._loaded.get(key, lambda: self._load(config))

    def release(self) -> None:
        self._loaded.release()

    def load_base(self, steps: int) -> "WanComponents":
        """Without the Appearance and Location LoRAs."""
        encoders = self.load_encoders()
        return replace(encoders, model=self.source.load(steps), origin=key_of(self.source.path, encoders.origin))

    def load_encoders(self) -> "WanComponents":
        text_encoder, vae, origin = self.source.load_encoders()
        from ...host.loading import load_clip_vision
        from .components import WanComponents

        vision = path_of(CLIP_VISION)
        return WanComponents(None, text_encoder, vae, load_clip_vision(vision), key_of(origin, vision))

    def _start(self) -> None:
        startup.start(dynamic_vram=True)

    def _check_weights(self, config: TryOnConfig) -> None:
        self.source.check(self.required_files(config), [lora for lora, _ in self.loras(config).weighted])

    def _load(self, config: TryOnConfig) -> "WanComponents":
        base = self.load_base(self.settings(config).steps)
        from ...host.loras import apply_loras

        if self.route(config) is Route.GUIDED:
            return base
        return replace(base, model=apply_loras(base.model, WAN, self.loras(config).weighted, self.lora_layout(config)))


class TinyWanAnimate(WanAnimate):
    """The miniature needs no speed LoRA, and brings its own LoRAs for the mask-free route."""

    largest_area = TINY_WINDOW_AREA
    has_faces = False

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.needs_gpu = False

    def loras(self, config: TryOnConfig) -> VideoLoras:
        return self._own_loras if config.route is Route.MASK_FREE and not self._loras.weighted else self._loras

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []

    def release(self) -> None:
        """It is a few megabytes."""

    def load_base(self, steps: int) -> "WanComponents":
        encoders = self.load_encoders()
        from .networks import tiny_video_model

        return replace(encoders, model=tiny_video_model())

    def load_encoders(self) -> "WanComponents":
        self._start()
        from ..tiny.vae import tiny_vae
        from ..wan_base.networks import tiny_video_text_encoder
        from .components import WanComponents
        from .networks import small_clip_vision

        return WanComponents(None, tiny_video_text_encoder(), tiny_vae(), small_clip_vision(), "tiny")

    @cached_property
    def _own_loras(self) -> VideoLoras:
        return replace(
            self._loras, appearance=read_lora(file_of("appearance")), location=read_lora(file_of("location"))
        )

    def _start(self) -> None:
        startup.start()

    def _check_weights(self, config: TryOnConfig) -> None:
        self.components(config)


class LoadedWanAnimate(WanAnimate):
    """On networks that the caller has loaded, and goes on owning."""

    def __init__(self, components: "WanComponents", distillation: Distillation) -> None:
        from ...host.loras import lora_layout, without_our_loras

        super().__init__(allow_cpu=True)
        self.distillation = distillation
        self.largest_area = components.largest_area
        self.has_faces = components.has_faces
        self._lora_layout = lora_layout(components.model)
        # The LoRAs have never seen the guided route's inputs.
        bare = replace(components, model=without_our_loras(components.model))
        self._by_route = {Route.MASK_FREE: components, Route.GUIDED: bare}

    @classmethod
    def of(cls, plugged: Plugged) -> Self:
        from .components import WanComponents

        if plugged.low_noise_model:
            raise UserError(f"{WAN.name} has no second expert. Disconnect `low_noise_model`.")
        networks = plugged.model.model, plugged.text_encoder, plugged.vae, plugged.clip_vision
        return cls(WanComponents(*networks, plugged.origin), plugged.distillation(WAN))

    def lora_layout(self, config: TryOnConfig) -> Layout | None:
        return self._lora_layout

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        return video_settings(
            self.route(config),
            config.steps_or_draft(config.steps),
            self.distillation.found,
            f"{self.distillation.reason} ",
        )

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []

    def components(self, config: TryOnConfig) -> "WanComponents":
        return self._by_route[self.route(config)]

    def _check_weights(self, config: TryOnConfig) -> None:
        from .components import runs_as_written

        self.settings(config)
        if config.sparse and not runs_as_written(self.components(config).model):
            raise UserError(
                "Sparse steps do not work with torch.compile, context windows or another pack's forward pass. "
                "Take that node off the model, or switch `sparse` off."
            )
