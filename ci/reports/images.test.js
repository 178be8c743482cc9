// Drives the image comparison in headless Chromium.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pointAt, readRecord, visitPage, waitForImages } from "./browser.js";

/** The RGB levels of the pixel `[x, y]` in the PNG bytes `png`, decoded apart from the page's code. */
function decodePixel(page, png, [x, y]) {
  const decode = async ([base64, x, y]) => {
    const bitmap = await createImageBitmap(new Blob([Uint8Array.fromBase64(base64)]));
    const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
    context.drawImage(bitmap, 0, 0);
    return [...context.getImageData(x, y, 1, 1).data.slice(0, 3)];
  };
  return page.evaluate(decode, [png.toString("base64"), x, y]);
}

/** The colours on screen at two opposite corners of the 16 px square in the center of `canvas`. */
async function readCenterSquare(page, canvas) {
  const png = await canvas.screenshot();
  const center = [png.readUInt32BE(16) / 2, png.readUInt32BE(20) / 2].map(Math.floor);
  const corners = [-5, 5].map((offset) => center.map((value) => value + offset));
  return Promise.all(corners.map((corner) => decodePixel(page, png, corner)));
}

test("zoom shows the worst pixel as a sharp square in both panes, with its colours", async () => {
  await visitPage("picture", async (page) => {
    const [{ verdict, baseline, key_frames }] = readRecord("picture").cases;
    const [{ frame }] = verdict.differences;
    const findFrame = (entries) => entries.find((entry) => entry.frame === frame);
    const { position } = findFrame(verdict.frame_differences);
    const [before, after, difference] = await Promise.all(
      [baseline.key_frames, key_frames, verdict.differences].map((keys) => {
        const png = readFileSync(`${process.env.RECORDS}/picture/${findFrame(keys).file}`);
        return decodePixel(page, png, position);
      }),
    );
    await waitForImages(page);
    await page.getByRole("button", { name: "Worst region" }).click();
    const readout = await page.locator(".pixel").textContent();
    assert.ok(readout.startsWith(`x ${position[0]}, y ${position[1]}`), readout);
    assert.ok(readout.includes(`baseline ${before.join(" ")}this run ${after.join(" ")}`), readout);
    const [wipePane, differencePane] = await page.locator("canvas").all();
    for (const [value, expected] of [
      ["0", after],
      ["100", before],
    ]) {
      await page.getByLabel("Baseline or this run").fill(value);
      assert.deepEqual(await readCenterSquare(page, wipePane), [expected, expected]);
    }
    assert.deepEqual(await readCenterSquare(page, differencePane), [difference, difference]);
  });
});

test("the wheel zooms about the pointer, and a drag pans both panes", async () => {
  await visitPage("picture", async (page) => {
    await waitForImages(page);
    const [wipePane, differencePane] = await page.locator("canvas").all();
    const readColumn = async (pane, fraction) => {
      await pointAt(page, pane, fraction);
      return Number((await page.locator(".pixel strong").innerText()).match(/\d+/)[0]);
    };
    const column = await readColumn(differencePane, 0.403);
    await differencePane.focus();
    const fitZoom = await page.locator(".zoom").innerText();
    await page.mouse.wheel(0, -200);
    await page.locator(".zoom", { hasNotText: fitZoom }).waitFor();
    assert.equal(await readColumn(wipePane, 0.403), column);
    await page.mouse.down();
    await pointAt(page, wipePane, 0.203);
    await page.mouse.up();
    assert.equal(await readColumn(differencePane, 0.203), column);
    assert.equal(await page.getByLabel("Baseline or this run").inputValue(), "50");
    await page.getByRole("button", { name: "Fit" }).click();
    assert.equal(await page.locator(".zoom").innerText(), fitZoom);
  });
});

test("a drag moves the wipe's edge while the image fits", async () => {
  await visitPage("picture", async (page) => {
    await pointAt(page, page.locator(".wipe"), 0.9);
    await page.mouse.down();
    await pointAt(page, page.locator(".wipe"), 0.25);
    assert.equal(await page.getByLabel("Baseline or this run").inputValue(), "25");
  });
});

test("1080p images that are too large to embed stay exact in the worst region", async () => {
  await visitPage("noise", async (page) => {
    await waitForImages(page);
    const [{ object }] = readRecord("noise").cases[0].verdict.frame_differences;
    const description = await page.locator(".description").textContent();
    assert.ok(description.includes(`(1234, 700), on ${object}`), description);
    await page.getByRole("button", { name: "Worst region" }).click();
    assert.match(await page.locator(".pixel").textContent(), /10 20 30this run 255 0 255/);
    const differencePane = page.locator("canvas").last();
    assert.deepEqual(await readCenterSquare(page, differencePane), Array(2).fill([255, 0, 255]));
    await page.getByRole("button", { name: "Fit" }).click();
    await pointAt(page, differencePane, 0.1);
    assert.match(await page.locator(".pixel").textContent(), /no exact copy/);
  });
});
