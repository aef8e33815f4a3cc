import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { choicesOf } from "./choices.js";
import { element, scrollUnderWheel } from "./dom.js";
import { keep, mask } from "./marking.js";
import { Panel } from "./panel.js";
import { people } from "./people.js";
import { picker } from "./picker.js";
import { result } from "./result.js";
import { activeStages, changes, everyNode, refresh, refreshSoon } from "./stage.js";
import { stills, windows } from "./takes.js";

const VIEWS = {
  BoomVVTSelectPerson: [people],
  BoomVVTKeyframes: [picker, mask],
  BoomVVTKeyframeTryOn: [stills],
  BoomVVTVideoSampler: [windows, keep],
  BoomVVTReview: [result],
};
const UPLOADS = { LoadVideo: "file", LoadImage: "image" }; // an upload ends when the page is not watching for changes
const panels = new WeakMap();
let progress = null, lastError, isPressed = false;

function panelOf(node) {
  if (!panels.has(node)) panels.set(node, new Panel(node, VIEWS));
  return panels.get(node);
}

function openPanels() {
  return everyNode().flatMap((node) => panels.get(node) ?? []);
}

/** Other nodes get a panel once there is something to say on them. */
function drawAll() {
  if (isPressed) return;
  for (const { node, state } of activeStages()) {
    if (state.error || state.is_old_file || state.shown?.note || state.shown?.warning) panelOf(node);
  }
  for (const panel of openPanels()) panel.draw();
  showProgress(progress);
  tellOfHiddenError();
}

/** A subgraph's node takes no panel, so without a Review the sentence would be out of sight. */
function tellOfHiddenError() {
  const failed = activeStages().find(({ state }) => state.error);
  const isShown = openPanels().some((panel) => panel.node.graph === app.canvas.graph && panel.stages.includes(failed));
  if (failed && !isShown && failed.state.error !== lastError) {
    app.extensionManager.toast.add({ severity: "error", summary: failed.title, detail: failed.state.error, life: 20_000 });
  }
  lastError = failed?.state.error;
}

/** Core calls a primitive's widget "value", and saves no other name. */
function nameCategory() {
  for (const node of everyNode()) {
    if (node.type === "PrimitiveNode" && node.title === "Category" && node.widgets?.[0]) node.widgets[0].label = "category";
  }
}

function showProgress(told) {
  progress = told;
  if (isPressed) return;
  for (const { node, state } of activeStages()) if (told && state.family === told.family) panelOf(node);
  for (const panel of openPanels()) panel.showProgress(told);
}

/** A button that is replaced or moved between press and release gets no click, so the panels hold still for that long. */
function press({ button, target }) {
  isPressed = button === 0 && Boolean(target.closest?.(".boomvvt"));
}

function release() {
  if (isPressed) setTimeout(drawAll);
  isPressed = false;
}

app.registerExtension({
  name: "BooM-VVT.panels",
  init() {
    document.head.append(element("link", { rel: "stylesheet", href: new URL("panel.css", import.meta.url) }));
    window.addEventListener("wheel", scrollUnderWheel, { capture: true, passive: false });
    window.addEventListener("pointerdown", press, { capture: true });
    for (const event of ["pointerup", "pointercancel", "contextmenu"]) window.addEventListener(event, release, { capture: true });
    changes.addEventListener("change", drawAll);
    api.addEventListener("boomvvt.progress", ({ detail }) => showProgress(detail));
    api.addEventListener("executing", () => showProgress(null));
    api.addEventListener("status", ({ detail }) => detail?.exec_info.queue_remaining || showProgress(null));
    for (const event of ["graphChanged", "executed", "status", "reconnected"]) api.addEventListener(event, refreshSoon);
    // No hook is awaited before a job is built, and by then another clip's choices must have been set aside.
    const { queuePrompt } = app;
    app.queuePrompt = (...given) => refresh().then(() => queuePrompt.apply(app, given));
  },
  nodeCreated(node) {
    const kind = node.comfyClass;
    // The Vue renderer takes the preview of any node with a VIDEO input for a video.
    if (kind === "BoomVVTReport") node.previewMediaType = "image";
    if (VIEWS[kind]) panelOf(node).draw();
    for (const widget of node.widgets ?? []) {
      if (widget.name === UPLOADS[kind] || choicesOf(node).includes(widget.name)) {
        const { callback } = widget;
        widget.callback = (...values) => (refreshSoon(), callback?.apply(widget, values));
      }
      // Core fills in %date:yyyy-MM-dd% only for a list of its own save nodes.
      if (widget.name === "filename_prefix" && kind?.startsWith("BoomVVT")) {
        widget.serializeValue = () => window.comfyAPI.utils.applyTextReplacements(app, widget.value);
      }
    }
  },
  afterConfigureGraph() {
    nameCategory();
    refreshSoon();
  },
});
