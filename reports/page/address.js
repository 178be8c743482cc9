// The URL fragment, such as `#case=city/streets&frame=12`: an anchor, and the held frame.

/** Browsers limit how often the history may change, and a dragged slider would exceed that. */
const UPDATE_DELAY_MS = 100;

let updateTimer;

/** Splits `fragment` into its frame index or null, and an anchor that is independent of its escaping. */
export function parseAddress(fragment) {
  const parameters = new URLSearchParams(fragment.replace(/^#/, ""));
  const frame = Number.parseInt(parameters.get("frame"), 10);
  parameters.delete("frame");
  parameters.sort();
  return { anchor: parameters.toString(), frame: frame >= 0 ? frame : null };
}

/** Puts the element id `id`, and `frame` unless it is null, in the address bar without navigating. */
export function updateAddress(id, frame = null) {
  const fragment = frame === null ? `#${id}` : `#${id}&frame=${frame}`;
  cancelAddressUpdate();
  updateTimer = setTimeout(() => history.replaceState(null, "", fragment), UPDATE_DELAY_MS);
}

export function cancelAddressUpdate() {
  clearTimeout(updateTimer);
}
