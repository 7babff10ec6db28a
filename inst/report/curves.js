// A time course, a spectrum, or a map with no geometry, as a small line.

import { make } from "./dom.js";

/** A line of more points than this shows only each stretch's extremes. */
const mostPoints = 600;

/** @param {number} value */
function brief(value) {
  return String(Number(value.toPrecision(3)));
}

/**
 * SVG's path through the values, which null interrupts, in a box of 1 by 1.
 * @param {(number | null)[]} values
 * @param {number} low
 * @param {number} high
 */
function pathThrough(values, low, high) {
  const stretch = Math.ceil(values.length / mostPoints);
  let path = "";
  let pen = "M";
  for (let start = 0; start < values.length; start += stretch) {
    const own = values.slice(start, start + stretch).filter((v) => v !== null);
    const x = (start / Math.max(values.length - 1, 1)).toFixed(4);
    if (own.length === 0) {
      pen = "M";
      continue;
    }
    for (const value of new Set([Math.min(...own), Math.max(...own)])) {
      path += `${pen}${x} ${((high - value) / (high - low || 1)).toFixed(3)}`;
      pen = "L";
    }
  }
  return path;
}

/**
 * @param {{title: string, axis: string, ends: number[]}} curves
 * @param {(number | null)[]} values
 */
export function drawCurve({ title, axis, ends }, values) {
  const known = values.filter((value) => value !== null);
  const low = known.reduce((a, b) => Math.min(a, b), Infinity);
  const high = known.reduce((a, b) => Math.max(a, b), -Infinity);
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  const line = document.createElementNS(namespace, "path");
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-hidden", "true");
  line.setAttribute("d", pathThrough(values, low, high));
  svg.append(line);
  const marks = [brief(ends[0]), axis, brief(ends[1])];
  return make(
    "div",
    { class: "curve" },
    `${title} (${brief(low)} to ${brief(high)})`,
    svg,
    make("div", { class: "axis" }, ...marks.map((m) => make("span", {}, m))),
  );
}
