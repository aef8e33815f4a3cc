// Review's last tab: the player, with the windows and the report's findings on its timeline.
import { box, button, element, line, numbered } from "./dom.js";
import { Player } from "./player.js";
import { redo, reroll, whatRerollRemakes } from "./takes.js";

const CURED_BY = { hands: "Keep", face: "Keep", outside: "Keep", old: "Mask" }; // a tab, where another take would not help

function remedyOf(finding, stage, panel) {
  const sampler = stage.relative("BoomVVTVideoSampler"), tryOn = stage.relative("BoomVVTKeyframeTryOn");
  const tab = CURED_BY[finding.check], still = finding.reroll;
  if (finding.redo?.length && sampler) {
    return button(`Redo ${numbered("window", finding.redo)}`, "Remakes nothing else", () => redo(sampler, finding.redo));
  }
  if (still !== undefined && tryOn) {
    return button(`Re-roll still ${still}`, whatRerollRemakes(tryOn, still), () => (panel.open("Stills"), reroll(tryOn, still)));
  }
  const isOffered = panel.tabs.some(({ name }) => name === tab);
  return isOffered && button(`Open ${tab}`, "Click it in this frame", () => panel.open(tab, { frame: finding.worst }));
}

export const result = {
  name: "Result",
  hint: "The result plays here against its source, with the report's findings on its timeline.",
  height: () => 0,
  draw(stage, shown, memory, panel) {
    if (memory.player?.film !== shown.film) {
      const frame = memory.player?.frame ?? 0;
      Object.assign(memory, { player: new Player(shown), finding: null });
      memory.player.goTo(frame);
    }
    const { player } = memory, { findings, windows, remarks, is_checked } = shown, length = shown.times.length - 1;
    const placed = (made, first, last) => {
      Object.assign(made.style, { left: `${(100 * first) / length}%`, width: `${(100 * (last + 1 - first)) / length}%` });
      return made;
    };
    const choose = (index) => () => {
      memory.finding = index;
      player.goTo(findings[index].worst);
      panel.draw(true);
    };
    const marks = findings.map(({ first, last, verdict }, index) =>
      placed(button("", verdict, choose(index), { className: "mark", tabIndex: -1, ariaHidden: true, ariaPressed: index === memory.finding }), first, last),
    );
    const spans = windows.map(([first, last], index) => placed(element("span", { title: `Window ${index + 1}` }, `${index + 1}`), first, last));
    const rows = findings.map((finding, index) => {
      const isChosen = index === memory.finding, { first, last } = finding;
      const text = `${first === last ? `Frame ${first}` : `Frames ${first}-${last}`}. ${finding.verdict}`;
      const row = button(text, "Go to its worst frame", choose(index), { className: "finding", ariaPressed: isChosen });
      return element("li", {}, row, isChosen && box("row", remedyOf(finding, stage, panel), !finding.redo && line(finding.advice)));
    });
    const said = [is_checked && !findings.length && "No frame is over a limit.", ...remarks].filter(Boolean);
    const list = element("ul", { className: "findings" }, ...rows, ...said.map((text) => element("li", { className: "faint" }, text)));
    const chosen = rows[memory.finding];
    if (chosen) queueMicrotask(() => (list.scrollTop = chosen.offsetTop));
    return [player.canvas, box("timeline", box("spans", ...spans), box("marks", ...marks), player.position), player.controls, list];
  },
};
