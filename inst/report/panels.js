// The viewer's panels: a slice or a view of a surface, with its cursor, for the
// pointer and the keyboard.

import { make } from "./dom.js";
import { coordinateText, vertexPoint, voxelPoint } from "./places.js";
import { columnAt, cutSlice, planeOf, sliceShape } from "./tiles.js";

/** @import { Space, View, Volume } from "./model.js" */
/** @import { Place } from "./places.js" */
/** @import { Tile } from "./tiles.js" */

/**
 * What a panel reads of the viewer, and asks of it. `voxel` is where the slices
 * are cut, and `cursor` the chosen place.
 * @typedef {object} Host
 * @property {number[]} voxel
 * @property {Place} cursor
 * @property {(place: Place) => void} choose
 * @property {(place: Place | null) => void} hover
 */

/**
 * `mark()` moves its cursor, and says whether it could show the chosen place.
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {HTMLCanvasElement} canvas
 * @property {() => Tile} tile
 * @property {() => boolean} mark
 */

/** The pixels along a slice's longest side. */
const slicePixels = 320;

/**
 * Steps to the right, upwards, and through the slices.
 * @type {Record<string, number[]>}
 */
const keySteps = {
  ArrowLeft: [-1, 0, 0],
  ArrowRight: [1, 0, 0],
  ArrowDown: [0, -1, 0],
  ArrowUp: [0, 1, 0],
  PageDown: [0, 0, -1],
  PageUp: [0, 0, 1],
};

/**
 * @param {number} index
 * @param {number} count
 */
function within(index, count) {
  return Math.min(Math.max(Math.floor(index), 0), count - 1);
}

/**
 * What both kinds of panel share.
 * @param {Host} host
 * @param {{label: string, sides: string[], shape: number[]}} look
 * @param {(x: number, y: number) => Place} placeAt By shares from the top left.
 * @param {(step: number[]) => Place} stepped
 */
function framed(host, { label, sides, shape }, placeAt, stepped) {
  const canvas = make("canvas", {
    tabindex: 0,
    role: "application",
    "aria-label": `${label}. Arrow keys move the cursor.`,
  });
  canvas.style.aspectRatio = shape.join(" / ");
  const cursor = make("div", { class: "cursor" });
  const letters = sides.map((side) => make("span", { class: "side" }, side));
  const frame = make("div", { class: "frame" }, canvas, cursor, ...letters);
  const caption = make("div", { class: "label" }, label);
  const element = make("div", { class: "panel" }, frame, caption);
  element.style.setProperty("--width", String(shape[0]));

  /** @param {MouseEvent} event */
  const under = ({ clientX, clientY }) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return placeAt((clientX - left) / width, (clientY - top) / height);
  };
  // A finger that scrolls the page must not move the cursor, so it only taps.
  canvas.addEventListener("click", (event) => host.choose(under(event)));
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch") return;
    if (event.buttons === 1) host.choose(under(event));
    else host.hover(under(event));
  });
  canvas.addEventListener("pointerleave", () => host.hover(null));
  canvas.addEventListener("keydown", (event) => {
    const step = keySteps[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    host.choose(stepped(step));
  });

  /** @param {number[] | null} shares */
  const putCursor = (shares) => {
    cursor.hidden = shares === null;
    cursor.style.left = `${100 * (shares?.[0] ?? 0)}%`;
    cursor.style.top = `${100 * (shares?.[1] ?? 0)}%`;
    return shares !== null;
  };
  return { element, canvas, caption, putCursor };
}

/**
 * @param {Host} host
 * @param {Volume} volume
 * @param {number} axis
 * @returns {Panel}
 */
