import { button, el, fill } from "../view/dom.js";
import { call, field, modal, problem } from "./api.js";

/** @import {App} from "./types.js" */

/** @param {string} name an attribute's */
export const isPhenomenon = (name) => name.toLowerCase() === "phenomenon";

/** Says what a lesson tries to explain, and lets that be changed. @param {App} app @param {{id: number, attributes: Record<string, string>}} lesson */
export function phenomenonLine(app, { id, attributes }) {
  const names = Object.keys(attributes).filter(isPhenomenon);
  const stored = names.length ? attributes[names[0]] : "";
  function edit() {
    const box = /** @type {HTMLTextAreaElement} */ (el("textarea", { rows: 4, maxlength: 1000, autofocus: true, dir: "auto", placeholder: "Why drops of water form on the outside of a cold can." }, stored));
    const trouble = el("div");
    const save = (/** @type {Event} */ event) => {
      event.preventDefault();
      const values = { ...Object.fromEntries(names.map((name) => [name, ""])), [names[0] ?? "phenomenon"]: box.value };
      call("POST", "/attributes", { conversations: { [id]: values } }).then(() => (dialog.close(), app.reload()), (error) => fill(trouble, problem(error)));
    };
    const dialog = modal("The phenomenon", el("form.stack", { onsubmit: save }, field("What is this lesson trying to explain?", box),
      el("p.quiet", null, app.workspace.reads_phenomenon ? "Write a sentence or two. Turns that are about it then count for more, so the results change." : "The model in use takes no account of it. The starter does."),
      trouble, el("p.control", null, button("Cancel", () => dialog.close()), el("button.primary", null, "Save"))));
  }
  return el("p.quiet.about", null, stored && ["Phenomenon: ", el("bdi", null, stored), " "],
    button(stored ? "Edit" : "Say what this lesson is trying to explain", edit, { class: "plain", id: "phenomenon", "aria-label": stored ? "Edit the phenomenon" : null }));
}
