// A sweep's ranking as bars of stage times, and a heat map over two of its axes.

import { chooser, element, greatest, growth, heading, note, number, share } from "page/basics.js";
import { stageColour, swatch } from "page/basics.js";

/** The table under the chart lists every variant. */
const MOST_BARS = 24;

function ranking({ axes, current, stage_order: stages }, ranked) {
  const shown = ranked.slice(0, MOST_BARS);
  const longest = greatest(shown.map(({ frame_ms }) => frame_ms.high));
  const span = (from, to) => ({ left: share(from / longest), width: share((to - from) / longest) });
  const row = (variant) => {
    const { estimate, low, high } = variant.frame_ms;
    const times = stages.map((name) => variant.stages[name] ?? 0);
    // Stages can overlap, and a bar must still end at its frame's time.
    const scale = Math.min(1, estimate / times.reduce((sum, ms) => sum + ms, 0));
    const parts = [element("div", { style: { ...span(0, estimate), "--colour": "var(--rule)" } })];
    let start = 0;
    for (const [index, ms] of times.entries()) {
      const style = { ...span(start, start + ms * scale), "--colour": stageColour(index) };
      parts.push(element("div", { style, title: `${stages[index]}: ${number(ms)} ms` }));
      start += ms * scale;
    }
    return [
      element(
        variant.rank === 1 ? "strong" : "span",
        {},
        axes.map(({ key }) => variant.settings[key]).join(" · "),
        JSON.stringify(variant.settings) === JSON.stringify(current) && " (current)",
      ),
      element(
        "div.track",
        {},
        parts,
        element("div.whisker", { style: span(Math.max(0, low), high) }),
      ),
      element("span.n", {}, `${number(estimate)} ms`),
      element("span.n.note", {}, `rank ${variant.rank}`),
    ];
  };
  const key = note(axes.map(({ key }) => key).join(" · "), "; the line is the confidence interval");
  const legend = stages.map((name, index) => note(swatch(stageColour(index)), name));
  const title = ranked.length > shown.length ? `The best ${shown.length}` : "Ranking";
  const bars = element("div.bars", {}, ...shown.map(row));
  return element("section.card", {}, heading(title, key), bars, element("div.heading", {}, legend));
}

function heatTable(ranked, down, across) {
  const time = (variant) => variant.frame_ms.estimate;
  const byTime = ranked.toSorted((a, b) => time(a) - time(b));
  const [best, worst] = [time(byTime[0]), time(byTime.at(-1))];
  const cell = (wanted) => {
    const variant = byTime.find(({ settings }) =>
      wanted.every(([key, value]) => settings[key] === value),
    );
    if (!variant) return element("td", {}, "-");
    // The scale spans at least 10%, so that noise does not look like heat.
    const heat = share(
      (0.55 * Math.log(time(variant) / best)) / Math.log(Math.max(worst / best, 1.1)),
    );
    const words = [number(time(variant)), element("br"), growth(best, time(variant))];
    return element(variant.rank === 1 ? "td.best" : "td", { style: { "--heat": heat } }, words);
  };
  const th = (text) => element("th", {}, text);
  const row = (label, fixed) =>
    element(
      "tr",
      {},
      th(label),
      across.values.map((value) => cell([...fixed, [across.key, value]])),
    );
  const rows =
    down === across ? [row("", [])] : down.values.map((value) => row(value, [[down.key, value]]));
  return element("table.heat", {}, element("tr", {}, th(""), across.values.map(th)), rows);
}

function heatMap({ axes }, ranked) {
  const chosen = [0, Math.min(1, axes.length - 1)];
  const holder = element("div.scroll");
  const draw = () =>
    holder.replaceChildren(heatTable(ranked, ...chosen.map((index) => axes[index])));
  const choice = (label, side) => {
    const choose = (index) => {
      chosen[side] = index;
      draw();
    };
    return note(
      `${label} `,
      chooser(
        label,
        axes.map(({ key }) => key),
        chosen[side],
        choose,
      ),
    );
  };
  draw();
  const choices = axes.length > 1 ? [choice("Rows", 0), choice("Columns", 1)] : note(axes[0].key);
  const key = note(
    "Mean ms, and the change from the best. Green ranks first.",
    axes.length > 2 && " Each cell is its best over the other axes.",
  );
  return element("section.card", {}, heading("Heat map", choices), holder, element("p", {}, key));
}

export function sweepView(sweep) {
  const ranked = sweep.variants.filter(({ rank, frame_ms }) => rank && frame_ms);
  const drawable = ranked.length > 0 && sweep.axes.length > 0;
  return element("div", {}, drawable ? [ranking(sweep, ranked), heatMap(sweep, ranked)] : []);
}
