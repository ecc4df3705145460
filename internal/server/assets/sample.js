import { bar, button, counted, el, fill, wholeNumber } from "../view/dom.js";
import { choice, toast } from "./api.js";
import { save } from "./saving.js";

/** @import {App} from "./types.js" */
/** @typedef {{drawn: number, labelled: number, usable: number, problem: string}} Sample */
/** @typedef {{margin: number, more_labels: number}} Precision */

const FIRST_SIZE = 300;

/** @param {Sample} sample @param {boolean} [explained] */
export function sampleProgress({ drawn, labelled, problem }, explained = true) {
  return [
    el("p.control.progress", null, bar(drawn ? labelled / drawn : 0), `${wholeNumber(labelled)} of ${counted(drawn, "drawn turn")} labelled`),
    explained && problem && el("p.notice", { role: "note" }, problem),
  ];
}

/**
 * Draws the sample or changes its size.
 * @param {App} app @param {import("../view/findings.js").Findings} found @param {Sample} sample @param {Precision[]} precision
 */
export function sampleControls(app, { prevalence: [{ turns }], caveat }, sample, precision) {
  const size = /** @type {HTMLInputElement} */ (el("input", {
    type: "number", id: "sample-size", min: sample.drawn ? 0 : 1, max: turns, required: true, value: sample.drawn || Math.min(FIRST_SIZE, turns),
  }));
  const target = { what: "The sample's size", link: "#/findings", method: "PUT", path: "/sample" };
  const resize = (/** @type {number} */ to) => save(target, { size: sample.drawn }, { size: to }).then(app.reload, (error) => app.reload().then(() => toast(error)));
  const needed = el("span.control", { id: "needed", role: "status" });
  const margin = choice(precision.map((p, i) => [i, `±${counted(Math.round(100 * p.margin), "point")}`]), 2, showNeeded);
  margin.ariaLabel = "Precision";
  function showNeeded() {
    const more = precision[Number(/** @type {HTMLSelectElement} */ (margin).value)].more_labels;
    const total = Math.min(turns, sample.usable + more);
    fill(needed, more ? `takes about ${counted(more, "more label")}.` : "takes no more labels.",
      more > 0 && total === turns && "That is every turn, and the share is then exact.",
      more > 0 && total > sample.drawn && button(`Make the sample ${wholeNumber(total)}`, () => resize(total)));
  }
  if (precision.length) showNeeded();
  const submit = (/** @type {Event} */ event) => (event.preventDefault(), resize(size.valueAsNumber));
  return el(".stack.random-sample", null, el("h3", null, "The random sample"),
    el("p.quiet", null, "Every student's turn has the same chance of being drawn. Your labels of those turns correct the model, which never learns from them. You can stop at any time."),
    sample.drawn > 0 && sampleProgress(sample, !caveat.includes(sample.problem)),
    el("form.control", { onsubmit: submit },
      sample.labelled < sample.drawn && el("a.button.primary", { href: "#/label?sample", id: "label-sample" }, "Label the sample"),
      el("label", null, size, " turns"), el(sample.drawn ? "button" : "button.primary", { id: "draw" }, sample.drawn ? "Change the size" : "Draw a random sample")),
    precision.length > 0 && el("p.control", null, "To know the share of reasoning within", margin, needed));
}
