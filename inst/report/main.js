// Brings the page to life. R/report-script.R joins these modules into one
// script, so their top-level names must all differ.

import { fillCards } from "./cards.js";
import { button } from "./dom.js";
import { loadSpace } from "./model.js";
import { Viewer } from "./viewer.js";

/** @import { Model } from "./model.js" */

/**
 * A row opens its map when it is clicked, and its first cell is a button for
 * the keyboard.
 * @param {HTMLTableRowElement} row
 * @param {Viewer} viewer
 */
function linkRow(row, viewer) {
  const { map = "", column } = row.dataset;
  const cell = row.cells[0];
  const opener = button(cell.textContent, () => {});
  opener.title = "Show the peak in the viewer";
  cell.replaceChildren(opener);
  row.addEventListener("click", () => {
    // Selecting a number to copy it is no click.
    if (getSelection()?.containsNode(row, true) && !getSelection()?.isCollapsed)
      return;
    viewer.jump(map, column === undefined ? undefined : Number(column));
  });
}

async function start() {
  /** @type {Model} */
  const model = JSON.parse(document.getElementById("model")?.textContent ?? "");
  const space = await loadSpace(model);
  const element = document.getElementById("viewer");
  const viewer = element && new Viewer(element, model, space);
  if (viewer) {
    for (const row of document.querySelectorAll("tr")) {
      if (row.dataset.map) linkRow(row, viewer);
    }
    await viewer.show(model.maps[0].key);
  }
  const grid = document.getElementById("cards");
  if (grid) {
    await fillCards(grid, model, space, viewer?.jump.bind(viewer));
    document.body.classList.add("has-cards");
  }
  document.body.classList.add("scripted");
}

await start();
