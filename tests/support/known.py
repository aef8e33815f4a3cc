"""A try-on in the miniature world, enlarged, with every network's answer known."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from boomvvt_core.config import TryOnConfig
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature import world
from boomvvt_core.miniature.wardrobe import SLEEVES, Top
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.layout import GUIDED
from boomvvt_core.pipeline.edit_area import measured_area
from boomvvt_core.pipeline.try_on import TryOnPipeline
from boomvvt_core.pose.keypoints import to_entries
from support.clips import encode
from support.flawed import flawed
from support.stand_ins import ReplayBackbone, ReplayEditor

SCALE = 3


class _TrueTracker:
    """Asked for the old garment and then the new, in a window that it knows by its background."""

    file = Path(__file__)

    def __init__(self, known, backbone):
        self.known = known
        self.backbone = backbone

    def follow(self, pictures, seeds):
        alike = [each for each in self.backbone.requests if each.source[len(each.overlap) :].shape == pictures.shape]
        request = min(alike, key=lambda each: np.abs(each.source[-len(pictures) :].astype(int) - pictures).mean())
        truth = self.known.old if np.array_equal(pictures, request.source[-len(pictures) :]) else self.known.new
        for index, frame in enumerate(request.frames[-len(pictures) :]):
            yield index, request.view.mask(truth(frame), self.known.size)

    def find(self, first, mask, picture):
        return mask


@dataclass
class KnownTryOn:
    take: world.Take
    top: Top
    folder: Path
    size = SCALE * world.SIZE[0], SCALE * world.SIZE[1]

    @classmethod
    def numbered(cls, number, old_sleeve, new_sleeve, folder, frames=3, **scene):
        rng = np.random.default_rng([world.UNSEEN, number])
        take = world.Take.random(rng, frames, post_share=0)
        take = replace(take, scene=replace(take.scene, **scene))
        take = replace(take, worn=replace(take.worn, sleeve=SLEEVES[old_sleeve]))
        known = cls(take, replace(Top.random(rng, unlike=take.worn), sleeve=SLEEVES[new_sleeve]), folder)
        lossless = {"codec": "libx264rgb", "options": {"crf": "0"}, "pix_fmt": "rgb24"}
        encode(folder / "source.mp4", [known.source(frame) for frame in range(frames)], **lossless)
        return known

    def source(self, frame):
        return _enlarged(self.take.picture(frame))

    def answer(self, frame):
        return _enlarged(self.take.picture(frame, self.top))

    def old(self, frame):
        return _enlarged(self.take.garment(frame))

    def new(self, frame):
        return _enlarged(self.take.garment(frame, self.top))

    def part(self, frame, top, part):
        return _enlarged(self.take.parts(frame, top) == part)

    @property
    def clip(self):
        return open_clip(str(self.folder / "source.mp4"))

    def config(self, **settings):
        frames = range(self.take.scene.frames)
        poses = to_entries(list(self.take.subject.detected[:, None]), world.SIZE)
        region = np.array([self.old(frame) for frame in frames])
        return TryOnConfig(poses=poses, region=region, megapixels=0.25, **settings)

    @property
    def photo(self):
        return _enlarged(world.product_photo(self.top))

    def pipeline(self, stills=None, layout=GUIDED):
        backbone = ReplayBackbone(self.answer, replace(window_spec_of(layout), smallest_area=0))
        editor = ReplayEditor(stills or self.answer, panel=(432, 576))
        pipeline = TryOnPipeline(editor, backbone, cache_dir=self.folder / "cache")
        pipeline.models.tracker = lambda config: _TrueTracker(self, backbone)
        return pipeline

    def run(self, made=None, stills=None, spec=None, **settings):
        config = self.config(**settings)
        pipeline = self.pipeline(stills)
        backbone = self.backbone = pipeline.models.video_backbone
        backbone.spec = spec or backbone.spec
        keyframes = pipeline.edit_keyframes(pipeline.analyse(self.clip, config), self.photo, config)
        backbone.answer = lambda frame: flawed(
            (made or self.answer)(frame), self.old(frame) | self.new(frame), keyframes.subject.skeleton(frame), frame
        )
        seeds = {frame: (self.old(frame), self.new(frame)) for frame in keyframes.frames}
        area = replace(measured_area(keyframes, None), seeds=seeds)
        return pipeline.composite(pipeline.sample_video(keyframes, area, config), config)


def _enlarged(picture):
    return picture.repeat(SCALE, 0).repeat(SCALE, 1)
