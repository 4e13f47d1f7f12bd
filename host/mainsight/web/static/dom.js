// Builds elements and words. Strings only ever become text nodes, so a label is never markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const COLOURS = new Map([
  ["unknown", "#f2c230"],
  ["healthy", "#8fce9b"],
  ["sag", "#6aaee6"],
  ["interruption", "#ee7f78"],
  ["swell", "#f5a25d"],
  ["harmonics", "#55c2b0"],
  ["oscillatory", "#b79ae8"],
  ["impulsive", "#ef9ac4"],
  ["notch", "#b9c35a"],
  ["flicker", "#a9b4c2"],
  ["phase_jump", "#c99a6e"],
  ["frequency", "#7f8ff0"],
]);

// The user's own names take hues a golden angle apart.
export function colour(name) {
  if (!COLOURS.has(name)) COLOURS.set(name, `hsl(${(COLOURS.size * 137.5 + 355) % 360} 55% 66%)`);
  return COLOURS.get(name);
}

export function dot(name) {
  const node = element("i", { className: "dot" });
  node.style.background = colour(name);
  return node;
}

export const chip = (kind, text) =>
  element("bdi", { className: `chip ${kind}`, title: text }, text);

export const number = (value) => value.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds) {
  const units = [
    [7200, 3600, "h"],
    [120, 60, "min"],
    [1, 1, "s"],
    [0, 0.001, "ms"],
  ];
  const [, size, unit] = units.find(([from]) => seconds >= from);
  return `${+(seconds / size).toPrecision(3)} ${unit}`;
}

// As 2027-03-01 14:30:05.120, in this computer's zone.
export function localTime(iso) {
  const time = new Date(iso);
  const shifted = new Date(time - time.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, -1).replace("T", " ");
}
