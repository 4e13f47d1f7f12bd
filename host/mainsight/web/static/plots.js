// Draws an event's four signals on one time axis, which the user can zoom and move along.

import { penFor, scale, short, ticks, widened } from "./pen.js";

const MARGIN = { left: 46, right: 8, title: 24, axis: 22 };
const SLOW_TYPES = ["sag", "interruption", "swell", "flicker", "frequency"];

// Each y range holds at least `range`, so that a quiet signal looks quiet.
const PANELS = [
  { key: "voltage_pu", title: () => "Waveform, pu", share: 0.34, range: [-1.05, 1.05] },
  { key: "rms_pu", title: () => "RMS of each cycle, pu", share: 0.22, range: [0.88, 1.12] },
  {
    key: "residual_pu",
    title: (piece) => `Residual${piece ? ` above ${piece.corner_hz} Hz` : ""}, pu`,
    share: 0.22,
    range: [-0.06, 0.06],
  },
  {
    key: "kurtosis",
    title: (piece) => `Kurtosis${piece ? ` of ${piece.cumulant_window} residual samples` : ""}`,
    share: 0.22,
    range: [-3, 11],
  },
];

export class Plots {
  #detail = null;
  #view = [0, 1];
  #pointer = null; // times in seconds, like the view
  #dragFrom = null;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.#draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#draw();
    canvas.ondblclick = () => this.look("first");
    canvas.onpointerleave = () => this.#point(null);
    canvas.onpointermove = (move) => this.#point(this.#timeAt(move));
    canvas.onpointerdown = (press) => {
      canvas.setPointerCapture(press.pointerId);
      this.#dragFrom = this.#timeAt(press);
    };
    canvas.onpointerup = (release) => {
      const here = this.#timeAt(release);
      const [from, to] = [this.#dragFrom ?? here, here].sort((a, b) => a - b);
      this.#dragFrom = null;
      if (to - from > this.#span / 100) this.#setView(from, to);
    };
    canvas.onwheel = (turn) => {
      turn.preventDefault();
      if (Math.abs(turn.deltaX) > Math.abs(turn.deltaY)) this.pan(turn.deltaX / 600);
      else this.zoom(2 ** (turn.deltaY / 250), this.#timeAt(turn));
    };
  }

  show(detail) {
    const same = detail.event.id === this.#detail?.event.id;
    const keep = same && detail.pieces.length === this.#detail.pieces.length;
    this.#detail = detail;
    if (keep) this.#draw();
    else this.look("first");
  }

  // `first` is the whole event, unless that would hide the shape of its cycles.
  look(where) {
    if (!this.#detail) return;
    const { event, pieces } = this.#detail;
    const [cycle, end] = [1 / event.line_hz, event.duration_s];
    const margin = Math.max(1.5 * cycle, end / 5);
    const views = {
      start: [-2 * cycle, 6 * cycle],
      end: [end - 5 * cycle, end + 3 * cycle],
      event: [-margin, end + margin],
      all: this.#extent(),
    };
    const longest = SLOW_TYPES.includes(event.type) ? 2 : 0.2;
    views.first = pieces.length && end > longest ? views.start : views.event;
    this.#setView(...views[where]);
  }

  zoom(factor, about = this.#view[0] + this.#span / 2) {
    const limited = Math.max(factor, 0.001 / this.#span);
    this.#setView(...this.#view.map((time) => about + (time - about) * limited));
  }

  pan(fraction) {
    this.#setView(...this.#view.map((time) => time + fraction * this.#span));
  }

  get #span() {
    return this.#view[1] - this.#view[0];
  }

  #extent() {
    const { event, pieces } = this.#detail;
    const margin = Math.max(0.04, event.duration_s / 50);
    const times = [-margin, event.duration_s + margin, ...pieces.flatMap(extentOf)];
    return [Math.min(...times), Math.max(...times)];
  }

  #setView(from, to) {
    if (!this.#detail) return;
    const [first, last] = this.#extent();
    const span = Math.min(Math.max(to - from, 0.001), last - first);
    const start = Math.max(first, Math.min(from, last - span));
    this.#view = [start, start + span];
    const [left, right] = this.#view.map((time) => time.toFixed(4));
    this.canvas.ariaLabel = `Waveform, RMS, residual and kurtosis from ${left} to ${right} s`;
    this.#draw();
  }

  #timeAt({ offsetX }) {
    const width = this.canvas.clientWidth - MARGIN.left - MARGIN.right;
    return this.#view[0] + Math.max(0, Math.min(1, (offsetX - MARGIN.left) / width)) * this.#span;
  }

  #point(time) {
    this.#pointer = time;
    this.#draw();
  }

