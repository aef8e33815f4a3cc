// A choice belongs to its clip, and a take to its clip and garment. Those of another are set aside until it is back.
// They wait in the node's properties, and so are saved with the workflow.
const PROPERTY = "boomvvt_choices", VERSION = 1, MOST_SET_ASIDE = 20;
const CHOICES = {
  BoomVVTSelectPerson: { person: ["clip", "the person", 0], also: ["clip", "the person", ""] },
  BoomVVTKeyframes: { frames: ["clip", "pins", ""], mend: ["clip", "clicks on the mask", ""] },
  BoomVVTKeyframeTryOn: { reroll: ["family", "re-rolls", ""] },
  BoomVVTVideoSampler: { redo: ["family", "redos", ""], keep_clicks: ["clip", "clicks to keep", ""] },
};

export function choicesOf(node) {
  return Object.keys(CHOICES[node.comfyClass] ?? {});
}

/** Returns whether any widget was changed. */
export function settleChoices(stage) {
  const { node, state } = stage, setAside = new Set(), restored = new Set();
  if (stage.notice?.family !== state.family) stage.notice = null;
  if (!state.clip) return false;
  for (const [name, [belongsTo, words, none]] of Object.entries(CHOICES[node.comfyClass] ?? {})) {
    const widget = stage.widget(name), owner = state[belongsTo];
    if (widget.value === none && !node.properties[PROPERTY]?.[name]) continue;
    const records = (node.properties[PROPERTY] ??= { version: VERSION });
    const record = (records[name] ??= { owner, others: {} });
    if (record.owner !== owner) {
      const { [owner]: own = none, ...others } = record.others;
      if (record.value !== none) others[record.owner] = record.value;
      if (widget.value === record.value) { // or else it was typed for the new clip
        if (widget.value !== none) setAside.add(words);
        if (own !== none) restored.add(words);
        widget.value = own;
      }
      Object.assign(record, { owner, others: Object.fromEntries(Object.entries(others).slice(-MOST_SET_ASIDE)) });
    }
    record.value = widget.value;
  }
  if (!setAside.size && !restored.size) return false;
  const text = [
    setAside.size && `Set aside until the earlier clip or garment is back: ${[...setAside].join(", ")}.`,
    restored.size && `Back as you left them: ${[...restored].join(", ")}.`,
  ];
  stage.notice = { family: state.family, text: text.filter(Boolean).join(" ") };
  node.setDirtyCanvas(true);
  return true;
}
