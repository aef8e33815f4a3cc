// Keyframe Try-On and Video Sampler: what was made, another take of one still or one window, and the earlier takes.
import { box, button, element, fileUrl, line, numbered, picture } from "./dom.js";

const STILLS_OUTPUT = 0;

/** The windows that a still has gone into, as far as the last video tells. */
function windowsFrom(stage, frame) {
  const cards = stage.relative("BoomVVTVideoSampler")?.state.shown?.cards ?? [];
  return cards.filter((card) => card.stills.includes(frame)).map((card) => card.number);
}

export function whatRerollRemakes(stage, frame) {
  const numbers = windowsFrom(stage, frame);
  return numbers.length ? `Remakes this still, then ${numbered("window", numbers)}` : "Remakes only this still";
}

export function reroll(stage, frame, seed) {
  stage.setSeed("reroll", [frame], seed);
  stage.run(STILLS_OUTPUT);
}

/** Windows that are redone together share a seed, and so continue from one another. */
export function redo(stage, numbers, seed) {
  stage.setSeed("redo", numbers, seed);
  stage.run();
}

function earlierTakes(takes, chosen = "", what, choose) {
  const take = ({ seed, picture: name }, index) =>
    button(picture(name, ""), `Go back to take ${index + 1}`, () => choose(seed), {
      className: "take",
      ariaLabel: `Take ${index + 1} of ${what}`,
      ariaPressed: seed === chosen,
    });
  const withFirst = takes[0]?.seed ? [button("First", `Go back to the first take of ${what}`, () => choose(""))] : [];
  return box("takes", ...withFirst, ...(takes.length > 1 ? takes.map(take) : []));
}

function enlargeable(name, alt) {
  return element("a", { href: fileUrl(name), target: "_blank", className: "large", title: `${alt}. Click to enlarge.` }, picture(name, alt));
}

export const stills = {
  name: "Stills",
  hint: "The garment is put on a few stills first, and the video copies them. Look at them before you wait for it.",
  runs: "Make the stills",
  output: STILLS_OUTPUT,
  clears: ["reroll", "Clear re-rolls"],
  comesFirst: true,
  height: () => 380,
  dependsOn: (stage) => stage.relative("BoomVVTVideoSampler")?.state.shown,
  draw(stage, shown, memory, panel) {
    const seeds = stage.seeds("reroll");
    const cards = shown.cards.map(({ frame, facing, before, after, verdict, doubtful, takes }) =>
      box(
        "card still",
        enlargeable(memory.before ? before : after, `Frame ${frame} ${memory.before ? "before" : "after"}`),
        element("b", {}, `Frame ${frame}, ${facing}`),
        element("small", { className: doubtful ? "verdict warning" : "verdict", title: verdict }, verdict),
        takes.length > 0 && button("Re-roll", `Dress frame ${frame} again, with another seed`, () => reroll(stage, frame)),
        takes.length > 0 && element("small", { className: "effect" }, whatRerollRemakes(stage, frame)),
        earlierTakes(takes, seeds.get(frame), `frame ${frame}`, (seed) => reroll(stage, frame, seed)),
      ),
    );
    const photos = shown.photos.map((name, side) => enlargeable(name, `The garment's ${side ? "back" : "front"}, as the model is given it`));
    const product = photos.length > 0 && box("card still product", ...photos, element("b", {}, "Your photo"), line(shown.description, "faint"));
    const flip = () => ((memory.before = !memory.before), panel.draw(true));
    return [
      box("strip fills", product, ...cards),
      box("row", button("Show the source", "The same frames before they were dressed", flip, { ariaPressed: Boolean(memory.before) })),
    ];
  },
};

export const windows = {
  name: "Windows",
  hint: "The video is made in windows of a few seconds. Each can be redone alone.",
  output: 2,
  clears: ["redo", "Clear redos"],
  height: () => 330,
  draw(stage, shown) {
    const seeds = stage.seeds("redo");
    const cards = shown.cards.map(({ number, seconds, picture: name, stills, takes }) =>
      box(
        "card still",
        enlargeable(name, `Window ${number}`),
        element("b", {}, `Window ${number}`),
        element("small", { className: "effect" }, `${seconds.map((time) => time.toFixed(1)).join("-")} s, from ${numbered("still", stills)}`),
        button("Redo", `Sample window ${number} again, with another seed`, () => redo(stage, [number])),
        earlierTakes(takes, seeds.get(number), `window ${number}`, (seed) => redo(stage, [number], seed)),
      ),
    );
    return [line("A redo remakes that window alone."), box("strip fills", ...cards)];
  },
};
