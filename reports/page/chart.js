// A chart of values by index. The SVG stretches and its labels are HTML, so it fits any width.

import { clamp, count, element, share, trackPointer } from "page/basics.js";

const SVG = "http://www.w3.org/2000/svg";
const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10, Enter: 0 };

/** A step of 1, 2 or 5 times a power of ten, which cuts `span` into at most `parts`. */
export function roundStep(span, parts) {
  const power = 10 ** Math.floor(Math.log10(span / parts));
  return power * ([1, 2, 5].find((factor) => factor * power * parts >= span) ?? 10);
}

export class Chart {
  /**
   * `length` values, each from `least` to `most`. `onPreview` gets the index under the pointer, or
   * null when it leaves. `onSelect` gets the index that a click, a drag or a key chose.
   */
  constructor({ label, length, least = 0, most, onPreview, onSelect }) {
    const step = roundStep(most - least || most || 1, 5);
    this.length = length;
    this.bottom = Math.floor(least / step) * step;
    this.top = Math.max(Math.ceil(most / step) * step, this.bottom + step);
    this.node = element("div.chart", {
      role: "slider",
      tabIndex: 0,
      ariaLabel: label,
      ariaValueMin: 0,
      ariaValueMax: length - 1,
    });
    for (let level = this.bottom; level < this.top + step / 2; level += step) {
      const rounded = Number(level.toPrecision(6));
      const text = rounded < 1e4 ? `${rounded}` : count(rounded).replace(/\.0+(?=\D)/, "");
      this.place("level", { top: share(this.y(level)) }, element("span", {}, text));
    }
    this.svg = this.node.appendChild(document.createElementNS(SVG, "svg"));
    this.svg.setAttribute("viewBox", "0 0 1000 1000");
    this.svg.setAttribute("preserveAspectRatio", "none");
    this.cursor = this.place("cursor", { display: "none" });
    trackPointer(this.node, (x, { buttons }) =>
      (buttons === 1 ? onSelect : onPreview)(Math.round(x * (length - 1))),
    );
    this.node.onpointerleave = () => onPreview(null);
    this.node.onkeydown = (event) => {
      const step = { ...KEY_STEPS, Home: -length, End: length }[event.key];
      if (step === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      onSelect(clamp(this.cursorIndex + step, 0, length - 1));
    };
  }

  x(index) {
    return this.length > 1 ? Math.min(1, Math.max(0, index / (this.length - 1))) : 0.5;
  }

  y(value) {
    return 1 - (value - this.bottom) / (this.top - this.bottom);
  }

  place(kind, style, ...children) {
    return this.node.appendChild(element(`div.${kind}`, { style }, ...children));
  }

  /** A label under the axis, which slides inwards towards either end. */
  tick(index, text) {
    const x = this.x(index);
    const slide = x < 0.02 ? 0 : x > 0.98 ? -1 : -0.5;
    this.place("tick", { left: share(x), translate: share(slide) }, text);
  }

  points(values) {
    const at = (x, value) => `${(x * 1000).toFixed(1)},${(this.y(value) * 1000).toFixed(1)}`;
    if (values.length === 1) return [at(0, values[0]), at(1, values[0])];
    return values.map((value, index) => at(this.x(index), value));
  }

  path(points, colour, kind) {
    if (points.length === 0) return;
    this.#addShape(`M${points.join("L")}`, kind).style.setProperty("--colour", colour);
  }

  line(values, colour, kind = "") {
    this.path(this.points(values), colour, kind);
  }

  between(lower, upper, colour, kind) {
    this.path([...this.points(lower), ...this.points(upper).reverse()], colour, kind);
  }

  shade([first, last]) {
    const [left, right] = this.length > 1 ? [this.x(first - 0.5), this.x(last + 0.5)] : [0, 1];
    this.place("stretch", { left: share(left), width: share(right - left) });
  }

  /** A labelled upright just before `index`. */
  event(index, text, tone) {
    const label = element("span", {}, text);
    this.place(`event.${tone}`, { left: share(this.x(index - 0.5)) }, label);
  }

  /** Marks each of the set `indices` under the axis. Neighbors merge into one bar. */
  markAxis(indices, kind) {
    const toX = (index, edge) => (this.length > 1 ? this.x(index + edge - 0.5) : edge) * 1000;
    const segments = [...indices].map(
      (index) =>
        (indices.has(index - 1) ? "" : `M${toX(index, 0)},1000`) +
        (indices.has(index + 1) ? "" : `H${toX(index, 1)}`),
    );
    this.#addShape(segments.join(""), `axis-mark ${kind}`);
  }

  /** Draws a dot on `values` at each of `indices`. */
  markPoints(indices, values, kind) {
    const toDot = (index) => `M${this.x(index) * 1000},${this.y(values[index] ?? 0) * 1000}h0`;
    this.#addShape([...indices].map(toDot).join(""), kind);
  }

  #addShape(commands, kind) {
    const path = document.createElementNS(SVG, "path");
    // The marks on the axis stay on top of what is drawn later.
    this.svg.insertBefore(path, this.svg.querySelector(".axis-mark"));
    path.setAttribute("d", commands);
    path.setAttribute("class", kind);
    return path;
  }

  setCursor(index, description) {
    this.cursorIndex = index;
    Object.assign(this.node, { ariaValueNow: index, ariaValueText: description });
    Object.assign(this.cursor.style, { display: "", left: share(this.x(index)) });
  }
}
