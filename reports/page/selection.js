// The one frame that a case's charts, panel and images show.

import { clamp } from "page/basics.js";

export class FrameSelection {
  #listeners = [];
  #previewFrame = null;
  /** The frame that a click, a key or the address chose, or null. */
  heldFrame = null;

  /** `onHold` receives each new value of `heldFrame`. */
  constructor({ frameCount, defaultFrame, onHold }) {
    Object.assign(this, { frameCount, defaultFrame, onHold });
  }

  get frame() {
    return this.heldFrame ?? this.#previewFrame ?? this.defaultFrame;
  }

  /** Calls `listener` with the selected frame, now and after each change. */
  subscribe(listener) {
    this.#listeners.push(listener);
    listener(this.frame);
  }

  /** Selects `frame` unless one is held. Null ends the preview. */
  previewFrame(frame) {
    const previousFrame = this.frame;
    this.#previewFrame = frame;
    if (this.frame !== previousFrame) this.#notifyListeners();
  }

  /** Selects `frame` until another is held. Null releases it. */
  holdFrame(frame) {
    this.heldFrame = frame === null ? null : clamp(frame, 0, this.frameCount - 1);
    this.onHold(this.heldFrame);
    this.#notifyListeners();
  }

  #notifyListeners() {
    for (const listener of this.#listeners) listener(this.frame);
  }
}