  #draw() {
    if (!this.#detail) return;
    const pen = penFor(this.canvas);
    const width = this.canvas.clientWidth - MARGIN.left - MARGIN.right;
    const room = this.canvas.clientHeight - MARGIN.axis - PANELS.length * MARGIN.title;
    const x = scale(this.#view, MARGIN.left, MARGIN.left + width);
    const times = ticks(this.#view, width / 80);
    let top = 0;
    for (const panel of PANELS) {
      const box = [MARGIN.left, top + MARGIN.title, width, room * panel.share];
      this.#drawPanel(pen, panel, box, x, times);
      top = box[1] + box[3];
    }
    const [size, unit] = Math.max(...this.#view.map(Math.abs)) < 1 ? [1000, "ms"] : [1, "s"];
    for (const time of times.filter((time) => x(time) < MARGIN.left + width - 16)) {
      pen.write(`${short(time * size)} ${unit}`, x(time), top + 13, "faint", "center");
    }
  }

  #drawPanel(pen, panel, box, x, times) {
    const { event, pieces, trace } = this.#detail;
    const [left, top, width, height] = box;
    const lines = pieces.map((piece) => pointsOf(piece, panel.key, this.#view));
    const steps = panel.key === "rms_pu" ? stepsOf(trace, event, pieces, this.#view) : [];
    const values = [...lines.flat().map(([, v]) => v), ...steps.flatMap((step) => step.slice(2))];
    const range = widened(panel.range, values);
    const y = scale(range, top + height, top);

    pen.write(panel.title(pieces[0]), left, top - 9, "ink", "left");
    const levels = ticks(range, height / 30);
    for (const level of levels) pen.write(short(level), left - 7, y(level), "faint", "right");
    pen.within(box, () => {
      pen.fill("plot", ...box);
      pen.fill("shade", x(0), top, Math.max(2, x(event.duration_s) - x(0)), height);
      for (const level of levels) pen.fill("grid", left, Math.round(y(level)), width, 1);
      for (const time of times) pen.fill("grid", Math.round(x(time)), top, 1, height);
      for (const [from, to, low, high] of steps) {
        pen.fill(panel.key, x(from), y(high) - 0.75, x(to) - x(from) + 0.5, y(low) - y(high) + 1.5);
      }
      for (const points of lines) pen.line(panel.key, points, x, y);
      if (this.#pointer === null) return;
      const from = x(this.#dragFrom ?? this.#pointer);
      pen.fill("drag", from, top, x(this.#pointer) - from, height);
      pen.fill("faint", x(this.#pointer), top, 1, height);
    });
    if (!values.some((value) => value !== null)) {
      const quiet = panel.key === "kurtosis" && values.length;
      const why = quiet ? "The residual is too small to have one" : "Not stored for this time";
      pen.write(why, left + width / 2, top + height / 2, "faint", "center");
    } else if (panel.key === "voltage_pu" && pieces.length > 1) {
      const from = Math.max(left, x(extentOf(pieces[0])[1]));
      const to = Math.min(left + width, x(pieces[1].start_s));
      if (to - from > 80)
        pen.write("Not stored", (from + to) / 2, top + height / 2, "faint", "center");
    }
    const under = this.#pointer === null ? null : pointAt(lines, this.#pointer);
    if (under) {
      const text = `${short(under[1])} at ${(under[0] * 1000).toFixed(2)} ms`;
      pen.write(text, left + width, top - 9, "ink", "right");
    }
  }
}

// The first cycles of an event, with no axes.
export function sketch(canvas, { event, pieces }) {
  const pen = penFor(canvas);
  const view = [-1 / event.line_hz, 3 / event.line_hz];
  const points = pieces.length ? pointsOf(pieces[0], "voltage_pu", view) : [];
  const range = widened(
    [-1.3, 1.3],
    points.map(([, value]) => value),
  );
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  pen.line("voltage_pu", points, scale(view, 0, width), scale(range, height, 0));
  if (!points.length) pen.write("No waveform", width / 2, height / 2, "faint", "center");
}

const extentOf = (piece) => [
  piece.start_s,
  piece.start_s + piece.voltage_pu.length / piece.rate_hz,
];

// The [time, value] pairs in view, and one beyond each edge.
function pointsOf(piece, key, [from, to]) {
  const time = (i) => (key === "rms_pu" ? piece.rms_times_s[i] : piece.start_s + i / piece.rate_hz);
  const last = piece[key].length - 1;
  return piece[key].flatMap((value, i) =>
    time(Math.min(i + 1, last)) >= from && time(Math.max(i - 1, 0)) <= to ? [[time(i), value]] : [],
  );
}

// The board's coarse RMS trace, as [from, to, low, high], where no waveform gives a finer one.
function stepsOf(trace, event, pieces, [from, to]) {
  if (!trace) return [];
  const time = (i) => trace.start_s - event.start_s + i * trace.step_s;
  const covered = (start, end) =>
    pieces.some(({ rms_times_s: times }) => times[0] <= start && end <= times.at(-1));
  return trace.low_pu
    .map((low, i) => [time(i), time(i + 1), low, trace.high_pu[i]])
    .filter(([start, end]) => end > from && start < to && !covered(start, end));
}

function pointAt(lines, time) {
  const points = lines.find((line) => line.length && line[0][0] <= time && time <= line.at(-1)[0]);
  const gap = (point) => Math.abs(point[0] - time);
  const nearest = points?.reduce((best, point) => (gap(point) < gap(best) ? point : best));
  return nearest?.[1] === null ? null : nearest;
}
