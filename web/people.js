// Select Person: a card for everyone in the clip.
import { box, element, line, picture } from "./dom.js";

function chosenIn(stage, shown) {
  const person = stage.value("person");
  return person ? [person, ...stage.numbers("also")] : shown.chosen;
}

function choose(stage, shown, number, adding) {
  const chosen = chosenIn(stage, shown);
  const toggled = chosen.includes(number) ? chosen.filter((other) => other !== number) : [...chosen, number];
  const [person, ...also] = adding ? toggled : [number];
  stage.set("person", person ?? 0);
  stage.set("also", also.join(", "));
}

export const people = {
  name: "Person",
  hint: "With no choice, the most prominent person is dressed.",
  runs: "Find the people",
  clears: ["also", "Clear also"],
  output: 1,
  height: (shown) => (shown.count > 1 ? 170 : 24),
  draw(stage, shown) {
    if (shown.count === 1) return [line("The clip shows one person.")];
    const chosen = chosenIn(stage, shown);
    const cards = shown.people.map(({ number, first, last, picture: name }) =>
      element(
        "button",
        {
          type: "button",
          className: "card",
          ariaLabel: `Person ${number}`,
          ariaPressed: chosen.includes(number),
          onclick: (event) => choose(stage, shown, number, event.shiftKey),
        },
        picture(name, ""),
        element("b", {}, `Person ${number}`),
        element("small", {}, `frames ${first}-${last}`),
      ),
    );
    return [line("Click whom to dress. Shift-click if two cards are one person."), box("strip", ...cards)];
  },
};
