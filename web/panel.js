// A panel at the foot of a node. It holds no state: it shows the node's last output and writes to the node's own
// widgets, so whatever is chosen in it is saved with the workflow and works through the API.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const FOOT = 30, MARGIN = 10;
const SINK = "boomvvt-run-to-here";

/** Children that are strings become text nodes, so nothing is ever parsed as HTML. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function picture(name, alt) {
  const query = new URLSearchParams({ type: "temp", subfolder: "boomvvt", filename: name });
  return element("img", { src: api.apiURL(`/view?${query}`), alt, loading: "lazy", draggable: false });
}

export function button(label, title, onclick) {
  return element("button", { type: "button", className: "action", title, onclick }, label);
}

export function strip(...cards) {
  return element("div", { className: "strip" }, ...cards);
}

/** Scrolls a strip or a list under the wheel. It must listen before the graph does, which would zoom. */
export function scrollUnderWheel(event) {
  const box = event.target.closest?.(".boomvvt .strip, .boomvvt ul");
  if (!box || event.ctrlKey || (box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight)) return;
  event.preventDefault();
  event.stopPropagation();
  box.scrollBy(event.deltaX + event.deltaY, event.deltaY);
}

export class Panel {
  /** `view` has: `edits`, the widgets that it writes; `clear`, the label of the button that empties the first of them;
   * `output`, a small output to run to; `height(shown)`; and `draw(panel, shown)`, which returns elements. */
  constructor(node, view) {
    Object.assign(this, { node, view, shown: null, trouble: "" });
    this.root = element("div", { className: "boomvvt" });
    const height = () => this.height + 2 * MARGIN;
    const options = { serialize: false, hideOnZoom: false, getMinHeight: height, getMaxHeight: height };
    node.addDOMWidget("boomvvt panel", "boomvvt", this.root, options).serialize = false;
    for (const name of view.edits) {
      const widget = this.widget(name), { callback } = widget;
      widget.callback = (...values) => (callback?.apply(widget, values), this.draw());
    }
    this.draw();
  }

  get height() {
    return FOOT + (this.shown ? this.view.height(this.shown) : 0);
  }

  widget(name) {
    return this.node.widgets.find((widget) => widget.name === name);
  }

  numbers(name) {
    return (String(this.widget(name).value).match(/\d+/g) ?? []).map(Number);
  }

  /** A widget's `number:seed` pairs. Seeds stay text, since they may not fit a double. */
  seeds(name) {
    return new Map([...String(this.widget(name).value).matchAll(/(\d+)\s*:\s*(\d+)/g)].map(([, n, seed]) => [+n, seed]));
  }

  /** Gives that number a new seed, or takes its seed away. */
  setSeed(name, number, again) {
    const seeds = this.seeds(name);
    if (again) seeds.set(number, 1 + Math.floor(Math.random() * 999999));
    else seeds.delete(number);
    this.set(name, [...seeds].map((pair) => pair.join(":")).join(", "));
  }

  set(name, value) {
    const widget = this.widget(name);
    app.canvas.emitBeforeChange();
    widget.value = value;
    widget.callback(value);
    app.canvas.emitAfterChange();
    this.node.setDirtyCanvas(true);
  }

  show(output) {
    this.shown = output?.boomvvt?.[0] ?? null;
    this.draw();
    const [width, height] = this.node.size;
    this.node.setSize([width, Math.max(height, this.node.computeSize()[1])]);
  }

  draw() {
    const { view, shown, root } = this;
    const scrolled = root.querySelector(".strip")?.scrollLeft ?? 0;
    const focused = [...root.querySelectorAll("button")].indexOf(document.activeElement);
    const foot = element(
      "div",
      { className: "foot" },
      button("Run to here", "Run only the nodes that this one needs", () => this.runToHere()),
      this.widget(view.edits[0]).value && button(view.clear, "", () => this.set(view.edits[0], "")),
      element("span", { className: this.trouble && "warning", title: this.trouble }, this.trouble || (!shown && view.hint)),
    );
    root.replaceChildren(...(shown ? view.draw(this, shown).filter(Boolean) : []), foot);
    root.style.minHeight = root.style.maxHeight = `${this.height}px`;
    root.querySelector(".strip")?.scrollTo(scrolled, 0);
    root.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
  }

  /** ComfyUI runs only up to output nodes, so one is added to this run alone. */
  async runToHere() {
    const { node } = this, prompt = await app.graphToPrompt();
    const isOwn = (id) => (node.graph === app.rootGraph ? id === `${node.id}` : id.endsWith(`:${node.id}`));
    const id = Object.keys(prompt.output).find((id) => isOwn(id) && prompt.output[id].class_type === node.comfyClass);
    try {
      if (!id) throw new Error("This node is muted or bypassed.");
      prompt.output[SINK] = { class_type: "PreviewAny", inputs: { source: [id, this.view.output] } };
      await api.queuePrompt(0, prompt, { partialExecutionTargets: [SINK] });
      this.trouble = "";
    } catch (error) {
      const [first] = Object.values(error.response?.node_errors ?? {});
      this.trouble = first ? `${first.class_type}: ${first.errors[0].details}` : error.message;
    }
    this.draw();
  }
}
