// Opens reports in Chromium, acts as a reader would, and says what it saw.
// tests/testthat/test-report-browser.R judges that.
//
//   node tools/browser/drive.js visits.json seen.json

import { readFile, writeFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { readers } from "./readers.js";

/** @import { Browser } from "playwright-core" */

/**
 * @typedef {object} Visit
 * @property {string} path
 * @property {keyof typeof readers} reader
 * @property {any} [task] What that reader takes.
 * @property {number} [width]
 * @property {boolean} [scripts]
 * @property {boolean} [touch]
 * @property {"screen" | "print"} [media]
 */

/**
 * @param {Browser} browser
 * @param {Visit} visit
 */
async function pay(browser, visit) {
  const { path, reader, task, width = 1100, scripts = true } = visit;
  await using context = await browser.newContext({
    viewport: { width, height: 900 },
    javaScriptEnabled: scripts,
    hasTouch: visit.touch,
  });
  const page = await context.newPage();
  const address = pathToFileURL(path).href;
  /** @type {string[]} */
  const requests = [];
  /** @type {string[]} */
  const faults = [];
  // Whatever else the page asks for is recorded, and never fetched.
  await context.route("**", (route) => {
    const url = route.request().url();
    if (url === address) return route.continue();
    requests.push(url);
    return route.abort();
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => {
    faults.push(`A dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  await page.emulateMedia({ media: visit.media });
  await page.goto(address);
  if (scripts && (await page.locator("#model").count()) > 0) {
    await page.locator("body.scripted").waitFor();
  }
  return { seen: await readers[reader](page, task), requests, faults };
}

const [input, output] = process.argv.slice(2);
/** @type {{browser: string, visits: Visit[]}} */
const job = JSON.parse(await readFile(input, "utf8"));
await using browser = await chromium.launch({
  executablePath: job.browser,
  args: ["--disable-quic"],
});
const results = [];
for (const visit of job.visits) results.push(await pay(browser, visit));
await writeFile(output, JSON.stringify(results));
