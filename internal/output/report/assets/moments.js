import { clock, el, remember, wholeNumber } from "./dom.js";

// Two means this close differ only by rounding.
const TIE = 1e-12;

/** The mean of each window that lies wholly inside the signal; a shorter signal is one window. */
export function windowMeans(signal, size) {
  const width = Math.min(size, signal.length);
  const means = new Float64Array(signal.length - width + 1);
  for (let first = 0; first < means.length; first++) {
    let sum = 0;
    for (let t = first; t < first + width; t++) sum += signal[t];
    means[first] = sum / width;
  }
  return means;
}

/** The best windows that do not overlap, the earliest winning a tie: the rule behind moments.csv. */
export function findMoments(turns, means, top) {
  const width = turns.length - means.length + 1;
  const taken = new Uint8Array(means.length);
  const moments = [];
  while (moments.length < top) {
    let best = -1;
    for (let first = 0; first < means.length; first++) {
      if (!taken[first] && (best < 0 || means[first] > means[best] + TIE)) best = first;
    }
    if (best < 0) break;
    taken.fill(1, Math.max(0, best - width + 1), best + width);
    const last = turns[best + width - 1];
    moments.push({
      rank: moments.length + 1, first_turn: best + 1, last_turn: best + width,
      start: turns[best].start, end: last.end, score: means[best],
    });
  }
  return moments;
}

export function strongestTurn(turns, moment) {
  return turns.slice(moment.first_turn - 1, moment.last_turn).reduce((best, turn) => (turn.signal > best.signal ? turn : best));
}

export function momentPlace(moment) {
  const turns = `turns ${wholeNumber(moment.first_turn)}–${wholeNumber(moment.last_turn)}`;
  return moment.start == null ? turns : `${turns}, from ${clock(moment.start)}`;
}

export function quotation(turn) {
  return el("span.quote", null, el("bdi.speaker", null, turn.speaker), " ", el("bdi", null, turn.text.slice(0, 400)));
}

/** A slider and a number box for the window's length, kept in step. */
export function windowControl(size, onchange) {
  const change = (event) => {
    const value = Number(event.target.value);
    if (!Number.isInteger(value) || value < 1 || value > 1000) return;
    (event.target === slider ? box : slider).value = value;
    onchange(value);
  };
  const slider = el("input", { type: "range", min: 1, max: 100, value: size, oninput: change, "aria-label": "Turns in a moment" });
  const box = el("input.window", { type: "number", min: 1, max: 1000, value: size, oninput: change });
  return el("span.control", null, slider, el("label", null, box, " turns each"));
}

export function topControl(top, onchange) {
  return el("select", { "aria-label": "Number of moments", onchange: (event) => onchange(Number(event.target.value)) },
    [...new Set([1, 3, 5, 10, 20, top])].sort((a, b) => a - b).map((n) => el("option", { value: n, selected: n === top }, `Best ${n}`)));
}

/** Takes the window and the number of moments from an address, and writes there those that it lacks. */
export function settingsFrom(params, settings) {
  for (const name of ["window", "top"]) {
    const value = Number(params.get(name));
    if (Number.isInteger(value) && value >= 1 && value <= 1000) settings[name] = value;
  }
  remember(settings);
}
