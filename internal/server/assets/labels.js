import { el, wholeNumber } from "../view/dom.js";
import { toast } from "./api.js";
import { save, savedBoxes } from "./saving.js";

/** @import {App, Label} from "./types.js" */
/** @typedef {{id: number, turn: number, revision: number}} Place */
/** @typedef {{saved: Label, label: number | null, change?: number}} Saved */

/** @param {App} app @param {Place} place @param {Label} label @param {string} part */
const target = ({ workspace }, { id, turn, revision }, { coder, dimension }, part) => ({
  what: `The ${part} of turn ${wholeNumber(turn)}`, link: `#/conversation/${id}?turn=${turn}`, method: "PUT", path: `/conversations/${id}/turns/${turn}/codes`,
  which: [coder, dimension], fixed: { coder, dimension, revision, codebook: workspace.codebook, renames: workspace.renames.length },
});

/**
 * Changes a label's codes. If the conversation, the codebook or the coder's name has changed since, the page is shown anew.
 * @param {App} app @param {Place} place @param {Label} label @param {number[]} codes @returns {Promise<Saved>}
 */
export async function saveCodes(app, place, label, codes) {
  const answer = await save(target(app, place, label, "label"), label, { codes }).catch((error) => {
    if (error.stale) (app.reload(), toast(error));
    throw error;
  });
  if (answer.saved.coder !== label.coder) app.reload();
  return answer;
}

/** A label's memo, with its line. @param {App} app @param {Place} place @param {Label} label @param {(answer: Saved) => void} onstored @param {object} attributes */
export function memoBox(app, place, label, onstored, attributes) {
  const memo = el("input.memo", { type: "text", "aria-label": "Memo", maxlength: 4000, dir: "auto", ...attributes });
  return [memo, savedBoxes(target(app, place, label, "memo"), { memo }, label, onstored)];
}
