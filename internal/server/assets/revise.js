import { button, counted, dataTable, el, fill, wholeNumber } from "../view/dom.js";
import { call, choice, confirmed, field, filePicker, formOf, get, problem } from "./api.js";
import { attributeBox } from "./attributes.js";
import { GROUNDS, ROLES } from "./people.js";
import { flush, savedBoxes } from "./saving.js";
import { inPlainWords, leftOver, optionsForm, readingSummary } from "./upload.js";

/** @import {App, Quote, Refusal, Visit} from "./types.js" */
/**
 * @typedef {object} Stored
 * @property {number} id
 * @property {string} name
 * @property {number} revision
 * @property {Quote[]} turns
 * @property {{name: string, role: string, ground?: string}[]} speakers
 * @property {Record<string, string>} attributes
 * @property {Record<string, string>} [merged]
 * @property {{file: string, format: string, notes: string[], anonymized?: boolean, file_kept: boolean, siblings: number, options?: Record<string, string>, columns?: string[]}} reading
 *
 * @typedef {(outcome: HTMLElement, route: string, body: any) => Promise<Refusal | void>} Send
 */

/** @param {string} id @param {string} title @param {(outcome: HTMLElement) => unknown} submit @param {string} action @param {...unknown} content */
function section(id, title, submit, action, ...content) {
  const outcome = el(".outcome");
  const onsubmit = (/** @type {Event} */ event) => (event.preventDefault(), submit(outcome));
  return el("form.card", { id, onsubmit }, el("h2", null, title), content, outcome, el("p", null, el("button.primary", null, action)));
}

/** @param {Stored} c @param {Send} send */
function speakersCard(c, send) {
  const rows = c.speakers.map((speaker) => ({
    speaker, name: el("input", { type: "text", value: speaker.name, list: "speaker-names", "aria-label": `New name for ${speaker.name}` }),
    role: Object.assign(choice(ROLES, speaker.role), { ariaLabel: `Role of ${speaker.name}` }),
  }));
  /** @param {HTMLElement} outcome */
  const submit = async (outcome) => {
    const gone = rows.filter((row) => !row.name.value.trim()).map((row) => row.speaker.name);
    if (gone.length && !(await confirmed(`Leave out ${gone.join(", ")}?`, "Their turns are erased from the workspace, with the labels that the file gave them.", "Leave out"))) return;
    await send(outcome, "PATCH", {
      speakers: Object.fromEntries(rows.filter((row) => row.name.value !== row.speaker.name).map((row) => [row.speaker.name, row.name.value])),
      roles: Object.fromEntries(rows.filter((row) => row.role.value !== row.speaker.role).map((row) => [row.speaker.name, row.role.value])),
    });
  };
  /** @param {string[]} entry */
  const undoable = ([voice, name]) => el("p.line", null, el("span", null, "The file's ", el("bdi", null, voice), " is now ", el("bdi", null, name), "."),
    button("Undo", (/** @type {any} */ event) => send(event.target, "PATCH", { separate: [voice] }), { class: "plain separate", "aria-label": `Undo that for ${voice}` }));
  return section("speakers", "Speakers and roles", submit, "Save speakers",
    el("p.quiet", null, "Give two speakers one name to merge them, or empty a name to leave someone out. A teacher's turns stay as context, and never count as reasoning. ",
      "A role is that person's in every conversation; see ", el("a", { href: "#/people" }, "People"), "."),
    el("datalist", { id: "speaker-names" }, c.speakers.map(({ name }) => el("option", { value: name }))),
    dataTable(["Name", "Turns", "Role"], rows.map(({ speaker, name, role }) => [
      name, wholeNumber(c.turns.filter((turn) => turn.speaker === speaker.name).length), [role, " ", el("span.quiet", null, GROUNDS[speaker.ground ?? ""])],
    ])), Object.entries(c.merged ?? {}).map(undoable));
}

/** @param {Stored} c @param {Send} _send @param {() => void} onstored */
function aboutCard(c, _send, onstored) {
  const [name, rows, link] = [el("input", { type: "text", name: "name" }), el(".stack"), `#/change/${c.id}`];
  const state = savedBoxes({ what: "The conversation's name", link, method: "PATCH", path: `/conversations/${c.id}` }, { name }, c, onstored);
  function addRow(attribute = "") {
    const [cell, about] = [el(".stack"), "Attribute, such as week"];
    const draw = () => fill(cell, attributeBox(c, key.value, link, { "aria-label": "Value", placeholder: "Value" }, onstored));
    const key = el("input", { type: "text", value: attribute, readonly: Boolean(attribute), placeholder: about, "aria-label": about, oninput: draw });
    rows.append(el(".pair", null, key, draw()));
  }
  [...Object.keys(c.attributes), ""].forEach((attribute) => addRow(attribute));
  return el("section.card", { id: "about" }, el("h2", null, "Name and attributes"), el("p.quiet", null, "These are saved as you type. Empty a value to remove its attribute."),
    field("Name", name), state, rows, el("p", null, button("Add a row", () => addRow(), { class: "plain" })));
}

