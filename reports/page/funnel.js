// The culling funnel, for any workload that counts `tested_X`, some `Y_rejected` and `visible_X`.

import { count, element, growth, heading, mean, note, share, spaced } from "page/basics.js";

/** The funnel, or null if the counters do not make one. */
export function funnel(counters) {
  const tested = counters.find(({ name }) => name.startsWith("tested_"));
  const visible = counters.find(({ name }) => name === tested?.name.replace("tested", "visible"));
  if (!visible || tested.stats.mean === 0) return null;
  const whole = tested.stats.mean;
  const row = (counter, start, colour) => {
    const part = counter.stats.mean / whole;
    const style = {
      left: share(Math.max(0, start)),
      width: share(Math.min(1, part)),
      "--colour": colour,
    };
    const moved = counter.baseline && counter.baseline !== counter.candidate;
    return [
      element("span", {}, spaced(counter.name)),
      element("div.track", {}, element("div", { style })),
      element("span.n", {}, count(counter.stats.mean)),
      element(
        "span.n.note",
        {},
        `${Math.round(part * 100)}%`,
        moved ? ` (${growth(mean(counter.baseline), mean(counter.candidate))})` : null,
      ),
    ];
  };
  const rows = [row(tested, 0, "var(--quiet)")];
  let left = 1;
  for (const counter of counters.filter(({ name }) => name.endsWith("_rejected"))) {
    left -= counter.stats.mean / whole;
    rows.push(row(counter, left, "color-mix(in srgb, var(--quiet) 40%, transparent)"));
  }
  rows.push(row(visible, 0, "var(--accent)"));
  const compared = counters.some(({ baseline, candidate }) => baseline && baseline !== candidate);
  const key = note(
    "mean per frame, share of those tested",
    compared && " (change from the baseline)",
  );
  return element("section.funnel", {}, heading("Culling", key), element("div.bars", {}, ...rows));
}
