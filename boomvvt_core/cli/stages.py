"""The diffusion stages, each for every garment in turn, so that each large model is loaded once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from ..errors import Refusal
from ..host.catalogue import ModelFile
from ..host.loading import release_models
from ..kept.store import Store
from ..media.clip import open_clip
from ..pipeline.areas import measured_area
from ..pipeline.dressing import Dressing, check_rerolls, dress_keyframes
from ..pipeline.keyframes import Keyframes
from ..pipeline.sampling import Sampling, VideoSampler
from ..progress import Progress
from ..region.edit_area import EditArea
from ..report.take import Take
from .analysis import load_sam
from .models import Models
from .orders import Order
from .reporting import Reporter
from .terminal import say
from .wishes import Wishes

Result = TypeVar("Result")


@dataclass(frozen=True)
class Stages:
    wishes: Wishes
    models: Models
    paths: dict[ModelFile, Path]
    store: Store
    progress: Progress
    reporter: Reporter | None
    carries_on: bool  # past a garment that fails
    failures: dict[str, str] = field(default_factory=dict)  # why, by photo

    def run(self, keyframes: Keyframes, orders: list[Order]) -> None:
        check_rerolls(keyframes, self.wishes.reroll)
        dressed = self._dress(keyframes, orders) if orders else {}
        release_models()
        areas = self._measure(dressed) if dressed else {}
        release_models()
        if areas:
            self._sample(dressed, areas)

    def _dress(self, bare: Keyframes, orders: list[Order]) -> dict[Order, Keyframes]:
        if not bare.undressed and not self.wishes.layers:
            return dict.fromkeys(orders, bare)
        bare = bare.decoded(self.store.workspace)  # once for all the garments
        models, how = self.models.load_image_models(self.paths), Dressing(seed=self.models.options.seed)

        def dress(order: Order) -> Keyframes:
            layers = [(order.garment(), replace(how, reroll=self.wishes.reroll))] * bool(bare.undressed)
            layers += [(garment, replace(how, category=category)) for category, garment in self.wishes.layers]
            keyframes = bare
            for garment, way in layers:
                keyframes = dress_keyframes(keyframes, garment, models, way, self.store, self.progress)
            return keyframes

        return self._for_each(orders, "Keyframes", dress)

    def _measure(self, dressed: dict[Order, Keyframes]) -> dict[Order, EditArea]:
        sam = load_sam(self.models.options, self.paths)
        return self._for_each(
            list(dressed), "Outline", lambda o: measured_area(dressed[o], sam, self.progress, self.store)
        )

    def _sample(self, dressed: dict[Order, Keyframes], areas: dict[Order, EditArea]) -> None:
        models, options = self.models, self.models.options
        how = Sampling(
            models.route, options.seed, models.steps, options.distillation_merged, options.clothes_only, models.framing
        )
        how = replace(how, redo=self.wishes.redo, sparse=options.sparse)
        sampler = VideoSampler(models.load_video_models(self.paths), how)

        def sample(order: Order) -> None:
            store = Store(self.store.folder)  # its own, or a catalogue would hold every window until its end
            render = sampler.run(dressed[order], areas[order], store, self.progress)
            outputs = order.outputs
            outputs.write(replace(render, pasting=self.wishes.pasting), self.progress, order.comment)
            store.finish()
            say(f"Windows: {render}")
            if self.reporter and outputs.report:
                self.reporter.write(Take.of(render, open_clip(str(outputs.video))), outputs.report)

        self._for_each(list(areas), "Video", sample)

    def _for_each(self, orders: list[Order], stage: str, work: Callable[[Order], Result]) -> dict[Order, Result]:
        results = {}
        for number, order in enumerate(orders, 1):
            if self.carries_on:
                say(f"{stage} {number} of {len(orders)}: {order.front}")
            try:
                results[order] = work(order)
            except Refusal as why:
                if not self.carries_on:
                    raise
                self.failures[str(order.front)] = str(why)
                say(f"Skipped {order.front}: {why}")
        return results
