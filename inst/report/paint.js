// A map on a tile, as overlay_painter() in R/plot-overlays.R paints it.

import { State, valueAt } from "./model.js";

/** @import { BrainMap, Palette } from "./model.js" */
/** @import { Tile } from "./tiles.js" */

/** @param {string} hex */
function channelsOf(hex) {
  return [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
}

/**
 * The place in the palette's overlay colours.
 * @param {number} value
 * @param {number} limit
 * @param {number} count
 */
function colourPlace(value, limit, count) {
  const half = count / 2;
  const share = Math.min(Math.abs(value) / (limit || 1), 1);
  const steps = Math.max(Math.ceil(half * share), 1);
  return value < 0 ? half - steps : half - 1 + steps;
}

/**
 * With a `threshold` of null, the map's own choice of columns is shown.
 * @param {HTMLCanvasElement} canvas
 * @param {Tile} tile
 * @param {BrainMap} map
 * @param {number | null} threshold
 * @param {Palette} palette
 */
export function paintTile(canvas, tile, map, threshold, palette) {
  const { width, height, columns, shades, light } = tile;
  const colours = palette.overlay.map(channelsOf);
  const greys = palette.greys.map(channelsOf);
  const black = [0, 0, 0];
  const image = new ImageData(width, height);
  const isTest = map.faint !== null;
  const darkness = isTest ? palette.untestedDarkness : 0;
  /** @param {number} pixel */
  const stateAt = (pixel) => map.states[columns[pixel]] ?? State.absent;
  /** @param {number} pixel */
  const touchesShown = (pixel) =>
    (pixel % width > 0 && stateAt(pixel - 1) === State.shown) ||
    (pixel % width < width - 1 && stateAt(pixel + 1) === State.shown) ||
    stateAt(pixel - width) === State.shown ||
    stateAt(pixel + width) === State.shown;

  for (let pixel = 0; pixel < columns.length; pixel++) {
    const state = stateAt(pixel);
    let over = black;
    let opacity = darkness;
    if (state !== State.absent) {
      const value = valueAt(map, columns[pixel]);
      over = colours[colourPlace(value, map.limit, colours.length)];
      if (map.isLean && state === State.hidden) {
        opacity = 0;
      } else if (threshold !== null) {
        opacity = Number(Math.abs(value) >= threshold);
      } else if (state === State.shown) {
        opacity = 1;
      } else {
        const strength = Math.abs(value) / (map.faint ?? Infinity);
        opacity = palette.mostFaint * Math.min(strength, 1);
      }
    } else if (columns[pixel] < 0) {
      opacity = Math.max(darkness, tile.beyondDarkness ?? 0);
    }
    // What is significant keeps its outline under any threshold.
    if (isTest && state !== State.shown && touchesShown(pixel)) {
      over = black;
      opacity = 1;
    }
    const under = greys[shades[pixel]];
    const lit = light ? light[pixel] / 255 : 1;
    for (let channel = 0; channel < 3; channel++) {
      image.data[4 * pixel + channel] =
        lit * (under[channel] + opacity * (over[channel] - under[channel]));
    }
    image.data[4 * pixel + 3] = 255;
  }
  canvas.width = width;
  canvas.height = height;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}
