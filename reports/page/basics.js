// Elements, numbers and packed series. Names from records only ever become text nodes.

/** Makes `tag.class.class`. Children that are null or false are left out. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { style = {}, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  node.append(...children.flat().filter((child) => child !== null && child !== false));
  return node;
}

export function heading(title, ...extras) {
  return element("div.heading", {}, element("h3", {}, title), ...extras);
}

export function clamp(value, minimum, maximum) {
  return Math.min(maximum, Math.max(minimum, value));
}

export function note(...words) {
  return element("span.note", {}, ...words);
}

export function swatch(colour) {
  return element("span.swatch", { style: { "--colour": colour } });
}

/** A list of `names` that reports the index chosen. */
export function chooser(label, names, selected, onChoose) {
  const options = names.map((name, index) => new Option(name, index, false, index === selected));
  const onchange = (event) => onChoose(event.target.selectedIndex);
  return element("select", { ariaLabel: label, onchange }, options);
}

/** Calls `onPoint` with the share of the width at which `node` is pointed at or touched. */
export function trackPointer(node, onPoint) {
  node.onpointerdown = node.onpointermove = (event) => {
    const box = node.getBoundingClientRect();
    onPoint(clamp((event.clientX - box.left) / box.width, 0, 1), event);
  };
}

// Neighbours differ in lightness as well as hue, and all of them hold up on both backgrounds.
const PALETTE =
  "4477c9 8fc1ee 2a9d8f 9bd6a2 e8a33d f6d98a 8b62c4 cdb4ee c9628f f0b3c6 7a8699 bcc5d3";

export function stageColour(index) {
  const colours = PALETTE.split(" ");
  return `#${colours[index % colours.length]}`;
}

export function spaced(name) {
  return name.replaceAll("_", " ");
}

export function number(value) {
  if (value === 0) return "0";
  return value.toFixed(
    Math.min(6, Math.max(0, 2 - Math.floor(Math.log10(Math.abs(value) / 0.9995)))),
  );
}

export function count(value) {
  if (value >= 1e9) return `${number(value / 1e9)}G`;
  if (value >= 1e6) return `${number(value / 1e6)}M`;
  if (value >= 1e4) return `${number(value / 1e3)}k`;
  return Number.isInteger(value) ? `${value}` : number(value);
}

export function percent(change) {
  if (change === 0) return "0%";
  return `${change > 0 ? "+" : ""}${(change * 100).toFixed(Math.abs(change) < 1 ? 1 : 0)}%`;
}

export function growth(before, after) {
  if (before === after) return "0%";
  return before === 0 ? "new" : percent(after / before - 1);
}

export function share(fraction) {
  return `${fraction * 100}%`;
}

export function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function greatest(values) {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

/** Undoes `counts` in report/html/pack.rs. It multiplies, because shifts stop at 32 bits. */
export function unpackCounts(packed) {
  const values = [];
  let [value, bits, weight] = [0, 0, 1];
  for (const character of packed) {
    const more = character.charCodeAt(0) - "]".charCodeAt(0);
    bits += weight * (more < 0 ? Number.parseInt(character, 32) : more);
    weight *= 32;
    if (more < 0) {
      value += bits % 2 ? (1 - bits) / 2 : bits / 2;
      values.push(value);
      [bits, weight] = [0, 1];
    }
  }
  return values;
}

export function unpackTimes(packed) {
  return unpackCounts(packed).map((value) => Math.expm1(value / 1000) / 1e6);
}
