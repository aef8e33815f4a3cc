"""SAM and the tracker: how often they are loaded, and what the tracker holds."""

import numpy as np
import pytest
import torch

from boomvvt_core.config import TryOnConfig
from boomvvt_core.host import helper_networks, model_files
from boomvvt_core.masks import tracker as tracking
from boomvvt_core.masks.sam import Sam
from boomvvt_core.masks.tracker import Tracker
from boomvvt_core.miniature.mannequin import SHORTS, VEST, Scene
from boomvvt_core.models.presets import models_of
from boomvvt_core.pipeline.job_models import JobModels


@pytest.fixture
def loads(monkeypatch, sam_weights):
    loads = []
    for kind in (Sam, Tracker):

        def noting(self, *given, kind=kind, load=kind.__init__):
            loads.append(kind)
            load(self, *given)

        monkeypatch.setattr(kind, "__init__", noting)
    monkeypatch.setattr(helper_networks, "_SPARE", {})
    return loads


def test_each_is_loaded_once_for_a_catalogue_and_for_a_graphs_nodes(loads, monkeypatch):
    config = TryOnConfig()
    editor, backbone = models_of("tiny")
    models = JobModels(editor, backbone)
    models.sam(config)
    models.editor(config)
    released = []
    monkeypatch.setattr(backbone, "release", lambda: released.append(backbone))
    for _ in range(2):  # a garment's video, and then its report
        models.backbone(config)
        models.tracker(config)
        models.sam(config)
    assert not released
    del models
    later = JobModels(None, None)
    sam = later.sam(config)
    later.tracker(config)
    assert loads == [Sam, Tracker]
    assert JobModels(None, None).sam(config) is not sam  # while `later` may be using it


def test_the_tracker_follows_a_batch_and_lets_go_of_old_frames(sam_weights, monkeypatch):
    monkeypatch.setattr(tracking, "REMEMBERED", 1)
    scene = Scene(frames=3)
    pictures = np.array([scene.picture(frame, [SHORTS, VEST]) for frame in range(3)])
    vests = (pictures != np.array([scene.picture(frame, [SHORTS]) for frame in range(3)])).any(axis=3)
    tracker = Tracker(model_files.path_of(model_files.TRACKER), torch.device("cpu"))
    tracker.batch = 2
    held = []

    def note(_, given, named):
        held.append(len(named["inference_session"].output_dict_per_obj[0]["non_cond_frame_outputs"]))

    tracker.network.register_forward_pre_hook(note, with_kwargs=True)
    masks = dict(tracker.follow(pictures, {0: vests[0]}))
    for index, vest in enumerate(vests):
        assert (masks[index] & vest).sum() > 0.85 * (masks[index] | vest).sum()
    assert held == [0, 0, 1, 1]
