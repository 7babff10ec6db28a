// A tile is a slice or a view of a surface: for each pixel, in rows from the
// top, the maps' column there and the shade of the background.

/** @import { Unpacked, Volume } from "./model.js" */

/**
 * @typedef {object} Tile
 * @property {number} width
 * @property {number} height
 * @property {Unpacked} columns
 * @property {Unpacked} shades
 * @property {Unpacked} [light] From 0 to 255, on a surface.
 * @property {number} [beyondDarkness] Of the black over pixels with no column.
 */

/**
 * The axes that run across and up a slice along `axis`.
 * @param {number} axis
 */
export function planeOf(axis) {
  return [0, 1, 2].filter((other) => other !== axis);
}

/**
 * The axes to slice along. A box that is one voxel thick has one slice.
 * @param {Volume} volume
 */
export function slicedAxes(volume) {
  const thin = volume.dim.lastIndexOf(1);
  return thin < 0 ? [0, 1, 2] : [thin];
}

/**
 * @param {Volume} volume
 * @param {number[]} voxel
 */
export function columnAt({ columns, dim }, [i, j, k]) {
  return columns[i + dim[0] * (j + dim[1] * k)];
}

/**
 * The voxel of a column, or null for a vertex.
 * @param {Volume} volume
 * @param {number} column
 */
export function voxelOf({ columns, dim }, column) {
  const at = columns.indexOf(column);
  if (at < 0) return null;
  const line = Math.floor(at / dim[0]);
  return [at % dim[0], line % dim[1], Math.floor(line / dim[1])];
}

/**
 * Where to slice a map: through its peak, or if that is a vertex through its
 * strongest voxel.
 * @param {Volume} volume
 * @param {number} peak
 * @param {(column: number) => number} value
 */
export function peakVoxel(volume, peak, value) {
  const own = voxelOf(volume, peak);
  if (own) return own;
  let best = -1;
  for (const column of volume.columns) {
    if (column < 0) continue;
    if (best < 0 || Math.abs(value(column)) > Math.abs(value(best))) {
      best = column;
    }
  }
  return voxelOf(volume, best) ?? [0, 0, 0];
}

/**
 * The background's shade at these shares of the box's three sides.
 * @param {Volume["background"]} background
 * @param {number[]} shares
 */
function shadeAt({ dim, isSmooth, shades }, shares) {
  let corner = 0;
  /** @type {number[]} */
  const weights = [];
  const strides = [1, dim[0], dim[0] * dim[1]];
  for (let axis = 0; axis < 3; axis++) {
    const at = Math.min(
      Math.max(shares[axis] * dim[axis] - 0.5, 0),
      dim[axis] - 1,
    );
    const below = isSmooth ? Math.floor(at) : Math.round(at);
    corner += below * strides[axis];
    weights.push(isSmooth ? at - below : 0);
  }
  /** @type {(axis: number, from: number) => number} */
  const along = (axis, from) => {
    if (axis < 0) return shades[from];
    const near = along(axis - 1, from);
    if (weights[axis] === 0) return near;
    return (
      near + weights[axis] * (along(axis - 1, from + strides[axis]) - near)
    );
  };
  return Math.round(along(2, corner));
}

/**
 * The slice through `voxel`, with about so many `pixels` along the box's
 * longest side. Every voxel gets the same whole number of pixels, so the tile
 * is stretched to its true shape when it is shown.
 * @param {Volume} volume
 * @param {number} axis
 * @param {number[]} voxel
 * @param {number} pixels
 * @returns {Tile}
 */
export function cutSlice(volume, axis, voxel, pixels) {
  const { dim, sizes } = volume;
  const [across, up] = planeOf(axis);
  const extent = Math.max(...dim.map((n, i) => n * sizes[i]));
  const [width, height] = [across, up].map(
    (i) => dim[i] * Math.max(Math.round((pixels * sizes[i]) / extent), 1),
  );
  const columns = new Int32Array(width * height);
  const shades = new Uint8Array(width * height);
  const at = [...voxel];
  const shares = voxel.map((index, i) => (index + 0.5) / dim[i]);
  for (let y = 0; y < height; y++) {
    shares[up] = 1 - (y + 0.5) / height;
    at[up] = Math.floor(shares[up] * dim[up]);
    for (let x = 0; x < width; x++) {
      shares[across] = (x + 0.5) / width;
      at[across] = Math.floor(shares[across] * dim[across]);
      columns[x + y * width] = columnAt(volume, at);
      shades[x + y * width] = shadeAt(volume.background, shares);
    }
  }
  const { beyondDarkness } = volume;
  return { width, height, columns, shades, beyondDarkness };
}

/**
 * A slice's true width and height.
 * @param {Volume} volume
 * @param {number} axis
 */
export function sliceShape({ dim, sizes }, axis) {
  return planeOf(axis).map((i) => dim[i] * sizes[i]);
}
