// What the browser tests share.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { RECORDS } = process.env;
const executablePath = execSync("command -v chromium").toString().trim();
export const browser = await chromium.launch({ executablePath });
after(() => browser.close());

export function getPageUrl(name) {
  return pathToFileURL(`${RECORDS}/${name}/report.html`).href;
}

export function readRecord(name, kind = "run") {
  return JSON.parse(readFileSync(`${RECORDS}/${name}/${kind}.json`));
}

/** Opens a record's page in a new tab, and fails if `runSteps` causes a console message or a request. */
export async function visitPage(name, runSteps, { fragment = "", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const errors = [];
  page.on("console", (message) => errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("request", (request) => request.isNavigationRequest() || errors.push(request.url()));
  await page.goto(getPageUrl(name) + fragment);
  if (name !== "matrix") await page.locator(".drawn").first().waitFor({ state: "attached" });
  await runSteps(page);
  await page.close();
  assert.deepEqual(errors, []);
}

/** Moves the mouse to `fraction` of the way across `target`. */
export async function pointAt(page, target, fraction) {
  await target.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await target.boundingBox();
  await page.mouse.move(x + Math.min(width - 1, width * fraction), y + height / 2);
}

export async function waitForImages(page) {
  await page.locator(".comparison[aria-busy=false]").first().waitFor();
}

export async function assertInViewport(locator) {
  const { x, y, width } = await locator.boundingBox();
  const viewport = locator.page().viewportSize();
  assert.ok(x >= 0 && x + width <= viewport.width && y >= 0 && y < viewport.height, `${x}, ${y}`);
}
