"""The first workflow and its panels in Chromium: the canvas renderer in the dark theme, and Vue's in the light.

Each test goes on from where the last one stopped, as a user would. They also take the guide's pictures.
"""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.server import until
from boomvvt_core.miniature.world import RATE, SIZE, UNSEEN, numbered, product_photo
from boomvvt_core.pose.keypoints import to_entries
from support.browser import SCREENSHOTS, page_of, wait_until_loaded
from support.served import FIRST, GUIDED, key, serving_tiny
from support.user import User, light_workflow

FRAMES = 21
MARKUP = "<img src=x onerror=window.ran=1><b>bold"
PERSON, KEYFRAMES, TRY_ON, SAMPLER, REVIEW = (
    f"BoomVVT{name}" for name in ("SelectPerson", "Keyframes", "KeyframeTryOn", "VideoSampler", "Review")
)
SCREEN = 1440, 900
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def files(server):
    """A clip for each renderer, so that neither finds the other's work, and a further one."""
    folder = server.base / "input"
    (still, other), (turning, top) = (numbered(UNSEEN, number, post_share=0) for number in (2, 14))
    for wall, name in enumerate(("canvas", "vue", MARKUP), 5):
        takes = [
            replace(take, wall_seed=wall, scene=replace(take.scene, frames=FRAMES, turn=turn, heading=0))
            for take, turn in ((still, 0.1), (turning, 0.55))
        ]
        people = np.stack([take.subject.detected for take in takes], axis=1)
        people[:, 1, :18, 0] += SIZE[0]
        write_frames([np.hstack([t.picture(f) for t in takes]) for f in range(FRAMES)], RATE, folder / f"{name}.mp4")
        (folder / f"{name}.json").write_text(json.dumps(to_entries(list(people), (2 * SIZE[0], SIZE[1]))))
    Image.fromarray(product_photo(top)).save(folder / "top.png")
    Image.fromarray(product_photo(other)).save(folder / "other_top.png")


class Reviewer(User):
    def __init__(self, server, page, renderer):
        super().__init__(server, page)
        self.renderer = renderer

    @property
    def review(self):
        return self.panel(REVIEW)

    def tab(self, name):
        self.review.get_by_role("tab", name=name).click()
        return self.review

    def button(self, name):
        return self.review.get_by_role("button", name=name, exact=True)

    def makes(self, click):
        calls = self.runs(click)
        self.page.wait_for_timeout(1000)
        expect(self.review.locator(".waiting")).to_be_hidden()
        return calls

    def stills(self):
        return [image.get_attribute("src") for image in self.review.locator(".still:not(.product) .large img").all()]

    def photograph(self, name, whole=False):
        self.page.mouse.move(0, 500)
        self.page.wait_for_timeout(300)
        (self.page if whole else self.review).screenshot(path=SCREENSHOTS / f"{self.renderer}-{name}.png")


@pytest.fixture(scope="module", params=["canvas", "vue"])
def user(browser, server, files, request):
    is_vue = request.param == "vue"
    with page_of(browser, server, SCREEN, vue=is_vue, theme="light" if is_vue else "dark") as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda said: "panels could not" in said.text and errors.append(said.text))
        user = Reviewer(server, page, request.param)
        user.open(light_workflow(FIRST, f"{request.param}.mp4", "top.png"))
        user.set(TRY_ON, "retries", 0)
        expect(user.review.get_by_role("tab")).to_have_count(7)
        assert bool(page.locator(".lg-node .boomvvt").count()) == is_vue
        yield user
        assert [error for error in errors if "BooM-VVT" in error] == []


def test_person_is_chosen_by_a_click_and_two_at_once_are_refused(user):
    review = user.tab("Person")
    assert user.makes(user.button("Find the people").click) == []
    review.get_by_label("Person 1").click()
    review.get_by_label("Person 2").click(modifiers=["Shift"])
    assert (user.value(PERSON, "person"), user.value(PERSON, "also")) == (1, "2")
    user.button("Find the people").click()
    expect(review.get_by_role("alert")).to_contain_text("Select Person: Persons 1 and 2 are both in frame 0")
    review.get_by_label("Person 2").click()
    assert (user.value(PERSON, "person"), user.value(PERSON, "also")) == (2, "")
    expect(review.get_by_role("alert")).to_have_count(0)
    expect(review.get_by_role("button", pressed=True)).to_contain_text("Person 2")
    if (closer := user.page.get_by_test_id("error-overlay-dismiss")).count():
        closer.click()


