// A panel at the foot of a node: tabs, notices, the tab's view, progress, and its buttons.
import { choicesOf } from "./choices.js";
import { box, button, element, line } from "./dom.js";
import { stageOf } from "./stage.js";
import { Waiting } from "./waiting.js";

const MARGIN = 10, ROW = 28, NOTICE = 56, REVIEW = 480;
const OWN_KEYS = [" ", "Enter", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End"];
const FOCUSABLE = "button, input, a, [tabindex]";

/** A view has `name`; `hint`; `height(shown)`; `draw(stage, shown, memory, panel)`, which returns elements; and perhaps
 * `output`, a small one to run to, with Review's label `runs`; `clears`, a widget and a label; `needsNoRun`; `comesFirst`;
 * and `dependsOn(stage)`, whatever it draws of other nodes. */
export class Panel {
  constructor(node, viewsByClass) {
    const isReview = node.comfyClass === "BoomVVTReview";
    Object.assign(this, { node, viewsByClass, isReview, chosenTab: null, memory: {}, fixedHeight: 0 });
    this.waiting = new Waiting();
    [this.tabBar, this.notices, this.body, this.foot] = ["tabs", "notices", "body", "foot"].map((name) => box(name));
    this.tabBar.role = "tablist";
    this.root = box("boomvvt", this.tabBar, this.notices, this.body, this.waiting.root, this.foot);
    this.root.onkeydown = (event) => OWN_KEYS.includes(event.key) && !event.ctrlKey && !event.metaKey && event.stopPropagation();
    const getMinHeight = () => this.height && this.height + 2 * MARGIN;
    const options = { serialize: false, hideOnZoom: false, hideInPanel: true, getMinHeight, getMaxHeight: isReview ? undefined : getMinHeight };
    node.addDOMWidget(isReview ? "review" : "boomvvt panel", "boomvvt", this.root, options).serialize = false;
  }

  get height() {
    return this.isReview ? REVIEW : this.fixedHeight + this.waiting.height;
  }

  /** Review speaks for all that leads to it. */
  get stages() {
    const own = stageOf(this.node);
    return this.isReview ? own.upstream : [own];
  }

  get tabs() {
    const tabs = this.stages.flatMap((stage) => (this.viewsByClass[stage.node.comfyClass] ?? []).map((view) => ({ stage, view })));
    return tabs.map((tab) => {
      const twins = tabs.filter((other) => other.view === tab.view);
      return { ...tab, name: twins.length > 1 ? `${tab.view.name} ${twins.indexOf(tab) + 1}` : tab.view.name };
    });
  }

  /** Unless one is chosen: the furthest that has something to show, or else the first that makes stills. */
  tabAmong(tabs) {
    const made = tabs.filter(({ stage, view }) => !view.needsNoRun && stage.state.shown);
    const first = tabs.find(({ view }) => view.comesFirst) ?? tabs[0];
    return tabs.find(({ name }) => name === this.chosenTab) ?? made.at(-1) ?? first;
  }

  /** `memory` is what that tab's view is to remember, such as its frame. */
  open(name, memory = {}) {
    this.chosenTab = name;
    Object.assign((this.memory[name] ??= {}), memory);
    this.draw(true);
  }

  showProgress(told) {
    const { stages } = this, own = stages.some((stage) => stage.state.family === told?.family);
    const before = this.height;
    this.waiting.show(own ? told : null, this.isReview && stages.some((stage) => stage.state.is_queued));
    if (this.height !== before) this.fit();
  }

  draw(always = false) {
    const { tabs, stages } = this, tab = this.tabAmong(tabs);
    const notices = stages.flatMap((stage) => this.noticesOf(stage, stage === (tab?.stage ?? stage), tab?.view));
    const choices = stages.map((stage) => [stage.state, choicesOf(stage.node).map((name) => stage.value(name))]);
    const related = tab?.view.dependsOn?.(tab.stage);
    const drawn = JSON.stringify([choices, related, notices, tab?.name]);
    if (drawn === this.drawn && !always) return;
    this.drawn = drawn;

    const focused = [...this.root.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
    const scrolled = this.body.querySelector(".strip")?.scrollLeft ?? 0;
    const tabButton = ({ name }) => button(name, "", () => this.open(name), { role: "tab", className: "", ariaSelected: name === tab.name });
    this.tabBar.replaceChildren(...(tabs.length > 1 ? tabs.map(tabButton) : []));
    this.notices.replaceChildren(...notices.map(([className, text]) => element("p", { className, role: className === "error" ? "alert" : "note" }, text)));
    this.fixedHeight = (tabs.length > 1 ? ROW : 0) + (notices.length ? NOTICE : 0) + this.drawTab(tab);
    this.body.querySelector(".strip")?.scrollTo(scrolled, 0);
    this.root.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
    this.fit();
  }

  noticesOf(stage, isOpen, view) {
    const { error, shown, is_current, is_old_file } = stage.state;
    const named = (text) => text && (this.isReview ? `${stage.title}: ${text}` : text);
    const isOld = isOpen && view && !view.needsNoRun && shown && !is_current;
    return [
      ["error", stage.trouble || named(error)],
      ["old", isOld && "Out of date: made before your last change."],
      ["old", is_old_file && "Out of date: this was made from another clip, garment or setting."],
      ["warning", stage.notice?.text],
      ["warning", isOpen && is_current && shown.warning],
    ].filter(([, text]) => text);
  }

  /** Returns its height. */
  drawTab(tab) {
    if (!tab) {
      const { shown, is_current } = stageOf(this.node).state, note = is_current && shown.note;
      this.body.replaceChildren(note ? line(note, "faint tall") : "");
      return note ? 36 : 0;
    }
    const { stage, view, name } = tab, { shown, is_current } = stage.state;
    const hasContent = shown || (view.needsNoRun && stage.state.frames);
    const memory = (this.memory[name] ??= {});
    const content = hasContent ? view.draw(stage, shown, memory, this) : [element("p", { className: "hint" }, view.hint)];
    this.body.replaceChildren(...content.filter(Boolean));
    this.body.classList.toggle("stale", Boolean(shown && !is_current && !view.needsNoRun));

    const [widget, label] = view.clears ?? [];
    const runs = this.isReview ? view.runs : view.output !== undefined && "Run to here";
    const buttons = [
      runs && button(runs, "Run only what this needs", () => this.runTo(tab)),
      (this.isReview || !runs) && button("Make the video", "Run the whole workflow", () => this.runAll()),
      widget && stage.value(widget) && button(label, "", () => stage.set(widget, "")),
      is_current && line(shown.note, "faint"),
    ];
    this.foot.replaceChildren(...buttons.filter(Boolean));
    return ROW + (hasContent ? view.height(shown) : 36);
  }

  runTo({ stage, view, name }) {
    this.chosenTab = name;
    stage.run(view.output);
  }

  runAll() {
    this.chosenTab = null;
    stageOf(this.node).run();
  }

  fit() {
    const { node, root, height } = this;
    root.style.minHeight = `${height}px`;
    if (!this.isReview) root.style.maxHeight = `${height}px`;
    const least = node.computeSize()[1];
    if (node.size[1] < least) node.setSize([node.size[0], least]);
    node.setDirtyCanvas(true);
  }
}
