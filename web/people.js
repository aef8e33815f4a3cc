// Select Person: a card for everyone in the clip.
import { element, picture, strip } from "./panel.js";

function chosenIn(panel, shown) {
  const person = panel.widget("person").value;
  return person ? [person, ...panel.numbers("also")] : shown.chosen;
}

function choose(panel, shown, number, adding) {
  const chosen = chosenIn(panel, shown);
  const toggled = chosen.includes(number) ? chosen.filter((other) => other !== number) : [...chosen, number];
  const [person, ...also] = adding ? toggled : [number];
  panel.set("person", person ?? 0);
  panel.set("also", also.join(", "));
}

export const people = {
  edits: ["also", "person"],
  clear: "Clear also",
  hint: "Shows who is in the clip.",
  output: 1,
  height: (shown) => (shown.count > 1 ? 165 : 20),
  draw(panel, shown) {
    if (shown.count === 1) return [element("p", {}, "The clip shows one person.")];
    const chosen = chosenIn(panel, shown);
    const cards = shown.people.map(({ number, first, last, picture: name }) =>
      element(
        "button",
        {
          type: "button",
          className: "card",
          ariaLabel: `Person ${number}`,
          ariaPressed: chosen.includes(number),
          onclick: (event) => choose(panel, shown, number, event.shiftKey),
        },
        picture(name, ""),
        element("b", {}, `Person ${number}`),
        element("small", {}, `frames ${first}-${last}`),
      ),
    );
    return [element("p", {}, "Click whom to dress. Shift-click if two cards are one person."), strip(...cards)];
  },
};
