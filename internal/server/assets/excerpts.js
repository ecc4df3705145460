import { button, counted, el, fill } from "../view/dom.js";
import { call, confirmed, get, modal } from "./api.js";
import { DOCUMENTS, downloadMenu } from "./exports.js";
import { flush, savedBoxes } from "./saving.js";

/** @import {App, Quote, Visit} from "./types.js" */
/** @typedef {{first_turn: number, last_turn: number}} Stretch */
/** @typedef {Stretch & {excerpt: number, id: number, conversation: string, revision: number, conversation_turns: number, note: string, starred: Stretch, turns: Quote[]}} Excerpt */

/** @param {Excerpt} excerpt which it keeps as it is stored @param {() => void} onremove */
function excerptEditor(excerpt, onremove) {
  const lines = el("ol.lines", { tabindex: 0 });
  const path = `/excerpts/${excerpt.excerpt}`;
  const showLines = () => fill(lines, excerpt.turns.map((turn) => el("li", { value: turn.turn }, el("bdi.speaker", null, turn.speaker), " ", el("bdi", null, turn.text))));
  const target = (/** @type {string} */ what) => ({ what, link: "#/excerpts", method: "PATCH", path, fixed: { revision: excerpt.revision } });
  const [first, last] = ["first_turn", "last_turn"].map((name) => el("input", { type: "number", name, min: 1, max: excerpt.conversation_turns }));
  const note = el("textarea", { rows: 2, maxlength: 4000, dir: "auto", placeholder: "Note", "aria-label": "Note" });
  const ends = savedBoxes(target("An excerpt's turns"), { first_turn: first, last_turn: last }, excerpt, (stored) => {
    Object.assign(excerpt, stored);
    showLines();
    lines.scrollTop = document.activeElement === last ? lines.scrollHeight : 0;
  });
  async function remove() {
    await flush();
    if (note.value && !(await confirmed("Remove this excerpt?", "Its note goes with it. The transcript stays as it is.", "Remove"))) return;
    await call("DELETE", path);
    onremove();
  }
  showLines();
  return el(".stack.excerpt", null,
    el(".control", null, el("label", null, "From turn ", first), el("label", null, "to ", last), button("Remove", remove, { class: "plain" }), ends),
    lines, note, savedBoxes(target("An excerpt's note"), { note }, excerpt));
}

/** @param {Stretch} a @param {Stretch} b */
const isSame = (a, b) => a.first_turn === b.first_turn && a.last_turn === b.last_turn;

/**
 * Returns what makes the star beside a moment or an episode. An excerpt belongs to the stretch at which it was starred, however it is trimmed.
 * @param {{id: number, revision: number}} conversation @param {AbortSignal} signal
 */
export async function starsFor({ id, revision }, signal) {
  /** @type {Excerpt[]} */
  let excerpts = [];
  async function refresh() {
    await flush();
    ({ excerpts } = await get(`/excerpts?conversation=${id}`, signal));
    for (const each of document.querySelectorAll(".star")) each.dispatchEvent(new Event("restar"));
  }
  await refresh();
  return Object.assign((/** @type {Stretch} */ stretch) => {
    const { first_turn: first, last_turn: last } = stretch;
    const own = () => excerpts.find((e) => isSame(e.starred, stretch)) ?? excerpts.find((e) => isSame(e, stretch));
    const star = /** @type {HTMLButtonElement} */ (button("", () => ((star.disabled = true), open().finally(() => (star.disabled = false))), { class: "plain star" }));
    star.addEventListener("restar", () => show());
    function show() {
      star.ariaLabel = star.title = `${own() ? "Edit the excerpt at" : "Star"} turns ${first} to ${last}`;
      fill(star, own() ? "★" : "☆");
    }
    async function open() {
      await refresh();
      const excerpt = own() ?? await call("POST", `/conversations/${id}/excerpts`, { first_turn: first, last_turn: last, revision });
      const dialog = modal("Starred excerpt", [excerptEditor(excerpt, () => dialog.close()),
        el("form.control", { method: "dialog" }, el("span.quiet", null, "It is listed under Excerpts."), el("button.primary", null, "Done"))]);
      dialog.classList.add("wide");
      dialog.addEventListener("close", refresh);
      signal.addEventListener("abort", () => dialog.close());
    }
    show();
    return star;
  }, { refresh });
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
