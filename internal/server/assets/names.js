import { button, counted, el, fill } from "../view/dom.js";
import { call, confirmed, filePicker, get, problem, saveFile } from "./api.js";
import { forgetUploads, inPlainWords } from "./upload.js";

/** @import {App, Refusal, Visit} from "./types.js" */
/** @typedef {{name: string, kind: string, replace: boolean, becomes: string, mentions?: number, contexts?: string[], own?: boolean}} Candidate */

/** @type {Record<string, string>} */
const KINDS = {
  speaker: "a speaker", person: "a person", email: "an e-mail address", phone: "a phone number", school: "a school", id: "a number",
  famous: "someone famous", place: "a place or a thing", doubtful: "perhaps a name",
};

/** The mention stands between asterisks. @param {string} context */
function inContext(context) {
  const [, before, mention, after] = context.match(/^(.*?)\*([^*]+)\*(.*)$/s) ?? ["", context];
  return el("p.quiet", { dir: "auto" }, before, mention && el("mark", null, mention), after);
}

/** @param {Candidate} candidate @param {() => void} changed */
function candidateRow(candidate, changed) {
  /** @param {"name" | "becomes"} key @param {string} label @param {string} placeholder */
  const box = (key, label, placeholder) => el("input", {
    type: "text", value: candidate[key], placeholder, "aria-label": label, class: key, oninput: (/** @type {any} */ event) => ((candidate[key] = event.target.value), changed()),
  });
  const becomes = Object.assign(box("becomes", `What ${candidate.name || "it"} becomes`, "A pseudonym"), { disabled: !candidate.replace });
  const replace = el("input", {
    type: "checkbox", checked: candidate.replace, "aria-label": `Replace ${candidate.name}`,
    onchange: () => ((candidate.replace = replace.checked), (becomes.disabled = !replace.checked), changed()),
  });
  return el("li.candidate", null,
    candidate.own ? box("name", "A word to replace", "A nickname, a place…") : el("label", null, replace, " ", el("bdi.speaker", null, candidate.name),
      el("span.quiet.block", null, `${KINDS[candidate.kind] ?? candidate.kind} · ${counted(candidate.mentions ?? 0, "mention")}`)),
    el(".contexts", null, candidate.contexts?.map(inContext)), becomes);
}

/** @param {string} key */
const saveKey = (key) => saveFile(new Blob(["\ufeff", key], { type: "text/csv" }), "key.csv");

/**
 * The list to look through, and the two steps that follow it.
 * @param {{candidates: Candidate[], columns: string[], version: string}} found @param {string} key from an earlier time
 * @param {(key: string) => void} done @param {(error: Refusal) => void} outdated
 */
