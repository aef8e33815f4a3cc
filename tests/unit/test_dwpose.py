import numpy as np
import onnxruntime
import pytest
import rtmlib

from boomvvt_core.errors import UserError
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.pose.dwpose import DWPose
from boomvvt_core.pose.keypoints import BODY
from boomvvt_core.pose.onnx_package import onnx_package, package_for
from support.marker_graphs import with_dots, write_graphs
from support.scenes import WORN

SCENE = Scene((200, 300), frames=3, turn=0.05, travel=0.2)


def person(frame):
    return with_dots(SCENE.picture(frame, WORN), SCENE, frame)


def frames():
    """One person, nobody, and two people."""
    empty = np.full_like(person(0), 160)
    rows = [(person(0), empty, empty), (empty, empty, empty), (person(1), empty, person(2))]
    return [np.hstack(row) for row in rows]


@pytest.fixture(scope="module", params=[True, False], ids=["batched", "one at a time"])
def graphs(request, tmp_path_factory):
    return write_graphs(tmp_path_factory.mktemp("dwpose"), height=270, whole_body=True, batched=request.param)


def test_graphs_have_the_published_signatures(graphs):
    detector, estimator = (onnxruntime.InferenceSession(p, providers=["CPUExecutionProvider"]) for p in graphs)
    assert [output.shape for output in detector.run(None, {"images": np.zeros((1, 3, 640, 640), "f")})] == [
        (1, 8400, 85)
    ]
    outputs = estimator.run(["simcc_x", "simcc_y"], {"input": np.zeros((1, 3, 384, 288), "f")})
    assert [output.shape for output in outputs] == [(1, 133, 576), (1, 133, 768)]


def test_agrees_with_rtmlib_to_within_a_pixel(graphs):
    detector = rtmlib.YOLOX(str(graphs[0]), score_thr=0.3)
    estimator = rtmlib.RTMPose(str(graphs[1]), (288, 384), to_openpose=True)
    found = DWPose(*graphs, "cpu")(frames())
    assert [len(people) for people in found] == [len(detector(frame)) for frame in frames()] == [1, 0, 2]
    for frame, ours in list(zip(frames(), found, strict=True))[::2]:
        points, scores = estimator(frame, detector(frame))
        assert np.linalg.norm(ours[..., :2] - points, axis=2).max() < 1
        assert np.abs(ours[:, 2:, 2] - scores[:, 2:]).max() < 0.05


def test_finds_the_true_joints_in_openpose_order(graphs):
    (people,) = DWPose(*graphs, "cpu")(frames()[:1])
    assert np.linalg.norm(people[0, BODY, :2] - SCENE.joints(0), axis=1).max() < 2


def test_without_onnxruntime_opencv_finds_the_same_joints_and_the_package_is_named(graphs, monkeypatch, caplog):
    with_runtime = DWPose(*graphs, "cpu")(frames())
    monkeypatch.setattr("boomvvt_core.pose.onnx_graph.find_spec", lambda name: None)
    dwpose = DWPose(*graphs, "cpu")
    np.testing.assert_allclose(np.vstack(dwpose(frames())), np.vstack(with_runtime), atol=1)
    assert "DWPose runs on OpenCV" in caplog.text
    assert f'pip install "{onnx_package()}"' in caplog.text
    with pytest.raises(UserError):
        DWPose(*graphs[::-1], "cpu")


@pytest.mark.parametrize(
    ("toolkits", "platform", "package"),
    [
        (("12.8", None, None), "win32", "onnxruntime-gpu>=1.21,<1.27"),
        (("13.0", None, None), "linux", "onnxruntime-gpu>=1.27"),
        ((None, "7.1", None), "linux", "onnxruntime-migraphx"),
        ((None, "7.1", None), "win32", "onnxruntime-directml"),
        ((None, None, "20250101"), "linux", "onnxruntime-openvino"),
        ((None, None, None), "darwin", "onnxruntime"),
    ],
)
def test_the_package_follows_torchs_build(toolkits, platform, package):
    assert package_for(*toolkits, platform) == package


def test_wrong_and_damaged_graphs_are_refused(graphs, tmp_path):
    with pytest.raises(UserError, match="not a YOLOX person detector"):
        DWPose(*graphs[::-1], "cpu")
    (tmp_path / "cut.onnx").write_bytes(graphs[1].read_bytes()[:500])
    with pytest.raises(UserError, match=r"cut\.onnx is not a readable ONNX model"):
        DWPose(graphs[0], tmp_path / "cut.onnx", "cpu")
