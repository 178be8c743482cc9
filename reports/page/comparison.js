// The selected frame's images: the baseline and this run under a wipe, beside their difference.

import { element, heading, note, number, share, swatch, trackPointer } from "page/basics.js";
import { Layer } from "page/layer.js";
import { Viewport } from "page/viewport.js";

const WORST_REGION_SCALE = 16;

/** The entry of `frames` whose index is nearest to `frame`. */
export function findNearestFrame(frames, frame) {
  const distance = (entry) => Math.abs(entry.frame - frame);
  return frames.reduce((best, entry) => (distance(entry) < distance(best) ? entry : best));
}

function describeDifference({ is_changed, measured }, imageLimit) {
  if (!is_changed) return "Identical to the baseline.";
  if (!measured) return "";
  const describeAmount = (key, format = (value) => value.toLocaleString("en")) => {
    const limit = imageLimit?.[key];
    return format(measured[key]) + (limit === undefined ? "" : ` (limit ${limit})`);
  };
  const owner = measured.object ? `, on ${measured.object}` : "";
  return [
    `Worst region: (${measured.position.join(", ")})${owner}.`,
    `FLIP error ${describeAmount("flip_error", number)};`,
    `changed pixels ${describeAmount("changed_pixels")},`,
    `outliers ${describeAmount("outlier_pixels")},`,
    `edge shifts ${describeAmount("edge_pixels")}.`,
  ].join(" ");
}

function describePixel(pixel, { baseline, candidate }) {
  const levels = [baseline ?? null, candidate].map((layer) => layer?.readPixel(pixel));
  const position = element("strong", {}, `x ${pixel[0]}, y ${pixel[1]}`);
  if (!levels[1]) return [position, note("The page has no exact copy of this pixel.")];
  // A canvas premultiplies alpha, which rounds the colour of a pixel that is not opaque.
  const isOpaque = levels.every((rgba) => !rgba || rgba[3] === 255);
  const format = (values) => (isOpaque ? values.slice(0, 3).join(" ") : `≈ ${values.join(" ")}`);
  const describeSide = (name, rgba) =>
    rgba ? element("span", {}, swatch(`rgb(${rgba.slice(0, 3)})`), `${name} ${format(rgba)}`) : "";
  const deltas = levels[0]?.map((level, channel) => levels[1][channel] - level);
  const signedDeltas = deltas?.map((delta) => (delta > 0 ? `+${delta}` : delta));
  return [
    position,
    describeSide("baseline", levels[0]),
    describeSide("this run", levels[1]),
    deltas ? element("span", {}, `change ${format(signedDeltas)}`) : "",
  ];
}

/** Adds the pane in which the baseline covers this run up to a movable edge. */
function createWipe(viewport, getLayers) {
  const slider = element("input", { type: "range", ariaLabel: "Baseline or this run", value: 50 });
  const canvas = viewport.addPane("The baseline and this run", (context, width, height) => {
    const { baseline, candidate } = getLayers();
    candidate?.draw(context, viewport);
    context.save();
    context.rect(0, 0, Math.round((width * slider.value) / 100), height);
    context.clip();
    if (baseline) context.clearRect(0, 0, width, height);
    baseline?.draw(context, viewport);
    context.restore();
  });
  const handle = element("div.handle");
  const pane = element("div.pane.wipe", {}, canvas, handle);
  const setEdge = (fraction) => {
    slider.value = fraction * 100;
    pane.style.setProperty("--wipe", share(slider.value / 100));
    viewport.redraw();
  };
  slider.oninput = () => setEdge(slider.value / 100);
  handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
  trackPointer(pane, (fraction, { buttons, target }) => {
    // There is nothing to pan in an image that fits, so any drag moves the edge.
    if (buttons && (target === handle || !viewport.isZoomed)) setEdge(fraction);
  });
  const baselineLabel = note();
  const caption = element("figcaption", {}, baselineLabel, note("this run ▸"));
  return { node: element("figure", {}, caption, pane, slider), baselineLabel };
}

function createDifference(viewport, getLayers, legend) {
  const canvas = viewport.addPane("The difference", (context, width, height) => {
    const { difference, candidate } = getLayers();
    (difference ?? candidate)?.draw(context, viewport);
    context.fillStyle = "#000c";
    if (!difference) context.fillRect(0, 0, width, height);
  });
  const label = note();
  const entries = legend.map(([background, meaning]) => note(swatch(background), meaning));
  const node = element(
    "figure",
    {},
    element("figcaption", {}, label),
    element("div.pane.difference", {}, canvas),
    element("div.heading.legend", {}, entries, note(element("span.ring"), "worst region")),
  );
  return { node, label };
}

