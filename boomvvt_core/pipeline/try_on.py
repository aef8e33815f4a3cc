"""The whole job."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch

from ..cache.disk import Cache, bytes_by_clip
from ..config import DEFAULTS, Category, Method, Quality, TryOnConfig
from ..disk_space import check_room
from ..errors import UserError
from ..garment import Garment, read_garment
from ..geometry import Array, View
from ..host import startup
from ..host.fast_dwpose import faster
from ..host.model_files import Consent
from ..masks.edit_area import EditArea
from ..media.clip import Clip
from ..messages import LOG
from ..models.base import ImageEditor, VideoBackbone, WindowSpec
from ..models.model_config import ModelConfig
from ..models.presets import models_of
from ..pose.keypoints import Entries
from ..pose.subject import Subject
from ..progress import Progress, silent
from ..settings import changed_settings, settings_of
from ..spans import in_words
from . import edit_area, garment_mask, job_inputs, keyframe_edit, person, planning, pose, rehearsal, video_sampling
from . import keyframes as keyframe_choice
from .composite import Render
from .cost import Cost, cost_of
from .early_video import EarlyVideo, encodes_early
from .frame_rate import at_rate
from .job_models import JobModels, required
from .keyframes import Keyframes, back_warning
from .passes import PassPlanner, uses_sheets
from .planning import Plan
from .product_photos import ProductPhotos
from .references import with_references_only
from .replay import Replay
from .result import TryOnResult
from .wearers import check_apart, check_large_enough, further_people, wearers_of


class TryOnPipeline:
    """Call it for a whole job, or call its stages one by one. Each stage returns what the next one takes."""

    def __init__(
        self,
        image_editor: ImageEditor | None = None,
        video_backbone: VideoBackbone | None = None,
        *,
        progress: Progress = silent,
        cache_dir: str | Path | None = None,
        download: bool | Consent = False,
        keep_loaded: bool = False,
    ) -> None:
        """Either model may be left out if its stage is not called. docs/python.md describes the options."""
        self.models = JobModels(image_editor, video_backbone, download, keep_loaded)
        self.progress = progress
        self.cache_dir = cache_dir
        self.model_options: dict[str, Any] = {}  # those that chose the models, for a catalogue's labels
        self._cache: Cache | None = None
        self._warned_of_back = False

    @classmethod
    def from_preset(cls, preset: str = "default", **options: Any) -> Self:
        """`options` are the constructor's, and those of ModelConfig."""
        model_options = {name: options.pop(name) for name in settings_of(ModelConfig) if name in options}
        pipeline = cls(*models_of(preset, **model_options), **options)
        pipeline.model_options = changed_settings(ModelConfig(**model_options))
        if preset != "default":
            pipeline.model_options["models"] = preset
        return pipeline

    def __call__(
        self, clip: Any, garment: Any, config: TryOnConfig = DEFAULTS, outputs: Mapping[str, Any] | None = None
    ) -> TryOnResult:
        """Everyone goes through a stage before the next begins, so that each large model is loaded once."""
        wearers = wearers_of(garment, config)
        configs = [wearer.config for wearer in wearers]
        clip = self.prepare(clip, config, outputs=outputs)

        poses = self.detect_poses(clip, config)
        subjects = [self.follow_person(clip, poses, each) for each in configs]
        del poses  # a long clip's are large
        check_apart([(clip, subject) for subject in subjects])
        masks = list(map(partial(self.mask_garment, clip), subjects, configs))
        keyframes = list(map(partial(self.choose_keyframes, clip), subjects, masks, configs))
        keyframes = list(map(self.edit_keyframes, keyframes, [wearer.garment for wearer in wearers], configs))
        areas = list(map(self.measure_edit_area, keyframes, configs))
        encode = encodes_early((outputs or {}).get("video"), len(wearers))
        renders = list(map(partial(self.sample_video, encode=encode), keyframes, areas, configs))
        first, *others = map(self.composite, renders, configs)
        return first.together_with(*others)

    def prepare(
        self, clip: Any, config: TryOnConfig, diffusion: bool = True, outputs: Mapping[str, Any] | None = None
    ) -> Clip:
        """Begin a job: refuse what cannot work, and only then fetch the models. A plan needs no `diffusion`."""
        clip = job_inputs.as_clip(clip, config)
        further = [each for _, each in further_people(config)]
        job_inputs.check_inputs(clip, config)
        for each in further:
            job_inputs.read_layers(each)
        files = rehearsal.as_files(outputs or {})
        written = rehearsal.written_clip(clip, config)
        rehearsal.try_writers(written, files)
        if diffusion and (files or self.models.video_backbone):
            windows = rehearsal.room_for_cache(self.cache_folder, [[(clip, each) for each in (config, *further)]])
            check_room([windows, *rehearsal.room_for_files(written, files)])
        self.models.fetch(config, diffusion=diffusion)
        self.start_job(self.cache_dir)
        if config.has_part:
            LOG.info("The part is %s. Frame numbers count from its first.", in_words([clip.span]))
        return clip

    def start_job(self, cache_dir: str | Path | None) -> None:
        """Let go of the last job's cached work. What its keyframes and results use stays for as long as they do."""
        self.cache_dir = cache_dir
        self._cache = None
        self._warned_of_back = False

    def analyse(self, clip: Any, config: TryOnConfig) -> Keyframes:
        """The four stages that do not depend on the new garment."""
        clip = job_inputs.as_clip(clip, config)
        subject = self.follow_person(clip, self.detect_poses(clip, config), config)
        return self.choose_keyframes(clip, subject, self.mask_garment(clip, subject, config), config)

    def detect_poses(self, clip: Clip, config: TryOnConfig) -> Entries:
        if config.poses is not None:
            return job_inputs.read_poses(config, clip)
        dwpose = self.models.dwpose(config)
        fast = faster(dwpose, self.cache) if config.autotune else None
        return pose.detect_people(clip, dwpose, self.progress, self._cache_for(clip), fast)

    def follow_person(self, clip: Clip, poses: Entries, config: TryOnConfig) -> Subject:
        subject = person.where_worn(person.find_subject(clip, poses, config, self.progress), config)
        check_large_enough(subject)
        return subject

    @torch.inference_mode()
    def mask_garment(self, clip: Clip, subject: Subject, config: TryOnConfig) -> Array:
        masks = job_inputs.read_region(config, clip)
        if masks is not None:
            return garment_mask.region_from_masks(masks, subject, config.category, self.progress)
        sam = self.models.sam(config)
        if sam is None:
            return garment_mask.region_from_pose(subject, config.category, self.progress)
        stride = 1 if config.method is Method.PAPER else config.stride
        cache = self._cache_for(clip)
        return garment_mask.region_from_sam(clip, subject, config.category, sam, stride, self.progress, cache)

    def choose_keyframes(self, clip: Clip, subject: Subject, mask: Array, config: TryOnConfig) -> Keyframes:
        # A draft has the standard job's keyframes, so that its stills can be kept.
        standard = replace(config, quality=Quality.STANDARD)
        spec = self.window_spec(subject, standard) if self.models.video_backbone else None
        keyframes = keyframe_choice.choose_keyframes(clip, subject, mask, config, spec)
        for frame, still in config.still.items():
            keyframes = keyframes.with_still(frame, still)
        LOG.info("Keyframes: %s", str(keyframes))  # a record that is kept must not hold the cache
        return keyframes

    def edit_keyframes(self, keyframes: Keyframes, garment: Any, config: TryOnConfig) -> Keyframes:
        """Put the garment on the keyframes that have no still, and then each layer of `over` on all of them."""
        layers = job_inputs.read_layers(config)
        if keyframes.undressed:
            garment = read_garment(garment, config.back, config.description, config.close_up)
            self._warn_of_back(keyframes, garment)
            keyframes = self.choose_stills(keyframes, config)
        if keyframes.undressed:
            layers.insert(0, (keyframes.category, garment))
        if config.reroll and not layers:
            raise UserError("Every keyframe is a still of your own, so none can be re-rolled. Clear `reroll`.")
        for category, layer in layers:
            keyframes = self.put_on(keyframes, layer, category, config)
            config = replace(config, reroll={})
        return keyframes

    @torch.inference_mode()
    def find_product(self, garment: Garment, config: TryOnConfig) -> ProductPhotos:
        """The garment in its photos, as `put_on` finds it."""
        return ProductPhotos.of(garment, config.category, self.models.sam(config), self.cache, config.crop_photo)

    def choose_stills(self, keyframes: Keyframes, config: TryOnConfig, references_only: bool = False) -> Keyframes:
        """Spare the keyframes that no window needs a still of. Without a backbone, `references_only` says so."""
        if self.models.video_backbone:
            references_only = not self.window_spec(keyframes.subject, config).takes_keyframes
        if not references_only or uses_sheets(required(self.models.image_editor, "image_editor"), config):
            return keyframes
        return with_references_only(keyframes, also=config.reroll)

    @torch.inference_mode()
    def put_on(self, keyframes: Keyframes, garment: Garment, category: Category, config: TryOnConfig) -> Keyframes:
        """One garment, on the keyframes that are not dressed yet. If all are, it is a further layer."""
        editor = self.models.editor(config)
        sam = self.models.sam(config)
        return keyframe_edit.dress_keyframes(
            keyframes, garment, category, editor, config, self._cache_for(keyframes.clip), self.progress, sam
        )

    @torch.inference_mode()
    def measure_edit_area(self, keyframes: Keyframes, config: TryOnConfig) -> EditArea:
        edit_area.check_dressed(keyframes)
        sam = self.models.sam(config)
        area = edit_area.measured_area(keyframes, sam, self.progress, self._cache_for(keyframes.clip) if sam else None)
        return edit_area.with_keep(area, job_inputs.read_keep(config, keyframes.clip))

    @torch.inference_mode()
    def sample_video(self, keyframes: Keyframes, area: EditArea, config: TryOnConfig, encode: bool = False) -> Render:
        """`encode` makes the MP4 meanwhile, for a result that is to be composited with this very `config`."""
        edit_area.check_dressed(keyframes)
        check_room([rehearsal.room_for_cache(self.cache_folder, [[(keyframes.clip, config)]])])
        backbone = at_rate(self.models.backbone(config), keyframes.subject.rate, config)
        return self._windows(keyframes, area, backbone, config, encode)

    def composite(self, render: Render, config: TryOnConfig) -> TryOnResult:
        """Frames are pasted as they are read or saved, so that a long clip never fills the memory."""
        if config is not render.config:
            keep = job_inputs.read_keep(config, render.clip)
            render = replace(render, config=config, keep=render.keep if keep is None else keep)
        return TryOnResult(render, self.progress)

    @torch.inference_mode()
    def paste(self, keyframes: Keyframes, generated: Any, config: TryOnConfig) -> TryOnResult:
        """In place of the two diffusion stages: the garment from another tool's result, finished as our own is."""
        replay = Replay(job_inputs.counterpart_of(keyframes.clip, generated), keyframes.clip)
        keyframes = replay.dressed(keyframes, self.cache.workspace)
        area = self.measure_edit_area(keyframes, config)
        render = self._windows(keyframes, area, replay, replace(config, megapixels=replay.megapixels))
        return self.composite(render, config)

    def plan(self, keyframes: Keyframes, config: TryOnConfig) -> Plan:
        """The windows and boxes that the category's largest garment would need. Loads no diffusion model."""
        spec = self.window_spec(keyframes.subject, config)
        return planning.plan(edit_area.assumed_area(keyframes), spec, config, self.progress)

    def plan_stills(self, keyframes: Keyframes, config: TryOnConfig) -> dict[int, View]:
        """Of keyframes from `choose_stills`: the part of each that the image editor will draw at first."""
        if not keyframes.undressed:
            return {}
        planner = PassPlanner(keyframes, keyframes.category, required(self.models.image_editor, "image_editor"), config)
        return {frame: view for each in planner.first_takes() for frame, view in each.views.items()}

    def plan_cost(self, subject: Subject, planned: Plan, config: TryOnConfig) -> Cost | None:
        return cost_of(planned, self._backbone_for(subject, config), subject.rate, config)

    def window_spec(self, subject: Subject, config: TryOnConfig) -> WindowSpec:
        return self._backbone_for(subject, config).window_spec(config)

    @property
    def cache_folder(self) -> Path:
        return Path(self.cache_dir or startup.cache_folder())

    @property
    def cache(self) -> Cache:
        """This job's hold on the cache."""
        if self._cache is None:
            self._cache = Cache(self.cache_folder)
        return self._cache

    def cached_clips(self) -> dict[Path, int]:
        """The bytes that the cache holds for each clip."""
        return bytes_by_clip(self.cache_folder)

    def clear_cache(self, clip: str | Path | None = None) -> None:
        """Of that clip, or of all. What a result that still exists uses stays."""
        self.start_job(self.cache_dir)
        self.cache.clear(None if clip is None else Path(clip))

    def close(self) -> None:
        """Free the models, and trim the cache. The last job's keyframes cannot be read afterwards."""
        self.models.release()
        if self._cache:
            self._cache.finish()
            self._cache = None

    def _backbone_for(self, subject: Subject, config: TryOnConfig) -> VideoBackbone:
        return at_rate(required(self.models.video_backbone, "video_backbone"), subject.rate, config)

    def _cache_for(self, clip: Clip) -> Cache:
        return self.cache.for_clip(clip.source)

    def _windows(
        self, keyframes: Keyframes, area: EditArea, backbone: VideoBackbone, config: TryOnConfig, encode: bool = False
    ) -> Render:
        tracker = self.models.tracker(config)
        # The render's own, or a catalogue would hold every window until its end.
        cache = Cache(self.cache.folder).for_clip(keyframes.clip.source)
        sample = partial(video_sampling.sample_video, keyframes, area, backbone, config, cache, self.progress, tracker)
        if encode and rehearsal.written_clip(keyframes.clip, config) is keyframes.clip:
            with EarlyVideo(self.composite(Render(keyframes, area, cache), config).render, self.progress) as video:
                sample(video.add)
                render = video.finish()
        else:
            render = sample()
        LOG.info("Windows: %s", str(render))
        return render

    def _warn_of_back(self, keyframes: Keyframes, garment: Garment) -> None:
        if garment.back is not None or self._warned_of_back:
            return
        self._warned_of_back = True
        if warning := back_warning(keyframes.subject):
            LOG.warning("%s Give one with --back, or in a folder put coat.back.jpg beside coat.jpg.", warning)
