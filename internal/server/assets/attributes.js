import { button, counted, dataTable, el, fill } from "../view/dom.js";
import { call, field, filePicker, formOf, modal } from "./api.js";
import { flush, savedBoxes } from "./saving.js";

/** @import {App} from "./types.js" */
/** @import {Lesson} from "../view/findings.js" */

const NAMES_SHOWN = 8;

/** @param {string} what @param {string[]} names */
const mismatch = (what, names) => names.length > 0 && el("p.notice", null, `${what} (${names.length}): `,
  names.slice(0, NAMES_SHOWN).map((name, i) => [i > 0 && ", ", el("bdi", null, name)]), names.length > NAMES_SHOWN && "…");

/** @param {App} app @param {File} file */
async function uploadTable(app, file) {
  const { conversations, unknown, unlisted } = await call("POST", "/attributes", formOf(file));
  await app.reload();
  modal("Attributes", [
    el("p", null, `The table gave values to ${counted(conversations, "conversation")}.`),
    mismatch("Rows that name no conversation here", unknown), mismatch("Conversations that have no row", unlisted),
    el("form.control", { method: "dialog" }, el("button.primary", null, "Close")),
  ]);
}

/**
 * A box for a conversation's value of an attribute, with its line.
 * @param {{id: number, name: string, attributes: Record<string, string>}} lesson which it keeps as it is stored
 * @param {string} typed the attribute's name @param {string} link @param {object} more for the box @param {() => void} [onstored]
 */
export function attributeBox(lesson, typed, link, more, onstored) {
  const attribute = typed.trim().replace(/\s+/g, " ");
  const box = el("input", { type: "text", maxlength: 1000, disabled: !attribute, ...more });
  const body = (/** @type {object} */ attributes) => ({ conversations: { [lesson.id]: attributes } });
  const target = { what: `The attribute “${attribute}” of ${lesson.name}`, link, method: "POST", path: "/attributes" };
  return [box, savedBoxes(target, body({ [attribute]: box }), body(lesson.attributes), () => {
    lesson.attributes = { ...lesson.attributes, [attribute]: box.value };
    onstored?.();
  })];
}

/** One attribute at a time, with a box for each conversation. @param {App} app @param {Lesson[]} lessons */
function typeValues(app, lessons) {
  const values = el(".attribute-values");
  const known = [...new Set(lessons.flatMap((lesson) => Object.keys(lesson.attributes)))];
  const cell = (/** @type {Lesson} */ lesson) => attributeBox(lesson, name.value, "#/findings", { "aria-label": `Value for ${lesson.name}` });
  const showValues = () => fill(values, dataTable(["Conversation", "Value"], lessons.map((lesson) => [el("bdi", null, lesson.name), cell(lesson)])));
  const name = el("input", { type: "text", maxlength: 200, id: "attribute-name", autofocus: true, list: "attribute-names", placeholder: "condition, week, teacher…", oninput: showValues });
  showValues();
  const dialog = modal("Type an attribute", el(".stack", null,
    field("Attribute", name), el("datalist", { id: "attribute-names" }, known.map((value) => el("option", { value }))), values,
    el("form.control", { method: "dialog" }, el("span.quiet", null, "Each value is saved as you type it."), el("button.primary", null, "Done"))));
  dialog.addEventListener("close", () => flush().then(app.reload));
}

/** @param {App} app @param {Lesson[]} lessons */
export function attributeControls(app, lessons) {
  return el("p.control.attributes", null,
    button("Type an attribute", () => typeValues(app, lessons), { id: "type-attribute" }), filePicker("Upload a table", (/** @type {File[]} */ [file]) => uploadTable(app, file)),
    el("span.quiet", null, "A table has a column named conversation, and one for each attribute."));
}
