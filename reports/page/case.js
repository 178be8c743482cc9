// One case along its path. Its charts, panel and images share one selected frame.

import { chooser, count, element, greatest, heading, note, percent, spaced } from "page/basics.js";
import { stageColour, swatch, unpackCounts, unpackTimes } from "page/basics.js";
import { Chart, roundStep } from "page/chart.js";
import { createComparison } from "page/comparison.js";
import { funnel } from "page/funnel.js";
import { createReadout } from "page/readout.js";
import { FrameSelection } from "page/selection.js";

const CANDIDATE_COLOUR = "var(--accent)";
const BASELINE_COLOUR = "var(--quiet)";
/** The sets of frames in `marked_frames`. */
const MARK_KINDS = [
  { key: "within_limit", label: "image changed within the limit", tone: "quiet" },
  { key: "unmeasured", label: "image changed", tone: "doubt" },
  { key: "beyond_limit", label: "image changed beyond the limit", tone: "bad" },
  { key: "hitches", label: "hitch", tone: "bad" },
];

function unpackSeries(data) {
  const unpackSides = ({ name, candidate, baseline }) => ({
    name,
    candidate: unpackTimes(candidate),
    baseline: baseline ? unpackTimes(baseline) : null,
  });
  const unpackStage = (stage, index) => ({
    ...unpackSides(stage),
    colour: stageColour(index),
    isBlamed: stage.name === data.blamed_stage,
  });
  const unpackCounter = ({ name, stats, candidate: packed, baseline }) => {
    const candidate = unpackCounts(packed);
    const unpackedBaseline = baseline === "" ? candidate : baseline && unpackCounts(baseline);
    return { name, stats, candidate, baseline: unpackedBaseline };
  };
  const unpackMark = (kind) => ({
    ...kind,
    frames: new Set(unpackCounts(data.marked_frames[kind.key])),
  });
  return {
    frameTime: unpackSides(data.frame_time),
    cpuTime: data.cpu_time && unpackSides(data.cpu_time),
    isTimeJudged: data.time !== "not-judged",
    bands: data.bands.map((band) => band?.map(unpackTimes)),
    stages: data.stages.map(unpackStage),
    counters: data.counters.map(unpackCounter),
    marks: MARK_KINDS.map(unpackMark).filter(({ frames }) => frames.size > 0),
  };
}

function describeJudgement({ time, change, tolerance, is_processor_time }) {
  if (time === "not-judged") return "Time was not judged.";
  if (!change) return "";
  const [estimate, low, high] = [change.estimate, change.low, change.high].map(percent);
  const subject = is_processor_time ? "Mean processor time" : "Mean";
  return `${subject} ${estimate} (interval ${low} to ${high}); up to ${percent(tolerance)} passes.`;
}

function findMaximum({ candidate, baseline }) {
  return Math.max(greatest(candidate), greatest(baseline ?? []));
}

function drawSides(chart, { candidate, baseline }) {
  if (baseline) chart.line(baseline, BASELINE_COLOUR, "dashed");
  chart.line(candidate, CANDIDATE_COLOUR);
}

function createFrameTimeChart(data, { frameTime, bands, marks }, createChart) {
  const bandMaximum = greatest(bands.map((band) => greatest(band?.[1] ?? [])));
  // One worker's stall must not flatten the medians.
  const maximum = Math.min(1.5 * findMaximum(frameTime), bandMaximum);
  const chart = createChart("Frame time", Math.max(maximum, findMaximum(frameTime)));
  chart.node.classList.add("tall");
  for (const [side, colour] of [BASELINE_COLOUR, CANDIDATE_COLOUR].entries()) {
    const band = bands[side]?.map((edge) => edge.map((value) => Math.min(value, chart.top)));
    if (band) chart.between(...band, colour, "band");
  }
  drawSides(chart, frameTime);
  const hitches = marks.find(({ key }) => key === "hitches");
  if (hitches) chart.markPoints(hitches.frames, frameTime.candidate, "hitch");
  const title = heading(
    "Frame time, ms",
    frameTime.baseline && [
      note(swatch(CANDIDATE_COLOUR), "this run"),
      note(swatch(BASELINE_COLOUR), "baseline"),
    ],
    data.stretch && note(`shaded red: frames ${data.stretch.join(" to ")} slowed most`),
    marks.map(({ key, label, tone }) => note(element(`span.key.${key}.${tone}`), label)),
  );
  const spread = bands.some(Boolean) ? " The band spans the worker processes." : "";
  return element("section", {}, title, chart.node, note(describeJudgement(data), spread));
}

