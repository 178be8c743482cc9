// The panel with the selected frame's figures and image.

import { count, element, growth, note, number, spaced, swatch } from "page/basics.js";
import { findNearestFrame } from "page/comparison.js";

function createRows(title, series, frame, format, hasBaseline) {
  const createCell = (tag, text) => element(`${tag}.n`, {}, text);
  const createRow = ({ name, colour, candidate, baseline, isBlamed }) => {
    const [before, after] = [baseline?.[frame], candidate[frame] ?? 0];
    const [beforeText, change] =
      before === undefined ? ["-", "-"] : [format(before), growth(before, after)];
    const texts = hasBaseline ? [beforeText, format(after), change] : [format(after)];
    const label = element("td", {}, colour ? swatch(colour) : null, spaced(name));
    const cells = [label, ...texts.map((text) => createCell("td", text))];
    for (const cell of cells) cell.classList.add(isBlamed ? "bad" : "plain");
    return element("tr", {}, cells);
  };
  const columnTitles = hasBaseline ? ["baseline", "this run", "change"] : [""];
  const header = element(
    "tr",
    {},
    element("th", {}, title),
    columnTitles.map((text) => createCell("th", text)),
  );
  return series.length > 0 ? [header, ...series.map(createRow)] : [];
}

function describeMissingImages({ is_withheld, omitted_count }) {
  if (is_withheld) return "Images are left out of this report.";
  return omitted_count > 0 ? "The page has no image of this case; see the run directory." : "";
}

export function createReadout(series, gallery, selection) {
  const { frameTime, cpuTime, stages, counters, marks, isTimeJudged } = series;
  const lastFrame = selection.frameCount - 1;
  const title = element("h3");
  const holdButton = element("button", {
    onclick: () => selection.holdFrame(selection.heldFrame === null ? selection.frame : null),
  });
  const oninput = (event) => selection.holdFrame(event.target.valueAsNumber);
  const slider = element("input", { type: "range", max: lastFrame, ariaLabel: "Frame", oninput });
  const badges = element("div.badges");
  const image = gallery.frames.length > 0 ? element("img", { alt: "" }) : null;
  const caption = note(describeMissingImages(gallery));
  const table = element("table");
  const hasBaseline = Boolean(frameTime.baseline);
  let shownEntry;
  selection.subscribe((frame) => {
    title.textContent = `Frame ${frame}`;
    holdButton.textContent = selection.heldFrame === null ? "Hold" : "Release";
    holdButton.classList.toggle("active", selection.heldFrame !== null);
    slider.value = frame;
    const frameMarks = marks.filter(({ frames }) => frames.has(frame));
    badges.replaceChildren(
      ...frameMarks.map(({ label, tone }) => element(`span.badge.${tone}`, {}, label)),
    );
    if (image) {
      const entry = findNearestFrame(gallery.frames, frame);
      if (entry !== shownEntry) image.src = entry.candidate.url;
      shownEntry = entry;
      caption.textContent = `${entry.frame === frame ? "Image" : "Nearest image"}: frame ${entry.frame}`;
    }
    const times = [frameTime, ...stages, cpuTime].filter(Boolean);
    table.replaceChildren(
      ...createRows(isTimeJudged ? "ms" : "ms, not judged", times, frame, number, hasBaseline),
      ...createRows("count", counters, frame, count, hasBaseline),
    );
  });
  const header = element("div.heading", {}, title, note(`of 0 to ${lastFrame}`), holdButton);
  return element("aside.readout", {}, header, slider, badges, image, caption, table);
}
