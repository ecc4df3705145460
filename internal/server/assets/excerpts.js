import { button, counted, el, fill } from "../view/dom.js";
import { call, confirmed, DOCUMENTS, downloadMenu, get, modal, problem, toast } from "./api.js";

/** @import {App, Quote, Visit} from "./types.js" */
/** @typedef {{first_turn: number, last_turn: number}} Stretch */
/** @typedef {Stretch & {excerpt: number, id: number, conversation: string, revision: number, conversation_turns: number, note: string, turns: Quote[]}} Excerpt */

/** Saves each change into the excerpt as it is made. @param {Excerpt} excerpt @param {() => void} onremove */
function excerptEditor(excerpt, onremove) {
  const [lines, status] = [el("ol.lines", { tabindex: 0 }), el("div.quiet", { role: "status" })];
  const path = `/excerpts/${excerpt.excerpt}`;
  let saving = Promise.resolve();
  const showLines = () => fill(lines, excerpt.turns.map((turn) => el("li", { value: turn.turn }, el("bdi.speaker", null, turn.speaker), " ", el("bdi", null, turn.text))));
  /** @param {object} change @param {string} said */
  function save(change, said) {
    saving = saving.then(async () => {
      Object.assign(excerpt, await call("PATCH", path, { ...change, revision: excerpt.revision }));
      showLines();
      if ("last_turn" in change) lines.scrollTop = document.activeElement === last ? lines.scrollHeight : 0;
      fill(status, said);
    }).catch((error) => void (status.isConnected ? fill(status, problem(error)) : toast(error)));
  }
  const saveEnds = () => save({ first_turn: Number(first.value), last_turn: Number(last.value) }, "Saved");
  const [first, last] = /** @type {const} */ (["first_turn", "last_turn"]).map((name) =>
    /** @type {HTMLInputElement} */ (el("input", { type: "number", name, min: 1, max: excerpt.conversation_turns, value: excerpt[name], onchange: saveEnds })));
  const note = /** @type {HTMLTextAreaElement} */ (el("textarea", {
    rows: 2, maxlength: 4000, dir: "auto", placeholder: "Note", "aria-label": "Note", onchange: () => save({ note: note.value }, "Note saved"),
  }, excerpt.note));
  async function remove() {
    await saving;
    if (excerpt.note && !(await confirmed("Remove this excerpt?", "Its note goes with it. The transcript stays as it is.", "Remove"))) return;
    await call("DELETE", path);
    onremove();
  }
  showLines();
  return el(".stack.excerpt", null,
    el("p.control", null, el("label", null, "From turn ", first), el("label", null, "to ", last), button("Remove", remove, { class: "plain" })), lines, note, status);
}

/**
 * Returns what makes the star beside a moment or an episode.
 * @param {{id: number, revision: number}} conversation @param {AbortSignal} signal
 */
export async function starsFor({ id, revision }, signal) {
  const excerpts = new Set(/** @type {Excerpt[]} */ ((await get(`/excerpts?conversation=${id}`, signal)).excerpts));
  return (/** @type {Stretch} */ { first_turn: first, last_turn: last }) => {
    // One whose ends were moved still belongs to the stretch that it mostly overlaps.
    const covers = (/** @type {Excerpt} */ e) =>
      2 * (Math.min(last, e.last_turn) - Math.max(first, e.first_turn) + 1) > Math.max(last, e.last_turn) - Math.min(first, e.first_turn) + 1;
    const own = () => [...excerpts].find(covers);
    const star = /** @type {HTMLButtonElement} */ (button("", () => ((star.disabled = true), open().finally(() => (star.disabled = false))), { class: "plain star" }));
    star.addEventListener("restar", () => show());
    function show() {
      star.ariaLabel = star.title = `${own() ? "Edit the excerpt at" : "Star"} turns ${first} to ${last}`;
      fill(star, own() ? "★" : "☆");
    }
    async function open() {
      const excerpt = own() ?? await call("POST", `/conversations/${id}/excerpts`, { first_turn: first, last_turn: last, revision });
      excerpts.add(excerpt);
      const dialog = modal("Starred excerpt", [excerptEditor(excerpt, () => (excerpts.delete(excerpt), dialog.close())),
        el("form.control", { method: "dialog" }, el("span.quiet", null, "It is listed under Excerpts."), el("button.primary", null, "Done"))]);
      dialog.classList.add("wide");
      dialog.addEventListener("close", () => document.querySelectorAll(".star").forEach((each) => each.dispatchEvent(new Event("restar"))));
      signal.addEventListener("abort", () => dialog.close());
    }
    show();
    return star;
  };
}

/** @param {HTMLElement} page @param {App} app @param {Visit} visit */
export async function showExcerpts(page, app, { signal }) {
  /** @type {{excerpts: Excerpt[]}} */
  const { excerpts } = await get("/excerpts", signal);
  fill(page, el(".column.stack", null,
    el("header.page", null, el("div", null, el("h1", null, "Excerpts"), el("p.quiet", null, counted(excerpts.length, "starred excerpt"))), downloadMenu(DOCUMENTS)),
    !excerpts.length && el("section.card.empty", null, el("p", null, "Open one of your ", el("a", { href: "#/" }, "conversations"), ", and press ☆ beside a moment or an episode.")),
    excerpts.map((excerpt) => el("section.card", null,
      el("h2", null, el("a", { href: `#/conversation/${excerpt.id}?turn=${excerpt.first_turn}`, dir: "auto" }, excerpt.conversation)), excerptEditor(excerpt, app.reload)))));
}
