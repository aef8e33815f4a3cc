"""The steps of `boomvvt data` that run the diffusion models or their encoders, and so start ComfyUI."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from ..category import Category
from ..data.caching import cache
from ..data.folders import category_of
from ..data.records import AnalysedClip, Pair, Product, PseudoPair, PseudoVideo
from ..data.step import Step, Work
from ..errors import Refusal
from ..host import catalogue, limits, startup
from ..keyframes.sheet import SHEET_AREA
from ..media.folders import PHOTOS, back_of, files_in
from ..pipeline.planning import Framing
from ..progress import Progress
from ..video.example import Example
from ..video.layout import MASK_FREE, NAMED, STAGE_1
from .data_gathering import Summary, fetched, judge_of, load_sam, made_by, settings_of
from .models import Models, load_image_encoders, load_video_encoders

# What each recipe's examples are made from: the step, and the kind of its lines.
SOURCES: dict[str, tuple[str, Any]] = {
    "try-on": ("pseudo-images", PseudoPair),
    "stage-1": ("clips", AnalysedClip),
    "stage-2": ("pseudo-images", PseudoPair),
    "stage-3": ("pseudo-videos", PseudoVideo),
}


def pseudo_images(options: Namespace, progress: Progress) -> Summary:
    judge, models, pairs = judge_of(options), Models(options), made_by(options, "pairs", "pairs", Pair)
    models.check({})
    startup.start()
    from ..data.pseudo_images import EditJob, Editor, edit_jobs

    step = Step(
        options.set, "pseudo-images", settings_of(options, "models", "image_model", "vlm_model", "seed"), progress
    )

    def prepare() -> Work[EditJob]:
        judge.check()
        editor = Editor(models.load_image_models(fetched(options, models.image_needs), for_try_on=False), judge)
        return lambda job, folder: editor.edit(job, folder, step.random(job))

    return step.run(list(edit_jobs(pairs, options.changes)), prepare)


def pseudo_videos(options: Namespace, progress: Progress) -> Summary:
    judge, models, clips = judge_of(options), Models(options), made_by(options, "clips", "clips", AnalysedClip)
    if models.layout.blacked_out == "nothing":
        raise Refusal(f"{options.appearance_lora} is mask-free. Give the Appearance LoRA as stage 1 left it.")
    products = _garments_in(options, clips) if options.garments else [*clips, *made_by(options, None, "pairs", Pair)]
    models.check({})
    startup.start()
    from ..data.pseudo_videos import Dresser, DressJob, dress_jobs
    from ..pipeline.sampling import Sampling

    names = "models", "image_model", "video_model", "try_on_lora", "appearance_lora", "vlm_model", "region", "sam"
    step = Step(
        options.set,
        "pseudo-videos",
        settings_of(options, *names, "steps", "megapixels", "whole_frame", "seed"),
        progress,
    )

    def prepare() -> Work[DressJob]:
        judge.check()
        paths, how = fetched(options, models.needs), Sampling(steps=models.steps, framing=models.framing)
        dresser = Dresser(
            models.load_image_models(paths), models.load_video_models(paths), load_sam(options), how, judge
        )
        return lambda job, folder: dresser.dress(job, folder, step.random(job))

    # The same clips come first whatever the count, so raising it keeps what is made.
    chosen = sorted(clips, key=lambda clip: step.random(clip).random())[: options.count]
    return step.run(list(dress_jobs(chosen, products, step.random)), prepare)


def _garments_in(options: Namespace, clips: list[AnalysedClip]) -> list[Product]:
    categories = {clip.category for clip in clips}
    only: Category | None = categories.pop() if len(categories) == 1 else None
    products = []
    for photo in files_in(options.garments, PHOTOS):
        if (category := category_of(photo, only)) is None:
            raise Refusal(f"The clips are of several categories. Put {photo} in a folder named {', '.join(Category)}.")
        if not photo.stem.endswith(".back"):
            products.append(Product(id=photo.name, category=category, garment=photo, garment_back=back_of(photo)))
    return products


def latents(options: Namespace, progress: Progress) -> Summary:
    command, kind = SOURCES[options.recipe]
    records, tiny = made_by(options, command, command, kind), options.models == "tiny"
    startup.start()
    from ..data.try_on_examples import try_on_examples
    from ..data.video_examples import VideoStages
    from ..pipeline.examples import VideoExamples

    reach = limits.MINIATURE_VIDEO if tiny else limits.Limits()
    layout = reach.allowing(NAMED.get(options.layout, STAGE_1 if options.recipe == "stage-1" else MASK_FREE))
    settings = settings_of(options, "models")
    if options.recipe != "try-on":
        settings |= settings_of(options, "draws", "windows", "megapixels", "whole_frame", "seed") | asdict(layout)
    step = Step(options.set, options.recipe, settings, progress)

    def prepare_try_on() -> Work[PseudoPair]:
        models = load_image_encoders(tiny, fetched(options, [*catalogue.IMAGE_ENCODERS] * (not tiny)))
        area = limits.MINIATURE_IMAGE.largest_area if tiny else None
        return lambda item, folder: cache(
            try_on_examples(item, models, area or SHEET_AREA), item, folder, options.models, None
        )

    def prepare_stage() -> Work[Any]:
        models = load_video_encoders(tiny, fetched(options, [*catalogue.VIDEO_ENCODERS] * (not tiny)))
        framing = Framing(options.megapixels, crop=not options.whole_frame)
        stages = VideoStages(VideoExamples(models), layout, framing, reach, options.draws, options.windows)
        cut: Callable[..., Iterator[Example]] = getattr(stages, options.recipe.replace("-", "_"))
        return lambda item, folder: cache(cut(item, step.random(item)), item, folder, options.models, layout)

    return step.run(records, prepare_try_on if options.recipe == "try-on" else prepare_stage)
