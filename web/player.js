// The result against its source. The server's film holds the source, the result and the matte side by side.
import { box, button, element, fileUrl, placeOn, slider } from "./dom.js";

const MATTE = "#ff2fd0";

export class Player {
  constructor({ film, size, times }) {
    Object.assign(this, { film, size, times, frame: 0, wipe: 0.5, withMatte: false });
    const scale = Math.max(640 / Math.max(...size), 1);
    const [width, height] = size.map((side) => Math.round(scale * side));
    this.canvas = element("canvas", { width, height, className: "frame wiped", ariaLabel: "The source at left, and the result at right" });
    this.spare = element("canvas", { width, height });
    this.video = element("video", { src: fileUrl(film), loop: true, preload: "auto" });
    this.video.onloadeddata = this.video.onseeked = () => this.paint();
    this.video.onplay = () => this.follow();
    this.video.onpause = () => this.goTo(this.frame);

    this.wiper = slider("Wipe", 100, 50, (percent) => this.wipeTo(percent / 100));
    this.canvas.onpointermove = (event) => this.canvas.hasPointerCapture(event.pointerId) && this.wipeTo(placeOn(this.canvas, size, event)[0]);
    this.canvas.onpointerdown = (event) => (this.canvas.setPointerCapture(event.pointerId), this.canvas.onpointermove(event));
    this.position = slider("Frame", times.length - 2, 0, (frame) => this.goTo(frame));
    this.number = element("small", { className: "count" });
    this.play = button("Play", "", () => (this.video.paused ? this.video.play() : this.video.pause()));
    this.matte = button("Matte", "Tint what was pasted", () => ((this.withMatte = !this.withMatte), this.paint()));
    const step = (label, ariaLabel, by) => button(label, ariaLabel, null, { ariaLabel, onclick: () => this.goTo(this.frame + by) });
    this.controls = box("row controls", this.play, step("‹", "Previous frame", -1), step("›", "Next frame", 1), this.number, this.matte, element("small", {}, "Wipe"), this.wiper);
  }

  goTo(frame) {
    this.video.pause();
    this.frame = Math.min(Math.max(frame, 0), this.times.length - 2);
    this.video.currentTime = (this.times[this.frame] + this.times[this.frame + 1]) / 2;
  }

  wipeTo(share) {
    this.wipe = Math.min(Math.max(share, 0), 1);
    this.wiper.value = 100 * this.wipe;
    this.paint();
  }

  follow() {
    if (!this.canvas.isConnected) this.video.pause();
    if (this.video.paused) return;
    this.frame = Math.min(this.times.findLastIndex((time) => time <= this.video.currentTime), this.times.length - 2);
    this.paint();
    requestAnimationFrame(() => this.follow());
  }

  paint() {
    const { canvas, spare, video, size } = this, { width, height } = canvas, edge = this.wipe * width;
    const pen = canvas.getContext("2d");
    const draw = (onto, part) => onto.drawImage(video, part * size[0], 0, ...size, 0, 0, width, height);
    draw(pen, 1);
    pen.save();
    pen.beginPath();
    pen.rect(0, 0, edge, height);
    pen.clip();
    draw(pen, 0);
    pen.restore();
    if (this.withMatte) {
      const tint = Object.assign(spare.getContext("2d"), { globalCompositeOperation: "copy", fillStyle: MATTE });
      draw(tint, 2);
      tint.globalCompositeOperation = "multiply";
      tint.fillRect(0, 0, width, height);
      pen.save();
      Object.assign(pen, { globalCompositeOperation: "screen", globalAlpha: 0.6 });
      pen.drawImage(spare, 0, 0);
      pen.restore();
    }
    Object.assign(pen, { fillStyle: "white", font: `${Math.max(width, height) / 30}px sans-serif`, textBaseline: "top", shadowColor: "black", shadowBlur: 4 });
    pen.fillRect(edge - 1, 0, 2, height);
    for (const [textAlign, text, x] of [["right", "source", edge - 8], ["left", "result", edge + 8]]) {
      Object.assign(pen, { textAlign }).fillText(text, x, 8);
    }
    pen.shadowBlur = 0;
    this.position.value = this.frame;
    this.number.textContent = `Frame ${this.frame}, ${this.times[this.frame].toFixed(1)} s`;
    this.play.textContent = video.paused ? "Play" : "Pause";
    this.matte.ariaPressed = this.withMatte;
  }
}
