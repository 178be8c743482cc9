// Zoom, pan and a pixel cursor, shared by several canvases that show images of one size.

import { clamp, element } from "page/basics.js";

/** CSS pixels for each image pixel. */
const MAX_SCALE = 64;
const MIN_GRID_SCALE = 12;
const MARK_RADIUS = 14;
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SHIFT_STEP_PIXELS = 16;

/** Strokes the current path so that it is visible on any background. */
function strokeWithOutline(context, colour) {
  for (const [lineWidth, strokeStyle] of [
    [4, "#000"],
    [2, colour],
  ]) {
    Object.assign(context, { lineWidth, strokeStyle });
    context.stroke();
  }
}

export class Viewport {
  #panes = [];
  /** Null fits the whole image. */
  #requestedScale = null;
  #center;
  /** The image pixel that the pointer or the arrow keys chose, or null. */
  cursor = null;
  /** The image pixel at the center of the worst region, or null. */
  mark = null;

  /** `size` is the images' `[width, height]`. `onChange` is called after each redraw. */
  constructor(size, onChange) {
    Object.assign(this, { size, onChange });
    this.#center = size.map((length) => length / 2);
  }

  get #paneSize() {
    const { width, height } = this.#panes[0].canvas.getBoundingClientRect();
    return [width, height];
  }

  get #fitScale() {
    return Math.min(...this.#paneSize.map((length, axis) => length / this.size[axis]));
  }

  get scale() {
    return Math.max(this.#requestedScale ?? 0, this.#fitScale);
  }

  get isZoomed() {
    return this.scale > this.#fitScale;
  }

  /** The position in a pane of the image's top left corner, on a whole device pixel. */
  get origin() {
    const scale = this.scale;
    return this.#paneSize.map((length, axis) => {
      const overflow = this.size[axis] * scale - length;
      const centered = length / 2 - this.#center[axis] * scale;
      const offset = overflow > 0 ? clamp(centered, -overflow, 0) : -overflow / 2;
      return Math.round(offset * devicePixelRatio) / devicePixelRatio;
    });
  }

  #toImage(panePoint) {
    return this.origin.map((offset, axis) => (panePoint[axis] - offset) / this.scale);
  }

  #toPane(imagePoint) {
    return this.origin.map((offset, axis) => offset + imagePoint[axis] * this.scale);
  }

  #toPixel(imagePoint) {
    return imagePoint.map((value, axis) => clamp(Math.floor(value), 0, this.size[axis] - 1));
  }

  /** Shows `imagePoint` at `panePoint`, at `scale`. */
  #setTransform(scale, imagePoint, panePoint = this.#paneSize.map((length) => length / 2)) {
    this.#requestedScale = scale > this.#fitScale ? Math.min(scale, MAX_SCALE) : null;
    this.#center = this.#paneSize.map(
      (length, axis) => imagePoint[axis] + (length / 2 - panePoint[axis]) / this.scale,
    );
    this.redraw();
  }

  /** Zooms about `panePoint`; by default about the cursor or the mark, whichever is first in view. */
  zoomTo(scale, panePoint = this.#findZoomAnchor()) {
    this.#setTransform(scale, this.#toImage(panePoint), panePoint);
  }

  #findZoomAnchor() {
    const points = [this.cursor, this.mark].filter(Boolean).map((p) => this.#locatePixel(p));
    return points.find((p) => this.#isInPane(p)) ?? this.#paneSize.map((length) => length / 2);
  }

  #locatePixel(pixel) {
    return this.#toPane(pixel.map((value) => value + 0.5));
  }

  #isInPane(panePoint) {
    return this.#paneSize.every((length, axis) => panePoint[axis] >= 0 && panePoint[axis] < length);
  }

  /** Zooms in (1) or out (-1) to the next power of two, at which pixels are of equal size. */
  stepZoom(direction) {
    const exponent = Math.log2(this.scale);
    this.zoomTo(2 ** (direction > 0 ? Math.floor(exponent) + 1 : Math.ceil(exponent) - 1));
  }

  centerOnPixel(pixel, scale = this.scale) {
    this.cursor = pixel;
    this.#setTransform(
      scale,
      pixel.map((value) => value + 0.5),
    );
  }

  #moveCursor(offset) {
    const start = this.#toImage(this.#findZoomAnchor());
    this.cursor = this.#toPixel(start.map((value, axis) => value + offset[axis]));
    if (this.#isInPane(this.#locatePixel(this.cursor))) this.redraw();
    else this.centerOnPixel(this.cursor);
  }

  /** Draws `image`, which covers the image pixels `[x, y, width, height]`. */
  drawImage(context, image, [x, y, width, height] = [0, 0, ...this.size]) {
    const scale = this.scale;
    context.imageSmoothingEnabled = width * scale * devicePixelRatio < image.naturalWidth;
    context.imageSmoothingQuality = "high";
    context.drawImage(image, ...this.#toPane([x, y]), width * scale, height * scale);
  }

  /** Adds a canvas, whose contents `draw(context, width, height)` paints in CSS pixels. */
  addPane(label, draw) {
    const canvas = element("canvas", {
      tabIndex: 0,
      role: "application",
      ariaLabel: `${label}. Plus and minus zoom; the arrow keys move the pixel cursor.`,
    });
    this.#panes.push({ canvas, draw });
    this.#handlePointers(canvas);
    canvas.onkeydown = (event) => {
      const step = event.shiftKey ? SHIFT_STEP_PIXELS : 1;
      const offset = ARROW_KEYS[event.key]?.map((value) => value * step);
      if (!offset || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.#moveCursor(offset);
    };
    new ResizeObserver(() => this.redraw()).observe(canvas);
    return canvas;
  }

  #handlePointers(canvas) {
    const locate = ({ clientX, clientY }) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [clientX - left, clientY - top];
    };
    const pressedPointers = new Map();
    // One pointer pans. Two also zoom, by the change in their distance.
    const measureGesture = () => {
      const [first, second = first] = pressedPointers.values();
      return {
        midpoint: first.map((value, axis) => (value + second[axis]) / 2),
        distance: Math.hypot(first[0] - second[0], first[1] - second[1]) || 1,
      };
    };
    const pointAt = (event) => {
      this.cursor = this.#toPixel(this.#toImage(locate(event)));
      this.redraw();
    };
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      pressedPointers.set(event.pointerId, locate(event));
      pointAt(event);
    };
    canvas.onpointermove = (event) => {
      if (!pressedPointers.has(event.pointerId)) return pointAt(event);
      const before = measureGesture();
      pressedPointers.set(event.pointerId, locate(event));
      const after = measureGesture();
      const scale = this.scale * (after.distance / before.distance);
      this.#setTransform(scale, this.#toImage(before.midpoint), after.midpoint);
    };
    canvas.onlostpointercapture = (event) => pressedPointers.delete(event.pointerId);
    canvas.ondblclick = (event) =>
      this.zoomTo(4 * 2 ** Math.ceil(Math.log2(this.scale)), locate(event));
    canvas.onwheel = (event) => {
      // Until the reader uses the image, the wheel scrolls the page past it.
      const isActive = document.activeElement === canvas && event.deltaY < 0;
      if (!isActive && !this.isZoomed && !event.ctrlKey) return;
      event.preventDefault();
      this.zoomTo(this.scale * 2 ** clamp(-event.deltaY / 200, -1, 1), locate(event));
    };
  }

  redraw() {
    const [width, height] = this.#paneSize;
    if (width === 0) return;
    for (const { canvas, draw } of this.#panes) {
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      canvas.classList.toggle("zoomed", this.isZoomed);
      const context = canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      draw(context, width, height);
      this.#drawOverlay(context, width, height);
    }
    this.onChange();
  }

  #drawOverlay(context, width, height) {
    const scale = this.scale;
    if (scale >= MIN_GRID_SCALE) {
      const [left, top] = this.origin;
      context.fillStyle = "#8883";
      for (let x = left % scale; x < width; x += scale)
        context.fillRect(Math.round(x), 0, 1, height);
      for (let y = top % scale; y < height; y += scale)
        context.fillRect(0, Math.round(y), width, 1);
    }
    if (this.mark) {
      context.beginPath();
      context.arc(...this.#locatePixel(this.mark), MARK_RADIUS + 3 * scale, 0, 2 * Math.PI);
      strokeWithOutline(context, "#3ff");
    }
    if (this.cursor) {
      const [x, y] = this.#toPane(this.cursor);
      context.beginPath();
      context.rect(x - 3, y - 3, scale + 6, scale + 6);
      strokeWithOutline(context, "#fff");
    }
  }
}