function review({ candidates, columns, version }, key, done, outdated) {
  const [outcome, own] = [el(".outcome"), el("ul.rows")];
  const order = () => ({ key, version, choices: candidates.filter(({ name }) => name.trim()).map(({ name, replace, becomes }) => ({ name, replace, becomes })) });
  let savedFor = "";
  const changed = () => (replace.disabled = savedFor !== JSON.stringify(order()));
  /** @param {() => Promise<unknown>} step */
  const attempt = (step) => async () => {
    fill(outcome, el("p.waiting", { role: "status" }, "Working…"));
    fetchKey.disabled = replace.disabled = true;
    try {
      await step();
      fill(outcome);
    } catch (caught) {
      const error = /** @type {Refusal} */ (caught);
      if (error.stale) outdated(error);
      else fill(outcome, problem({ message: inPlainWords(error.message) }));
    }
    fetchKey.disabled = false;
    changed();
  };
  const fetchKey = button("1. Download the key", attempt(async () => {
    const asked = order();
    saveKey((await call("POST", "/names/key", asked)).key);
    savedFor = JSON.stringify(asked);
  }), { id: "fetch-key" });
  const replace = button("2. Replace the names", attempt(async () => {
    const text = "They are erased from every conversation, title, attribute, memo and note, with the workspace's copies of your files. Labels are kept. Only your key says who was who.";
    if (await confirmed("Replace the names for good?", text, "Replace")) done((await call("POST", "/names/replacement", order())).key);
  }), { id: "replace", class: "primary", disabled: true });
  const addOwn = () => {
    candidates.push({ name: "", kind: "", replace: true, becomes: "", own: true });
    own.appendChild(candidateRow(candidates[candidates.length - 1], changed)).querySelector("input").focus();
  };
  /** @param {string} title @param {string} about @param {Candidate[]} some */
  const group = (title, about, some) => some.length > 0 &&
    el("section.card", null, el("h2", null, `${title} (${some.length})`), el("p.quiet", null, about), el("ul.rows", null, some.map((each) => candidateRow(each, changed))));
  return [
    group("To be replaced", "Untick what is no name. For a nickname, type the name of the person who is meant; anything else that you type stands in its place. Speakers' labels are always replaced.", candidates.filter((c) => c.replace)),
    group("To be left", "Tick any that could identify someone.", candidates.filter((c) => !c.replace)),
    el("section.card", null, el("h2", null, "Anything else"), el("p.quiet", null, "Add what only you can know, such as a nickname that is an ordinary word."), own,
      el("p", null, button("Add a word", addOwn, { id: "add-word" })),
      columns.length > 0 && el("p.quiet", null, "These columns of your files could hold anything, and are dropped: ", el("bdi", null, columns.join(", ")), ".")),
    el("section.card", null, el("p.control", null, fetchKey, replace, el("span.quiet", null, "Keep the key apart from the workspace. Later files need it to join these people.")), outcome),
  ];
}

/** @param {HTMLElement} page @param {App} _app @param {Visit} visit */
export async function showNames(page, _app, { signal }) {
  const [{ keyed, named }, body] = [await get("/people", signal), el(".stack")];

  /** @param {string} key */
  function done(key) {
    forgetUploads();
    fill(body, el("section.card.empty", null, el("p.done", { role: "status" }, "The names have been replaced."),
      el("p", null, "This page is the last to have the key. Exports that you made earlier, and your own files, still hold the names."),
      el("p.control", null, button("Download the key again", () => saveKey(key)), el("a.button.primary", { href: "#/people" }, "See the people"))));
  }

  /** @param {string} key @param {Error} [why] */
  async function look(key, why) {
    fill(body, el("p.waiting", { role: "status" }, "Looking for names. The first time, the model that finds them is downloaded…"));
    try {
      const found = await call("POST", "/names/candidates", { key }, signal);
      fill(body, why && problem(why), review(found, key, done, (error) => look(key, error)));
    } catch (caught) {
      const error = /** @type {Refusal} */ (caught);
      if (signal.aborted) return;
      // What it had found by then is remembered, so asking again goes on from there.
      if (error.status === 503) return look(key, why);
      start(problem({ message: inPlainWords(error.message) }));
    }
  }

  /** @param {unknown} [trouble] */
  function start(trouble) {
    const about = keyed ? `Give the key that you downloaded last time, so that its people keep their pseudonyms.${named ? " Without it, everyone who still has a name is taken for someone new." : ""}`
      : "The speakers' names, people who are only mentioned, addresses and numbers are looked for on this computer. If you have a key from the commands, give it to keep its pseudonyms.";
    fill(body, el("section.card.stack", null, el("p", null, about), trouble, el("p.control", null,
      filePicker(keyed ? "Choose the key" : "Use a key", async (/** @type {File[]} */ [file]) => look(await file.text()), { primary: keyed }),
      button(keyed ? "Go on without it" : "Look for names", () => look(""), { id: "look", class: !keyed && "primary" }))));
  }

  start();
  fill(page, el(".column.wide", null, el("header.page", null, el("div", null, el("a.back", { href: "#/people" }, "← People"), el("h1", null, "Replace names"),
    el("p.quiet", null, "In the whole study. Nothing changes until the last step."))), body));
}
