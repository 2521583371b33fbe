// Draws each step's timeline from the JSON beside it. step_timeline.cpp describes that.

const NAMES_WIDTH = 150;
const RULER_HEIGHT = 20;
const LANE_HEIGHT = 17;
const SHORTEST_VIEW_NS = 100;

function inWords(ns) {
  const [size, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : ns >= 1e3 ? [1e3, "us"] : [1, "ns"];
  return `${Number((ns / size).toPrecision(3))} ${unit}`;
}

class Timeline {
  constructor(element) {
    this.data = JSON.parse(element.querySelector("script").textContent);
    this.canvas = element.querySelector("canvas");
    this.output = element.querySelector("output");
    this.canvas.style.height = `${RULER_HEIGHT + this.data.lanes.length * LANE_HEIGHT + 4}px`;
    const [zoomIn, zoomOut, reset] = element.querySelectorAll("button");
    zoomIn.onclick = () => this.zoom(2, 0.5);
    zoomOut.onclick = () => this.zoom(0.5, 0.5);
    reset.onclick = () => this.show(0, this.data.length);
    this.listen();
    this.show(0, this.data.length);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  get plotWidth() {
    return Math.max(1, this.canvas.clientWidth - NAMES_WIDTH);
  }

  listen() {
    const canvas = this.canvas;
    const tip = document.getElementById("tip");
    const anchorOf = (event) => Math.max(0, (event.offsetX - NAMES_WIDTH) / this.plotWidth);
    // Only once it has been clicked, or with Ctrl, so that the page still scrolls past it.
    const turnWheel = (event) => {
      if (!event.ctrlKey && document.activeElement !== canvas) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.35 : 1 / 1.35, anchorOf(event));
    };
    canvas.addEventListener("wheel", turnWheel, { passive: false });
    canvas.ondblclick = (event) => this.zoom(4, anchorOf(event));
    canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.altKey || event.metaKey) return;
      const zoom = { w: 1.5, s: 1 / 1.5 }[event.key];
      const shift = { a: -0.15, d: 0.15 }[event.key];
      if (zoom) this.zoom(zoom, 0.5);
      if (shift) this.show(this.from + shift * this.span, this.span);
    };
    let grabbedNs = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      grabbedNs = this.from + anchorOf(event) * this.span;
    };
    canvas.onlostpointercapture = () => (grabbedNs = null);
    canvas.onpointerleave = () => (tip.hidden = true);
    canvas.onpointermove = (event) => {
      if (grabbedNs !== null) this.show(grabbedNs - anchorOf(event) * this.span, this.span);
      tip.textContent = grabbedNs === null ? this.describe(event.offsetX, event.offsetY) : "";
      tip.hidden = tip.textContent === "";
      tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
      tip.style.top = `${event.clientY + 16}px`;
    };
  }

  zoom(factor, anchor) {
    const span = Math.min(this.data.length, Math.max(SHORTEST_VIEW_NS, this.span / factor));
    this.show(this.from + anchor * (this.span - span), span);
  }

  show(from, span) {
    this.span = span;
    this.from = Math.max(0, Math.min(from, this.data.length - span));
    this.output.textContent = `${inWords(span)} in view`;
    this.draw();
  }

  describe(x, y) {
    const lane = this.data.lanes[Math.floor((y - RULER_HEIGHT) / LANE_HEIGHT)];
    if (!lane || x < NAMES_WIDTH) return lane?.name ?? "";
    const pixelNs = this.span / this.plotWidth;
    const ns = this.from + (x - NAMES_WIDTH) * pixelNs;
    const distance = ([start, length]) => Math.max(start - ns, ns - start - length, 0);
    const nearest = lane.boxes.reduce((best, box) => (distance(box) < distance(best) ? box : best));
    if (distance(nearest) > 3 * pixelNs) return "";
    const [, length, look, count] = nearest;
    const name = this.data.looks[look][0];
    return `${count > 1 ? `${count} events; the longest is ` : ""}${name}\n${inWords(length)}`;
  }

  draw() {
    const { canvas } = this;
    const pen = canvas.getContext("2d");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const ink = getComputedStyle(canvas).color;
    this.drawRuler(pen, ink);
    this.data.lanes.forEach((lane, position) => {
      const top = RULER_HEIGHT + position * LANE_HEIGHT;
      if (lane.name !== this.data.lanes[position - 1]?.name) this.write(pen, lane.name, 0, top, NAMES_WIDTH, ink);
      this.drawLane(pen, lane, top);
    });
  }

  xOf(ns) {
    return NAMES_WIDTH + Math.max(0, Math.min(1, (ns - this.from) / this.span)) * this.plotWidth;
  }

  drawRuler(pen, ink) {
    const least = (this.span * 110) / this.plotWidth;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((digit) => digit * power).find((each) => each >= least);
    const [size, unit] = this.data.length >= 1e9 ? [1e9, "s"] : this.data.length >= 1e6 ? [1e6, "ms"] : [1e3, "us"];
    const digits = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
    for (let ns = Math.ceil(this.from / step) * step; ns < this.from + this.span; ns += step) {
      pen.fillStyle = "rgba(128, 138, 150, 0.25)";
      pen.fillRect(this.xOf(ns), 0, 1, this.canvas.clientHeight);
      this.write(pen, `${(ns / size).toFixed(digits)} ${unit}`, this.xOf(ns), 1, 110, ink);
    }
  }

  drawLane(pen, lane, top) {
    for (const [start, length, look] of lane.boxes) {
      if (start + length < this.from || start > this.from + this.span) continue;
      const [name, colour, isDark] = this.data.looks[look];
      const left = this.xOf(start);
      const width = this.xOf(start + length) - left;
      pen.fillStyle = colour;
      pen.fillRect(left, top, width > 4 ? width - 0.5 : Math.max(width, 0.3), LANE_HEIGHT - 1);
      if (width > 28) this.write(pen, name, left, top, width, isDark ? "#fff" : "#101418");
    }
  }

  write(pen, text, left, top, width, colour) {
    const room = width - 7;
    const needed = pen.measureText(text).width;
    const letters = [...text];
    const kept = letters.slice(0, Math.max(1, Math.floor((letters.length * room) / needed) - 2));
    pen.fillStyle = colour;
    pen.fillText(needed > room ? `${kept.join("")}…` : text, left + 4, top + LANE_HEIGHT / 2, room);
  }
}

for (const element of document.querySelectorAll(".timeline")) new Timeline(element);
