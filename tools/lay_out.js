// Builds one of workflow_graphs.py's workflows on ComfyUI's canvas, a group to a column.
// With `places`, only those nodes stay on top, and the rest go into a subgraph with those `inputs` and `outputs`.
async ({ groups, places, name, description, inputs, outputs }) => {
  const WIDTH = 380, PADDING = 20, TITLE = 80, GAP = 90;
  const WIDE = { BoomVVTKeyframeTryOn: 520, BoomVVTVideoSampler: 440, BoomVVTReview: 700 };
  const STATUS = 60, SHOWS_STATUS = /DWPose|GarmentRegion|Composite|SideBySide/; // these grow when they run
  const { app, LiteGraph } = window;
  await app.loadGraphData({ version: 0.4, last_node_id: 0, last_link_id: 0, nodes: [], links: [], groups: [] });
  const root = app.rootGraph, made = {};
  const corner = (id, x) => ({ id, bounding: [x, TITLE, 130, 100] });
  const subgraph =
    places &&
    root.createSubgraph({
      ...{ id: crypto.randomUUID(), name, description, version: 1, revision: 0, state: root.state, config: {} },
      ...{ inputNode: corner(-10, -200), outputNode: corner(-20, 0), inputs: [], outputs: [], widgets: [] },
      ...{ nodes: [], links: [], groups: [], reroutes: [] },
    });
  const graphOf = (key) => (places && !places[key] ? subgraph : root);

  const specs = groups.flatMap(([, nodes]) => nodes);
  for (const spec of specs) {
    const node = (made[spec.key] = LiteGraph.createNode(spec.type));
    graphOf(spec.key).add(node);
    for (const each of [...node.inputs, ...(node.widgets ?? [])]) each.label = spec.labels[each.name] ?? each.label;
    if (spec.title) node.title = spec.title;
    if (spec.models.length) node.properties.models = spec.models;
  }
  const link = (from, output, to, input) => {
    if (!from.connect(output, to, input)) throw new Error(`cannot link ${to.title}.${input}`);
  };
  const slot = (key, input) => made[key].inputs.find((each) => each.name === input);
  if (subgraph) {
    for (const [input, targets] of Object.entries(inputs)) {
      const socket = subgraph.addInput(input, slot(...targets[0]).type);
      for (const target of targets) socket.connect(slot(...target), made[target[0]]);
    }
    for (const [output, [key, index]] of Object.entries(outputs)) {
      subgraph.addOutput(output, made[key].outputs[index].type).connect(made[key].outputs[index], made[key]);
    }
    root.add((made.host = LiteGraph.createNode(subgraph.id, name)));
  }
  for (const spec of specs) {
    for (const [input, [from, output]] of Object.entries(spec.links)) {
      const isTarget = ([, targets]) => targets.some((target) => `${target}` === `${[spec.key, input]}`);
      if (!made[from]) continue; // a widget of the subgraph takes its place
      if (graphOf(from) === graphOf(spec.key)) link(made[from], output, made[spec.key], input);
      else if (graphOf(from) === root) link(made[from], 0, made.host, Object.entries(inputs).find(isTarget)[0]);
      else link(made.host, Object.values(outputs).findIndex((each) => `${each}` === `${[from, output]}`), made[spec.key], input);
    }
  }
  // After the links, since a primitive has no widget until it is connected.
  for (const spec of specs) {
    for (const [name, value] of Object.entries(spec.values)) {
      const widget = made[spec.key].widgets.find((widget) => widget.name === name);
      if (!widget) throw new Error(`${spec.key} has no ${name}, only ${made[spec.key].widgets.map((w) => w.name)}`);
      widget.value = value;
    }
  }

  let left = 0;
  for (const [title, all] of groups) {
    const graph = subgraph ?? root, nodes = all.filter((spec) => graphOf(spec.key) === graph);
    if (!nodes.length) continue;
    const width = WIDE[nodes[0].type] ?? WIDTH;
    let top = TITLE;
    for (const spec of nodes) {
      const node = made[spec.key];
      node.pos = [left + PADDING, top];
      node.setSize([width, Math.max(spec.height, node.computeSize()[1])]);
      top += node.size[1] + GAP + (SHOWS_STATUS.test(spec.type) ? STATUS : 0);
    }
    const group = new LiteGraph.LGraphGroup(title);
    graph.add(group);
    group.pos = [left, 0];
    group.size = [width + 2 * PADDING, top - GAP + PADDING];
    group.color = /models|Read/.test(title) ? "#999" : "#6fb1dd";
    left += width + 3 * PADDING;
  }
  if (subgraph) subgraph.outputNode.pos = [left + PADDING, TITLE];
  for (const [key, [x, y, width, height]] of Object.entries(places ?? {})) {
    made[key].pos = [x, y];
    made[key].setSize([width, height]);
  }
  const { workflow, output } = await app.graphToPrompt();
  workflow.extra = { ds: places ? { scale: 1, offset: [72, 135] } : { scale: 0.62, offset: [120, 200] } };
  return JSON.parse(JSON.stringify([workflow, output])); // as a saved file has it, with nothing undefined
}
