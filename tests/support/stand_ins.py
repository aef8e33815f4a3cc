"""Models that are no network: they replay a known answer through the two interfaces."""

import numpy as np

from boomvvt_core.models.base import ImageEditor, VideoBackbone


class ReplayEditor(ImageEditor):
    """`answer` gives a whole frame, dressed, from its number."""

    def __init__(self, answer, panel=(192, 256)):
        self.answer = answer
        self.panel = panel
        self.requests = []

    def panel_size(self, count):
        return self.panel

    def edit(self, request, prompt, seed, config, on_step):
        self.requests.append(request)
        return [view.picture(self.answer(frame)) for frame, view in request.views.items()]


class ReplayBackbone(VideoBackbone):
    def __init__(self, answer, spec):
        self.answer = answer
        self.spec = spec
        self.requests = []

    def window_spec(self, config):
        return self.spec

    def sample(self, request, prompt, seed, config, on_step):
        self.requests.append(request)
        padded = self.spec.geometry.back_and_forth(len(request.frames))
        return np.array([request.view.picture(self.answer(request.frames[index])) for index in padded])
