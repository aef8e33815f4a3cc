"""The panels, clicked in headless Chromium under both of ComfyUI's node renderers.

Each test goes on from where the last one stopped, as a user would. They also take the guide's pictures.
"""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.server import event, until
from boomvvt_core.miniature.world import RATE, SIZE, UNSEEN, numbered, product_photo
from boomvvt_core.pose.keypoints import to_entries
from support.browser import SCREENSHOTS, page_of

FRAMES = 21
MARKUP = "<img src=x onerror=window.ran=1><b>bold"
PERSON, KEYFRAMES, TRY_ON, SAMPLER = (
    f"BoomVVT{n}" for n in ("SelectPerson", "Keyframes", "KeyframeTryOn", "VideoSampler")
)
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def two_people(server):
    base = server.base
    (still, _), (turning, top) = (numbered(UNSEEN, number, post_share=0) for number in (2, 14))
    takes = [
        replace(take, wall_seed=5, scene=replace(take.scene, frames=FRAMES, turn=turn, heading=0))
        for take, turn in ((still, 0.1), (turning, 0.55))
    ]
    people = np.stack([take.subject.detected for take in takes], axis=1)
    people[:, 1, :18, 0] += SIZE[0]
    for name in ("two_people", MARKUP):
        write_frames(
            [np.hstack([t.picture(f) for t in takes]) for f in range(FRAMES)], RATE, base / "input" / f"{name}.mp4"
        )
        (base / "input" / f"{name}.json").write_text(json.dumps(to_entries(list(people), (2 * SIZE[0], SIZE[1]))))
    Image.fromarray(product_photo(top)).save(base / "input" / "top.png")


class User:
    def __init__(self, server, page, renderer):
        self.server = server
        self.page = page
        self.renderer = renderer

    def on(self, kind, script, *values):
        return self.page.evaluate(
            f"([kind, ...values]) => ({script})(app.graph.nodes.find(n => n.type === kind), ...values)", [kind, *values]
        )

    def value(self, kind, widget):
        return self.on(kind, "(node, name) => node.widgets.find(w => w.name === name).value", widget)

    def set(self, kind, widget, value):
        self.on(kind, "(node, name, value) => { node.widgets.find(w => w.name === name).value = value }", widget, value)

    def move_to(self, kind):
        move = """node => {
            Object.assign(app.canvas.ds, { scale: 1, offset: [300 - node.pos[0], 160 - node.pos[1]] });
            app.canvas.setDirty(true, true);
        }"""
        self.on(kind, move)
        self.page.wait_for_timeout(500)

    def panel(self, kind):
        self.on(kind, "node => { node.widgets.find(w => w.type === 'boomvvt').element.dataset.kind = node.type }")
        self.move_to(kind)
        return self.page.locator(f".boomvvt[data-kind={kind}]")

    def runs(self, button):
        """Clicks, and returns the history of the job that this starts."""
        with self.page.expect_response("**/api/prompt") as reply:
            button.click()
        result = self.server.wait(reply.value.json()["prompt_id"])
        assert result["status"]["status_str"] == "success", event(result, "execution_error")
        self.page.wait_for_timeout(1000)
        return result

    def runs_to(self, kind):
        return self.runs(self.panel(kind).get_by_role("button", name="Run to here"))

    def photograph(self, kind, name):
        foot = self.panel(kind).bounding_box()
        self.page.mouse.move(0, 500)
        area = {"x": foot["x"] - 30, "y": 120, "width": foot["width"] + 60, "height": foot["y"] + foot["height"] - 118}
        self.page.screenshot(path=SCREENSHOTS / f"{self.renderer}-{name}.png", clip=area)


@pytest.fixture(scope="module", params=["canvas", "vue"])
def user(browser, server, two_people, request):
    folder = server.base / "user" / "default" / "workflows" / "BooM-VVT miniature"
    workflow = json.loads((folder / "Guided try-on.json").read_bytes())
    for node in workflow["nodes"]:
        if node["type"] == "BoomVVTDWPose":
            node.update(type="PosesFromFile", widgets_values=[])
        elif file := {"LoadVideo": "two_people.mp4", "LoadImage": "top.png"}.get(node["type"]):
            node["widgets_values"][0] = file
    with page_of(browser, server, (1100, 1100), vue=request.param == "vue") as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.evaluate("workflow => app.loadGraphData(workflow)", workflow)
        user = User(server, page, request.param)
        for kind in ("BoomVVTGarmentRegion", SAMPLER):
            user.set(kind, "sam", "none")
        user.panel(PERSON)
        assert bool(page.locator(".lg-node .boomvvt").count()) == (request.param == "vue")
        yield user
        assert [error for error in errors if "BooM-VVT" in error] == []


def shown(result, kind):
    (number,) = (number for number, node in result["prompt"][2].items() if node["class_type"] == kind)
    return result["outputs"].get(number, {}).get("boomvvt", [None])[0]


def assert_pictures_load(panel):
    first = panel.locator("img").first
    until(lambda: first.evaluate("image => image.complete"), 30)
    assert first.evaluate("image => image.naturalWidth") > 0


