"""The steps of `boomvvt data` that run the diffusion models or their encoders, and so start ComfyUI."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from ..config import DEFAULTS, Category
from ..errors import UserError
from ..host import startup
from ..media.folders import PHOTOS, backs_of, files_in
from ..models.example import Example
from ..models.presets import models_of
from ..models.qwen_edit.spec import IMAGE_ENCODERS
from ..models.wan_animate.layout import MASK_FREE, NAMED, STAGE_1
from ..models.wan_animate.spec import VIDEO_ENCODERS
from ..pipeline.job_models import JobModels
from ..pipeline.try_on import TryOnPipeline
from ..progress import Progress
from ..training.data.caching import cache_examples
from ..training.data.discovery import category_of
from ..training.data.pseudo_videos import Dresser, DressJob, dress_jobs
from ..training.data.records import AnalysedClip, Pair, Product, PseudoPair, PseudoVideo
from ..training.data.step import Step, Work
from .data_gathering import Summary, judge_of, made_by, step_settings
from .downloads import consent, fetch
from .job import chosen_models, config_of
from .option_types import FRAMING

# What each recipe's examples are made from: the step, and the kind of its lines.
SOURCES: dict[str, tuple[str, Any]] = {
    "try-on": ("pseudo-images", PseudoPair),
    "stage-1": ("clips", AnalysedClip),
    "stage-2": ("pseudo-images", PseudoPair),
    "stage-3": ("pseudo-videos", PseudoVideo),
}


def pseudo_images(options: Namespace, progress: Progress) -> Summary:
    judge = judge_of(options)
    qwen, _ = chosen_models(options)
    pairs = made_by(options, "pairs", "pairs", Pair)
    startup.start()
    qwen.check(DEFAULTS)
    from ..training.data.pseudo_images import EditJob, Editor, edit_jobs

    settings = step_settings(options, "models", "image_model", "vlm_model", "seed")
    step = Step(options.set, "pseudo-images", settings, progress)

    def prepare() -> Work[EditJob]:
        judge.check()
        JobModels(qwen, None, consent(options.yes)).editor(DEFAULTS)
        editor = Editor(qwen.load_base(qwen.settings(DEFAULTS).steps), judge)
        return lambda job, folder: editor.edit(job, folder, step.random(job))

    return step.run(list(edit_jobs(pairs, options.changes)), prepare)


def pseudo_videos(options: Namespace, progress: Progress) -> Summary:
    judge = judge_of(options)
    qwen, wan = chosen_models(options)
    config = config_of(options, "region", "sam", "steps", *FRAMING)
    clips = made_by(options, "clips", "clips", AnalysedClip)
    if wan.layout(config).blacked_out == "nothing":
        raise UserError(f"{options.appearance_lora} is mask-free. Give the Appearance LoRA as stage 1 left it.")
    products = _garments_in(options, clips) if options.garments else [*clips, *made_by(options, None, "pairs", Pair)]
    startup.start()
    qwen.check(config)
    wan.check(config)

    names = "models", "image_model", "video_model", "try_on_lora", "appearance_lora", "vlm_model", "region", "sam"
    step = Step(options.set, "pseudo-videos", step_settings(options, *names, "steps", *FRAMING, "seed"), progress)

    def prepare() -> Work[DressJob]:
        judge.check()
        pipeline = TryOnPipeline(qwen, wan, download=consent(options.yes), keep_loaded=True)
        pipeline.models.fetch(replace(config, poses=[]))  # the set has its own
        dresser = Dresser(pipeline, config, judge)
        return lambda job, folder: dresser.dress(job, folder, step.random(job))

    # The same clips come first whatever the count, so raising it keeps what is made.
    chosen = sorted(clips, key=lambda clip: step.random(clip).random())[: options.count]
    return step.run(list(dress_jobs(chosen, products, step.random)), prepare)


def _garments_in(options: Namespace, clips: list[AnalysedClip]) -> list[Product]:
    categories = {clip.category for clip in clips}
    only: Category | None = categories.pop() if len(categories) == 1 else None
    products = []
    for photo, back in backs_of(files_in(options.garments, PHOTOS)).items():
        if (category := category_of(photo, only)) is None:
            raise UserError(
                f"The clips are of several categories. Put {photo} in a folder named {', '.join(Category)}."
            )
        if not photo.stem.endswith(".back"):
            products.append(Product(id=photo.name, category=category, garment=photo, garment_back=back))
    return products


def latents(options: Namespace, progress: Progress) -> Summary:
    command, kind = SOURCES[options.recipe]
    records = made_by(options, command, command, kind)
    qwen, wan = models_of(options.models)
    startup.start()
    from ..training.data.try_on_examples import try_on_examples
    from ..training.data.video_examples import VideoStages
    from ..training.examples import VideoExamples

    layout = NAMED.get(options.layout, STAGE_1 if options.recipe == "stage-1" else MASK_FREE)
    if not wan.has_faces:
        layout = layout.without_faces()
    settings = step_settings(options, "models")
    if options.recipe != "try-on":
        settings |= step_settings(options, "draws", "windows", *FRAMING, "seed") | asdict(layout)
    step = Step(options.set, options.recipe, settings, progress)

    def prepare_try_on() -> Work[PseudoPair]:
        fetch([file for file in qwen.required_files(DEFAULTS) if file in IMAGE_ENCODERS], options.yes)
        encoders = qwen.load_encoders()
        return lambda item, folder: cache_examples(
            try_on_examples(item, encoders, qwen.sheet_area), item, folder, options.models, None
        )

    def prepare_stage() -> Work[Any]:
        fetch([file for file in wan.required_files(DEFAULTS) if file in VIDEO_ENCODERS], options.yes)
        examples = VideoExamples(wan.load_encoders())
        config = config_of(options, *FRAMING)
        stages = VideoStages(examples, layout, config, wan.largest_area, options.draws, options.windows)
        cut: Callable[..., Iterator[Example]] = getattr(stages, options.recipe.replace("-", "_"))
        return lambda item, folder: cache_examples(cut(item, step.random(item)), item, folder, options.models, layout)

    return step.run(records, prepare_try_on if options.recipe == "try-on" else prepare_stage)
