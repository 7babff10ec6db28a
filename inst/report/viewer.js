// The viewer: one map at a time, on slices and surfaces, from a threshold.

import { button, chooser, labelled, make } from "./dom.js";
import { formatValue, loadMap, State, valueAt } from "./model.js";
import { paintTile } from "./paint.js";
import { slicePanel, surfacePanel } from "./panels.js";
import { describePlace } from "./places.js";
import { peakVoxel, slicedAxes, voxelOf } from "./tiles.js";

/** @import { BrainMap, Model, Space } from "./model.js" */
/** @import { Place } from "./places.js" */

export class Viewer {
  /** Where the slices are cut. */
  voxel = [0, 0, 0];
  /** @type {Place} */
  cursor = { column: -1, voxel: null };
  /** @type {BrainMap | null} */
  #map = null;
  /**
   * In the map's steps. Null until the reader moves the slider.
   * @type {number | null}
   */
  #threshold = null;
  #wanted = "";

  #element;
  #model;
  #space;
  #panels;
  #maps;
  #slider = make("input", { type: "range", name: "threshold" });
  #bar = make("div", { class: "bar" });
  #caption = make("p", { class: "note" });
  #readout = {
    value: make("strong", { class: "value" }),
    place: make("span", { class: "place" }),
    region: make("span", { class: "region" }),
  };

  /**
   * @param {HTMLElement} element
   * @param {Model} model
   * @param {Space} space
   */
  constructor(element, model, space) {
    this.#element = element;
    this.#model = model;
    this.#space = space;
    const { volume, views } = space;
    const surfaces = [
      ...views.filter((view) => view.isUsual),
      ...views.filter((view) => !view.isUsual),
    ].map((view) => surfacePanel(this, space, view));
    const slices = volume
      ? slicedAxes(volume).map((axis) => slicePanel(this, volume, axis))
      : [];
    this.#panels = [...surfaces, ...slices];

    const titles = model.maps.map((map) => map.title);
    this.#maps = chooser("map", titles);
    this.#maps.addEventListener("change", () => {
      this.show(model.maps[this.#maps.selectedIndex].key);
    });
    this.#slider.addEventListener("input", () => {
      this.#threshold = this.#slider.valueAsNumber;
      this.#paint();
    });
    const reset = button("Reset", () => {
      this.#resetThreshold();
      this.#paint();
    });
    this.#bar.style.setProperty("--colours", model.palette.overlay.join());
    element.append(
      make(
        "div",
        { class: "controls" },
        labelled("Map", this.#maps),
        labelled("Threshold", this.#slider),
        reset,
      ),
      make("output", { class: "readout" }, ...Object.values(this.#readout)),
      make("div", { class: "surfaces" }, ...surfaces.map((p) => p.element)),
      make("div", { class: "slices" }, ...slices.map((p) => p.element)),
      this.#bar,
      this.#caption,
    );
  }

  /**
   * Shows a map at a column, or else at its peak.
   * @param {string} key
   * @param {number} [column]
   */
  async show(key, column) {
    this.#wanted = key;
    this.#element.setAttribute("aria-busy", "true");
    const map = await loadMap(this.#model, key);
    // The reader may have gone on to another while this was unpacked.
    if (this.#wanted !== key) return;
    this.#map = map;
    this.#maps.selectedIndex = this.#model.maps.findIndex((m) => m.key === key);
    this.#resetThreshold();
    const ends = [-map.limit, 0, map.limit].map((at, i) =>
      i === 1 ? map.legend : String(Number(at.toPrecision(3))),
    );
    this.#bar.replaceChildren(...ends.map((end) => make("span", {}, end)));
    const { volume } = this.#space;
    const at = column ?? map.peak;
    if (volume) this.voxel = peakVoxel(volume, at, (own) => valueAt(map, own));
    this.choose({ column: at, voxel: volume && voxelOf(volume, at) });
    this.#element.setAttribute("aria-busy", "false");
  }

  /**
   * As show(), and takes the reader there.
   * @param {string} key
   * @param {number} [column]
   */
  async jump(key, column) {
    await this.show(key, column);
    this.#element.scrollIntoView({ block: "nearest" });
    const panel = this.#panels.find((one) => one.mark()) ?? this.#panels[0];
    panel.canvas.focus({ preventScroll: true });
  }

  /** @param {Place} place */
  choose(place) {
    this.cursor = place;
    this.voxel = place.voxel ?? this.voxel;
    this.#paint();
    const isSeen = this.#panels.map((panel) => panel.mark()).includes(true);
    this.hover(null);
    if (!isSeen) this.#readout.place.append(", which these views hide");
  }

  /** @param {Place | null} place Null is the cursor's. */
  hover(place) {
    if (!this.#map) return;
    const words = describePlace(this.#space, this.#map, place ?? this.cursor);
    this.#readout.value.textContent = words.value;
    this.#readout.place.textContent = words.place;
    this.#readout.region.textContent = words.region;
  }

  /** The slider starts at the weakest value that the map shows of itself. */
  #resetThreshold() {
    if (!this.#map) return;
    const { codes, states, lowest } = this.#map;
    let weakest = Infinity;
    let strongest = 0;
    for (let column = 0; column < codes.length; column++) {
      if (states[column] === State.absent) continue;
      const size = Math.abs(codes[column] + lowest);
      strongest = Math.max(strongest, size);
      if (states[column] === State.shown) weakest = Math.min(weakest, size);
    }
    this.#threshold = null;
    this.#slider.max = String(strongest);
    this.#slider.value = String(Math.min(weakest, strongest));
  }

  #paint() {
    const map = this.#map;
    if (!map) return;
    const { palette, leftOut } = this.#model;
    const from = this.#threshold === null ? null : this.#threshold * map.step;
    for (const panel of this.#panels) {
      paintTile(panel.canvas, panel.tile(), map, from, palette);
    }
    const size = formatValue(map, this.#slider.valueAsNumber * map.step);
    this.#slider.setAttribute("aria-valuetext", size);
    const notes = [
      from === null ? map.caption : `Shown from a size of ${size}.`,
      from !== null &&
        map.faint !== null &&
        "That is no test: only what is outlined is significant.",
      this.#space.notes,
      "Values are rounded to 1/250 of the map's range.",
      map.isLean &&
        "To keep the page small, this map has only its significant values.",
      leftOut > 0 &&
        `The page has no room for ${leftOut} ${leftOut === 1 ? "map" : "maps"} with nothing significant.`,
    ];
    this.#caption.textContent = notes.filter(Boolean).join(" ");
  }
}
