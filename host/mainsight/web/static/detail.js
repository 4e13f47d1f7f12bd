// The event under the cursor, and a sample of the selection when it holds several.

import { api, coalesce } from "./api.js";
import { $, chip, counted, dot, duration, element, localTime } from "./dom.js";
import { Plots, sketch } from "./plots.js";

const SKETCHES = 8;
const RMS_TYPES = ["sag", "interruption", "swell"];

export class Detail {
  plots = new Plots($("#plots canvas"));
  #shown = null;
  #sketched = "";

  constructor(list) {
    this.list = list;
    $("#views").onclick = ({ target }) =>
      target.dataset.view && this.plots.look(target.dataset.view);
  }

  refresh = coalesce(async () => {
    const id = this.list.current;
    $("#no-match").hidden = id !== undefined;
    $("#detail").hidden = id === undefined;
    if (id === undefined) return;
    this.#shown = await api.detail(id);
    describe(this.#shown.event);
    this.plots.show(this.#shown);
    this.#sketchSelection();
  });

  // Whether the store may now have more than is shown.
  get stale() {
    const listed = JSON.stringify(this.list.known(this.list.current));
    return !this.#shown?.pieces.length || listed !== JSON.stringify(this.#shown.event);
  }

  #sketchSelection = coalesce(async () => {
    const all = [...this.list.selected];
    const count = all.length > 1 ? Math.min(all.length, SKETCHES) : 0;
    const ids = Array.from({ length: count }, (_, i) => all[Math.floor((i * all.length) / count)]);
    const share = count < all.length ? `${count} of the` : "The";
    $("#gallery h3").textContent = `${share} ${counted(all.length, "selected event")}`;
    $("#gallery").hidden = !count;
    if (`${ids}` === this.#sketched) return;
    const canvases = ids.map((id) => element("canvas", { title: `Event ${id}` }));
    $("#gallery div").replaceChildren(...canvases);
    for (const [i, id] of ids.entries()) sketch(canvases[i], await api.detail(id));
    this.#sketched = `${ids}`;
  });
}

function describe(event) {
  $("#type").replaceChildren(dot(event.type), element("bdi", {}, event.type));
  const chips = [
    event.user_label && chip("own", event.user_label),
    event.run_label && chip("run", `run: ${event.run_label}`),
    ...event.flags.map((flag) => chip("doubt", flag.replace("_", " "))),
  ];
  $("#chips").replaceChildren(...chips.filter(Boolean));
  const name = `${event.snapshot ? "Snapshot" : "Event"} ${event.id}`;
  $("#when").textContent = [name, localTime(event.time), event.channel, event.device].join(" · ");

  const isRms = event.snapshot || RMS_TYPES.includes(event.type);
  const inVolts = isRms && event.nominal_volts && !event.flags.includes("uncalibrated");
  const volts = inVolts && `${(event.magnitude_pu * event.nominal_volts).toFixed(0)} V`;
  const kurtoses = [event.kurtosis_min, event.kurtosis_max].map((value) => value.toFixed(1));
  const facts = [
    ["Board's class", event.label],
    ["Duration", duration(event.duration_s), event.category],
    ["Magnitude", `${event.magnitude_pu.toFixed(3)} pu`, volts],
    ["Kurtosis", kurtoses.join(" to ").replaceAll("-", "−")],
    event.peak_pu !== null && ["Peak", `${event.peak_pu.toFixed(2)} pu`],
    event.frequency_hz !== null && ["Frequency", `${+event.frequency_hz.toPrecision(4)} Hz`],
    event.jump_deg !== null && ["Phase jump", `${event.jump_deg.toFixed(1).replace("-", "−")}°`],
    event.count > 1 && ["Count", `${event.count}`],
  ].filter(Boolean);
  $("#facts").replaceChildren(
    ...facts.map(([term, value, note]) => {
      const said = element("dd", { title: value }, value, note && element("small", {}, note));
      return element("div", {}, element("dt", {}, term), said);
    }),
  );
}
