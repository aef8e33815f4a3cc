// Keyframe Try-On and Video Sampler: what was made, and a second take of one keyframe or one window.
import { app } from "../../scripts/app.js";
import { button, element, picture, strip } from "./panel.js";

function retake(panel, widget, number, label, what, run) {
  const change = (again) => () => (panel.setSeed(widget, number, again), run());
  return element(
    "div",
    {},
    button(label, `${label} ${what} ${number} alone, with another seed`, change(true)),
    panel.seeds(widget).has(number) && button("Undo", `Go back to the first take of ${what} ${number}`, change(false)),
  );
}

function enlargeable(name, alt) {
  const image = picture(name, alt);
  return element("a", { href: image.src, target: "_blank", title: `${alt}. Click to enlarge.` }, image);
}

function speedLora(shown) {
  return shown.speed_lora && element("p", { title: shown.speed_lora }, shown.speed_lora);
}

export const stills = {
  edits: ["reroll"],
  clear: "Clear re-rolls",
  hint: "Shows the stills, before the video.",
  output: 0,
  height: (shown) => 346 + (shown.warning ? 60 : 0),
  draw(panel, shown) {
    const cards = shown.cards.map(({ frame, facing, before, after, verdict, doubtful }) =>
      element(
        "div",
        { className: "card pair" },
        element("div", {}, enlargeable(before, `Frame ${frame} before`), enlargeable(after, `Frame ${frame} after`)),
        element("b", {}, `Frame ${frame}, ${facing}`),
        element("small", { className: doubtful ? "verdict warning" : "verdict", title: verdict }, verdict),
        retake(panel, "reroll", frame, "Re-roll", "frame", () => panel.runToHere()),
      ),
    );
    const photos = shown.photos.map((name, side) =>
      element(
        "div",
        { className: "photo" },
        enlargeable(name, `The garment's ${side ? "back" : "front"}, as the model is given it`),
        element("small", {}, side ? "Back" : "Photo"),
      ),
    );
    const count = `${cards.length} keyframe${cards.length > 1 ? "s" : ""}, before and after`;
    return [
      shown.warning && element("p", { className: "warning tall", role: "alert" }, shown.warning),
      element("p", { title: shown.description }, shown.description ? `${count}: ${shown.description}` : count),
      strip(element("div", { className: "photos" }, ...photos), ...cards),
      speedLora(shown),
    ];
  },
};

export const windows = {
  edits: ["redo"],
  clear: "Clear redos",
  hint: "Shows each window, to redo one alone.",
  output: 2,
  height: () => 197,
  draw(panel, shown) {
    const cards = shown.cards.map(({ number, first, last, seconds, picture: name }) =>
      element(
        "div",
        { className: "card", title: `Frames ${first}-${last}` },
        picture(name, `Window ${number}`),
        element("b", {}, `Window ${number}`),
        element("small", {}, `${seconds.map((time) => time.toFixed(1)).join("-")} s`),
        retake(panel, "redo", number, "Redo", "window", () => app.queuePrompt(0)),
      ),
    );
    return [strip(...cards), speedLora(shown)];
  },
};
