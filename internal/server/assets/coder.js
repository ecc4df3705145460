import { button, el, fill } from "../view/dom.js";
import { call, field, modal, problem } from "./api.js";

/** @import {App, Dimension, Label} from "./types.js" */

// A tab keeps its own coder, so that two people can share a browser. A new tab starts with the last one.
const KEY = "mechtrace-coder";

/** @type {{name: string, blind: boolean, renames?: number}} Who is labelling in this tab, and how many renames of coders the name is up to. */
export const coder = JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? '{"name": "", "blind": false}');
sessionStorage.setItem(KEY, JSON.stringify(coder));

/** @param {Partial<typeof coder>} change */
export function setCoder(change) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, JSON.stringify(Object.assign(coder, change)));
}

/** Keeps up with a coder who was renamed in another tab. @param {import("./types.js").Workspace} workspace */
export function followRenames({ renames }) {
  if (coder.renames === renames.length) return;
  const name = renames.slice(coder.renames ?? renames.length).reduce((old, { from, to }) => (old === from ? to : old), coder.name);
  setCoder({ name, renames: renames.length });
}

/** What a request needs so that its answer tells nothing of other coders' labels. */
export const blindQuery = () => (coder.blind ? { only_coder: coder.name } : {});

export const SETTLED = "settled";

/** @param {string} name */
export const coderName = (name) => name || "(no name)";

/** A merged turn may have the first class from one of its rows, which says nothing beside another. @param {number[]} codes */
export const withoutNone = (codes) => codes.filter((code) => code > 0 || codes.length === 1);

/** @param {Dimension} dimension @param {number[]} codes */
export const codeNames = (dimension, codes) => withoutNone(codes).map((code) => dimension.classes[code].name).join(" + ") || "no label";

/** @param {Dimension[]} dimensions @param {Label} label */
export function labelLine(dimensions, label) {
  return el("p.given", null, el("bdi.speaker", null, coderName(label.coder)), " ", el("bdi", null, codeNames(dimensions[label.dimension], label.codes)),
    label.memo && el("span.quiet.block", { dir: "auto" }, label.memo));
}

/** @param {App} app */
export function chooseCoder(app) {
  const name = el("input", { type: "text", name: "coder", value: coder.name, list: "coders", maxlength: 100, autofocus: true });
  const blind = el("input", { type: "checkbox", name: "blind", checked: coder.blind });
  const mine = el("input", { type: "checkbox", name: "mine" });
  const refusal = el("div");
  /** @param {SubmitEvent} event */
  const save = async (event) => {
    event.preventDefault();
    const typed = name.value.trim().replace(/\s+/g, " ");
    // "ann" must not become a second Ann.
    const chosen = app.workspace.coders.find((known) => known.toLowerCase() === typed.toLowerCase()) ?? typed;
    try {
      if (/^(settled|consensus|adjudicated)$/i.test(typed)) throw new Error("that name stands for what the team agrees on; settle labels under Agreement");
      if (mine.checked && chosen !== coder.name) await call("PATCH", "/coders", { from: coder.name, to: chosen });
    } catch (error) {
      fill(refusal, problem(error));
      return;
    }
    setCoder({ name: chosen, blind: blind.checked, renames: undefined });
    dialog.close();
    app.reload();
  };
  const dialog = modal("Who is labelling?", el("form.stack", { onsubmit: save },
    el("p", null, "Labels are kept under your name, and no coder overwrites another."), field("Your name", name),
    el("datalist", { id: "coders" }, app.workspace.coders.filter((known) => known && known !== SETTLED).map((value) => el("option", { value }))),
    app.workspace.coders.includes(coder.name) && el("label", null, mine, coder.name ? [" Move all of ", el("bdi", null, coder.name), "'s labels to this name"] : " The labels that have no coder's name are mine"),
    el("label", null, blind, " Code blind: hide other coders' labels everywhere"), refusal,
    el("p.control", null, button("Cancel", () => dialog.close()), el("button.primary", null, "Save"))));
}
