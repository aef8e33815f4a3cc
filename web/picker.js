// Keyframes: the score and the facing over the clip, a filmstrip, and the reason for each pick.
import { box, element, picture } from "./dom.js";

const WIDTH = 600, SCORE = [6, 42], FACING = [52, 84];
const REASONS = {
  front: "the squarest clear view of the front",
  back: "the squarest clear view of the back",
  "most visible": "shows the most of the garment",
  "another view": "differs most from the other picks",
  "Algorithm 1": "picked by the paper's Algorithm 1",
  "chosen by hand": "pinned",
  "covers a shot": "added: this shot had none",
  "covers a turn": "added: this side had none",
  "covers a window": "added: this window had none",
};

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function graph(shown, pins) {
  const x = (frame) => ((frame + 0.5) / shown.length) * WIDTH;
  const scores = shown.curve.map(([, score]) => score).filter((score) => score !== null);
  const line = (name, column, [least, most], [top, bottom]) => {
    const y = (value) => bottom - ((value - least) / (most - least || 1)) * (bottom - top);
    // The line is broken wherever the person is absent.
    const steps = shown.curve.map((point, index) => {
      const continues = index > 0 && shown.curve[index - 1][column] !== null;
      return point[column] === null ? "" : `${continues ? "L" : "M"}${x(point[0])},${y(point[column])}`;
    });
    return shape("path", { class: name, d: steps.join("") });
  };
  const upright = (name, frame) => shape("path", { class: name, d: `M${x(frame)},0V90` });
  return shape(
    "svg",
    { viewBox: `0 0 ${WIDTH} 90`, preserveAspectRatio: "none" },
    shape("path", { class: "axis", d: `M0,${(FACING[0] + FACING[1]) / 2}H${WIDTH}` }),
    ...shown.cuts.map((cut) => upright("cut", cut - 0.5)),
    ...shown.picks.map(({ frame }) => upright("pick", frame)),
    ...pins.map((frame) => upright("pin", frame)),
    line("score", 1, [Math.min(...scores), Math.max(...scores)], SCORE),
    line("facing", 2, [-1, 1], FACING),
  );
}

export const picker = {
  name: "Keyframes",
  hint: "The frames that are dressed first. They are picked for you, and you can pin others.",
  runs: "Pick the keyframes",
  clears: ["frames", "Clear pins"],
  output: 2,
  height: () => 370,
  draw(stage, shown) {
    const pins = stage.numbers("frames"), reasons = new Map(shown.picks.map(({ frame, reason }) => [frame, reason]));
    const toggle = (frame) => {
      stage.set("frames", (pins.includes(frame) ? pins.filter((pin) => pin !== frame) : [...pins, frame]).join(", "));
    };
    const cards = shown.cards.map(({ frame, present, facing, fault, picture: name }) =>
      element(
        "button",
        {
          type: "button",
          className: reasons.has(frame) ? "card picked" : "card",
          ariaLabel: `Frame ${frame}`,
          ariaPressed: pins.includes(frame),
          disabled: !present,
          onclick: () => toggle(frame),
        },
        picture(name, ""),
        element("b", {}, present ? `${frame} ${facing}` : `${frame}`),
        element("small", {}, pins.includes(frame) ? "pinned" : reasons.has(frame) ? "picked" : (fault ?? "\u00a0")),
      ),
    );
    const film = box("strip", ...cards), curves = graph(shown, pins);
    const scrollTo = (frame) => {
      const distances = shown.cards.map((card) => Math.abs(card.frame - frame));
      const card = cards[distances.indexOf(Math.min(...distances))];
      film.scrollLeft = card.offsetLeft - (film.clientWidth - card.offsetWidth) / 2;
    };
    curves.onpointerdown = curves.onpointermove = ({ buttons, clientX }) => {
      const { left, width } = curves.getBoundingClientRect();
      if (buttons) scrollTo(((clientX - left) / width) * shown.length);
    };
    const picks = shown.picks.map(({ frame, reason }) =>
      element("li", { onclick: () => scrollTo(frame) }, element("b", {}, `${frame}`), ` ${REASONS[reason] ?? reason}`),
    );
    const legend = element(
      "p",
      {},
      element("span", { className: "score" }, "score"),
      element("span", { className: "facing" }, "facing (front up, back down)"),
      element("span", { className: "name", title: shown.clip }, shown.clip),
    );
    const advice = "Click a frame to pin it. Pins replace the picks. Only a new keyframe is dressed, and the windows that use it remade.";
    return [legend, curves, film, element("ul", {}, ...picks), element("p", { className: "tall" }, advice)];
  },
};