def test_picker_shows_its_reasons_and_takes_pins(user):
    review = user.tab("Keyframes")
    user.makes(user.button("Pick the keyframes").click)
    expect(review.locator("li")).to_contain_text(["view of the front", "view of the back"])
    expect(review.get_by_label("Frame 20")).to_contain_text("20 back")
    assert review.locator("path.score").get_attribute("d").count("L") == FRAMES - 1
    user.photograph("keyframes")

    review.locator(".strip").first.hover()
    user.page.mouse.wheel(0, 100)
    until(lambda: review.locator(".strip").first.evaluate("strip => strip.scrollLeft"), 30)
    assert user.page.evaluate("app.canvas.ds.scale") == 1
    for frame in (2, 5, 18, 5):
        review.get_by_label(f"Frame {frame}", exact=True).press("Enter")
    assert user.value(KEYFRAMES, "frames") == "2, 18"
    expect(review).to_contain_text("Out of date")


def test_stills_stand_side_by_side_and_an_earlier_take_comes_back(user):
    review = user.tab("Stills")
    assert user.makes(user.button("Make the stills").click) == ["still"] * 2
    expect(review).to_contain_text("shows the person's back")
    boxes = [card.bounding_box() for card in review.locator(".still").all()]
    assert [box["y"] for box in boxes] == [boxes[0]["y"]] * 3
    assert boxes[-1]["x"] + boxes[-1]["width"] <= review.bounding_box()["x"] + review.bounding_box()["width"] + 1
    assert all(image.evaluate("image => image.naturalWidth") for image in review.locator(".large img").all())
    first = user.stills()

    jobs = len(user.server.get("/history"))
    assert user.makes(user.button("Re-roll").nth(1).dblclick) == ["still"]
    assert len(user.server.get("/history")) == jobs + 1
    assert [a == b for a, b in zip(first, user.stills(), strict=True)] == [True, False]
    user.photograph("stills")
    assert user.makes(review.get_by_label("Take 1 of frame 18").click) == []
    assert user.stills() == first


def test_waiting_shows_the_window_a_preview_and_what_is_finished(user):
    review = user.review
    hold = user.server.base / "hold"
    hold.touch()
    try:
        job = user.starts(user.button("Make the video").click)
        expect(review.get_by_role("status")).to_contain_text("Window 2 of 2")
        expect(review.get_by_alt_text("What is being sampled")).to_be_visible()
        expect(review.locator(".waiting")).to_contain_text("left for the video")
        review.get_by_role("button", name="Watch frames 0-").click()
        user.page.wait_for_function("[...document.querySelectorAll('.finished')].some(film => film.currentTime > 0)")
        user.photograph("waiting")
    finally:
        hold.unlink()
    assert user.waits_for(job) == ["window"] * 2
    expect(review.locator(".waiting")).to_be_hidden()


def test_result_is_wiped_and_stepped_and_a_finding_offers_its_remedy(user):
    review = user.review
    expect(review.get_by_role("tab", selected=True)).to_have_text("Result")
    paths = user.server.base / "input" / f"{user.renderer}.mp4", *saved_by(user)
    source, result = (open_clip(str(path)) for path in paths)
    other, chosen = np.hsplit(np.abs(source.frame(2).astype(int) - result.frame(2)), 2)
    assert other.mean() < 2 < 8 < chosen.mean()

    def seen():
        """Below the labels, at the clip's size."""
        read = """(canvas, [width, height]) => {
            const pen = new OffscreenCanvas(width, height).getContext("2d");
            pen.drawImage(canvas, 0, 0, width, height);
            return [...pen.getImageData(0, 0, width, height).data];
        }"""
        return np.reshape(review.locator("canvas").evaluate(read, source.size), (*source.size[::-1], 4))[30:, :, :3]

    def nearest(clip):
        picture = seen()
        errors = [np.abs(picture - frame[30:]).mean() for frame in clip.frames()]
        return np.argmin(errors), min(errors)

    for _ in range(3):
        review.get_by_label("Next frame").press("Enter")
    expect(review.locator(".count")).to_contain_text("Frame 3,")
    for wipe, shown, hidden in (("Home", result, source), ("End", source, result)):
        review.get_by_label("Wipe").press(wipe)
        assert nearest(shown)[0] == 3
        assert nearest(shown)[1] < nearest(hidden)[1]
    plain = seen()
    user.button("Matte").click()
    beside, over = np.hsplit(np.abs(seen() - plain), 2)
    assert beside.mean() < 1 < 5 < over.mean()
    user.button("Matte").click()
    review.get_by_label("Wipe").fill("75")

    findings = user.last["outputs"][key(user.last["prompt"][2], REVIEW)]["boomvvt"][0]["findings"]
    index, finding = next((index, each) for index, each in enumerate(findings) if each.get("redo") == [2])
    review.locator(".mark").nth(index).dispatch_event("click")
    expect(review.locator(".count")).to_contain_text(f"Frame {finding['worst']},")
    user.photograph("result", whole=True)
    assert user.makes(user.button("Redo window 2").click) == ["window"]