function createStageChart({ frameTime, stages }, createChart) {
  if (stages.length === 0) return null;
  const totals = [frameTime.candidate.map(() => 0)];
  for (const { candidate } of stages)
    totals.push(totals.at(-1).map((sum, frame) => sum + (candidate[frame] ?? 0)));
  const chart = createChart("Stage times", greatest(totals.at(-1)));
  for (const [index, { colour }] of stages.entries())
    chart.between(totals[index], totals[index + 1], colour, "area");
  const legend = note("stacked upwards in the order in which they run");
  return element("section", {}, heading("Stages, ms", legend), chart.node);
}

function createCpuChart({ cpuTime }, createChart) {
  if (!cpuTime) return null;
  const chart = createChart("CPU time", findMaximum(cpuTime));
  chart.node.classList.add("short");
  drawSides(chart, cpuTime);
  const title = heading("CPU time, ms", note("to record and submit a frame"));
  return element("section.secondary", {}, title, chart.node);
}

function createCounterChart({ counters }, createChart) {
  if (counters.length === 0) return null;
  const [container, percentiles] = [element("div"), note()];
  const charts = [];
  const drawCounter = (counter) => {
    const { name, candidate, stats } = counter;
    const chart = createChart(spaced(name), findMaximum(counter));
    const band = [stats.p1, stats.p99].map((level) => candidate.map(() => level));
    chart.between(...band, CANDIDATE_COLOUR, "band faint");
    drawSides(chart, counter);
    return chart;
  };
  const showCounter = (index) => {
    charts[index] ??= drawCounter(counters[index]);
    container.replaceChildren(charts[index].node);
    const { stats } = counters[index];
    const figures = ["p1", "p50", "p95", "p99"].map((key) => `${key} ${count(stats[key])}`);
    percentiles.textContent = `${figures.join(" · ")} (shaded: p1 to p99)`;
  };
  const names = counters.map(({ name }) => name);
  const initialIndex = Math.max(0, names.indexOf("visible_meshlets"));
  showCounter(initialIndex);
  const select = chooser("Counter", names.map(spaced), initialIndex, showCounter);
  return element("section.secondary", {}, heading("Work", select, percentiles), container);
}

/** The frame that lost most time or whose image changed most, or else the slowest. */
function findWorstFrame({ frameTime, marks }, { time, stretch }, [worstImage]) {
  const hitches = marks.find(({ key }) => key === "hitches")?.frames;
  const isSlower = time === "regressed" || Boolean(hitches);
  if (!isSlower && worstImage?.is_changed) return worstImage.frame;
  const [first, last] = stretch ?? [0, Infinity];
  const isSuspect = (frame) => hitches?.has(frame) ?? (frame >= first && frame <= last);
  const baseline = isSlower ? frameTime.baseline : null;
  const costs = frameTime.candidate.map((ms, frame) =>
    isSuspect(frame) ? ms - (baseline?.[frame] ?? 0) : -Infinity,
  );
  return costs.reduce((worst, cost, frame) => (cost > costs[worst] ? frame : worst), 0);
}

/** `onHold` receives the frame that the reader holds, or null once it is released. */
export function createCaseView(data, gallery, onHold) {
  const series = unpackSeries(data);
  const frameCount = series.frameTime.candidate.length;
  if (frameCount === 0) return { node: element("div") };
  const defaultFrame = findWorstFrame(series, data, gallery.frames);
  const selection = new FrameSelection({ frameCount, defaultFrame, onHold });
  const createChart = (label, most) => {
    const chart = new Chart({
      label: `${label} along the path`,
      length: frameCount,
      most,
      onPreview: (frame) => selection.previewFrame(frame),
      onSelect: (frame) => selection.holdFrame(frame),
    });
    const step = Math.max(1, roundStep(frameCount, 6));
    for (let frame = 0; frame < frameCount; frame += step)
      chart.tick(frame, frame ? `${frame}` : "frame 0");
    if (data.stretch) chart.shade(data.stretch);
    for (const { key, frames, tone } of series.marks)
      if (key !== "hitches") chart.markAxis(frames, `${key} ${tone}`);
    selection.subscribe((frame) => {
      chart.setCursor(frame, `frame ${frame}`);
      chart.node.classList.toggle("held", selection.heldFrame !== null);
    });
    return chart;
  };
  const charts = [
    createFrameTimeChart(data, series, createChart),
    createStageChart(series, createChart),
    createCpuChart(series, createChart),
    createCounterChart(series, createChart),
    funnel(series.counters),
  ];
  const readout = createReadout(series, gallery, selection);
  const timeline = element("div.split", {}, element("div.stack", {}, charts), readout);
  const comparison = createComparison(gallery, selection);
  const parts = data.time === "regressed" ? [timeline, comparison] : [comparison, timeline];
  const onkeydown = (event) => {
    if (event.key === "Escape") selection.holdFrame(null);
  };
  return { node: element("div.stack", { onkeydown }, parts), selection };
}
