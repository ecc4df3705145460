import { bar, button, counted, el, fill, percent, wholeNumber } from "../view/dom.js";
import { API, call, choice, confirmed, field, filePicker, formOf, get, problem, saveFile, sentence, toast } from "./api.js";
import { renameButton } from "./rename.js";
import { IDEAS_HINT } from "./rubrics.js";
import { flush, save, savedBoxes } from "./saving.js";
import { inPlainWords } from "./upload.js";

/** @import {App, Refusal, Visit} from "./types.js" */
/** @typedef {{held: string[], lacked: string[]}} Ticks */
/** @typedef {Ticks & {answer: number, id: string, text: string, note?: string, found: {probability: number, span: string}[]}} Row */
/** @typedef {{idea: string, description: string, ticked: number, held: number, expected: number | null}} Idea */
/** @typedef {{id: number, name: string, items: string[], item: string, lines: string, ideas: Idea[], rows: Row[], unsure: number[], notice?: string}} Table */

const SHOWN_AT_ONCE = 100;
/** How many answers are ticked before the model learns from them unasked. */
const RETRAIN_EVERY = 5;
/** @type {Record<string, string>} */
const NOTES = { empty: "no words", "off topic": "off the topic? Please read it", "word list": "only keywords? Please read it", cut: "too long to read to its end" };

/** What the last addition of answers said, to be shown once. @type {HTMLElement[]} */
let remarks = [];

/** @param {string} text @param {string} span */
function marked(text, span) {
  const at = span ? text.indexOf(span) : -1;
  return at < 0 ? text : [text.slice(0, at), el("mark", null, span), text.slice(at + span.length)];
}

/** @param {Row} row */
const noteOf = (row) => row.note && el("span.tag", null, NOTES[row.note]);

/** @param {Table} table @param {App} app */
function addingCard(table, app) {
  const path = `/rubrics/${table.id}/answers?${new URLSearchParams({ default_item: table.item })}`;
  const [typed, column] = [el("textarea", { rows: 3, dir: "auto", spellcheck: "false" }), el("input", { type: "text", placeholder: "Automatic" })];
  const said = el(".stack", { role: "status" }, remarks.splice(0));
  async function add(/** @type {unknown[]} */ bodies) {
    let total = 0;
    for (const body of bodies) {
      try {
        const { added, warnings } = await call("POST", path, body);
        total += added;
        remarks.push(...warnings.map((/** @type {string} */ text) => el("p.notice", null, sentence(inPlainWords(text)))));
      } catch (error) {
        const refusal = /** @type {Error & {needs_key?: boolean}} */ (error);
        remarks.push(problem({ message: inPlainWords(refusal.message) }));
        if (refusal.needs_key && body instanceof FormData) {
          body.set("keep_names", "true");
          remarks.push(el("p.control.remedies", null, button("Add it with its names", () => add([body])), el("span.quiet", null, "Then replace them under People, with your key.")));
        }
      }
    }
    if (!total) return void fill(said, remarks.splice(0));
    remarks.unshift(el("p", null, `Added ${counted(total, "answer")}. Finding their ideas…`));
    fill(said, remarks[0]);
    remarks = [el("p", null, `Added ${counted(total, "answer")}.`), ...remarks.slice(1)];
    await app.reload();
  }
  const addFiles = (/** @type {File[]} */ files) => add(files.map((file) => formOf(file, { text_column: column.value })));
  const addTyped = () => add([{ answers: typed.value.split("\n").filter((/** @type {string} */ line) => line.trim()).map((/** @type {string} */ text) => ({ text })) }]);
  app.ondrop = addFiles;
  return el("details.card", { open: !table.rows.length || said.querySelector(".notice, .problem") != null }, el("summary", null, "Add answers"), el(".stack", null, said,
    el("p.control", null, filePicker("Add files of answers", addFiles, { multiple: true, primary: !table.rows.length }), el("label", null, "Column of answers ", column)),
    el("p.quiet", null, "A file is a CSV or Excel table. A column of 1 and 0 that is headed by an idea's name counts as ticks. Answers are kept in the workspace as they were written."),
    field("Or paste answers, one on each line", typed), el("p", null, button("Add these", addTyped, { id: "add-typed" }))));
}

/** @param {Table} table @param {() => void} retrain */
function rubricCard(table, retrain) {
  const lines = el("textarea", { rows: Math.min(12, table.ideas.length + 2), dir: "auto", "aria-label": "Ideas" });
  const target = { what: "A rubric's ideas", link: location.hash, method: "PATCH", path: `/rubrics/${table.id}`, fixed: { item: table.item }, which: table.item };
  return el("details.card", null, el("summary", null, "Change the ideas"), el(".stack", null, lines, savedBoxes(target, { lines }, table),
    el("p.quiet", null, `${IDEAS_HINT} Ticks go by an idea's name, so keep that as it is.`), el("p", null, button("Use these ideas", retrain))));
}

