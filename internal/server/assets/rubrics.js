import { button, counted, el } from "../view/dom.js";
import { call, field, filePicker, formOf, get, modal } from "./api.js";

/** @typedef {{id: number, name: string, answers: number}} Rubric */

export const IDEAS_HINT = "Write each idea on a line, as a student might say it. A short name and a colon may come first.";

/** @param {unknown} body */
async function add(body) {
  location.hash = `#/ideas/${(await call("POST", "/rubrics", body)).id}`;
}

function typeRubric() {
  const name = el("input", { type: "text", required: true, maxlength: 200, autofocus: true, dir: "auto", placeholder: "Why does a cold can get wet?" });
  const lines = el("textarea", { rows: 6, required: true, dir: "auto", placeholder: "source: The water comes from the air.\ncooling: The can cools the air around it." });
  async function submit(/** @type {Event} */ event) {
    event.preventDefault();
    await add({ name: name.value, lines: lines.value });
    dialog.close();
  }
  const dialog = modal("A new rubric", el("form.stack", { onsubmit: submit }, field("Question", name), field("Ideas", lines), el("p.quiet", null, IDEAS_HINT),
    el("p.control", null, button("Cancel", () => dialog.close()), el("button.primary", null, "Add"))));
}

/** The card that lists the rubrics, and adds one. @param {AbortSignal} signal */
export async function rubricsCard(signal) {
  /** @type {{rubrics: Rubric[]}} */
  const { rubrics } = await get("/rubrics", signal);
  return el("section.card.stack.rubrics", null, el("h2", null, "Which ideas do the answers hold?"),
    rubrics.length ? el("ul", null, rubrics.map(({ id, name, answers }) =>
      el("li", null, el("a", { href: `#/ideas/${id}`, dir: "auto" }, name), el("span.quiet", null, ` · ${counted(answers, "answer")}`))))
      : el("p", null, "List the ideas that you look for, and add your students' answers. You get a first guess at once, and it improves as you tick ideas in a few answers."),
    el("p.control", null, button("Type a rubric", typeRubric, { class: rubrics.length ? null : "primary", id: "type-rubric" }), "or",
      filePicker("Add a rubric's file", (/** @type {File[]} */ [file]) => add(formOf(file))),
      el("span.quiet", null, "A file is a table with the columns item, idea and description.")));
}
