import { button, el, fill, wholeNumber } from "./dom.js";

/** @param {number} share */
export const finePercent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {[number, number] | null} interval */
export const intervalText = (interval) => (interval ? `${finePercent(interval[0])} to ${finePercent(interval[1])}` : "none");

/** @param {string} code */
export const codeTitle = (code) => (code === "evidence" ? "Reasoning of any kind" : code);

const PLOT = { width: 720, height: 280, left: 56, right: 24, top: 26, bottom: 52 };

/** @param {string} tag @param {Record<string, string | number>} attributes @param {unknown[]} children */
function svgShape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return fill(node, ...children);
}

const svgLine = (/** @type {string} */ d, opacity = 1) => svgShape("path", { d, fill: "none", stroke: "currentColor", "stroke-width": 1.5, opacity });
const svgText = (/** @type {string} */ words, /** @type {Record<string, string | number>} */ at) => svgShape("text", { "text-anchor": "middle", ...at }, words);

const GUESS_KEY = "○ the model's guess, not corrected by labels";

/** A guess is drawn hollow. @param {number} cx @param {number} cy @param {string} method */
const svgDot = (cx, cy, method) => svgShape("circle", { cx, cy, r: 4.5, fill: method === "model" ? "none" : "currentColor", stroke: "currentColor", "stroke-width": 1.5 });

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

  const guesses = values.filter((p) => p.method === "model").length;
  const mixed = guesses < values.length;
  const room = Math.max(10, Math.floor((2 * margin) / 7.5));
  let taken = -Infinity;
  const names = values.map(({ value = "" }, i) => {
    const name = [...value].length > room ? `${[...value].slice(0, room - 1).join("")}…` : value;
    if (x(i) - 3.7 * name.length < taken) return null;
    taken = x(i) + 3.7 * name.length + 4;
    return svgText(name, { x: x(i), y: height - bottom + 18 });
  });
  const svg = svgShape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title}, by ${by}. The table below gives the figures.`,
    fill: "currentColor", "font-family": "sans-serif", "font-size": 13 },
  Array.from({ length: ticks + 1 }, (_, i) => [
    svgLine(`M${left} ${y(i * tick)}H${width - right}`, i ? 0.12 : 0.6), svgText(`${+(100 * i * tick).toFixed(1)}%`, { x: left - 8, y: y(i * tick) + 4, "text-anchor": "end" }),
  ]),
  unit && svgLine(`M${values.flatMap((p, i) => (mixed && p.method === "model" ? [] : `${x(i)} ${y(p.estimate)}`)).join("L")}`, 0.45),
  values.map(({ estimate, method, general_interval: ends }, i) => [
    ends && svgLine(`M${x(i) - 5} ${y(ends[0])}h10m-5 0V${y(ends[1])}m-5 0h10`), svgDot(x(i), y(estimate), method),
  ]),
  guesses > 0 && svgText(GUESS_KEY, { x: width - right, y: 11, "text-anchor": "end", "font-size": 12 }),
  names, svgText(`${title}: share of turns, by ${by}`, { x: (left + width - right) / 2, y: height - 8, "font-weight": 600 }));
  return el("figure.intervals", null, svg, button("Save as SVG", () => saveSVG(svg, `prevalence by ${by}`), { class: "plain" }));
}

/**
 * How often one code follows each of the others, beside how often it follows any other turn.
 * @param {import("./sequences.js").Sequence[]} column
 */
export function sequencePlot(column) {
  const [width, left, right, top, step, longest] = [560, 230, 24, 44, 26, 26];
  const foot = top + step * column.length;
  const x = (/** @type {number} */ share) => left + (width - left - right) * share;
  const { after, lag } = column[0];
  const title = `${codeTitle(after)}, ${lag === 1 ? "in the turn" : `${lag} turns`} after each code`;
  const key = ["| after other turns", column.some((s) => s.method === "model") && GUESS_KEY].filter(Boolean).join("\u2003");
  const svg = svgShape("svg", { viewBox: `0 0 ${width} ${foot + 24}`, role: "img", "aria-label": `${title}. The table gives the figures.`,
    fill: "currentColor", "font-family": "sans-serif", "font-size": 13 },
  svgText(title, { x: width / 2, y: 14, "font-weight": 600 }), svgText(key, { x: width / 2, y: 33, "font-size": 12 }),
  [0, 0.25, 0.5, 0.75, 1].map((share) => [svgLine(`M${x(share)} ${top}V${foot}`, share ? 0.12 : 0.6), svgText(`${100 * share}%`, { x: x(share), y: foot + 17 })]),
  column.map(({ before, n, share, base, interval, method }, i) => {
    const [y, name] = [top + step * (i + 0.5), [...codeTitle(before)]];
    return [
      svgText(`${name.length > longest ? `${name.slice(0, longest - 1).join("")}…` : name.join("")} (${wholeNumber(n)})`, { x: left - 10, y: y + 4, "text-anchor": "end" }),
      base != null && svgLine(`M${x(base)} ${y - 9}v18`, 0.7), interval && svgLine(`M${x(interval[0])} ${y}H${x(interval[1])}`), svgDot(x(share ?? 0), y, method),
    ];
  }));
  return el("figure.intervals", null, svg, button("Save as SVG", () => saveSVG(svg, `before ${after}`), { class: "plain" }));
}