/** @param {Table} table @param {Row} row @param {{next: () => void, skip: () => void, remove: () => void, refuse: (error: Refusal) => void}} on */
function ticker(table, row, on) {
  const target = { what: `The ticks of answer ${row.id}`, link: location.hash, method: "PUT", path: `/answers/${row.answer}/ticks` };
  const boxes = table.ideas.map(({ idea }) => el("input", { type: "checkbox", checked: row.held.includes(idea), onchange: () => store(false).catch(on.refuse) }));
  const ticked = row.held.length + row.lacked.length > 0;
  // Until the answer is done, an empty box may only mean that its idea has not been looked for.
  async function store(/** @type {boolean} */ done) {
    const names = (/** @type {(checked: boolean, name: string) => boolean} */ test) => table.ideas.map(({ idea }) => idea).filter((name, k) => test(boxes[k].checked, name));
    const whole = done || row.held.length + row.lacked.length === boxes.length && row.lacked.length > 0;
    const change = { held: names((checked) => checked), lacked: names((checked, name) => !checked && (whole || row.lacked.includes(name))) };
    Object.assign(row, await save(target, { held: row.held, lacked: row.lacked }, change));
  }
  return [
    el("p.quiet", null, "Answer ", el("bdi", null, row.id), ticked && " · ticked before", " ", noteOf(row)),
    el("blockquote.written", { dir: "auto", tabindex: -1 }, row.text),
    el("fieldset.ticks", null, el("legend", null, "Tick each idea that it holds"), table.ideas.map(({ idea, description }, k) =>
      el("label", null, boxes[k], el("span", { dir: "auto" }, el("strong", null, idea), description !== idea && ` ${description}`)))),
    el("p.control", null, button("Done, next answer", () => store(true).then(on.next, on.refuse), { class: "primary", id: "ticked" }),
      button("Skip", on.skip), button("Delete this answer", on.remove, { class: "plain" })),
  ];
}

/** @param {Table} table @param {(k: number) => void} sortBy */
function classCard({ ideas, rows }, sortBy) {
  const share = (/** @type {Idea} */ { expected, ticked, held }) => (expected == null
    ? el("span.quiet", null, ticked ? `${wholeNumber(held)} of the ${wholeNumber(ticked)} ticked` : "a first guess")
    : [bar(expected / rows.length), ` ${expected === held ? "" : "about "}${wholeNumber(Math.round(expected))} of ${wholeNumber(rows.length)}`]);
  return [el("h2", null, "How many hold each idea"),
    el("table.counts", null, el("tbody", null, ideas.map((idea, k) => el("tr", null,
      el("th", { scope: "row" }, button(idea.idea, () => sortBy(k), { class: "plain", dir: "auto", title: `${idea.description} (rank the answers by it)` })), el("td", null, share(idea)))))),
    el("p.quiet", null, ideas.some((idea) => idea.expected == null) ? "A first guess only ranks the answers. The class is counted once you have ticked 10."
      : "A count is your ticks, plus the model's chances for the other answers. It is an estimate until all are ticked.")];
}

/** @param {Table} table @param {number} by the idea that ranks the rows, or -1 @param {(k: number) => void} sortBy @param {(row: Row) => void} open */
function grid({ ideas, rows }, by, sortBy, open) {
  const value = (/** @type {Row} */ row, /** @type {number} */ k) => (row.held.includes(ideas[k].idea) ? 2 : row.lacked.includes(ideas[k].idea) ? -1 : row.found[k].probability);
  const ranked = by < 0 ? rows : rows.toSorted((a, b) => value(b, by) - value(a, by));
  function cell(/** @type {Row} */ row, /** @type {number} */ k) {
    const p = value(row, k);
    if (p === 2 || p === -1) return el("td.ticked", { class: `ticked ${p > 0 ? "holds" : ""}`, title: p > 0 ? "You ticked it" : "You did not find it" }, p > 0 ? "✓" : "–");
    return el("td", { class: p > 0.5 ? "holds" : "quiet", title: row.found[k].span }, ideas[k].ticked ? percent(p) : p > 0.5 ? "maybe" : "·");
  }
  const line = (/** @type {Row} */ row) => el("tr", null,
    el("th", { scope: "row", dir: "auto" }, button(row.id, () => open(row), { class: "plain", title: "Tick this answer's ideas" }), " ",
      marked(row.text, by >= 0 && value(row, by) > 0.5 ? row.found[by].span : ""), noteOf(row)),
    ideas.map((_, k) => cell(row, k)));
  const [body, more] = [el("tbody"), button("Show more", () => grow(), { class: "more" })];
  function grow() {
    body.append(...ranked.slice(body.children.length, body.children.length + SHOWN_AT_ONCE).map(line));
    more.hidden = body.children.length === rows.length;
  }
  grow();
  return [el(".scroll-x", null, el("table.by-ideas", null, el("thead", null, el("tr", null, el("th", { scope: "col" }, "Answer"), ideas.map(({ idea, description }, k) =>
    el("th", { scope: "col", "aria-sort": k === by && "descending" }, button(idea, () => sortBy(k === by ? -1 : k), { class: "plain", dir: "auto", title: description }))))), body)), more];
}

