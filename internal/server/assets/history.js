import { button, el, fill, wholeNumber } from "../view/dom.js";
import { call, get } from "./api.js";
import { codeNames, coder, coderName } from "./coder.js";

/** @import {App, Label, Quote, Visit} from "./types.js" */
/** @typedef {Quote & {change: number, id: number, conversation: string, coder: string, dimension: number, codes: number[], old_codes: number[], memo: string, made: string, undone: boolean}} Change */

const PAGE = 50;

/** @param {App} app @param {Change[]} changes @param {(change: Change, label: Label) => void} onundo */
export function changeList(app, changes, onundo) {
  return el("ul.rows.changes", null, changes.map((change) => {
    const dimension = app.workspace.dimensions[change.dimension];
    const undo = async () => onundo(change, (await call("POST", `/history/${change.change}/undo`)).saved);
    return el(change.undone ? "li.undone" : "li", null,
      el("p.line", null,
        el("span", null, el("bdi.speaker", null, change.codes.length ? codeNames(dimension, change.codes) : change.old_codes.length ? "Cleared" : "Memo"),
          change.old_codes.length > 0 && el("span.quiet", null, ` was ${codeNames(dimension, change.old_codes)}`)),
        change.undone ? el("span.tag", null, "undone") : change.coder === coder.name && button("Undo", undo, { class: "plain" })),
      el("span.quote", { dir: "auto" }, change.text.slice(0, 400)), change.memo && el("p.quiet", { dir: "auto" }, `Memo: ${change.memo}`),
      el("p.quiet", null, el("a", { href: `#/conversation/${change.id}?turn=${change.turn}` }, el("bdi", null, change.conversation), `, turn ${wholeNumber(change.turn)}`),
        " · ", el("bdi", null, coderName(change.coder)), ` · ${new Date(change.made).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`));
  }));
}

/** @param {HTMLElement} page @param {App} app @param {Visit} visit */
export async function showHistory(page, app, { params, signal }) {
  const everyone = params.has("everyone") && !coder.blind;
  const query = new URLSearchParams({ limit: String(PAGE), before: params.get("before") ?? "", ...(!everyone && { coder: coder.name }) });
  /** @type {{changes: Change[]}} */
  const { changes } = await get(`/history?${query}`, signal);
  fill(page, el(".column", null,
    el("header.page", null, el("div", null, el("a.back", { href: "#/label" }, "← Label"), el("h1", null, everyone ? "Everyone's recent labels" : "Your recent labels")),
      !coder.blind && el("a.button", { href: everyone ? "#/history" : "#/history?everyone" }, everyone ? "Show only yours" : "Show everyone's")),
    el("section.card", null, changes.length ? changeList(app, changes, app.reload) : el("p", null, "There are none. Labels that came in files are not listed."),
      changes.length === PAGE && el("a.button", { href: `#/history?${everyone ? "everyone&" : ""}before=${changes[PAGE - 1].change}` }, "Earlier"))));
}
