"""Someone at ComfyUI's page."""

from boomvvt_core.miniature import workflows
from boomvvt_core.miniature.server import event

from .served import sampler_calls, shipped

FIND = "[app.rootGraph, ...app.rootGraph.subgraphs.values()].flatMap(g => g.nodes).find(n => n.type === kind)"


def light_workflow(name, clip, photo):
    """On the miniature models and known poses, without SAM or DINOv2."""
    workflow = workflows.with_miniature_loaders(shipped(name))
    for node in workflows.nodes_of(workflow):
        values = node.get("widgets_values") or []
        if node["type"] == "BoomVVTDWPose":
            node.update(type="PosesFromFile", widgets_values=[])
        elif file := {"LoadVideo": clip, "LoadImage": photo}.get(node["type"]):
            values[0] = file
        else:
            node["widgets_values"] = ["none" if str(value).startswith("facebook/") else value for value in values]
    return workflow


class User:
    def __init__(self, server, page):
        self.server = server
        self.page = page

    def open(self, workflow):
        self.page.evaluate("workflow => app.loadGraphData(workflow)", workflow)

    def on(self, kind, script, *values):
        return self.page.evaluate(f"([kind, ...values]) => ({script})({FIND}, ...values)", [kind, *values])

    def value(self, kind, widget):
        return self.on(kind, "(node, name) => node.widgets.find(w => w.name === name).value", widget)

    def set(self, kind, widget, value):
        script = """(node, name, value) => {
            app.canvas.emitBeforeChange();
            node.widgets.find(w => w.name === name).value = value;
            app.canvas.emitAfterChange();
        }"""
        self.on(kind, script, widget, value)

    def panel(self, kind):
        self.on(kind, "node => { node.widgets.find(w => w.type === 'boomvvt').element.dataset.kind = node.type }")
        return self.page.locator(f".boomvvt[data-kind={kind}]:visible")

    def move_to(self, kind):
        move = """node => {
            Object.assign(app.canvas.ds, { scale: 0.7, offset: [300 - node.pos[0], 150 - node.pos[1]] });
            app.canvas.setDirty(true, true);
        }"""
        self.on(kind, move)
        self.page.wait_for_timeout(500)

    def starts(self, click):
        """The job's id."""
        sampler_calls(self.server)
        with self.page.expect_response("**/api/prompt") as reply:
            click()
        return reply.value.json()["prompt_id"]

    def runs(self, click):
        """What the job that this starts has sampled."""
        return self.waits_for(self.starts(click))

    def waits_for(self, job):
        result = self.server.wait(job)
        assert result["status"]["status_str"] == "success", event(result, "execution_error")
        self.last = result
        return sampler_calls(self.server)
