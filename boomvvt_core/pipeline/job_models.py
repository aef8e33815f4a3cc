"""A pipeline's networks: checked before any is downloaded, and each loaded once a job."""

from pathlib import Path
from typing import TypeVar

from ..config import TryOnConfig
from ..errors import UserError
from ..host import model_files, startup
from ..host.helper_networks import HelperNetworks
from ..host.model_files import Consent, ModelFile
from ..masks.sam import Sam
from ..masks.tracker import Tracker
from ..models.base import DiffusionModel, ImageEditor, VideoBackbone
from ..pose.dwpose import DWPose

Model = TypeVar("Model", bound=DiffusionModel)


class JobModels:
    def __init__(
        self,
        image_editor: ImageEditor | None,
        video_backbone: VideoBackbone | None,
        download: bool | Consent = False,
        keep_loaded: bool = False,
    ) -> None:
        self.image_editor = image_editor
        self.video_backbone = video_backbone
        self.download = download
        self.keep_loaded = keep_loaded
        self.extra_files: list[ModelFile] = []  # fetched with the job's own, so that the user is asked only once
        self.dwpose_status = ""  # where it last ran
        self._helpers = HelperNetworks()

    def fetch(self, config: TryOnConfig, diffusion: bool = True) -> None:
        """Every file of a job."""
        helpers = []
        if config.poses is None and config.detector is None:
            helpers.append(model_files.DETECTOR)
        if config.poses is None and config.estimator is None:
            helpers.append(model_files.ESTIMATOR)
        if config.uses_sam and config.sam is None:
            helpers.append(model_files.SAM)
        if config.uses_sam and diffusion and self.video_backbone:
            helpers.append(model_files.TRACKER)
        self._fetch(self._diffusion_models if diffusion else [], config, [*helpers, *self.extra_files])

    def dwpose(self, config: TryOnConfig) -> DWPose:
        detector = config.detector or self._path_of(model_files.DETECTOR)
        estimator = config.estimator or self._path_of(model_files.ESTIMATOR)
        self._release_all_but(None)
        dwpose = DWPose(detector, estimator, startup.helper_device().type)
        self.dwpose_status = dwpose.estimator.status
        return dwpose

    def sam(self, config: TryOnConfig) -> Sam | None:
        return self._helpers.sam(config.sam or self._path_of(model_files.SAM)) if config.uses_sam else None

    def tracker(self, config: TryOnConfig) -> Tracker | None:
        return self._helpers.tracker(self._path_of(model_files.TRACKER)) if config.uses_sam else None

    def editor(self, config: TryOnConfig) -> ImageEditor:
        return self._ready(required(self.image_editor, "image_editor"), config)

    def backbone(self, config: TryOnConfig) -> VideoBackbone:
        return self._ready(required(self.video_backbone, "video_backbone"), config)

    def release(self, but: DiffusionModel | None = None) -> None:
        self._helpers.release()
        self._release_diffusion_models(but)

    @property
    def _diffusion_models(self) -> list[DiffusionModel]:
        return [model for model in (self.image_editor, self.video_backbone) if model]

    def _ready(self, model: Model, config: TryOnConfig) -> Model:
        self._release_all_but(model)
        self._helpers.leave_the_card()
        self._fetch([model], config, [])
        return model

    def _fetch(self, models: list[DiffusionModel], config: TryOnConfig, helpers: list[ModelFile]) -> None:
        """The files that are there are checked before anything is downloaded, and the rest once they have come."""
        for model in models:
            model.check(config)
        needed = [*helpers, *(file for model in models for file in model.required_files(config))]
        missing = [file for file in needed if model_files.find(file) is None]
        if any(model.needs_gpu for model in models):
            startup.require_gpu(model_files.listing(missing) if missing else "")
        if missing:
            model_files.obtain(missing, self._consent)
            for model in models:
                model.check(config)

    def _path_of(self, file: ModelFile) -> Path:
        return model_files.obtain([file], self._consent)[file]

    def _consent(self, missing: list[ModelFile]) -> bool:
        if callable(self.download):
            return self.download(missing)
        return self.download or model_files.only_helpers(missing)

    def _release_all_but(self, in_use: DiffusionModel | None) -> None:
        if not self.keep_loaded:
            self._release_diffusion_models(but=in_use)

    def _release_diffusion_models(self, but: DiffusionModel | None) -> None:
        for model in self._diffusion_models:
            if model is not but:
                model.release()


def required(model: Model | None, name: str) -> Model:
    if model is None:
        raise UserError(f"This stage needs the pipeline's `{name}`. Give one, or use TryOnPipeline.from_preset().")
    return model
