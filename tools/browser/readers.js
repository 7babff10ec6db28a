// What a reader does on a report's page, by mouse, finger and keyboard.

/** @import { Locator, Page } from "playwright-core" */

/** @param {Page} page */
async function readout(page) {
  await page.locator('#viewer[aria-busy="false"]').waitFor();
  const [value, place, region] = await page
    .locator(".readout > *")
    .allTextContents();
  return { value, place, region };
}

/**
 * The red, green and blue that a canvas has at shares of its sides.
 * @param {Locator} canvas
 * @param {number[]} shares
 */
function colourAt(canvas, shares) {
  return canvas.evaluate((/** @type {HTMLCanvasElement} */ own, [x, y]) => {
    const at = own
      .getContext("2d")
      ?.getImageData(x * own.width, y * own.height, 1, 1);
    return [...(at?.data ?? [])].slice(0, 3);
  }, shares);
}

/**
 * Points at whole pixels that are spread over each panel of a map, after
 * pressing any `keys` on the threshold's slider.
 * @param {Page} page
 * @param {{map?: string, n: number, keys?: string[]}} task
 */
async function pointer(page, { map, n, keys = [] }) {
  if (map) await page.locator("[name=map]").selectOption({ label: map });
  await readout(page);
  const slider = page.locator("[name=threshold]");
  for (const key of keys) await slider.press(key);
  const points = [];
  for (const [panel, element] of (
    await page.locator(".panel").all()
  ).entries()) {
    const canvas = element.locator("canvas");
    await canvas.scrollIntoViewIfNeeded();
    const box = await canvas.boundingBox();
    if (!box) throw new Error("A panel is not visible.");
    const sides = (await element.locator(".side").allTextContents()).join("");
    for (let i = 1; i <= n; i++) {
      // Steps by these irrational shares never fall in rows.
      const x = Math.round(
        box.x + box.width * (0.1 + 0.8 * ((i * 0.7549) % 1)),
      );
      const y = Math.round(
        box.y + box.height * (0.1 + 0.8 * ((i * 0.5698) % 1)),
      );
      await page.mouse.move(x, y);
      const [across, down] = [
        (x - box.x) / box.width,
        (y - box.y) / box.height,
      ];
      const [red, green, blue] = await colourAt(canvas, [across, down]);
      const words = await readout(page);
      points.push({ panel, sides, across, down, red, green, blue, ...words });
    }
  }
  return { points, caption: await page.locator("#viewer > .note").innerText() };
}

/**
 * Opens each row of the table, by the mouse and by the keyboard in turn.
 * @param {Page} page
 */
async function rows(page) {
  const seen = [];
  for (const [i, row] of (await page.locator("tr[data-map]").all()).entries()) {
    if (i % 2 === 0) await row.locator("td").nth(1).click();
    else await row.getByRole("button").press("Enter");
    await page.locator("canvas:focus").waitFor();
    const map = await page.locator("[name=map] option:checked").textContent();
    const cursors = await page.locator(".cursor:visible").count();
    await page.mouse.move(0, 0);
    seen.push({ map, cursors, ...(await readout(page)) });
  }
  return seen;
}

/**
 * Tabs to the last panel, and presses the keys there.
 * @param {Page} page
 * @param {string[]} presses
 */
async function keyboard(page, presses) {
  const last = page.locator(".panel canvas").last().and(page.locator(":focus"));
  for (let tabs = 0; (await last.count()) === 0; tabs++) {
    if (tabs > 100) throw new Error("The keyboard cannot reach the viewer.");
    await page.keyboard.press("Tab");
  }
  const seen = [await readout(page)];
  for (const key of presses) {
    await page.keyboard.press(key);
    seen.push(await readout(page));
  }
  return seen;
}

/**
 * Taps the last panel on its left and on its right.
 * @param {Page} page
 */
async function finger(page) {
  const canvas = page.locator(".panel canvas").last();
  const { width = 0, height = 0 } = (await canvas.boundingBox()) ?? {};
  const seen = [];
  for (const share of [0.3, 0.7]) {
    await canvas.tap({ position: { x: share * width, y: height / 2 } });
    seen.push(await readout(page));
  }
  return seen;
}

/**
 * The titles that the grid shows after each choice.
 * @param {Page} page
 * @param {{find: string, show: string, sort: string}[]} choices
 */
async function grid(page, choices) {
  const seen = [];
  for (const { find, show, sort } of choices) {
    await page.locator("[name=search]").fill(find);
    await page.locator("[name=filter]").selectOption({ label: show });
    await page.locator("[name=sort]").selectOption({ label: sort });
    seen.push(await page.locator(".card:visible h3").allTextContents());
  }
  return seen;
}

/**
 * Makes each round of edits, and asks to save. The last file goes to `path`.
 * @param {Page} page
 * @param {{rounds: {component: number, name: string, verdict: string}[][], path: string}} task
 */
async function labels(page, { rounds, path }) {
  const saving = page.waitForEvent("download");
  const statuses = [];
  for (const edits of rounds) {
    for (const { component, name, verdict } of edits) {
      const card = page.getByRole("group", {
        name: `Component ${component}`,
        exact: true,
      });
      await card.locator("[name=name]").fill(name);
      await card.locator("[name=verdict]").selectOption({ label: verdict });
    }
    await page.getByRole("button", { name: "Save labels" }).press("Enter");
    statuses.push(await page.locator(".saver output").innerText());
  }
  const download = await saving;
  await download.saveAs(path);
  return { statuses, file: download.suggestedFilename() };
}

/**
 * All that can be seen without doing anything.
 * @param {Page} page
 */
function glance(page) {
  return page.evaluate(() => {
    /** @param {string} selector */
    const visible = (selector) =>
      [...document.querySelectorAll(selector)].filter((one) =>
        one.checkVisibility(),
      );
    const links = [...document.querySelectorAll("a")];
    return {
      title: document.title,
      // biome-ignore lint/performance/useDomNodeTextContent: only what is visible counts.
      text: document.body.innerText,
      overflow: document.documentElement.scrollWidth - innerWidth,
      figures: [...document.images]
        .filter((image) => image.checkVisibility() && image.naturalWidth > 0)
        .map((image) => image.alt),
      canvases: visible("canvas").length,
      controls: visible("input, select:not([name=map])").length,
      rows: visible("tr").length,
      contents: links.map(
        (link) => document.getElementById(link.hash.slice(1))?.textContent,
      ),
    };
  });
}

/**
 * Saves a picture of the page's top, down to the viewer's end.
 * @param {Page} page
 * @param {string} path
 */
async function photograph(page, path) {
  const { y = 0, height = 0 } =
    (await page.locator(".bar").boundingBox()) ?? {};
  const width = page.viewportSize()?.width ?? 0;
  const clip = { x: 0, y: 0, width, height: y + height };
  await page.screenshot({ path, clip, fullPage: true });
  return path;
}

export const readers = {
  photograph,
  pointer,
  rows,
  keyboard,
  finger,
  grid,
  labels,
  glance,
};
