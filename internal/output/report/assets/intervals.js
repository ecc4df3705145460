import { button, el, fill } from "./dom.js";

const PLOT = { width: 720, height: 280, left: 56, right: 24, top: 16, bottom: 52 };

/** @param {string} tag @param {Record<string, string | number>} attributes @param {unknown[]} children */
function svgShape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return fill(node, ...children);
}

/** @param {Element} svg @param {string} name */
function saveSVG(svg, name) {
  const href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  el("a", { href, download: `${name}.svg` }).click();
}

/**
 * Each value's share with its interval, joined by a line if the values have an order. It takes the colour of its text, so a saved copy is black.
 * @param {import("./findings.js").Comparison} comparison
 * @param {string} title
 */
export function comparisonPlot({ by, unit, values, positions }, title) {
  const { width, height, left, right, top, bottom } = PLOT;
  const highest = Math.max(0.01, ...values.map((p) => p.general_interval?.[1] ?? p.estimate));
  const tick = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2].find((size) => highest / size <= 6) ?? 0.2;
  const ticks = Math.ceil(highest / tick);
  const y = (/** @type {number} */ share) => height - bottom - ((height - bottom - top) * share) / (ticks * tick);
  const places = unit ? positions : values.map((_, i) => i);
  const [first, range] = [places[0], places[places.length - 1] - places[0] || 1];
  const margin = (width - left - right) / (2 * values.length);
  const x = (/** @type {number} */ i) => left + margin + ((width - left - right - 2 * margin) * (places[i] - first)) / range;
  const line = (/** @type {string} */ d, opacity = 1) => svgShape("path", { d, fill: "none", stroke: "currentColor", "stroke-width": 1.5, opacity });
  const text = (/** @type {string} */ words, /** @type {Record<string, string | number>} */ at) => svgShape("text", { "text-anchor": "middle", ...at }, words);

  const room = Math.max(10, Math.floor((2 * margin) / 7.5));
  let taken = -Infinity;
  const names = values.map(({ value = "" }, i) => {
    const name = [...value].length > room ? `${[...value].slice(0, room - 1).join("")}…` : value;
    if (x(i) - 3.7 * name.length < taken) return null;
    taken = x(i) + 3.7 * name.length + 4;
    return text(name, { x: x(i), y: height - bottom + 18 });
  });
  const svg = svgShape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title}, by ${by}. The table below gives the figures.`,
    fill: "currentColor", "font-family": "sans-serif", "font-size": 13 },
  Array.from({ length: ticks + 1 }, (_, i) => [
    line(`M${left} ${y(i * tick)}H${width - right}`, i ? 0.12 : 0.6), text(`${+(100 * i * tick).toFixed(1)}%`, { x: left - 8, y: y(i * tick) + 4, "text-anchor": "end" }),
  ]),
  unit && line(`M${values.map((p, i) => `${x(i)} ${y(p.estimate)}`).join("L")}`, 0.45),
  values.map(({ estimate, general_interval: ends }, i) => [
    ends && line(`M${x(i) - 5} ${y(ends[0])}h10m-5 0V${y(ends[1])}m-5 0h10`), svgShape("circle", { cx: x(i), cy: y(estimate), r: 4.5 }),
  ]),
  names, text(`${title}: share of turns, by ${by}`, { x: (left + width - right) / 2, y: height - 8, "font-weight": 600 }));
  return el("figure.intervals", null, svg, button("Save as SVG", () => saveSVG(svg, `prevalence by ${by}`), { class: "plain" }));
}
