// One of the pack's nodes, as the panels see it: what the server knows of it, its widgets, and running it.
// Choices are written to ordinary widgets, so they are saved with the workflow and work through the API.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { settleChoices } from "./choices.js";

const SINK = "boomvvt-run-to-here";
const SETTLE = 150; // ms
const stages = new WeakMap();
let active = []; // of the open workflow
let asking = Promise.resolve(), queueing = Promise.resolve(), timer;

export const changes = new EventTarget();

export function stageOf(node) {
  if (!stages.has(node)) stages.set(node, new Stage(node));
  return stages.get(node);
}

export function activeStages() {
  return active;
}

export function everyNode() {
  return [app.rootGraph, ...app.rootGraph.subgraphs.values()].flatMap((graph) => graph.nodes);
}

/** An id in a prompt is a path through subgraphs, as in 12:5. */
function nodeAt(id) {
  return id.split(":").reduce((outer, part) => outer?.subgraph?.getNodeById(part), { subgraph: app.rootGraph });
}

export function refreshSoon() {
  clearTimeout(timer);
  timer = setTimeout(refresh, SETTLE);
}

export function refresh() {
  asking = asking.then(ask).catch((error) => console.warn("BooM-VVT's panels could not be refreshed.", error));
  return asking;
}

async function ask() {
  if (!everyNode().some((node) => node.comfyClass?.startsWith("BoomVVT"))) return;
  const { output: prompt } = await app.graphToPrompt();
  const nodes = new Map(Object.keys(prompt).map((id) => [id, nodeAt(id)]));
  const files = Object.keys(prompt).map((id) => [id, app.nodeOutputs[id]?.images?.[0]?.filename]);
  const body = JSON.stringify({ prompt, saved: Object.fromEntries(files.filter(([, name]) => name)) });
  const states = await (await api.fetchApi("/boomvvt/states", { method: "POST", body })).json();
  if ([...nodes].some(([id, node]) => nodeAt(id) !== node)) return; // another workflow was opened meanwhile

  for (const stage of active) stage.id = null;
  const before = active;
  active = Object.entries(states).map(([id, state]) => stageOf(nodes.get(id)).told(id, state));
  for (const stage of before) if (!stage.id) stage.state = {};
  if (active.map(settleChoices).includes(true)) return ask();
  changes.dispatchEvent(new Event("change"));
}

class Stage {
  constructor(node) {
    Object.assign(this, { node, id: null, state: {}, trouble: "", notice: null });
  }

  told(id, state) {
    // The server's latest of this clip and garment may be another tab's.
    const keepsOwn = !state.is_current && this.state.shown && state.family === this.state.family;
    if (this.trouble && JSON.stringify(state) !== JSON.stringify(this.state)) this.trouble = "";
    return Object.assign(this, { id, state: keepsOwn ? { ...state, shown: this.state.shown } : state });
  }

  get title() {
    return this.node.title.replace(" (BooM-VVT)", "");
  }

  /** From the first to this one. */
  get upstream() {
    return this.state.upstream?.map((id) => active.find((stage) => stage.id === id)).filter(Boolean) ?? [this];
  }

  /** The nearest of that class, before this node or after it. */
  relative(kind) {
    const after = active.filter((stage) => stage.state.upstream?.includes(this.id));
    return [...this.upstream.reverse(), ...after].find((stage) => stage.node.comfyClass === kind);
  }

  widget(name) {
    return this.node.widgets?.find((widget) => widget.name === name);
  }

  value(name) {
    return this.widget(name).value;
  }

  numbers(name) {
    return (String(this.value(name)).match(/\d+/g) ?? []).map(Number);
  }

  /** A widget's `number:seed` pairs. Seeds stay text, since they may not fit a double. */
  seeds(name) {
    return new Map([...String(this.value(name)).matchAll(/(\d+)\s*:\s*(\d+)/g)].map(([, n, seed]) => [+n, seed]));
  }

  /** Gives those numbers a seed: a new one unless it is named, and none if it is empty. */
  setSeed(name, numbers, seed = 1 + Math.floor(Math.random() * 999999)) {
    const seeds = this.seeds(name);
    for (const number of numbers) seed ? seeds.set(number, seed) : seeds.delete(number);
    this.set(name, [...seeds].map((pair) => pair.join(":")).join(", "));
  }

  set(name, value) {
    app.canvas.emitBeforeChange();
    this.widget(name).value = value;
    app.canvas.emitAfterChange();
    this.node.setDirtyCanvas(true);
    changes.dispatchEvent(new Event("change"));
    refreshSoon();
  }

  /** Runs up to this node's `output`, or the whole workflow if there is none.
   * Each click waits for the last, and so learns whether that has queued the same job. */
  run(output) {
    queueing = queueing.then(() => this.queue(output));
  }

  async queue(output) {
    try {
      await refresh();
      if (!this.state.is_queued) await (output === undefined ? app.queuePrompt(0) : this.queueUpTo(output));
      await refresh();
    } catch (error) {
      const [first] = Object.values(error.response?.node_errors ?? {});
      this.trouble = first ? `${first.class_type}: ${first.errors[0].details}` : error.message;
      changes.dispatchEvent(new Event("change"));
    }
  }

  /** ComfyUI runs only up to output nodes, so one is added to this run alone. */
  async queueUpTo(output) {
    if (!this.id) throw new Error("This node is muted or bypassed.");
    const prompt = await app.graphToPrompt();
    prompt.output[SINK] = { class_type: "PreviewAny", inputs: { source: [this.id, output] } };
    await api.queuePrompt(0, prompt, { partialExecutionTargets: [SINK] });
  }
}