/** @param {Stored} c */
function namesCard(c) {
  return el("section.card", { id: "names" }, el("h2", null, "Names"),
    el("p.quiet", null, c.reading.anonymized ? "Its names have been replaced. " : "Renaming a speaker hides nothing. ", "Names are replaced in the whole study at once, so that each person has one pseudonym."),
    el("p", null, el("a.button", { href: "#/names" }, "Replace names…")));
}

/** @param {Stored} c @param {Send} send */
function readingCard(c, send) {
  const [outcome, options, picked] = [el(".outcome"), el("div"), el("span.quiet")];
  /** @type {File | undefined} */
  let file;
  /** @param {Record<string, string>} chosen */
  const read = async (chosen) => {
    if (!file && !c.reading.file_kept) return fill(outcome, problem({ message: "choose the file first" }));
    const error = await send(outcome, "POST", formOf(file, chosen));
    if (error?.columns) show(error.columns, chosen);
  };
  /** @param {string[] | undefined} columns @param {Record<string, string>} chosen */
  const show = (columns, chosen) => fill(options, optionsForm(columns, chosen, read, { stored: true }));
  show(c.reading.columns, c.reading.options ?? {});
  return el("section.card", { id: "reading" }, el("h2", null, "Columns and times"), readingSummary(c.reading),
    el("p.quiet", null, "Reading the file again keeps the labels and the changes made here", c.reading.anonymized && ", and its names stay replaced",
      c.reading.siblings > 0 && `. It also reads the ${counted(c.reading.siblings, "other conversation")} from that file`, ". ",
      !c.reading.file_kept && "The workspace has no copy of the file, so choose it again."),
    el("p.control", null, filePicker(c.reading.file_kept ? "Use a corrected file" : "Choose the file", (/** @type {File[]} */ files) => fill(picked, (file = files[0]).name)), picked),
    options, outcome);
}

/** @param {HTMLElement} page @param {App} app @param {Visit} visit */
export async function showRevision(page, app, { id, signal }) {
  const path = `/conversations/${Number(id)}`;
  /** @type {Stored} */
  let c;
  const [heading, preview] = [el("div"), el("section.card.preview")];
  const builders = { speakers: speakersCard, about: aboutCard, names: namesCard, reading: readingCard };
  const slots = { speakers: el("div"), about: el("div"), names: el("div"), reading: el("div") };

  /** A card is drawn again only if what it shows has changed, so that saving one does not undo what is typed in another. @param {string} [saved] @param {string} [typedIn] */
  async function load(saved, typedIn) {
    c = await get(path, signal);
    const shows = { speakers: [c.speakers, c.turns.length, c.merged], about: [c.name, c.attributes], names: [c.reading.anonymized], reading: [c.reading] };
    for (const key of /** @type {(keyof typeof builders)[]} */ (Object.keys(builders))) {
      const changed = key === saved || (slots[key].shown !== JSON.stringify(shows[key]) && key !== typedIn);
      if (changed) fill(slots[key], builders[key](c, send, () => load(undefined, key)));
      slots[key].shown = JSON.stringify(shows[key]);
    }
    fill(heading, el("a.back", { href: `#/conversation/${c.id}` }, "← Back to the conversation"), el("h1", null, "Change ", el("bdi", null, c.name)));
    fill(preview, el("h2", null, "As it is stored"), el("p.quiet", null, `${counted(c.turns.length, "turn")} · ${counted(c.speakers.length, "speaker")}`),
      dataTable(["Turn", "Speaker", "Text"], c.turns.slice(0, 5).map((turn) => [turn.turn, el("bdi", null, turn.speaker), el("span.quote", { dir: "auto" }, turn.text.slice(0, 400))])));
  }

  /** @type {Send} */
  async function send(outcome, method, body) {
    const card = outcome.closest("[id]")?.id;
    for (const old of page.querySelectorAll(".outcome")) fill(old);
    try {
      await flush();
      const answer = await (method === "PATCH" ? call(method, path, { ...body, revision: c.revision }) : call(method, `${path}/reading`, body));
      if (!answer.conversations.some((/** @type {Stored} */ each) => each.id === c.id)) return location.replace(`#/change/${answer.conversations[0].id}`);
      await load(card);
      fill(page.querySelector(`#${card} .outcome`), el("p.done", { role: "status" }, answer.conversations.length > 1 ? `Saved, for ${answer.conversations.length} conversations.` : "Saved."),
        leftOver(answer), answer.reading?.warnings.map((/** @type {string} */ warning) => el("p.notice", null, inPlainWords(warning))));
    } catch (caught) {
      const error = /** @type {Refusal} */ (caught);
      if (error.stale || error.present) await load();
      fill(page.querySelector(`#${card} .outcome`), problem({ message: inPlainWords(error.message) }));
      return error;
    }
  }

  await load();
  app.onreturn = load;
  fill(page, el("header.page", null, heading), el(".two-columns.even", null, el(".stack", null, slots.speakers, slots.about), el(".stack", null, slots.names, slots.reading, preview)));
}
