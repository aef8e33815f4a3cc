// Clicks on a frame of the clip: things to keep, and mends to the garment's mask. The server tints what they mark.
import { api } from "../../scripts/api.js";
import { box, button, element, line, placeOn, slider } from "./dom.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.01;

function clicksIn(stage, widget) {
  return [...stage.value(widget).matchAll(/([+-])(\d+):([\d.]+),([\d.]+)/g)].map(([text, sign, frame, x, y]) => ({ text, sign, frame: +frame, x: +x, y: +y }));
}

/** One frame with its clicks. It outlasts a redraw, so that the picture does not blink. */
class Frame {
  constructor() {
    this.canvas = element("canvas", { tabIndex: 0, className: "frame", ariaLabel: "A frame of the clip. Arrow keys aim, and Enter clicks." });
    this.status = line(" ", "faint");
    this.aim = null;
    this.canvas.onclick = (event) => {
      const place = placeOn(this.canvas, [this.canvas.width, this.canvas.height], event);
      if (event.detail < 2 && this.image && place.every((share) => share >= 0 && share <= 1)) this.onmark(place);
    };
    this.canvas.onkeydown = (event) => {
      if (event.key === "Enter" && this.aim) return this.onmark(this.aim);
      if (!STEPS[event.key]) return;
      event.preventDefault();
      const step = event.shiftKey ? 10 * STEP : STEP;
      this.aim = (this.aim ?? [0.5, 0.5]).map((share, axis) => Math.min(Math.max(share + step * STEPS[event.key][axis], 0), 1));
      this.paint();
    };
  }

  /** One request at a time, and then the latest, since SAM takes seconds. */
  async show(address, clicks) {
    Object.assign(this, { address, clicks });
    this.paint();
    if (this.isLoading || address === this.loaded) return;
    this.isLoading = true;
    this.status.textContent = clicks.length ? "Outlining…" : "";
    try {
      const reply = await api.fetchApi(address);
      if (!reply.ok) throw new Error(await reply.text());
      this.image = await createImageBitmap(await reply.blob());
      this.status.textContent = "";
    } catch (error) {
      this.status.textContent = this.status.title = error.message;
    }
    Object.assign(this, { isLoading: false, loaded: address });
    this.show(this.address, this.clicks);
  }

  paint() {
    const { canvas, image, clicks, aim } = this;
    if (!image) return;
    const scale = Math.max(640 / Math.max(image.width, image.height), 1);
    Object.assign(canvas, { width: scale * image.width, height: scale * image.height });
    const pen = canvas.getContext("2d"), radius = Math.max(canvas.width, canvas.height) / 80;
    pen.drawImage(image, 0, 0, canvas.width, canvas.height);
    Object.assign(pen, { strokeStyle: "white", lineWidth: radius / 3 });
    for (const { x, y, sign } of [...clicks, ...(aim ? [{ x: aim[0], y: aim[1] }] : [])]) {
      pen.fillStyle = { "+": "#3ca0ff", "-": "#ff465a" }[sign] ?? "black";
      pen.beginPath();
      pen.arc(x * canvas.width, y * canvas.height, radius, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    }
  }
}

function marking({ widget, signs, advice, query, ...view }) {
  return {
    ...view,
    hint: "Choose a clip to see its frames here. One that is trimmed or made in the graph needs a run first.",
    clears: [widget, "Clear clicks"],
    needsNoRun: true,
    height: () => 440,
    draw(stage, shown, memory, panel) {
      const { clip, frames } = stage.state, clicks = clicksIn(stage, widget);
      if (!frames) return [element("p", { className: "hint" }, this.hint)];
      if (memory.clip !== clip) Object.assign(memory, { clip, picture: new Frame() });
      memory.sign ??= "+";
      memory.frame = Math.min(memory.frame ?? clicks[0]?.frame ?? frames >> 1, frames - 1);
      const { picture } = memory, number = element("small", { className: "count" });
      const write = (texts) => stage.set(widget, texts.join(" ")), texts = clicks.map(({ text }) => text);
      const goTo = (frame) => {
        memory.frame = frame;
        number.textContent = `Frame ${frame}`;
        const own = clicks.filter((click) => click.frame === frame);
        const asked = new URLSearchParams({ clicks: own.map(({ text }) => text).join(" "), ...query(stage, shown) });
        picture.show(`/boomvvt/clips/${clip}/${frame}?${asked}`, own);
      };
      picture.onmark = ([x, y]) => write([...texts, `${memory.sign}${memory.frame}:${x.toFixed(3)},${y.toFixed(3)}`]);
      goTo(memory.frame);

      const remember = (what) => () => (Object.assign(memory, what), panel.draw(true));
      const tools = Object.entries(signs).map(([sign, [label, title]]) => button(label, title, remember({ sign }), { ariaPressed: memory.sign === sign }));
      const marked = [...new Set(clicks.map(({ frame }) => frame))].map((frame) => button(`Frame ${frame}`, "A frame with clicks", remember({ frame })));
      const undo = clicks.length > 0 && button("Undo click", "", () => write(texts.slice(0, -1)));
      return [
        element("p", { className: "tall" }, advice),
        picture.canvas,
        box("row", slider("Frame", frames - 1, memory.frame, goTo), number),
        box("row controls", ...tools, undo, box("strip", ...marked), picture.status),
      ];
    },
  };
}

export const keep = marking({
  name: "Keep",
  widget: "keep_clicks",
  signs: { "+": ["Keep this", "Mark a thing to leave as it is"], "-": ["Not this", "Take a part off what is marked"] },
  advice: "Click a bag or a strap. It is followed through the clip and left as it is. The windows that show it are remade.",
  query: (stage) => ({ sam: stage.value("sam") }),
});

export const mask = marking({
  name: "Mask",
  widget: "mend",
  runs: "Find the garment",
  output: 2,
  signs: { "+": ["Add this", "A part of the old garment that was missed"], "-": ["Remove this", "Something that is not the old garment"] },
  advice: "After a run, green is the old garment. Click what was missed or wrongly taken. This remakes the stills and windows that show it.",
  query: (stage, shown) => ({ mend: 1, region: shown?.region ?? "", sam: stage.relative("BoomVVTGarmentRegion")?.value("sam") ?? "none" }),
});
