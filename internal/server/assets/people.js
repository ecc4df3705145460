import { button, counted, dataTable, el, fill, wholeNumber } from "../view/dom.js";
import { call, choice, confirmed, get, problem } from "./api.js";

/** @import {App, Refusal, Visit} from "./types.js" */
/**
 * @typedef {{conversation: number, speaker: string, title: string, turns: number}} Appearance
 * @typedef {{name: string, role: string, ground?: string, followed: boolean, appearances: Appearance[]}} Person
 * @typedef {{people: Person[], named: number, conversations: number, named_answers: boolean, keyed: boolean}} Roster
 */

export const ROLES = [["student", "Student"], ["teacher", "Teacher"], ["other", "Other (not counted)"]];
/** @type {Record<string, string>} */
export const GROUNDS = { choice: "as you said", file: "as the file says", name: "by name", talk: "by how they talk" };
const MOST_SHOWN = 300;

/** @param {Appearance} appearance */
const voiceOf = ({ conversation, speaker }) => ({ conversation, speaker });

/** @template T @param {Set<T>} ticked @param {T} item @param {string} label @param {() => void} onchange */
const tick = (ticked, item, label, onchange) =>
  el("input", { type: "checkbox", checked: ticked.has(item), "aria-label": label, onchange: () => (ticked.delete(item) || ticked.add(item), onchange()) });

/** A person's conversations, some of which may turn out to be someone else's. @param {Person} person @param {(edit: object) => void} send */
function appearanceList(person, send) {
  const { appearances } = person;
  /** @param {Appearance} each */
  const link = (each) => [el("a", { href: `#/conversation/${each.conversation}`, dir: "auto" }, each.title), !person.name.startsWith(each.speaker) && [" as ", el("bdi", null, each.speaker)]];
  if (appearances.length === 1) return link(appearances[0]);
  /** @type {Set<Appearance>} */
  const ticked = new Set();
  const split = button("The ticked ones are someone else", () => send({ speakers: [...ticked].map(voiceOf), split: true }), { class: "split", disabled: true });
  const check = () => (split.disabled = !ticked.size || ticked.size === appearances.length);
  return el("details", null, el("summary", null, counted(appearances.length, "conversation")),
    appearances.map((each) => el("p", null, tick(ticked, each, `${person.name} in ${each.title}`, check), " ", link(each))), el("p", null, split));
}

/** @param {Roster} roster */
function namesCard({ named, conversations, named_answers: inAnswers, keyed }) {
  const done = !named && !inAnswers;
  const state = done ? "The names have been replaced. The workspace holds neither them nor the key."
    : !named ? "The conversations' names have been replaced, but some written answers may still have theirs. Replace them with your key."
    : keyed ? `${wholeNumber(named)} of ${counted(conversations, "conversation")} still ${named === 1 ? "has its" : "have their"} names. Replace them with your key, so that each person keeps one pseudonym.`
      : "Join and split people first, and then give each one pseudonym for the whole study. You see every name in context before anything changes.";
  return el("section.card.line.names-state", null, el("p", null, state), el(done ? "a.button" : "a.button.primary", { href: "#/names", id: "to-names" }, done ? "Look for more…" : "Replace names…"));
}

/** @param {HTMLElement} page @param {App} _app @param {Visit} visit */
export async function showPeople(page, _app, { signal }) {
  /** @type {Roster} */
  let roster = await get("/people", signal);
  if (!roster.conversations) {
    fill(page, el("section.card.empty", null, el("h1", null, "Nobody yet"), el("p", null, "Add transcripts under ", el("a", { href: "#/" }, "Conversations"), ".")));
    return;
  }
  /** @type {Set<Person>} */
  const ticked = new Set();
  const [size, names, table, outcome] = [el("p.quiet"), el("div"), el("div"), el(".outcome")];
  const filter = el("input", { type: "search", placeholder: "Find a person", "aria-label": "Find a person", oninput: () => draw() });
  const join = button("These are one person", async () => {
    const chosen = [...ticked];
    const text = `They become one person, called ${chosen[0].name}. Where both speak in one conversation, their turns are merged. Labels are kept.`;
    if (await confirmed(`Join ${chosen.map(({ name }) => name).join(" and ")}?`, text, "Join")) send({ speakers: chosen.map((person) => voiceOf(person.appearances[0])), join: true });
  }, { id: "join" });

  /** @param {object} edit */
  async function send(edit) {
    fill(outcome);
    try {
      roster = await call("PATCH", "/people", edit);
      fill(outcome, el("p.done", { role: "status" }, "Saved."));
    } catch (error) {
      fill(outcome, problem(error));
      if (/** @type {Refusal} */ (error).stale) roster = await get("/people", signal);
    }
    ticked.clear();
    draw();
  }

  function draw() {
    const check = () => (join.disabled = ticked.size < 2);
    const wanted = filter.value.trim().toLowerCase();
    const found = roster.people.filter((person) => ticked.has(person) || [person.name, ...person.appearances.map(({ speaker }) => speaker)].some((name) => name.toLowerCase().includes(wanted)))
      .sort((a, b) => Number(b.followed) - Number(a.followed) || a.name.localeCompare(b.name, undefined, { numeric: true }));
    fill(size, `${wholeNumber(roster.people.length)} in ${counted(roster.conversations, "conversation")}`);
    fill(names, namesCard(roster));
    fill(table, dataTable(["Name", "Role", "Speaks in", "Turns"], found.slice(0, MOST_SHOWN).map((person) => [
      el("label", null, tick(ticked, person, `Choose ${person.name}`, check), " ", el("bdi", null, person.name)),
      [Object.assign(choice(ROLES, person.role, (/** @type {string} */ role) => send({ speakers: [voiceOf(person.appearances[0])], role })), { ariaLabel: `Role of ${person.name}` }),
        " ", el("span.quiet", null, GROUNDS[person.ground ?? ""])],
      appearanceList(person, send), wholeNumber(person.appearances.reduce((sum, { turns }) => sum + turns, 0)),
    ])), found.length > MOST_SHOWN && el("p.quiet", null, `${wholeNumber(found.length - MOST_SHOWN)} more are not shown. Type a name to find them.`));
    check();
  }

  draw();
  fill(page, el(".column.wide.stack.people", null, el("header.page", null, el("div", null, el("h1", null, "People"), size)), names,
    el("section.card", null, el("p.control.pinned", null, filter, join), outcome, table,
      el("p.quiet", null, "One name or code is one person in every conversation, unless an attribute such as class tells two apart. A label such as Speaker 1 or T holds in its own conversation only, until you join it to someone."))));
}
