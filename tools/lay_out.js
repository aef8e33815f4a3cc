// Builds one of workflow_graphs.py's workflows on ComfyUI's canvas, a group to a column.
async (groups) => {
  const WIDTH = 380, PADDING = 20, TITLE = 80, GAP = 90;
  const STATUS = 50, SHOWS_STATUS = /DWPose|GarmentRegion|Composite|SideBySide/; // these grow when they run
  const { app, LiteGraph } = window;
  const graph = app.graph, made = {};
  graph.clear();
  const specs = groups.flatMap(([, nodes]) => nodes);
  for (const spec of specs) {
    const node = (made[spec.key] = LiteGraph.createNode(spec.type));
    graph.add(node);
    if (spec.title) node.title = spec.title;
    if (spec.models.length) node.properties.models = spec.models;
  }
  for (const spec of specs) {
    for (const [name, [from, output]] of Object.entries(spec.links)) {
      if (!made[from].connect(output, made[spec.key], name)) throw new Error(`cannot link ${spec.key}.${name}`);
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
  groups.forEach(([title, nodes], column) => {
    const left = column * (WIDTH + 3 * PADDING);
    const width = nodes[0].type === "BoomVVTReport" ? 2 * WIDTH : WIDTH; // it comes last, and its picture has small print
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
  });
  const { workflow, output } = await app.graphToPrompt();
  workflow.extra = { ds: { scale: 0.62, offset: [120, 200] } };
  return [workflow, output];
}
