import { button, el } from "../view/dom.js";
import { field, modal } from "./api.js";
import { flush, savedBoxes } from "./saving.js";

/** Renames what the path names. @param {string} path @param {string} name @param {() => void} then */
export function renameButton(path, name, then) {
  return button("Rename", () => {
    const box = el("input", { type: "text", required: true, maxlength: 200, autofocus: true });
    const state = savedBoxes({ what: `The new name of “${name}”`, method: "PATCH", path }, { name: box }, { name });
    const dialog = modal("Rename", el("form", { method: "dialog" }, field("Name", box), state, el("p.control", null, el("button.primary", null, "Done"))));
    dialog.addEventListener("close", () => flush().then(then));
    box.select();
  }, { class: "rename" });
}