/** @param {HTMLElement} page @param {App} app @param {Visit} visit */
export async function showIdeas(page, app, { id, params, signal }) {
  const path = `/rubrics/${id}`;
  const query = new URLSearchParams(params.has("item") ? { item: params.get("item") ?? "" } : {});
  /** @type {Table} */
  let table = await get(`${path}?${query}`, signal);
  let [by, untrained] = [-1, 0];
  /** @type {Set<number>} */
  const skipped = new Set();
  const [ticking, counts, answers] = [el("section.card.stack", { id: "ticking" }), el("section.card.stack"), el("section.card", { id: "by-ideas" })];

  async function retrain() {
    ticking.inert = true;
    await flush();
    table = await get(`${path}?${query}`, signal).finally(() => (ticking.inert = false));
    untrained = 0;
    showTable();
    tick();
  }

  async function download() {
    await flush();
    const response = await fetch(`${API}${path}?${query}&format=csv`);
    if (!response.ok) throw new Error((await response.json()).error);
    saveFile(new Blob(["\uFEFF", await response.blob()], { type: "text/csv" }), "ideas.csv");
  }

  function sortBy(/** @type {number} */ k) {
    by = k;
    showTable();
    answers.scrollIntoView();
    answers.querySelector("[aria-sort] button")?.focus({ preventScroll: true });
  }

  function showTable() {
    fill(counts, classCard(table, sortBy));
    fill(answers, el("header", null, el("h2", null, "Answers by ideas"), button("Download (CSV)", download)),
      el("p.quiet", null, "✓ and – are your ticks, and the rest is the model's. Choose an idea to rank the answers by it, and to see the words that carry it."),
      grid(table, by, sortBy, (row) => (tick(row), focusAnswer())));
  }

  const focusAnswer = () => ticking.querySelector("blockquote")?.focus();
  const isDone = (/** @type {Row} */ row) => row.held.length + row.lacked.length === table.ideas.length;

  /** @param {Row} [chosen] */
  function tick(chosen) {
    const rows = new Map(table.rows.map((each) => [each.answer, each]));
    const row = chosen ?? table.unsure.map((number) => /** @type {Row} */ (rows.get(number))).find((each) => !isDone(each) && !skipped.has(each.answer));
    const done = table.rows.filter(isDone).length;
    fill(ticking, el("header", null, el("h2", null, chosen ? "This answer" : "The model is least sure of this answer"), button("Retrain", retrain, { id: "retrain" })),
      el("p.quiet", { role: "status" }, `${wholeNumber(done)} of ${wholeNumber(table.rows.length)} are ticked.`, untrained > 0 && ` The model has yet to learn from ${wholeNumber(untrained)} of them.`),
      !row ? el("p", null, skipped.size ? "No answer is left but those that you skipped." : "Every answer is ticked.") : ticker(table, row, {
        async next() {
          if (++untrained >= RETRAIN_EVERY || table.rows.every(isDone)) await retrain();
          else (showTable(), tick());
          focusAnswer();
        },
        skip: () => (skipped.add(row.answer), tick(), focusAnswer()),
        async remove() {
          if (!(await confirmed(`Delete answer ${row.id}?`, "It is erased from the workspace for good, with its ticks.", "Delete"))) return;
          await call("DELETE", `/answers/${row.answer}`);
          await app.reload();
        },
        refuse: (error) => void app.reload().then(() => toast(error)),
      }));
  }

  async function remove() {
    if (!(await confirmed(`Delete “${table.name}”?`, "The rubric is erased from the workspace for good, with all its answers and ticks.", "Delete"))) return;
    await call("DELETE", path);
    location.hash = "#/answers";
  }

  const item = table.items.length > 1 && el("label", null, "Question ",
    choice(table.items.map((name) => [name, name || "(unnamed)"]), table.item, (/** @type {string} */ name) => (location.hash = `#/ideas/${id}?${new URLSearchParams({ item: name })}`)));
  if (table.rows.length) (showTable(), tick());
  fill(page,
    el("header.page", null, el("div", null, el("a.back", { href: "#/answers" }, "← Written answers"), el("h1", { dir: "auto" }, table.name)),
      el(".control", null, item, renameButton(path, table.name, () => app.reload()), button("Delete", remove, { class: "plain" }))),
    el(".stack.ideas", null, table.notice && el("p.notice", null, table.notice), addingCard(table, app),
      table.rows.length > 0 && [el(".two-columns", null, ticking, counts), answers], rubricCard(table, () => app.reload())));
}
