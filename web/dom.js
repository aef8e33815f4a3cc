// The panels' building blocks.
import { api } from "../../scripts/api.js";

/** Children that are strings become text nodes, so nothing is ever parsed as HTML. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function box(className, ...children) {
  return element("div", { className }, ...children);
}

export function line(text, className = "") {
  return text && element("p", { className, title: text }, text);
}

export function fileUrl(name) {
  return api.apiURL(`/boomvvt/files/${name}`);
}

export function picture(name, alt) {
  return element("img", { src: fileUrl(name), alt, loading: "lazy", draggable: false });
}

/** The second click of a double click does nothing, or it would start a second job. */
export function button(label, title, act, properties = {}) {
  const onclick = (event) => event.detail > 1 || act(event);
  return element("button", { type: "button", className: "action", title, onclick, ...properties }, label);
}

export function slider(ariaLabel, max, value, oninput) {
  return element("input", { type: "range", ariaLabel, min: 0, max, value, oninput: (event) => oninput(+event.target.value) });
}

export function numbered(noun, numbers) {
  return `${noun}${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
}

/** Where a pointer is on a picture that is fitted into its element, in shares of the picture. */
export function placeOn(target, [width, height], { clientX, clientY }) {
  const outer = target.getBoundingClientRect(), scale = Math.min(outer.width / width, outer.height / height);
  const x = (clientX - outer.left - outer.width / 2) / (scale * width);
  const y = (clientY - outer.top - outer.height / 2) / (scale * height);
  return [x + 0.5, y + 0.5];
}

/** Scrolls a strip or a list under the wheel. It must listen before the graph does, which would zoom. */
export function scrollUnderWheel(event) {
  const list = event.target.closest?.(".boomvvt .strip, .boomvvt ul, .boomvvt .notices");
  if (!list || event.ctrlKey || (list.scrollWidth <= list.clientWidth && list.scrollHeight <= list.clientHeight)) return;
  event.preventDefault();
  event.stopPropagation();
  list.scrollBy(event.deltaX + event.deltaY, event.deltaY);
}
