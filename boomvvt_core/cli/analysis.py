"""From a clip to its keyframes, as the options say. Needs no ComfyUI."""

from argparse import Namespace
from pathlib import Path

import torch

from ..category import Category
from ..geometry import Array
from ..host import catalogue, startup
from ..host.catalogue import ModelFile
from ..kept.store import Store
from ..media.clip import Clip, open_clip
from ..media.photo import read_photo
from ..pipeline import regions
from ..pipeline.keyframes import (
    Choice,
    Keyframes,
    Method,
    check_shows_person,
    check_still,
    choose_keyframes,
    replace_keyframe,
)
from ..pipeline.people import detect_people, find_cast, find_subject, subject_of
from ..pose.dwpose import DWPose
from ..pose.keypoints import Entries, is_chosen, read_entries
from ..pose.subject import Subject
from ..progress import Progress
from ..region.sam import Sam
from ..typed_lists import parse_numbers
from ..video.layout import Layout
from .terminal import say


class Analysis:
    """Construction reads every input that it was given, so that a bad one is refused before any model is fetched."""

    def __init__(self, options: Namespace, progress: Progress, clip: Clip | None = None) -> None:
        self.options, self.progress = options, progress
        self.category, self.frames = Category(options.category), parse_numbers(options.frames)
        self.also = parse_numbers(options.also, "people")
        self.clip = clip or open_clip(str(options.clip))
        self.masks = None if options.region in ("sam", "pose") else open_clip(options.region)
        self.stills = {}
        for number, file in options.still:
            for frame in parse_numbers(number):
                self.stills[frame] = check_still(self.clip, frame, read_photo(Path(file)))
        self.subject = None
        if options.poses:
            self.subject = self._follow(read_entries(options.poses))
        if root := startup.find_comfyui():
            startup.add_to_path(root)

    @property
    def needs(self) -> list[ModelFile]:
        pose = [] if self.subject else [catalogue.DETECTOR, catalogue.ESTIMATOR]
        return pose + [catalogue.SAM] * (self.options.region == "sam" and not self.options.sam)

    def keyframes(self, paths: dict[ModelFile, Path], layout: Layout, store: Store | None = None) -> Keyframes:
        options, subject = self.options, self.subject or self._detect(paths, store)
        for frame in (*self.frames, *self.stills):
            check_shows_person(subject, frame)
        window = min(layout.window, Choice.window)
        choice = Choice(Method(options.method), options.count, options.area_weight, self.frames, window)
        keyframes = choose_keyframes(self.clip, subject, self._region(subject, paths, store), self.category, choice)
        for frame, still in self.stills.items():
            keyframes = replace_keyframe(keyframes, frame, still)
        return keyframes

    def _detect(self, paths: dict[ModelFile, Path], store: Store | None) -> Subject:
        dwpose = DWPose(paths[catalogue.DETECTOR], paths[catalogue.ESTIMATOR], torch.cuda.is_available())
        return self._follow(detect_people(self.clip, dwpose, self.progress, store))

    def _follow(self, entries: Entries) -> Subject:
        if is_chosen(entries) and not (self.options.person or self.also):
            return find_subject(self.clip, entries, self.progress)
        cast = find_cast(entries, self.clip, self.progress)
        numbers = cast.numbers(self.options.person, self.also)
        if len(cast.listed) > 1:
            say(f"{cast.describe(numbers)}. Choose with --person, and with --also if two of these are one person.")
        return subject_of(cast, numbers, self.clip)

    def _region(self, subject: Subject, paths: dict[ModelFile, Path], store: Store | None) -> Array:
        if self.masks:
            return regions.region_from_video(self.masks, subject, self.category, self.progress)
        if sam := load_sam(self.options, paths):
            stride = 1 if self.options.method == Method.PAPER else regions.STRIDE
            return regions.region_from_sam(self.clip, subject, self.category, sam, stride, self.progress, store)
        return regions.region_from_pose(subject, self.category, self.progress)


def load_sam(options: Namespace, paths: dict[ModelFile, Path]) -> Sam | None:
    if options.region != "sam":
        return None
    return Sam(options.sam or paths[catalogue.SAM], torch.device("cuda" if torch.cuda.is_available() else "cpu"))
