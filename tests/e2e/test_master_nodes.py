"""Save Master and Combine Renders, in a real ComfyUI."""

import json
from dataclasses import replace

import av
import numpy as np

from boomvvt_core.masks.ops import erode
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.pose.keypoints import to_entries
from support.crowds import GREEN, RED, STAGE, Walker, frame_of
from support.masters import decoded, described, heard, shoot
from support.served import panel_of

WALKERS = Walker(RED, [130] * 4), Walker(GREEN, [350] * 4)
NEW = (40, 70, 230), (235, 215, 40)


def node(kind, **given):
    return {"class_type": kind, "inputs": given}


def test_two_people_in_a_trimmed_part_come_back_in_the_whole_master(server):
    folder = server.base / "input"
    frames = [av.VideoFrame.from_ndarray(frame_of(WALKERS, 0)[0]).reformat(format="yuv422p10le") for _ in range(4)]
    source = shoot(folder / "pair.mov", frames, rate=16, timecode="01:00:00:00", tracks=[("pcm_s24le", "mono")] * 2)
    crowd = np.array([walker.keypoints(0) for walker in WALKERS])
    (folder / "pair.json").write_text(json.dumps(to_entries([crowd] * 2, STAGE)))
    usual = {"method": "views", "count": 1, "frames": "", "area_weight": 0.2, "window": 65}
    prompt = {
        "file": node("LoadVideo", file="pair.mov"),
        "clip": node("Video Slice", video=["file", 0], start_time=1 / 16, duration=2 / 16, strict_duration=False),
        "poses": node("PosesFromFile", video=["clip", 0]),
        "both": node("BoomVVTCombine", whole_clip=True, render=["paste0", 1], **{"others.other0": ["paste1", 1]}),
        "alone": node("BoomVVTCombine", whole_clip=False, render=["paste0", 1]),
        "mp4": node("SaveVideo", video=["both", 0], filename_prefix="pair", format="auto", codec="auto"),
        "video": node("BoomVVTSaveMaster", render=["both", 1], content="video", filename_prefix="pair/master"),
        "layer": node("BoomVVTSaveMaster", render=["alone", 1], content="layer", filename_prefix="pair/master"),
    }
    for n, colour in enumerate(NEW):
        walkers = [*WALKERS[:n], replace(WALKERS[n], top=replace(RED, colour=colour)), *WALKERS[n + 1 :]]
        write_frames([frame_of(walkers, 0)[0]] * 2, 16, folder / f"pair{n}.mp4")
        person = {"video": ["clip", 0], "poses": [f"person{n}", 0], "category": "upper"}
        prompt |= {
            f"made{n}": node("LoadVideo", file=f"pair{n}.mp4"),
            f"person{n}": node("BoomVVTSelectPerson", poses=["poses", 0], person=n + 1),
            f"region{n}": node("BoomVVTGarmentRegion", **person, sam="none", stride=12),
            f"keys{n}": node("BoomVVTKeyframes", **usual | person | {"region": [f"region{n}", 0]}),
            f"paste{n}": node("BoomVVTPasteGarment", keyframes=[f"keys{n}", 0], generated=[f"made{n}", 0], sam="none"),
        }
    result = server.run(prompt)
    master, layer = (
        server.base / panel_of(result, name)["note"].removeprefix("Saved as ") for name in ("video", "layer")
    )

    assert described(master) == described(source) | {"codec": ("prores", "apch"), "colour": (6, 2, 2)}
    assert np.array_equal(heard(master, 1), heard(source, 1))
    assert (described(layer)["timecode"], len(decoded(layer)), len(decoded(layer)[0])) == ("01:00:00:01", 2, 4)
    for video in (master, *server.saved(result, "mp4")):
        for walker, colour in zip(WALKERS, NEW, strict=True):
            cloth = erode((frame_of(WALKERS, 0)[0] == walker.top.colour).all(axis=2), 3)
            worn = [np.median(picture[cloth], axis=0) for picture in open_clip(str(video)).frames()]
            np.testing.assert_allclose(worn, [walker.top.colour, colour, colour, walker.top.colour], atol=8)


def test_the_page_offers_another_socket_and_joins_either_kind_of_render(page):
    linked = page.evaluate("""async () => {
        app.graph.clear();
        const kinds = ["PasteGarment", "PasteGarment", "Combine", "SaveMaster", "SaveMaster"];
        const [first, second, combine, both, alone] = kinds.map((kind) => LiteGraph.createNode("BoomVVT" + kind));
        for (const each of [first, second, combine, both, alone]) app.graph.add(each);
        first.connect(1, combine, "render");
        second.connect(1, combine, "others.other0");
        combine.connect(1, both, "render");
        first.connect(1, alone, "render");
        await new Promise(requestAnimationFrame);
        const sockets = (each) => each.inputs.filter((input) => !input.widget);
        return [combine, both, alone].map((each) => sockets(each).map((input) => input.link != null));
    }""")
    assert linked == [[True, True, False], [True], [True]]
