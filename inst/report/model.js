// The numbers that R/report-model.R and R/report-space.R put in the page, and
// their unpacking. A column is one voxel or vertex of the maps; -1 is none.

/**
 * Whole numbers, deflated after they were differenced so many times.
 * @typedef {{bytes: 1 | 4, differences: number, data: string}} Packed
 */

/**
 * `overlay` runs from the most negative colour to the most positive.
 * @typedef {object} Palette
 * @property {string[]} overlay
 * @property {string[]} greys
 * @property {number} mostFaint
 * @property {number} untestedDarkness
 */

/**
 * One map of R/plot-overlays.R. A value is (code + lowest) * step.
 * @template Numbers
 * @typedef {object} MapOf
 * @property {string} key
 * @property {string} title
 * @property {string} legend
 * @property {string} caption
 * @property {number} limit
 * @property {number | null} faint Only a test's statistic has this.
 * @property {boolean} isLean Whether only the values that are shown were kept.
 * @property {number} step
 * @property {number} lowest
 * @property {number} peak
 * @property {Numbers} codes
 * @property {Numbers} states Of `State`.
 */

/**
 * A box of voxels whose axes run to the right, the front and the top.
 * @template Numbers
 * @typedef {object} VolumeOf
 * @property {number[]} dim
 * @property {number[]} sizes
 * @property {number[][]} affine From a voxel's indices to its coordinates.
 * @property {string[]} axes
 * @property {string} unit
 * @property {string[][]} sides The letters beside the slices along each axis.
 * @property {Numbers} columns
 * @property {{dim: number[], isSmooth: boolean, shades: Numbers}} background
 * @property {number} beyondDarkness
 */

/**
 * A surface as seen from one side, in rows of pixels from the top.
 * @template Numbers
 * @typedef {object} ViewOf
 * @property {string} label
 * @property {string[]} sides
 * @property {boolean} isUsual
 * @property {number} width
 * @property {number} height
 * @property {Numbers} columns
 * @property {Numbers} shades
 * @property {Numbers} light
 */

/**
 * `points` are every column's x, then y, then z, in tenths of a millimetre.
 * @template Numbers
 * @typedef {object} PlacesOf
 * @property {(string | null)[]} names
 * @property {Numbers} index Each column's place among the names.
 * @property {Numbers | null} vertices
 * @property {Numbers | null} points
 * @property {number} unplaced
 */

/**
 * @typedef {object} Component
 * @property {number | string} component
 * @property {string | null} name
 * @property {boolean} isNoise
 * @property {number | null} peak
 * @property {string | null} map
 */

/**
 * @typedef {object} Cards
 * @property {boolean} takesLabels
 * @property {number} labelsVersion
 * @property {Component[]} components
 * @property {{name: string, values: (number | null)[], descends: boolean}[]} measures
 * @property {{title: string, axis: string, ends: number[], values: (number | null)[][]}[]} curves
 */

/**
 * @template Numbers
 * @typedef {object} SpaceOf
 * @property {VolumeOf<Numbers> | null} volume
 * @property {ViewOf<Numbers>[]} views
 * @property {PlacesOf<Numbers> | null} places
 * @property {string} notes
 */

/**
 * @typedef {object} Model
 * @property {Palette} palette
 * @property {SpaceOf<Packed>} space
 * @property {MapOf<Packed>[]} maps
 * @property {number} leftOut How many maps did not fit the page.
 * @property {Cards | null} cards
 */

/** @typedef {Uint8Array | Int32Array} Unpacked */
/** @typedef {MapOf<Unpacked>} BrainMap */
/** @typedef {VolumeOf<Unpacked>} Volume */
/** @typedef {ViewOf<Unpacked>} View */
/** @typedef {SpaceOf<Unpacked>} Space */

export const State = { absent: 0, hidden: 1, shown: 2 };

/**
 * @param {Packed} packed
 * @returns {Promise<Unpacked>}
 */
async function unpack({ bytes, differences, data }) {
  const text = atob(data);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const numbers = bytes === 1 ? new Uint8Array(buffer) : new Int32Array(buffer);
  for (let pass = 0; pass < differences; pass++) {
    for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
  }
  return numbers;
}

/**
 * A copy of any part of the model, with all its numbers unpacked.
 * @param {unknown} part
 * @returns {Promise<any>}
 */
async function unpackAll(part) {
  if (part === null || typeof part !== "object") return part;
  if (Array.isArray(part)) return Promise.all(part.map(unpackAll));
  if ("differences" in part) return unpack(/** @type {Packed} */ (part));
  const values = await unpackAll(Object.values(part));
  return Object.fromEntries(Object.keys(part).map((k, i) => [k, values[i]]));
}

/**
 * @param {Model} model
 * @returns {Promise<Space>}
 */
export function loadSpace(model) {
  return unpackAll(model.space);
}

/**
 * @param {Model} model
 * @param {string} key
 * @returns {Promise<BrainMap>}
 */
export function loadMap(model, key) {
  return unpackAll(model.maps.find((map) => map.key === key));
}

/**
 * @param {BrainMap} map
 * @param {number} column
 */
export function valueAt(map, column) {
  return (map.codes[column] + map.lowest) * map.step;
}

/**
 * With as many decimals as keep this rounding under a seventh of a step.
 * @param {BrainMap} map
 * @param {number} value
 */
export function formatValue(map, value) {
  const decimals = Math.ceil(-Math.log10(map.step / 3.6));
  if (decimals > 6 && Math.abs(value) < 1e-3) return value.toPrecision(4);
  return value.toFixed(Math.min(Math.max(decimals, 0), 20));
}
