import { button, counted, dataTable, el, fill } from "../view/dom.js";
import { call, field, filePicker, formOf, modal, problem } from "./api.js";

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

/** One attribute at a time, with a box for each conversation. @param {App} app @param {Lesson[]} lessons */
function typeValues(app, lessons) {
  const textBox = (/** @type {object} */ attributes) => /** @type {HTMLInputElement} */ (el("input", { type: "text", maxlength: 200, ...attributes }));
  const boxes = lessons.map((lesson) => textBox({ "aria-label": `Value for ${lesson.name}` }));
  const known = [...new Set(lessons.flatMap((lesson) => Object.keys(lesson.attributes)))];
  const stored = (/** @type {number} */ i) => new Map(Object.entries(lessons[i].attributes)).get(name.value.trim()) ?? "";
  const typed = new Set();
  const showStored = () => boxes.forEach((box, i) => typed.has(box) || (box.value = stored(i)));
  const name = textBox({ id: "attribute-name", required: true, autofocus: true, list: "attribute-names", placeholder: "condition, week, teacher…", oninput: showStored });
  for (const box of boxes) box.addEventListener("input", () => typed.add(box));
  const trouble = el("div");
  const save = (/** @type {Event} */ event) => {
    event.preventDefault();
    const changed = lessons.flatMap(({ id }, i) => (boxes[i].value === stored(i) ? [] : [[id, { [name.value]: boxes[i].value }]]));
    call("POST", "/attributes", { conversations: Object.fromEntries(changed) }).then(() => (dialog.close(), app.reload()), (error) => fill(trouble, problem(error)));
  };
  const dialog = modal("Type an attribute", el("form.stack", { onsubmit: save },
    field("Attribute", name), el("datalist", { id: "attribute-names" }, known.map((value) => el("option", { value }))),
    el(".attribute-values", null, dataTable(["Conversation", "Value"], lessons.map((lesson, i) => [el("bdi", null, lesson.name), boxes[i]]))), trouble,
    el("p.control", null, button("Cancel", () => dialog.close()), el("button.primary", null, "Save"))));
}

/** @param {App} app @param {Lesson[]} lessons */
export function attributeControls(app, lessons) {
  return el("p.control.attributes", null,
    button("Type an attribute", () => typeValues(app, lessons), { id: "type-attribute" }), filePicker("Upload a table", (/** @type {File[]} */ [file]) => uploadTable(app, file)),
    el("span.quiet", null, "A table has a column named conversation, and one for each attribute."));
}
