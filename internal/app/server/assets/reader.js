import { showConversation } from "../view/conversation.js";
import { button, el, fill } from "../view/dom.js";
import { exportMenu, get, pause, problem, saveLabel } from "./api.js";
import { labelButtons, labelHint, labelKeys } from "./codebook.js";
import { deleteConversations } from "./library.js";
import { readingSummary } from "./upload.js";
import { explanationView } from "./why.js";

export async function showReader(page, app, { id, params, signal }) {
  const conversation = await get(`/conversations/${Number(id)}`, signal);
  const classes = app.workspace.label_classes;
  const picker = el("div");
  let [shown, asking, saving] = [null, null, Promise.resolve()];

  // Saves go one at a time, so the last key pressed is the label kept; it shows only once it is stored.
  function label(turn, value, view) {
    const saved = saving.then(() => saveLabel(conversation.id, turn.turn, value));
    saving = saved.catch(() => {});
    saved.then(() => {
      turn.label = value;
      view.changed(turn.turn - 1);
      if (turn === shown) showPicker(turn, view);
    });
  }

  function showPicker(turn, view) {
    const focused = picker.contains(document.activeElement) && document.activeElement.dataset.label;
    fill(picker, labelButtons(classes, turn.label, (value) => label(turn, value, view)));
    if (focused) picker.querySelector(`[data-label="${focused}"]`).focus();
  }

  async function explain(turn, box) {
    asking?.abort();
    asking = new AbortController();
    const wanted = AbortSignal.any([asking.signal, signal]);
    try {
      await pause(120, wanted); // Holding an arrow key down should not ask about every turn passed.
      fill(box, explanationView(await get(`/conversations/${conversation.id}/turns/${turn.turn}/explanation`, wanted)));
    } catch (error) {
      if (!wanted.aborted) fill(box, problem(error));
    }
  }

  const remove = async () => (await deleteConversations(`“${conversation.name}”`, conversation.id)) && location.replace("#/");
  showConversation(page, conversation, app.workspace, {
    settings: app.settings, params, signal,
    actions: [
      el("details.menu", null, el("summary.button", null, "How it was read"), el(".menu-items.reading", null, readingSummary(conversation.reading))),
      exportMenu(app.settings, conversation.id), button("Delete", remove),
    ],
    hints: [labelHint(classes), [["Del"], "clear"]],
    keys: (selected, view) => labelKeys(classes, (value) => selected() && label(selected(), value, view)),
    details(turn, view) {
      const box = el(".explanation", null, el("p.waiting", null, "Working out why…"));
      shown = turn;
      showPicker(turn, view);
      explain(turn, box);
      return { body: box, foot: picker };
    },
  });
}
