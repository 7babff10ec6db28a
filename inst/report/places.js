// What the viewer says of one place: its value, its coordinates and its name.

import { formatValue, State, valueAt } from "./model.js";

/** @import { BrainMap, Space, Volume } from "./model.js" */

/**
 * A voxel of the box, which may hold no column, or else a vertex.
 * @typedef {{column: number, voxel: number[] | null}} Place
 */

/**
 * @param {Volume} volume
 * @param {number[]} voxel
 */
export function voxelPoint({ affine }, [i, j, k]) {
  return affine.map((row) => row[0] * i + row[1] * j + row[2] * k + row[3]);
}

/**
 * Null where the mesh is in no known space.
 * @param {Space} space
 * @param {number} column
 */
export function vertexPoint({ places }, column) {
  const points = places?.points;
  if (!points || column < 0 || points[column] === places.unplaced) return null;
  return [0, 1, 2].map((i) => points[column + (i * points.length) / 3] / 10);
}

/**
 * @param {string} axis
 * @param {number} coordinate
 */
export function coordinateText(axis, coordinate) {
  // Rounding in a header must not decide a half.
  return `${axis} = ${Math.round(10 * coordinate + 0.01) / 10 + 0}`;
}

/**
 * @param {BrainMap} map
 * @param {number} column
 */
function valueText(map, column) {
  const isTest = map.faint !== null;
  const state = map.states[column] ?? State.absent;
  if (state === State.absent) return isTest ? "Not tested" : "No data";
  if (map.isLean && state === State.hidden) return "Not significant";
  const value = `${map.legend} = ${formatValue(map, valueAt(map, column))}`;
  if (!isTest) return value;
  return `${value}, ${state === State.shown ? "" : "not "}significant`;
}

/**
 * @param {Space} space
 * @param {BrainMap} map
 * @param {Place} place
 */
export function describePlace(space, map, { column, voxel }) {
  const { places, volume } = space;
  const isVoxel = volume !== null && voxel !== null;
  const point = isVoxel
    ? voxelPoint(volume, voxel)
    : vertexPoint(space, column);
  const axes = isVoxel ? volume.axes : ["x", "y", "z"];
  const coordinates = point?.map((at, i) => coordinateText(axes[i], at));
  const vertex = places?.vertices?.[column] ?? -1;
  const where = [
    coordinates && `${coordinates.join(", ")} ${isVoxel ? volume.unit : "mm"}`,
    vertex >= 0 && `vertex ${vertex}`,
  ];
  return {
    value: valueText(map, column),
    place: where.filter(Boolean).join(", ").trim(),
    region: places?.names[places.index[column]] ?? "",
  };
}
