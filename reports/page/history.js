// Trends with their change points and driver changes, a page at a time.

import { parseAddress } from "page/address.js";
import { count, element, greatest, growth, heading, note, unpackCounts } from "page/basics.js";
import { Chart } from "page/chart.js";

const TRENDS_PER_PAGE = 24;

/** The mean of the stretch between change points that each point lies in. */
function levels({ values, changes }) {
  return values.map(
    (_, at) => changes.findLast(({ index }) => index <= at)?.after ?? changes[0].before,
  );
}

function trendView(trend, allRuns) {
  const { values, changes, unit } = trend;
  const runs = unpackCounts(trend.runs).map((index) => allRuns[index]);
  const day = (index) => runs[index][0].slice(0, 10);
  const figures = element("p.note");
  const defaultIndex = changes.at(-1)?.index ?? values.length - 1;
  let heldIndex = null;
  const showPoint = (index) => {
    const [, commit, driver] = runs[index];
    const facts = [day(index), `${count(values[index])} ${unit}`, commit?.slice(0, 10), driver];
    figures.textContent = facts.filter(Boolean).join(" · ");
    chart.setCursor(index, figures.textContent);
    chart.node.classList.toggle("held", heldIndex !== null);
  };
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), greatest(values)];
  // At least 10% is shown, so that noise looks as small as it is.
  const margin = Math.max((most - least) * 0.15, most * 0.05);
  const label = `${trend.metric} of ${trend.case} on ${trend.device}`;
  const chart = new Chart({
    label,
    length: values.length,
    least: Math.max(0, least - margin),
    most: most + margin,
    onPreview: (index) => showPoint(heldIndex ?? index ?? defaultIndex),
    onSelect: (index) => {
      heldIndex = index;
      showPoint(index);
    },
  });
  chart.node.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    heldIndex = null;
    showPoint(defaultIndex);
  });
  if (changes.length > 0) chart.line(levels(trend), "var(--quiet)", "dashed");
  chart.line(values, "var(--accent)");
  for (const { index, before, after } of changes) {
    const worse = after > before === (trend.better === "lower");
    chart.event(index, growth(before, after), worse ? "bad" : "good");
  }
  for (const [index, [, , driver]] of runs.entries()) {
    if (index > 0 && driver !== runs[index - 1][2]) chart.event(index, "new driver", "quiet");
  }
  for (const index of new Set([0, values.length - 1])) chart.tick(index, day(index));
  showPoint(defaultIndex);
  const title = heading(trend.case, note(`${trend.metric} on ${trend.device}`));
  return element("section", { id: trend.anchor }, title, chart.node, figures);
}

export function createHistoryView({ runs, trends }) {
  const grid = element("div.trends");
  const more = element("button", { onclick: () => addPage() });
  let waiting = [];
  const updateMoreButton = () => {
    more.textContent = `Show more (${waiting.length} left)`;
    more.hidden = waiting.length === 0;
  };
  const addPage = () => {
    grid.append(...waiting.splice(0, TRENDS_PER_PAGE).map((trend) => trendView(trend, runs)));
    updateMoreButton();
  };
  const filter = (text) => {
    const words = text.toLowerCase().split(/\s+/);
    waiting = trends.filter((trend) => {
      const name = `${trend.case} ${trend.device} ${trend.metric}`.toLowerCase();
      return trend.values.length > 0 && words.every((word) => name.includes(word));
    });
    grid.replaceChildren();
    addPage();
  };
  filter("");
  const search = element("input", {
    type: "search",
    placeholder: "Case, device or metric",
    ariaLabel: "Filter the trends",
    oninput: (event) => filter(event.target.value),
  });
  const title = heading("Trends", search, note("The latest change comes first."));
  /** Draws the trend at `anchor` first, unless it is already listed, and returns its element. */
  const revealTrend = (anchor) => {
    const trend = trends.find((entry) => parseAddress(entry.anchor).anchor === anchor);
    if (!trend?.values.length) return null;
    if (!document.getElementById(trend.anchor)) {
      waiting = waiting.filter((entry) => entry !== trend);
      grid.prepend(trendView(trend, runs));
      updateMoreButton();
    }
    for (const section of grid.children)
      section.classList.toggle("addressed", section.id === trend.anchor);
    return document.getElementById(trend.anchor);
  };
  return { node: element("section.card", {}, title, grid, more), revealTrend };
}
