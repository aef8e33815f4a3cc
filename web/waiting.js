// While a node runs: its stage, the time left, a live preview, and the windows that are finished.
import { box, button, element, fileUrl } from "./dom.js";

const BAR = 40, WITH_PREVIEW = 124;

function inWords(seconds) {
  if (seconds < 55) return `${Math.max(5 * Math.round(seconds / 5), 5)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Its elements are kept between messages, so that a window goes on playing. */
export class Waiting {
  constructor() {
    this.preview = element("img", { alt: "What is being sampled" });
    this.film = element("video", { muted: true, loop: true, autoplay: true, controls: true, className: "finished" });
    this.stage = element("p", { role: "status" });
    this.left = element("p", { className: "faint" });
    this.bar = element("progress", { max: 1 });
    this.windows = box("strip");
    this.root = box("waiting", this.film, box("row", this.preview, box("column", this.stage, this.bar, this.left, this.windows)));
    this.show(null, false);
  }

  show(told, isQueued) {
    const { stage = "Waiting, or loading models", share, left, cost = "", of_video, preview, windows = [] } = told ?? {};
    this.height = preview ? WITH_PREVIEW : told || isQueued ? BAR : 0;
    this.root.hidden = !this.height;
    this.stage.textContent = this.stage.title = stage;
    const time = left == null ? "" : `About ${inWords(left)} left${of_video ? " for the video" : " in this stage"}`;
    this.left.textContent = this.left.title = time && cost ? `${time}. ${cost}` : time || cost;
    told ? (this.bar.value = share) : this.bar.removeAttribute("value");
    this.preview.hidden = !preview;
    if (preview) this.preview.src = preview;
    if (!windows.length) this.watch(null);
    if (windows.length === this.windows.childElementCount) return;
    const offer = (each) => button(`Watch frames ${each.first}-${each.last}`, "Play this finished window, or put it away", () => this.watch(each.film), { value: each.film });
    this.windows.replaceChildren(...windows.map(offer));
  }

  /** The same one again puts it away. */
  watch(name) {
    this.watched = name === this.watched ? null : name;
    this.film.hidden = !this.watched;
    for (const each of this.windows.children) each.ariaPressed = each.value === this.watched;
    if (this.watched) this.film.src = fileUrl(name);
    else this.film.pause();
  }
}