def saved_by(user):
    return user.server.saved(user.last, key(user.last["prompt"][2], "SaveVideo"))


def test_a_reroll_and_a_moved_pin_remake_what_the_panel_says_and_the_redo_stays(user):
    review = user.tab("Windows")
    approved = user.stills()[1]
    user.tab("Stills")
    expect(review.locator(".effect").first).to_have_text("Remakes this still, then window 1")
    assert user.makes(user.button("Re-roll").first.click) == ["still"]
    expect(user.tab("Result")).to_contain_text("Out of date")
    expect(user.panel("SaveVideo")).to_contain_text("Out of date")
    assert user.makes(user.button("Make the video").click) == ["window"]
    expect(user.panel("SaveVideo")).to_have_count(0)

    user.set(KEYFRAMES, "frames", "1, 18")
    assert user.makes(user.button("Make the video").click) == ["still", "window"]
    expect(user.tab("Stills")).to_contain_text("the re-roll of frame 2")
    user.tab("Windows")
    assert user.stills()[1] == approved


def test_a_click_counts_though_the_panel_changes_under_it(user):
    review = user.tab("Stills")
    review.get_by_role("tab", name="Keyframes").hover()
    user.page.mouse.down()
    steps = user.value(SAMPLER, "steps")
    with user.page.expect_response("**/boomvvt/states"):
        user.set(SAMPLER, "steps", steps + 1)
    user.page.wait_for_timeout(500)
    user.page.mouse.up()
    expect(review.get_by_role("tab", selected=True)).to_have_text("Keyframes", timeout=10_000)
    expect(user.tab("Result")).to_contain_text("Out of date")
    user.set(SAMPLER, "steps", steps)
    expect(review).not_to_contain_text("Out of date")


def test_a_click_counts_while_the_server_is_slow_to_answer_the_last(user):
    user.tab("Stills")
    held = []
    user.page.route("**/boomvvt/states", lambda route: held.append(route), times=1)
    user.button("Make the stills").click()
    user.button("Make the video").click()
    with user.page.expect_response(lambda reply: is_whole_job(reply.request), timeout=60_000) as reply:
        held[0].continue_()
    assert user.waits_for(reply.value.json()["prompt_id"]) == []
    expect(user.review.locator(".waiting")).to_be_hidden()


def is_whole_job(request):
    return request.url.endswith("/api/prompt") and not request.post_data_json.get("partial_execution_targets")


def choices_of(user):
    widgets = (PERSON, "person"), (KEYFRAMES, "frames"), (TRY_ON, "reroll"), (SAMPLER, "redo")
    return [user.value(*widget) for widget in widgets]


def test_choices_and_pictures_belong_to_their_clip_and_garment(user):
    review = user.tab("Stills")
    chosen = choices_of(user)
    stills = user.stills()
    user.set("LoadImage", "image", "other_top.png")
    expect(review).to_contain_text("Set aside until the earlier clip or garment is back: re-rolls")
    assert choices_of(user) == [*chosen[:2], "", ""]
    assert user.stills() == []

    user.set("LoadImage", "image", "top.png")
    user.set("BoomVVTKeyframeTryOn", "check_stills", False)
    # Run at once, with no time for the page to notice the clip.
    user.on("LoadVideo", "(node, file) => { node.widgets[0].value = file }", f"{MARKUP}.mp4")
    user.makes(lambda: user.page.evaluate("app.extensionManager.command.execute('Comfy.QueuePrompt')"))
    sent = user.last["prompt"][2]
    assert [sent[key(sent, kind)]["inputs"][name] for kind, name in ((PERSON, "person"), (SAMPLER, "redo"))] == [0, ""]
    expect(user.tab("Keyframes")).to_contain_text(MARKUP)
    assert user.page.evaluate("window.ran") is None

    user.set("BoomVVTKeyframeTryOn", "check_stills", True)
    user.set("LoadVideo", "file", f"{user.renderer}.mp4")
    expect(user.tab("Stills")).to_contain_text("Back as you left them")
    assert (choices_of(user), user.stills()) == (chosen, stills)
    expect(review).not_to_contain_text("Out of date")


