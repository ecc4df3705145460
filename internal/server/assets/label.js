import { button, counted, el, fill, keyHints, onKeys, remember, wholeNumber } from "../view/dom.js";
import { call, choice, get, pause, problem } from "./api.js";
import { codePicker } from "./codebook.js";
import { blindQuery, chooseCoder, codeNames, coder, setCoder } from "./coder.js";
import { changeList } from "./history.js";
import { memoBox, saveCodes } from "./labels.js";
import { labelProgress } from "./models.js";
import { sampleProgress } from "./sample.js";
import { flush } from "./saving.js";

const BATCH = 24;

// A reload asks as the same tab, while a duplicate of the tab finds no id left for it and makes its own.
const tab = sessionStorage.getItem("mechtrace-tab") ?? String(Math.random());
sessionStorage.removeItem("mechtrace-tab");
window.addEventListener("pagehide", () => sessionStorage.setItem("mechtrace-tab", tab));

export async function showLabelling(page, app, { params, signal }) {
  const { dimensions } = app.workspace;
  const reasons = (d) => d.role !== "teacher" && (d.kind === "ladder" || d.classes.some((c) => c.reasoning));
  const number = params.has("dimension") && dimensions[params.get("dimension")] ? Number(params.get("dimension")) : Math.max(0, dimensions.findIndex(dimensions.some(reasons) ? reasons : (d) => d.role !== "teacher"));
  const [dimension, double] = [dimensions[number], params.has("double")];
  if (double && !coder.blind) return setCoder({ blind: true }), app.reload(); // Any other page would show what this one hides.
  const sample = params.has("sample") && !double && dimension.role !== "teacher";
  const [stage, progress, recent, waiting, saved] = [el("div", { "aria-live": "polite" }), el("div"), el("div"), el("div"), el(".quiet.saved", { role: "status" })];
  const [items, changes] = [[], []];
  let [at, busy, pending] = [0, false, 0];

  const picker = codePicker({ described: true, onchoose: save });
  const context = el("input", { type: "checkbox", checked: params.has("context"), onchange: () => (remember({ context: context.checked ? "" : null }), showTurn()) });
  const memo = el("div");
  const back = button("← Back", () => move(-1));
  const skip = button("Skip →", () => move(1));
  const undoButton = button("Undo", undo, { id: "undo" });

  function showTurn() {
    const item = items[at];
    const aside = (turn) => context.checked && turn && el("p.aside", null, el("bdi.speaker", null, turn.speaker), " ", el("bdi", null, turn.text));
    if (!item) {
      fill(stage, el(".empty", null, el("h2", null, pending ? "Waiting for the analysis…" : "No turn is waiting for a label"), !pending && (sample
        ? el("p", null, "See what the sample says, or draw more turns, under ", el("a", { href: "#/findings" }, "Findings"), ".") : double
        ? el("p", null, "These are the turns that another coder has labelled and you have not. Check your name at the top of the page.")
        : el("p", null, "Add transcripts under ", el("a", { href: "#/" }, "Conversations"), ", or open one there to change its labels."))));
      return;
    }
    fill(stage,
      el("p.quiet", null, el("a", { href: `#/conversation/${item.id}?turn=${item.turn}`, dir: "auto" }, item.conversation), `, turn ${wholeNumber(item.turn)}`),
      aside(item.before), el("blockquote", null, el("bdi.speaker", null, item.speaker), el("p", { dir: "auto" }, item.text)), aside(item.after));
  }

  function show() {
    const item = items[at];
    [back.disabled, skip.disabled, undoButton.disabled] = [at === 0, !item, !changes.length];
    fill(memo, item && memoBox(app, item, item.own, (answer) => (take(item, answer), report("Memo saved")), {
      placeholder: "Memo (optional)", onkeydown: (event) => ["Enter", "Escape"].includes(event.key) && page.closest("main").focus({ preventScroll: true }),
    }));
    picker.show(item && dimension, item?.own.codes ?? []);
    showTurn();
  }

  // Skipped turns are still unlabelled, so the server offers them again: ask for enough to get past them.
  async function fetchMore(keep) {
    const skipped = items.slice(0, keep).filter((item) => !item.own.codes.length).length;
    const answer = await get(`/queue?${new URLSearchParams({ limit: Math.min(1000, skipped + BATCH), coder: coder.name, dimension: number, double, sample, tab })}`, signal);
    items.length = Math.min(items.length, Math.max(keep, at + 1));
    items.push(...answer.turns.filter((turn) => !items.some((item) => item.id === turn.id && item.turn === turn.turn)));
    ({ pending } = answer);
    fill(waiting, pending > 0 && el("p.notice", { role: "status" }, `Still analysing ${counted(pending, "conversation")}. Until that ends, these turns come only from the others.`));
  }

  // A key pressed before the next turn shows would label a turn unseen, so it is ignored.
  async function exclusively(work) {
    if (busy) return;
    busy = true;
    try {
      await work();
      if (at === items.length) await fetchMore(at);
    } catch (error) {
      if (error.present && items[at]) items[at].own = error.present;
      if (!signal.aborted) fill(saved, problem(error), error.present && `It is now ${codeNames(dimension, error.present.codes)}. Choose again to replace that, or skip.`);
    } finally {
      busy = false;
      if (!signal.aborted) show();
    }
  }

  // Its label may have been changed elsewhere since the turn was offered.
  async function lookAgain(item) {
    await flush();
    const query = new URLSearchParams({ coder: coder.name, dimension: number, revision: item.revision });
    item.own = await get(`/conversations/${item.id}/turns/${item.turn}/codes?${query}`, signal).catch((error) => {
      if (error.stale || error.status === 404) app.reload();
      throw error;
    });
  }

  function move(by) {
    return exclusively(async () => {
      fill(saved);
      at = Math.max(0, Math.min(items.length, at + by));
      if (items[at]) await lookAgain(items[at]);
    });
  }
  app.onreturn = () => Promise.all([move(0), showProgress()]);

  function take(item, { saved, change }) {
    item.own = saved;
    if (change && change !== changes.at(-1)?.id) changes.push({ id: change, item });
  }

  function report(what) {
    fill(saved, `${what} · ${counted(items.filter((item) => item.own.codes.length).length, "turn")} labelled just now`);
    undoButton.disabled = !changes.length;
    showProgress();
  }

  function save(codes) {
    const item = items[at];
    return item && exclusively(async () => {
      if (!codes.length && !item.own.codes.length) return fill(saved, "This turn has no label to clear. Backspace undoes the last one.");
      fill(saved, "Saving…");
      take(item, await saveCodes(app, item, item.own, codes));
      if (codes.length) at++;
      report(codes.length ? `Saved as ${codeNames(dimension, codes)}` : "Label cleared");
    });
  }

  function undo() {
    return exclusively(async () => {
      await flush();
      if (!changes.length) return fill(saved, "There is nothing to undo here. Earlier labels are under “Recent labels”.");
      const { id, item } = changes.at(-1);
      at = items.indexOf(item);
      item.own = (await call("POST", `/history/${id}/undo`).catch((error) => (error.present && changes.pop(), Promise.reject(error)))).saved;
      changes.pop();
      report(`Undone: this turn has ${codeNames(dimension, item.own.codes)}`);
    });
  }

  function undoneInList(change, label) {
    const item = items.find((each) => each.id === change.id && each.turn === change.turn && label.dimension === number);
    if (item) item.own = label;
    changes.splice(0, Infinity, ...changes.filter(({ id }) => id !== change.change));
    report("Undone");
    show();
  }

  let asked = 0;
  async function showProgress() {
    const mine = ++asked;
    const [counts, history] = await Promise.all([get(sample ? "/sample" : `/training?${new URLSearchParams(blindQuery())}`, signal), get(`/history?${new URLSearchParams({ coder: coder.name, limit: 4 })}`, signal)]);
    if (mine !== asked) return;
    if (sample) fill(progress, sampleProgress(counts), el("p", null, el("a.button", { href: "#/findings" }, "See the findings")));
    else fill(progress, labelProgress(counts.labels), counts.labels.ready && el("p", null, el("a.button", { href: "#/models" }, "Retrain with these labels")));
    fill(recent, history.changes.length ? changeList(app, history.changes, undoneInList) : el("p.quiet", null, "None yet."));
  }

  const go = (changed) => () => (remember(changed()), app.reload());
  const which = choice(dimensions.map((d, i) => [i, d.name]), number, go(() => ({ dimension: which.value })));
  const whose = choice([["", "Turns that nobody has labelled"], ["double", "Turns that others labelled (blind)"], ...(dimension.role === "teacher" ? [] : [["sample", "The random sample"]])],
    double ? "double" : sample ? "sample" : "", go(() => ({ double: whose.value === "double" ? "" : null, sample: whose.value === "sample" ? "" : null })));
  [which.ariaLabel, whose.ariaLabel] = ["Dimension", "Which turns"];

  await Promise.all([fetchMore(0), showProgress()]);
  fill(page,
    el("header.page", null,
      el("div", null, el("h1", null, "Label turns"),
        el("p.quiet", null, sample ? "These were drawn at random. Label each in turn: those after a skipped one count only once it has a label."
          : double ? "The model's guess is hidden here, and other coders' labels on every page, until you stop coding blind under your name." : "Most are turns that the model is least sure of. Its guess is hidden, so that it cannot sway you.",
          !coder.name && [" Working in a team? ", button("Give your name", () => chooseCoder(app), { class: "plain" })])),
      el("span.control", null, dimensions.length > 1 && which, whose)),
    waiting,
    el(".labelling", null,
      el("section.card.stage", null, stage, memo, saved),
      el("section.card.codebook", null, el("header", null, el("h2", null, "Codebook"),
        el("p.quiet", null, dimension.kind === "ladder" ? "A turn counts as the highest class that it shows." : "The classes have no order.")), picker.node),
      el("section.card.moves", null, el("header", null, el("span.control", null, back, skip, undoButton), el("label.control", null, context, "Show the turns around it")),
        keyHints([[[`0–${dimension.classes.length - 1}`], "label"], [["←"], "back"], [["→"], "skip"], [["⌫"], "undo"], [["Del"], "clear"], [["c"], "context"], [["m"], "memo"]])),
      el(".stack.rest", null,
        el("section.card", null, el("header", null, el("h2", null, "Recent labels"), el("a", { href: "#/history" }, "All")), recent),
        el("section.card", null, el("h2", null, "Labels so far"), progress))));
  show();
  picker.listen(document, signal);
  const keys = { Backspace: undo, Delete: () => save([]), ArrowLeft: () => move(-1), ArrowRight: () => move(1), c: () => context.click(), m: () => memo.firstChild?.focus() };
  onKeys(document, Object.fromEntries(Object.entries(keys).map(([key, act]) => [key, (event) => event.repeat || act()])), signal);

  // The turns that have been seen stay, and those still ahead are drawn again from more conversations.
  while (pending > 0) {
    await pause(300, signal);
    const empty = !items[at];
    if (!busy) await fetchMore(Math.max(at + 1, ...changes.map(({ item }) => items.indexOf(item) + 1)));
    if (empty) show();
  }
}
