import { app } from "../../scripts/app.js";
import { element, Panel, scrollUnderWheel } from "./panel.js";
import { people } from "./people.js";
import { picker } from "./picker.js";
import { stills, windows } from "./takes.js";

const VIEWS = {
  BoomVVTSelectPerson: people,
  BoomVVTKeyframes: picker,
  BoomVVTKeyframeTryOn: stills,
  BoomVVTVideoSampler: windows,
};
const panels = new WeakMap();

app.registerExtension({
  name: "BooM-VVT.panels",
  init() {
    document.head.append(element("link", { rel: "stylesheet", href: new URL("panel.css", import.meta.url) }));
    window.addEventListener("wheel", scrollUnderWheel, { capture: true, passive: false });
  },
  nodeCreated(node) {
    // The Vue renderer takes the preview of any node with a VIDEO input for a video.
    if (node.comfyClass === "BoomVVTReport") node.previewMediaType = "image";
    if (!VIEWS[node.comfyClass]) return;
    const panel = new Panel(node, VIEWS[node.comfyClass]), { onExecuted, onConfigure } = node;
    panels.set(node, panel);
    node.onExecuted = (output) => (onExecuted?.call(node, output), panel.show(output));
    node.onConfigure = (saved) => (onConfigure?.call(node, saved), panel.draw());
  },
  // After a switch of tabs or an undo, which build the nodes again.
  onNodeOutputsUpdated(outputs) {
    for (const graph of [app.rootGraph, ...app.rootGraph.subgraphs.values()]) {
      for (const node of graph.nodes) {
        const output = outputs[graph === app.rootGraph ? node.id : `${graph.id}:${node.id}`];
        if (output) panels.get(node)?.show(output);
      }
    }
  },
});