function createZoomButtons(viewport) {
  const showWorstRegion = () =>
    viewport.mark && viewport.centerOnPixel(viewport.mark, WORST_REGION_SCALE);
  const commands = [
    ["−", "Zoom out", "-", () => viewport.stepZoom(-1)],
    ["+", "Zoom in", "+=", () => viewport.stepZoom(1)],
    ["Fit", "Fit", "0", () => viewport.zoomTo(0)],
    ["Worst region", "Worst region", "w", showWorstRegion],
  ];
  return commands.map(([text, ariaLabel, keys, onclick]) => {
    const title = `${ariaLabel} (${keys[0]})`;
    return { keys, button: element("button", { ariaLabel, title, onclick }, text) };
  });
}

function createFrameButtons(changedFrames, selection) {
  const findFrame = {
    previous: () => changedFrames.findLast((frame) => frame < selection.frame),
    next: () => changedFrames.find((frame) => frame > selection.frame),
  };
  const commands = [
    ["◂", "Previous changed image", "[", () => findFrame.previous() ?? changedFrames.at(-1)],
    ["▸", "Next changed image", "]", () => findFrame.next() ?? changedFrames[0]],
  ];
  return commands.map(([text, ariaLabel, keys, getFrame]) => {
    const onclick = () => selection.holdFrame(getFrame());
    const title = `${ariaLabel} (${keys})`;
    return { keys, button: element("button", { ariaLabel, title, onclick }, text) };
  });
}

/** The comparison of `gallery`'s images, or null if none of them changed. */
export function createComparison(gallery, selection) {
  const { frames, size, legend, image_limit } = gallery;
  const changedFrames = frames.filter(({ is_changed }) => is_changed).map(({ frame }) => frame);
  if (changedFrames.length === 0) return null;
  changedFrames.sort((a, b) => a - b);
  let [shownEntry, layers] = [null, {}];
  const [frameLabel, zoomLabel] = [element("span.frame"), element("span.zoom.note")];
  const [description, remark] = [element("p.description"), element("p.note.remark")];
  const pixelReadout = element("div.heading.pixel", { role: "status" });
  const viewport = new Viewport(size, () => {
    zoomLabel.textContent = `${Math.round(viewport.scale * 100)}%`;
    const hint = note("Point at a pixel for its colour. Double-click to zoom, and drag to pan.");
    const hasPixel = viewport.cursor && layers.candidate;
    pixelReadout.replaceChildren(...(hasPixel ? describePixel(viewport.cursor, layers) : [hint]));
  });
  const wipe = createWipe(viewport, () => layers);
  const difference = createDifference(viewport, () => layers, legend);
  const frameButtons = createFrameButtons(changedFrames, selection);
  const zoomButtons = createZoomButtons(viewport);
  const [previous, next] = frameButtons.map(({ button }) => button);
  const [zoomOut, zoomIn, fit, worstRegion] = zoomButtons.map(({ button }) => button);
  const node = element(
    "section.comparison",
    { style: { "--aspect": size.join(" / ") } },
    heading(
      "Images",
      element("span.controls", {}, previous, frameLabel, next),
      element("span.controls", {}, zoomOut, zoomLabel, zoomIn, fit, worstRegion),
    ),
    element("div.pair", {}, wipe.node, difference.node),
    pixelReadout,
    description,
    remark,
  );
  node.onkeydown = (event) => {
    if (event.metaKey || (event.ctrlKey && !event.altKey)) return;
    [...frameButtons, ...zoomButtons].find(({ keys }) => keys.includes(event.key))?.button.click();
  };

  const showEntry = async (entry) => {
    shownEntry = entry;
    node.ariaBusy = "true";
    const sides = [entry.baseline, entry.candidate, entry.difference];
    const decoded = await Promise.all(sides.map((side) => side && Layer.decode(side, entry)));
    if (shownEntry !== entry) return;
    const baseline = entry.is_changed ? decoded[0] : decoded[1];
    layers = { baseline, candidate: decoded[1], difference: decoded[2] };
    viewport.mark = entry.measured?.position ?? null;
    worstRegion.disabled = !viewport.mark;
    frameLabel.textContent = `frame ${entry.frame}`;
    wipe.baselineLabel.textContent = baseline ? "◂ baseline" : "no baseline image";
    const absence = entry.is_changed ? "no difference image" : "no difference";
    difference.label.textContent = layers.difference ? "difference" : absence;
    description.textContent = describeDifference(entry, image_limit);
    viewport.redraw();
    node.ariaBusy = "false";
  };
  selection.subscribe((frame) => {
    const entry = findNearestFrame(frames, frame);
    const exactPart = entry.crop ? ", exact only around the worst region" : "";
    remark.textContent = [
      entry.frame !== frame && `The page has no image of frame ${frame}; this is the nearest.`,
      entry.is_lossy &&
        `These are reduced copies${exactPart}. The run directory has the originals.`,
    ]
      .filter(Boolean)
      .join(" ");
    if (entry !== shownEntry) showEntry(entry);
  });
  return node;
}
