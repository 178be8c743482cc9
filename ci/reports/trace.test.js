// Chrome's own trace engine reads the trace export.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { analyzeEvents } from "@paulirish/trace_engine/analyze-trace.mjs";

const folder = `${process.env.RECORDS}/picture`;

test("every frame and stage of both sides is a top-level slice on its track", async () => {
  const exported = execFileSync(process.env.MESHGATE, ["report", folder, "--format", "trace"]);
  const { data } = (await analyzeEvents(JSON.parse(exported).traceEvents)).parsedTrace;
  const { cases } = JSON.parse(readFileSync(`${folder}/run.json`));
  const sides = cases.flatMap((side) => [side, side.baseline]);
  assert.ok(data.Meta.traceIsGeneric);
  assert.equal(data.Renderer.processes.size, sides.length);
  for (const [index, side] of sides.entries()) {
    assert.ok(data.Meta.processNames.get(index + 1).args.name.startsWith(side.id));
    const threads = [...data.Renderer.processes.get(index + 1).threads.values()];
    const roots = (name) => [...threads.find((thread) => thread.name === name).tree.roots];
    assert.equal(roots("frames").length, side.frames);
    assert.equal(roots("stages").length, side.frames * side.stage_order.length);
    assert.ok(Math.abs(roots("frames")[0].entry.dur - side.per_frame.frame_ms[0] * 1000) < 0.1);
  }
});
