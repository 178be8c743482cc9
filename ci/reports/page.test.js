// Drives the pages in headless Chromium. With SCREENSHOTS set to a directory, it saves them there.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { assertInViewport, browser, getPageUrl, pointAt, readRecord } from "./browser.js";
import { visitPage, waitForImages } from "./browser.js";

const { RECORDS, SCREENSHOTS } = process.env;
const RUNS = ["plain", "wall", "pass", "picture", "awkward", "noise"];
const PHONE = { viewport: { width: 390, height: 844 } };

function getFrameTitle(page) {
  return page.locator("details[open] .readout h3").last().textContent();
}

/** Presses Tab until `target` has the focus. */
async function tabTo(page, target) {
  for (let pressCount = 0; pressCount < 40; pressCount++) {
    await page.keyboard.press("Tab");
    if (await target.evaluate((node) => node === document.activeElement)) return;
  }
  assert.fail(`Tab does not reach ${target}`);
}

for (const name of [...RUNS, "sweep", "matrix", "regressed-matrix", "history"]) {
  test(`${name}: no error, no request and no horizontal scroll at either width`, async () => {
    await visitPage(name, async (page) => {
      for (const width of [1280, 390]) {
        await page.setViewportSize({ width, height: 900 });
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
        for (const colorScheme of SCREENSHOTS ? ["light", "dark"] : []) {
          await page.emulateMedia({ colorScheme });
          const path = `${SCREENSHOTS}/${name}-${width}-${colorScheme}.png`;
          await page.screenshot({ path, fullPage: true });
        }
      }
      const text = await page.locator("main").innerText();
      assert.doesNotMatch(text, /NaN|undefined|Infinity|\[object|\bnull\b/);
    });
  });
}

test("at 390 px the overview's verdicts stay on screen beside long names", async () => {
  for (const [name, expected] of [
    ["noise", /regressed/],
    ["regressed-matrix", /regressed/],
    ["history", /\+\d+\.\d%/],
  ]) {
    const checkOverview = async (page) => {
      const cells = page.locator(".overview td:visible");
      assert.match((await cells.allInnerTexts()).join(" "), expected);
      const rightEdges = await cells.evaluateAll((all) =>
        all.map((cell) => cell.getBoundingClientRect().right),
      );
      assert.ok(Math.max(...rightEdges) <= 390, name);
    };
    await visitPage(name, checkOverview, PHONE);
  }
});

test("pointing at a chart shows that frame's figures and images", async () => {
  await visitPage("picture", async (page) => {
    const [{ per_frame: series, frames }] = readRecord("picture").cases;
    const readFigure = async (name) =>
      Number(await page.locator(".readout tr", { hasText: name }).locator("td").nth(2).innerText());
    const imageUrls = new Set();
    for (const [fraction, frame] of [
      [0, 0],
      [1, frames - 1],
    ]) {
      await pointAt(page, page.locator(".chart").first(), fraction);
      assert.equal(await getFrameTitle(page), `Frame ${frame}`);
      assert.ok(Math.abs((await readFigure("whole frame")) / series.frame_ms[frame] - 1) < 0.006);
      assert.ok(Math.abs((await readFigure("CPU time")) / series.cpu_ms[frame] - 1) < 0.006);
      assert.equal(await readFigure("visible meshlets"), series.counters.visible_meshlets[frame]);
      await waitForImages(page);
      assert.equal(await page.locator(".comparison .frame").textContent(), `frame ${frame}`);
      imageUrls.add(await page.locator(".readout img").getAttribute("src"));
    }
    assert.equal(imageUrls.size, 2);
    assert.equal(await page.locator(".funnel .track").count(), 5);
  });
});

test("a click holds the frame until it is released", async () => {
  await visitPage("picture", async (page) => {
    const charts = page.locator(".chart");
    await pointAt(page, charts.first(), 0.4);
    await page.mouse.down();
    await page.mouse.up();
    await pointAt(page, charts.last(), 1);
    assert.equal(await getFrameTitle(page), "Frame 2");
    const cursors = await charts.evaluateAll((all) => all.map((chart) => chart.ariaValueNow));
    assert.deepEqual(new Set(cursors), new Set(["2"]));
    await page.waitForURL(/#case=rock\/orbit&frame=2$/);
    await page.getByRole("button", { name: "Release" }).click();
    await page.waitForURL(/#case=rock\/orbit$/);
    await pointAt(page, charts.last(), 0);
    assert.equal(await getFrameTitle(page), "Frame 0");
  });
});

test("an address opens at its case and frame in a fresh tab", async () => {
  const checkCase = async (page) => {
    await assertInViewport(page.getByRole("heading", { name: "scene-57/orbit" }));
    assert.equal(await getFrameTitle(page), "Frame 700");
    assert.match(await page.locator("details[open] .badges").last().innerText(), /hitch/);
  };
  for (const options of [{}, PHONE])
    await visitPage("large", checkCase, { ...options, fragment: "#case=scene-57/orbit&frame=700" });
});

test("the address of a name with markup survives a fresh tab", async () => {
  let fragment;
  await visitPage("awkward", async (page) => {
    await page.locator(".chart").first().press("End");
    await page.waitForURL(/&frame=5$/);
    fragment = new URL(page.url()).hash;
  });
  const checkFrame = async (page) => assert.equal(await getFrameTitle(page), "Frame 5");
  await visitPage("awkward", checkFrame, { fragment });
});

test("an address that names no case says so", async () => {
  const checkNotice = async (page) =>
    assert.match(await page.getByRole("alert").innerText(), /nothing at #case=gone/);
  await visitPage("picture", checkNotice, { fragment: "#case=gone" });
});

test("charts mark changed frames and hitches", async () => {
  await visitPage("large", async (page) => {
    const chart = page.locator(".chart").first();
    assert.match(await chart.locator(".hitch").getAttribute("d"), /^M450\.\d+,[^M]+M700\.\d+,/);
    assert.equal(await chart.locator(".axis-mark.beyond_limit").count(), 1);
  });
  await visitPage("pass", async (page) => {
    assert.equal(await page.locator(".axis-mark, .hitch, .comparison").count(), 0);
  });
});

test("the keyboard alone opens a case, zooms, holds a frame and copies the command", async () => {
  const useKeyboard = async (page) => {
    const [{ verdict }] = readRecord("picture").cases;
    await tabTo(page, page.locator(".overview a"));
    await page.keyboard.press("Enter");
    await waitForImages(page);
    await tabTo(page, page.locator("canvas").first());
    await page.keyboard.press("w");
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("+");
    const worstFrame = verdict.differences[0].frame;
    const [x, y] = verdict.frame_differences.find(({ frame }) => frame === worstFrame).position;
    assert.equal(await page.locator(".pixel strong").innerText(), `x ${x - 1}, y ${y}`);
    assert.equal(await page.locator(".zoom").innerText(), "3200%");
    await page.keyboard.press("]");
    assert.notEqual(await getFrameTitle(page), `Frame ${worstFrame}`);
    await tabTo(page, page.locator(".chart").first());
    await page.keyboard.press("Home");
    await page.keyboard.press("ArrowRight");
    assert.equal(await getFrameTitle(page), "Frame 1");
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".chart.held").count(), 0);
    await tabTo(page, page.getByRole("button", { name: "Copy" }));
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Copied" }).waitFor();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(copied, verdict.reproduce.join("\n"));
  };
  await visitPage("picture", useKeyboard, { permissions: ["clipboard-read", "clipboard-write"] });
});

test("a matrix cell opens its details, also in a fresh tab", async () => {
  const cell = readRecord("matrix", "matrix").cells.find(({ status }) => status === "ok");
  const findHeading = (page) => {
    const variant = `raster.path=${cell.settings["raster.path"]}`;
    const name = `${cell.case} [${variant}] on ${cell.device}`;
    return page.getByRole("heading", { name, exact: true });
  };
  const checkDetails = async (page) => {
    await assertInViewport(findHeading(page));
    const card = page.locator("details", { has: findHeading(page) });
    assert.match(await card.innerText(), /whole frame[\s\S]*drawn triangles/);
  };
  let fragment;
  await visitPage("matrix", async (page) => {
    assert.equal(await findHeading(page).count(), 0);
    const row = page.locator(".overview tr", { hasText: `=${cell.settings["raster.path"]}]` });
    await row.locator(`[data-label="${cell.device}"] a`).press("Enter");
    await findHeading(page).waitFor();
    await checkDetails(page);
    fragment = new URL(page.url()).hash;
  });
  await visitPage("matrix", checkDetails, { fragment });
});

test("a regressed matrix cell has its images and its command", async () => {
  await visitPage("regressed-matrix", async (page) => {
    await page.locator(".overview a", { hasText: "regressed" }).click();
    await waitForImages(page);
    assert.match(await page.locator("details:target pre").innerText(), /meshgate/);
  });
});

test("names that hold markup stay text", async () => {
  await visitPage("awkward", async (page) => {
    const [{ id, stage_order: stages }] = readRecord("awkward").cases;
    assert.equal(await page.locator("h2").first().textContent(), id);
    assert.ok((await page.locator(".readout").textContent()).includes(stages[0]));
    assert.equal(await page.locator("[id=injected]").count(), 0);
  });
});

test("the verdict and the figures show with scripts off", async () => {
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.goto(getPageUrl("picture"));
  assert.match(await page.locator("body").innerText(), /Regressed[\s\S]*whole frame/);
});

test("a sweep has a bar for each ranked variant, and a heat map", async () => {
  await visitPage("sweep", async (page) => {
    const { variants, axes } = readRecord("sweep", "sweep");
    assert.equal(await page.locator(".track").count(), variants.filter(({ rank }) => rank).length);
    const [rowCount, columnCount] = axes.map(({ values }) => values.length);
    assert.equal(await page.locator(".heat td").count(), rowCount * columnCount);
    await page.getByLabel("Columns").selectOption({ index: 0 });
    assert.equal(await page.locator(".heat td").count(), rowCount);
  });
});

test("a history's row leads to its trend, even one that is filtered out", async () => {
  const checkTrend = async (page) => {
    await assertInViewport(page.locator(".addressed .chart"));
    assert.equal(await page.locator(".addressed .event.bad").count(), 1);
    assert.match(await page.locator(".addressed p").innerText(), /^2026-02-13/);
  };
  let fragment;
  await visitPage("history", async (page) => {
    await page.getByRole("searchbox").fill("no such case");
    assert.equal(await page.locator(".chart").count(), 0);
    await page.locator(".overview a").last().click();
    await checkTrend(page);
    await page.keyboard.press("ArrowLeft");
    assert.match(await page.locator(".addressed p").innerText(), /^2026-02-12/);
    fragment = new URL(page.url()).hash;
  });
  await visitPage("history", checkTrend, { fragment });
});

test("100 cases of 1,000 frames stay under 15 MB, and only what is in view is drawn", async () => {
  assert.ok(statSync(`${RECORDS}/large/report.html`).size < 15e6);
  await visitPage("large", async (page) => {
    assert.ok((await page.locator(".drawn").count()) <= 5);
    assert.ok(await page.locator(".stretch").first().isVisible());
    await page.locator(".overview a").last().click();
    await pointAt(page, page.locator("details:target .chart").first(), 0);
    assert.equal(await getFrameTitle(page), "Frame 0");
  });
});
