// The grid of components: pictures, curves and controls for R's cards.

import { drawCurve } from "./curves.js";
import { button, chooser, labelled, make } from "./dom.js";
import { labelControls } from "./labels.js";
import { loadMap, valueAt } from "./model.js";
import { paintTile } from "./paint.js";
import { cutSlice, peakVoxel, slicedAxes, sliceShape } from "./tiles.js";

/** @import { BrainMap, Cards, Component, Model, Palette, Space } from "./model.js" */
/** @import { Tile } from "./tiles.js" */

/** The pixels along the longest side of a card's slices. */
const cardPixels = 110;

/** @type {Record<string, (component: Component) => boolean>} */
const filters = {
  All: () => true,
  Signal: ({ isNoise }) => !isNoise,
  Noise: ({ isNoise }) => isNoise,
  "Signal without a name": ({ isNoise, name }) => !isNoise && name === null,
};

/**
 * The usual views of the surfaces, and slices through the map's peak.
 * @param {BrainMap} map
 * @param {Space} space
 * @param {Palette} palette
 */
function thumbnails(map, { views, volume }, palette) {
  /** @type {(tile: Tile, shape: number[]) => HTMLElement} */
  const drawn = (tile, shape) => {
    const canvas = make("canvas");
    canvas.style.aspectRatio = shape.join(" / ");
    canvas.style.setProperty("--width", String(shape[0]));
    paintTile(canvas, tile, map, null, palette);
    return canvas;
  };
  const surfaces = views
    .filter((view) => view.isUsual)
    .map((view) => drawn(view, [view.width, view.height]));
  /** @type {HTMLElement[]} */
  let slices = [];
  if (volume) {
    const voxel = peakVoxel(volume, map.peak, (own) => valueAt(map, own));
    slices = slicedAxes(volume).map((axis) =>
      drawn(
        cutSlice(volume, axis, voxel, cardPixels),
        sliceShape(volume, axis),
      ),
    );
  }
  return [
    make("span", { class: "surfaces" }, ...surfaces),
    make("span", { class: "slices" }, ...slices),
  ];
}

/** @param {BrainMap} map */
function profile(map) {
  const values = Array.from(map.codes, (_, column) => valueAt(map, column));
  const ends = [1, values.length];
  return drawCurve({ title: map.legend, axis: "Column", ends }, values);
}

/**
 * The ways to sort, each as a comparison of two components' places. What is not
 * known comes last.
 * @param {Cards} cards
 * @returns {Map<string, (a: number, b: number) => number>}
 */
function sortings({ components, measures }) {
  const collator = new Intl.Collator("en", { numeric: true });
  /** @type {(a: number, b: number) => number} */
  const byName = (a, b) => {
    const [one, other] = [components[a], components[b]];
    return (
      Number(one.isNoise) - Number(other.isNoise) ||
      Number(one.name === null) - Number(other.name === null) ||
      collator.compare(one.name ?? "", other.name ?? "")
    );
  };
  const ways = new Map([
    ["Name", byName],
    ["Number", (a, b) => a - b],
  ]);
  for (const { name, values, descends } of measures) {
    /** @param {number} place */
    const key = (place) =>
      values[place] === null
        ? Number.MAX_VALUE
        : values[place] * (descends ? -1 : 1);
    ways.set(name, (a, b) => key(a) - key(b));
  }
  return ways;
}

/**
 * Adds the bar that filters, sorts and saves, and each card's labels.
 * @param {HTMLElement} grid
 * @param {HTMLElement[]} sections
 * @param {Cards} cards
 */
function addControls(grid, sections, cards) {
  const { components } = cards;
  const ways = sortings(cards);
  const search = make("input", { type: "search", name: "search" });
  const filter = chooser("filter", Object.keys(filters));
  const sort = chooser("sort", [...ways.keys()]);
  const count = make("output", { class: "note" });
  const titles = sections.map(
    (section) => section.querySelector("h3")?.textContent,
  );

  // A card stays where it is while it is edited, and moves when asked to.
  const arrange = () => {
    const passes = Object.values(filters)[filter.selectedIndex];
    const words = search.value.trim().toLowerCase();
    components.forEach((component, place) => {
      const text = `${titles[place]} ${component.name ?? ""}`.toLowerCase();
      sections[place].hidden = !(passes(component) && text.includes(words));
    });
    const places = [...components.keys()].sort(
      [...ways.values()][sort.selectedIndex],
    );
    grid.append(...places.map((place) => sections[place]));
    const shown = sections.filter((section) => !section.hidden).length;
    count.textContent = `${shown} of ${sections.length}`;
  };
  /** @param {number} place */
  const tint = (place) =>
    sections[place].classList.toggle("noise", components[place].isNoise);
  const bar = make(
    "div",
    { class: "controls" },
    labelled("Find", search),
    labelled("Show", filter),
    labelled("Sort by", sort),
    count,
  );
  bar.addEventListener("input", arrange);
  grid.before(bar);
  for (const place of components.keys()) tint(place);
  arrange();

  if (!cards.takesLabels) return;
  const { controls, saver } = labelControls(cards, tint, (place) => {
    sections[place].hidden = false;
  });
  sections.forEach((section, place) => {
    section.querySelector("h3")?.after(controls[place]);
  });
  grid.before(make("div", { class: "controls saver" }, ...saver));
}

/**
 * @param {HTMLElement} grid
 * @param {Model} model
 * @param {Space} space
 * @param {((key: string) => void) | undefined} open Shows a map in the viewer.
 */
export async function fillCards(grid, model, space, open) {
  const { cards, palette } = model;
  if (!cards) return;
  const sections = [...grid.querySelectorAll("section")];
  addControls(grid, sections, cards);
  for (const [place, { map: key }] of cards.components.entries()) {
    const curves = cards.curves.map((own) => drawCurve(own, own.values[place]));
    sections[place].querySelector("dl")?.before(...curves);
    if (key === null) continue;
    const map = await loadMap(model, key);
    /** @type {HTMLElement} */
    let picture;
    if (space.places === null) {
      picture = profile(map);
    } else {
      picture = open
        ? button("", () => open(key))
        : make("div", { role: "img" });
      picture.className = "picture";
      picture.setAttribute("aria-label", `The map of ${map.title}`);
      picture.append(...thumbnails(map, space, palette));
    }
    sections[place].querySelector("h3")?.after(picture);
  }
}
