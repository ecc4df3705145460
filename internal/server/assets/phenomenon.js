import { button, el } from "../view/dom.js";
import { field, modal } from "./api.js";
import { flush, savedBoxes } from "./saving.js";

/** @import {App} from "./types.js" */

/** @param {string} name an attribute's */
export const isPhenomenon = (name) => name.toLowerCase() === "phenomenon";

/** Says what a lesson tries to explain, and lets that be changed. @param {App} app @param {{id: number, name: string, attributes: Record<string, string>}} lesson */
export function phenomenonLine(app, { id, name, attributes }) {
  const attribute = Object.keys(attributes).find(isPhenomenon) ?? "phenomenon";
  const stored = attributes[attribute] ?? "";
  function edit() {
    const box = el("textarea", { rows: 4, maxlength: 1000, autofocus: true, dir: "auto", placeholder: "Why drops of water form on the outside of a cold can." });
    const body = (/** @type {object} */ values) => ({ conversations: { [id]: values } });
    const state = savedBoxes({ what: `The phenomenon of ${name}`, link: `#/conversation/${id}`, method: "POST", path: "/attributes" }, body({ [attribute]: box }), body(attributes));
    const effect = app.workspace.reads_phenomenon ? "Write a sentence or two. Turns that are about it then count for more, so the results change." : "The model in use takes no account of it. The starter does.";
    modal("The phenomenon", el(".stack", null, field("What is this lesson trying to explain?", box), state, el("p.quiet", null, effect),
      el("form.control", { method: "dialog" }, el("button.primary", null, "Done")))).addEventListener("close", () => flush().then(app.reload));
  }
  return el("p.quiet.about", null, stored && ["Phenomenon: ", el("bdi", null, stored), " "],
    button(stored ? "Edit" : "Say what this lesson is trying to explain", edit, { class: "plain", id: "phenomenon", "aria-label": stored ? "Edit the phenomenon" : null }));
}