def test_person_is_chosen_by_a_click(user):
    user.runs_to(PERSON)
    panel = user.panel(PERSON)
    assert_pictures_load(panel)
    panel.get_by_label("Person 1").click()
    panel.get_by_label("Person 2").click(modifiers=["Shift"])
    assert (user.value(PERSON, "person"), user.value(PERSON, "also")) == (1, "2")
    panel.get_by_label("Person 2").click()
    assert (user.value(PERSON, "person"), user.value(PERSON, "also")) == (2, "")
    expect(panel.get_by_role("button", pressed=True)).to_contain_text("Person 2")
    user.photograph(PERSON, "person")


def test_picker_shows_its_reasons_and_pins_are_saved(user):
    assert shown(user.runs_to(KEYFRAMES), TRY_ON) is None or user.renderer == "vue"  # by then it is in the cache
    panel = user.panel(KEYFRAMES)
    assert_pictures_load(panel)
    expect(panel.locator("li")).to_contain_text(["view of the front", "view of the back"])
    expect(panel.get_by_label("Frame 20")).to_contain_text("20 back")
    assert panel.locator("path.facing").evaluate("path => path.getBBox().height") > 25
    assert panel.locator("path.score").get_attribute("d").count("L") == FRAMES - 1
    user.photograph(KEYFRAMES, "picker")

    panel.locator(".strip").hover()
    user.page.mouse.wheel(0, 100)
    until(lambda: panel.locator(".strip").evaluate("strip => strip.scrollLeft"), 30)
    assert user.page.evaluate("app.canvas.ds.scale") == 1
    panel.locator("svg").click(position={"x": panel.bounding_box()["width"] - 5, "y": 20})
    assert panel.locator(".strip").evaluate("strip => strip.scrollLeft") > 500
    for frame in (2, 5, 18, 5):
        panel.get_by_label(f"Frame {frame}", exact=True).click()
    saved = user.page.evaluate("JSON.stringify(app.graph.serialize())")
    panel.get_by_role("button", name="Clear pins").click()
    assert user.value(KEYFRAMES, "frames") == ""
    user.page.evaluate("saved => app.loadGraphData(JSON.parse(saved))", saved)
    assert user.value(KEYFRAMES, "frames") == "2, 18"
    result = user.runs_to(KEYFRAMES)
    assert [pick["frame"] for pick in shown(result, KEYFRAMES)["picks"]] == [2, 18]
    expect(user.panel(KEYFRAMES).get_by_role("button", pressed=True)).to_have_count(2)


def test_one_keyframe_is_rerolled_alone(user):
    first = shown(user.runs_to(TRY_ON), TRY_ON)["cards"]
    panel = user.panel(TRY_ON)
    assert_pictures_load(panel)
    expect(panel.get_by_role("alert")).to_contain_text("shows the person's back")
    assert all(card["before"] != card["after"] for card in first)
    user.photograph(TRY_ON, "stills")
    second = shown(user.runs(panel.get_by_role("button", name="Re-roll", exact=True).nth(1)), TRY_ON)["cards"]
    assert user.value(TRY_ON, "reroll").startswith("18:")
    assert [a == b for a, b in zip(first, second, strict=True)] == [True, False]
    assert shown(user.runs(panel.get_by_role("button", name="Undo")), TRY_ON)["cards"] == first


def test_one_window_is_redone_and_the_result_plays(user):
    first = shown(user.runs_to(SAMPLER), SAMPLER)["cards"]
    user.photograph(SAMPLER, "windows")
    result = user.runs(user.panel(SAMPLER).get_by_role("button", name="Redo", exact=True).first)
    assert [a == b for a, b in zip(first, shown(result, SAMPLER)["cards"], strict=True)] == [False, True]
    (saved,) = (
        file for out in result["outputs"].values() for file in out.get("images", ()) if file["type"] == "output"
    )
    user.move_to("BoomVVTReport")
    if user.renderer == "vue":
        expect(user.page.locator(".lg-node", has_text="Report (BooM-VVT)").locator("img[src*=temp]")).to_have_count(1)
    user.page.screenshot(path=SCREENSHOTS / f"{user.renderer}-report.png")
    play = """async ({ filename, subfolder }) => {
        const video = Object.assign(document.createElement("video"), { muted: true, playbackRate: 8 });
        video.src = `/api/view?${new URLSearchParams({ filename, subfolder, type: "output" })}`;
        await Promise.all([new Promise((ended) => (video.onended = ended)), video.play()]);
        return [video.videoWidth, video.duration];
    }"""
    assert user.page.evaluate(play, saved) == [2 * SIZE[0], FRAMES / RATE]
    paths = (
        user.server.base / "input" / "two_people.mp4",
        user.server.base / "output" / saved["subfolder"] / saved["filename"],
    )
    other, chosen = np.hsplit(
        np.abs(open_clip(str(paths[0])).frame(2).astype(int) - open_clip(str(paths[1])).frame(2)), 2
    )
    assert other.mean() < 2 < 8 < chosen.mean()


def test_user_text_stays_text_and_a_missing_file_is_named(user):
    user.set("LoadVideo", "file", f"{MARKUP}.mp4")
    user.set("BoomVVTGarment", "description", MARKUP)
    user.runs_to(TRY_ON)
    for kind in (KEYFRAMES, TRY_ON):
        expect(user.panel(kind)).to_contain_text(MARKUP)
    user.set("LoadVideo", "file", f"{MARKUP} gone.mp4")
    user.panel(TRY_ON).get_by_role("button", name="Run to here").click()
    expect(user.panel(TRY_ON).locator(".foot")).to_contain_text(f"{MARKUP} gone.mp4")
    assert user.page.evaluate("window.ran") is None