export function slicePanel(host, volume, axis) {
  const { dim } = volume;
  const [across, up] = planeOf(axis);
  /** @param {number[]} indices Across, up, and along the axis. */
  const place = (indices) => {
    const voxel = [0, 0, 0];
    [across, up, axis].forEach((own, i) => {
      voxel[own] = within(indices[i], dim[own]);
    });
    return { voxel, column: columnAt(volume, voxel) };
  };
  const here = () => [across, up, axis].map((own) => host.voxel[own]);
  const label = `${["Sagittal", "Coronal", "Axial"][axis]} slice`;
  const { element, canvas, caption, putCursor } = framed(
    host,
    { label, sides: volume.sides[axis], shape: sliceShape(volume, axis) },
    (x, y) => place([x * dim[across], (1 - y) * dim[up], here()[2]]),
    (step) => place(here().map((index, i) => index + step[i])),
  );
  const slider = make("input", {
    type: "range",
    max: dim[axis] - 1,
    "aria-label": label,
  });
  slider.addEventListener("input", () => {
    host.choose(place([here()[0], here()[1], slider.valueAsNumber]));
  });
  if (dim[axis] > 1) element.append(slider);

  /** @type {{index: number, tile: Tile} | null} */
  let cut = null;
  return {
    element,
    canvas,
    tile() {
      const index = host.voxel[axis];
      if (cut?.index !== index) {
        cut = { index, tile: cutSlice(volume, axis, host.voxel, slicePixels) };
      }
      return cut.tile;
    },
    mark() {
      const [x, y, index] = here();
      const at = voxelPoint(volume, host.voxel)[axis];
      const text = `${coordinateText(volume.axes[axis], at)} ${volume.unit}`;
      caption.textContent = text;
      slider.value = String(index);
      slider.setAttribute("aria-valuetext", text);
      const shares = [(x + 0.5) / dim[across], 1 - (y + 0.5) / dim[up]];
      return putCursor(host.cursor.voxel ? shares : null);
    },
  };
}

/**
 * The pixel that shows a vertex, or -1. A fine mesh has vertices that are
 * nearest to no pixel, and then one within 2 mm stands in.
 * @param {Space} space
 * @param {View} view
 * @param {number} column
 */
function pixelOf(space, view, column) {
  const own = column < 0 ? -1 : view.columns.indexOf(column);
  const point = vertexPoint(space, column);
  if (own >= 0 || point === null) return own;
  return view.columns.findIndex((other) => {
    const gaps = vertexPoint(space, other)?.map((at, i) => at - point[i]);
    return gaps !== undefined && Math.hypot(...gaps) < 2;
  });
}

/** How far an arrow key moves on a surface, in pixels. */
const surfaceStep = 3;

/**
 * @param {Host} host
 * @param {Space} space
 * @param {View} view
 * @returns {Panel}
 */
export function surfacePanel(host, space, view) {
  const { width, height, columns } = view;
  const middle = Math.floor(height / 2) * width + Math.floor(width / 2);
  let pixel = -1;
  /** @type {WeakMap<Place, number>} */
  const pixels = new WeakMap();
  /** @type {(x: number, y: number) => Place} */
  const place = (x, y) => {
    const own = within(x, width) + width * within(y, height);
    const made = { voxel: null, column: columns[own] };
    pixels.set(made, own);
    return made;
  };
  const { element, canvas, putCursor } = framed(
    host,
    { ...view, shape: [width, height] },
    (x, y) => place(x * width, y * height),
    ([right, up]) => {
      const from = pixel < 0 ? middle : pixel;
      const [x, y] = [from % width, Math.floor(from / width)];
      return place(x + surfaceStep * right, y - surfaceStep * up);
    },
  );
  return {
    element,
    canvas,
    tile: () => view,
    mark() {
      const { cursor } = host;
      pixel =
        pixels.get(cursor) ??
        (cursor.voxel ? -1 : pixelOf(space, view, cursor.column));
      const [x, y] = [pixel % width, Math.floor(pixel / width)];
      return putCursor(
        pixel < 0 ? null : [(x + 0.5) / width, (y + 0.5) / height],
      );
    },
  };
}