def test_panels_outlast_a_reload_and_stay_out_of_another_workflow(user):
    stills = user.stills()
    user.page.wait_for_timeout(1500)  # for the page to store its draft
    user.page.reload()
    wait_until_loaded(user.page)
    user.page.wait_for_function("app.graph.nodes.some(node => node.type === 'BoomVVTReview')")
    expect(user.review.get_by_role("tab", selected=True)).to_have_text("Result")
    user.tab("Stills")
    assert user.stills() == stills

    user.saved = user.page.evaluate("JSON.parse(JSON.stringify(app.graph.serialize()))")
    job = user.starts(user.button("Re-roll").last.click)
    user.open(light_workflow(FIRST, f"{user.renderer}.mp4", "other_top.png"))
    user.server.wait(job)
    expect(user.review.get_by_role("tab")).to_have_count(7)
    expect(user.tab("Stills")).to_contain_text("The garment is put on a few stills first")


def test_a_click_or_the_keyboard_marks_a_place_in_a_frame(user):
    """The outline is SAM's, which is slow here, so its request is let go. test_nodes.py follows a click to the end."""
    user.page.route("**/boomvvt/clips/**clicks=%2*", lambda route: route.abort())
    review = user.tab("Keep")
    review.get_by_label("Frame", exact=True).fill("4")
    frame = review.locator("canvas")
    expect(frame).to_have_attribute("width", "640")
    box = frame.bounding_box()
    frame.click(position={"x": box["width"] / 4, "y": box["height"] / 2})
    user.button("Not this").click()
    frame.press("Shift+ArrowUp")
    frame.press("Enter")
    first, second = user.value(SAMPLER, "keep_clicks").split()
    assert [float(share) for share in first.removeprefix("+4:").split(",")] == pytest.approx([0.25, 0.5], abs=0.01)
    assert second == "-4:0.500,0.400"
    user.button("Clear clicks").click()
    assert user.value(SAMPLER, "keep_clicks") == ""


def test_each_stage_has_its_own_panel_and_a_refusal_is_on_its_node(user):
    user.open(light_workflow(GUIDED, f"{user.renderer}.mp4", "top.png"))
    user.set(SAMPLER, "route", "mask-free")
    user.move_to(SAMPLER)
    sampler = user.panel(SAMPLER)
    run = sampler.get_by_role("button", name="Run to here")
    sampler.get_by_role("tab", name="Windows").click()
    run.click()
    expect(sampler.get_by_role("alert")).to_contain_text("The mask-free route needs the Appearance and Location LoRAs")
    user.set("LoadVideo", "file", f"{MARKUP} gone.mp4")
    expect(sampler.get_by_role("alert")).to_have_count(0)
    run.click()
    expect(sampler.get_by_role("alert")).to_contain_text(f"{MARKUP} gone.mp4")
    assert user.page.evaluate("window.ran") is None


def test_after_a_restart_the_app_shows_the_result_and_samples_nothing(user, browser, tmp_path):
    if user.renderer == "canvas":
        pytest.skip("one restart is enough")
    for folder in ("input", "custom_nodes", "user/__boomvvt"):
        shutil.copytree(user.server.base / folder, tmp_path / folder, ignore=shutil.ignore_patterns("job-*"))
    as_app = user.saved | {"extra": light_workflow(f"{FIRST}.app", "", "")["extra"]}
    with serving_tiny(tmp_path) as restarted, page_of(browser, restarted, SCREEN) as page:
        again = Reviewer(restarted, page, "app")
        again.open(as_app)
        expect(again.review.get_by_role("tab", selected=True)).to_have_text("Result")
        expect(again.review).not_to_contain_text("Out of date")
        assert again.runs(page.get_by_test_id("linear-run-button").get_by_role("button", name="Run").click) == []
        expect(page.locator("video[src*=try-on]").first).to_be_visible()
        again.photograph("result", whole=True)
