import { button, counted, el, fill, keyHints, onKeys, wholeNumber } from "../view/dom.js";
import { get, saveLabel } from "./api.js";
import { labelButtons, labelHint, labelKeys } from "./codebook.js";
import { labelProgress } from "./models.js";

const BATCH = 24;

export async function showLabelling(page, app, { signal }) {
  const classes = app.workspace.label_classes;
  const [stage, picker, progress, saved] = [el("div", { "aria-live": "polite" }), el("div"), el("div"), el("p.quiet.saved", { role: "status" })];
  const items = [];
  let [at, busy] = [0, false];

  const context = el("input", { type: "checkbox", onchange: show });
  const back = button("← Back", () => move(-1));
  const skip = button("Skip →", () => move(1));

  function show() {
    const item = items[at];
    const aside = (turn) => context.checked && turn && el("p.aside", null, el("bdi.speaker", null, turn.speaker), " ", el("bdi", null, turn.text));
    back.disabled = at === 0;
    skip.disabled = !item;
    fill(picker, item && labelButtons(classes, item.label, choose, true));
    if (!item) {
      fill(stage, el(".empty", null, el("h2", null, "No turn is waiting for a label"),
        el("p", null, "Add transcripts under ", el("a", { href: "#/" }, "Conversations"), ", or open one there to change its labels.")));
      return;
    }
    fill(stage,
      el("p.quiet", null, el("a", { href: `#/conversation/${item.id}?turn=${item.turn}`, dir: "auto" }, item.conversation), `, turn ${wholeNumber(item.turn)}`),
      aside(item.before), el("blockquote", null, el("bdi.speaker", null, item.speaker), el("p", { dir: "auto" }, item.text)), aside(item.after));
  }

  // Skipped turns are still unlabelled, so the server offers them again: ask for enough to get past them.
  async function fetchMore() {
    const waiting = items.filter((item) => item.label == null).length;
    const { turns } = await get(`/queue?limit=${Math.min(1000, waiting + BATCH)}`, signal);
    items.push(...turns.filter((turn) => !items.some((item) => item.id === turn.id && item.turn === turn.turn)));
  }

  // A key pressed before the next turn shows would label a turn unseen, so it is ignored.
  async function exclusively(work) {
    if (busy) return;
    busy = true;
    try {
      await work();
      if (at === items.length) await fetchMore();
    } finally {
      busy = false;
      show();
    }
  }

  function move(by) {
    return exclusively(() => (at = Math.max(0, Math.min(items.length, at + by))));
  }

  function choose(label) {
    const item = items[at];
    return item && exclusively(async () => {
      await saveLabel(item.id, item.turn, label);
      item.label = label;
      if (label != null) at++;
      const done = items.filter((each) => each.label != null).length;
      fill(saved, label == null ? "Label cleared" : `Saved as ${classes[label].name}`, ` · ${counted(done, "turn")} labelled just now`);
      showProgress();
    });
  }

  async function showProgress() {
    const { labels } = await get("/training", signal);
    fill(progress, labelProgress(labels), labels.ready && el("p", null, el("a.button", { href: "#/models" }, "Retrain with these labels")));
  }

  await Promise.all([fetchMore(), showProgress()]);
  fill(page,
    el("header.page", null, el("div", null, el("h1", null, "Label turns"),
      el("p.quiet", null, "Most are turns that the model is least sure of. Its guess is hidden, so that it cannot sway you."))),
    el(".two-columns.even", null,
      el(".stack", null,
        el("section.card.stage", null, stage, saved,
          el("header", null, el("span.control", null, back, skip), el("label.control", null, context, "Show the turns around it")),
          keyHints([labelHint(classes), [["←"], "back"], [["→"], "skip"], [["c"], "context"], [["Del"], "clear"]])),
        el("section.card", null, el("h2", null, "Your labels"), progress)),
      el("section.card.codebook", null, el("header", null, el("h2", null, "Codebook"), el("p.quiet", null, "Choose the highest class that the turn shows.")), picker)));
  show();
  const keys = { ...labelKeys(classes, choose), ArrowLeft: () => move(-1), ArrowRight: () => move(1), c: () => context.click() };
  onKeys(document, Object.fromEntries(Object.entries(keys).map(([key, act]) => [key, (event) => event.repeat || act()])), signal);
}
