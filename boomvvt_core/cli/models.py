"""The diffusion models of a job: settled and checked at the start, and loaded one stage at a time."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..host import catalogue, kinds, limits, startup
from ..host.catalogue import ModelFile
from ..host.lora_keys import Layers, convert, read_lora
from ..host.miniature_files import file_of
from ..pipeline.planning import Framing
from ..pipeline.video_loras import VideoLoras
from ..video.layout import MASK_FREE, NAMED
from ..video.recipe import FEWEST_UNDISTILLED, Route, choose_route, video_recipe
from .downloads import obtain

if TYPE_CHECKING:  # these import ComfyUI, which a dry run does without
    from ..host.qwen import ImageModels
    from ..host.wan import VideoModels


class Models:
    def __init__(self, options: Namespace) -> None:
        self.options, self.tiny = options, options.models == "tiny"
        self.try_on_lora, appearance, location = (
            read_lora(path) if path else None
            for path in (options.try_on_lora, options.appearance_lora, options.location_lora)
        )
        if self.tiny and options.route == Route.MASK_FREE and not (appearance or location):
            appearance, location = read_lora(file_of("appearance")), read_lora(file_of("location"))
        self.video_loras = VideoLoras(appearance, location, layout_name=options.layout)
        lora_layout = self.video_loras.layout if self.video_loras.weighted else None
        if lora_layout is None and options.route == Route.MASK_FREE and options.dry_run:  # a plan needs no LoRA
            lora_layout = NAMED.get(options.layout, MASK_FREE)
        self.route, self.layout = choose_route(Route(options.route), lora_layout, options.clothes_only)
        self.steps = video_recipe(self.route, options.steps, distilled=True).steps
        self.speed_lora = self.steps < FEWEST_UNDISTILLED["video"] and not options.distillation_merged
        self.framing = Framing(options.megapixels, crop=not options.whole_frame)
        self.limits = limits.MINIATURE_VIDEO if self.tiny else limits.Limits()

    @property
    def needs(self) -> list[ModelFile]:
        return self.image_needs + self.video_needs

    @property
    def image_needs(self) -> list[ModelFile]:
        model = [catalogue.IMAGE_MODEL] * (not self.options.image_model)
        return [] if self.tiny else [*model, *catalogue.IMAGE_ENCODERS, catalogue.IMAGE_SPEED_LORA]

    @property
    def video_needs(self) -> list[ModelFile]:
        model = [catalogue.VIDEO_MODEL] * (not self.options.video_model)
        return [] if self.tiny else [*model, *catalogue.VIDEO_ENCODERS, *[catalogue.VIDEO_SPEED_LORA] * self.speed_lora]

    def fetch(self, needed: list[ModelFile]) -> dict[ModelFile, Path]:
        """The user's own files are checked before anything is downloaded, and the rest once they are there."""
        startup.add_to_path(startup.require_comfyui())
        self.check({})
        paths = obtain(needed, self.options.yes)
        self.check(paths)
        return paths

    def check(self, paths: dict[ModelFile, Path]) -> None:
        """From the headers of the files known so far, so that a wrong video model is not found after the try-on."""
        for file in self.needs:
            if file in paths:
                kinds.layers_in(paths[file])
        for kind, given in ((kinds.IMAGE, self.options.image_model), (kinds.VIDEO, self.options.video_model)):
            if path := given or paths.get(kind.model_file):
                self._check_loras(kind, kinds.check_file(kind, path))

    def check_miniature(self) -> None:
        from ..host import miniature

        self._check_loras(kinds.IMAGE, kinds.layers_of(miniature.image_model()))
        self._check_loras(kinds.VIDEO, kinds.layers_of(miniature.video_model()))

    def _check_loras(self, kind: kinds.Kind, layers: Layers) -> None:
        video = self.video_loras.appearance, self.video_loras.location
        for lora in filter(None, video if kind is kinds.VIDEO else [self.try_on_lora]):
            convert(lora, layers, kind.name)

    def load_image_models(self, paths: dict[ModelFile, Path], for_try_on: bool = True) -> "ImageModels":
        from ..host import loading, loras, miniature

        if self.tiny:
            models = miniature.image_models()
        else:
            models = loading.load_image_models(
                self.options.image_model or paths[catalogue.IMAGE_MODEL],
                paths[catalogue.IMAGE_TEXT_ENCODER],
                paths[catalogue.IMAGE_VAE],
                paths[catalogue.IMAGE_SPEED_LORA],
            )
        if lora := self.try_on_lora or (self.tiny and for_try_on and read_lora(file_of("try-on"))):
            return replace(models, model=loras.apply_loras(models.model, kinds.IMAGE, [(lora, 1)]))
        return models

    def load_video_models(self, paths: dict[ModelFile, Path]) -> "VideoModels":
        from ..host import loading, loras, miniature

        if self.tiny:
            models = miniature.video_models()
        else:
            models = loading.load_video_models(
                self.options.video_model or paths[catalogue.VIDEO_MODEL],
                paths[catalogue.VIDEO_TEXT_ENCODER],
                paths[catalogue.VIDEO_VAE],
                paths[catalogue.CLIP_VISION],
                paths.get(catalogue.VIDEO_SPEED_LORA),
            )
        if self.route is Route.GUIDED:
            return models
        return replace(
            models, model=loras.apply_loras(models.model, kinds.VIDEO, self.video_loras.weighted, self.layout)
        )


def load_image_encoders(tiny: bool, paths: dict[ModelFile, Path]) -> "ImageModels":
    from ..host import loading, miniature
    from ..host.qwen import ImageModels

    if tiny:
        return ImageModels(None, miniature.image_text_encoder(), miniature.vae())
    return loading.load_image_models(None, paths[catalogue.IMAGE_TEXT_ENCODER], paths[catalogue.IMAGE_VAE], None)


def load_video_encoders(tiny: bool, paths: dict[ModelFile, Path]) -> "VideoModels":
    from ..host import loading, miniature, small
    from ..host.wan import VideoModels

    if tiny:
        return VideoModels(None, miniature.video_text_encoder(), miniature.vae(), small.clip_vision())
    text_encoder, vae, clip_vision = (paths[file] for file in catalogue.VIDEO_ENCODERS)
    return loading.load_video_models(None, text_encoder, vae, clip_vision, None)
