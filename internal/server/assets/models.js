import { bar, button, counted, dataTable, el, fill, signed, twoPlaces, wholeNumber } from "../view/dom.js";
import { API, call, confirmed, filePicker, formOf, get, pause, problem, sentence, whenAnswering } from "./api.js";
import { blindQuery, coder } from "./coder.js";
import { renameButton } from "./rename.js";

export function labelProgress(labels) {
  const row = (name, have, goal) => [name, wholeNumber(have), el("span.share", null, bar(have / goal), have >= goal ? "reached" : `aim for ${goal}`)];
  return [
    dataTable(["", "Turns", ""], [
      row("To learn from: reasoning", labels.training.evidence, labels.goals.training),
      row("To learn from: no evidence", labels.training.none, labels.goals.training),
      row("Held out: reasoning", labels.held_out.evidence, labels.goals.held_out),
      row("Held out: no evidence", labels.held_out.none, labels.goals.held_out),
      ...(labels.teachers.training + labels.teachers.held_out ? [
        ["To learn from: teachers' turns", wholeNumber(labels.teachers.training), ""], ["Held out: teachers' turns", wholeNumber(labels.teachers.held_out), ""]] : []),
    ]),
    coder.blind && el("p.quiet", null, "While you code blind, these count only your own labels."),
    el("p.quiet", null, "About one turn in four is held out: its label is kept from training, so that it can test the result fairly."),
    labels.advice && el("p.notice", null, sentence(labels.advice)),
  ];
}

function comparisonView(comparison) {
  const { old: before, new: after, auc_change: change } = comparison;
  const row = (name, about, field) => [[el("strong", null, name), el("span.quiet.block", null, about)], twoPlaces(before[field]), twoPlaces(after[field])];
  const codes = comparison.codes.filter((code) => code.old != null || code.new != null);
  return el(".comparison", null,
    el("p.verdict", null, comparison.verdict),
    comparison.turns > 0 && dataTable(["On held-out labels", `Old: ${before.name}`, `New: ${after.name}`], [
      row("Ranking (AUC)", "How often a reasoning turn outranks another turn. 0.5 is guessing, 1 is perfect.", "auc"),
      row("Agreement (kappa)", "With you, on whether a turn shows reasoning. 0 is chance, 1 is perfect.", "kappa"),
      row("Error (Brier score)", "How far the probabilities are from your labels. Lower is better.", "brier"),
    ]),
    comparison.turns > 0 && el("p.quiet", null,
      `Measured on ${counted(comparison.turns, "labelled turn")} that neither model trained on, ${wholeNumber(comparison.evidence)} with reasoning. `,
      change && `The change in AUC is ${signed(change.value)} (95% interval ${signed(change.low)} to ${signed(change.high)}).`),
    codes.length > 0 && dataTable(["Ranking (AUC) of each code", "Held-out turns with it", "Old", "New"], codes.map((code) => [
      [el("bdi", null, code.name), el("bdi.quiet.block", null, code.dimension)], `${wholeNumber(code.given)} of ${wholeNumber(code.turns)}`, twoPlaces(code.old), twoPlaces(code.new),
    ])));
}

export async function showModels(page, app, { signal }) {
  const [trainer, compared] = [el("div.stack"), el("section.card", { hidden: true, id: "comparison" })];
  const list = el("ul.rows");
  let listed;
  const training = `/training?${new URLSearchParams(blindQuery())}`;
  const inUse = app.workspace.model;

  const use = async (id) => {
    await call("PUT", "/models/current", { id });
    app.reload();
  };

  async function compare(id) {
    const title = el("h2", null, "Is the new model better?");
    fill(compared, title, el("p.waiting", null, "Comparing…")).hidden = false;
    try {
      const comparison = await get(`/models/${id}/comparison`, signal);
      fill(compared, title, comparisonView(comparison), el("p", null, button(`Use “${comparison.new.name}”`, () => use(id), { class: comparison.auc_change?.low > 0 && "primary", id: "use-new" })));
    } catch (error) {
      fill(compared, title, problem(error));
    }
    compared.scrollIntoView({ block: "nearest" });
  }

  async function remove(model) {
    if (!(await confirmed(`Delete “${model.name}”?`, "The model is erased from the workspace for good. Your labels stay.", "Delete"))) return;
    await call("DELETE", `/models/${model.id}`);
    app.reload();
  }

  async function listModels() {
    const { models } = await get("/models", signal);
    if (JSON.stringify(models) === listed) return models; // Drawing it again could take a button from under the pointer.
    listed = JSON.stringify(models);
    fill(list, models.map((model) => el("li", null,
      el("p", null, el("bdi.speaker", null, model.name), " ", model.id === inUse && el("span.tag.label", null, "in use")),
      model.id === inUse && app.workspace.preparing?.error && problem({ message: app.workspace.preparing.error }),
      el("p.quiet", null, model.about, model.added && ` · ${new Date(model.added).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`),
      el("p.control", null,
        model.id !== inUse && [button("Use", () => use(model.id), { "data-use": model.id }), button("Compare", () => compare(model.id))],
        el("a.button", { href: `${API}/models/${model.id}/file`, download: "" }, "Download"),
        model.id > 0 && renameButton(`/models/${model.id}`, model.name, () => app.reload()),
        model.id !== inUse && model.id > 0 && button("Delete", () => remove(model))))));
    return models;
  }

  function showIdle({ labels, job }) {
    const firstGuess = labels.from_examples && labels.training.evidence + labels.training.none === 0;
    const everything = el("input", { type: "checkbox" });
    const start = async ({ target }) => {
      target.disabled = true;
      await call("POST", "/training", { use_held_out: everything.checked }).catch((error) => ((target.disabled = false), Promise.reject(error)));
      await watch(await get(training, signal));
    };
    fill(trainer, labelProgress(labels),
      job?.state === "failed" && problem({ message: job.error }),
      job?.state === "cancelled" && el("p.notice", { role: "status" }, "Training was cancelled. Nothing has changed."),
      job?.state === "done" && job.warnings.length > 0 && el("details.quiet", null, el("summary", null, "Notes from the last training"), job.warnings.map((text) => el("p", null, sentence(text)))),
      labels.with_examples && el("p.quiet", null, "Your labels build on the starter, so a few are enough to begin with."),
      firstGuess && el("p.notice", null, "No turn is labelled yet, so the model will know only the codebook's examples. It is a first guess, by which to choose the turns to label."),
      el("p.control", null, button(firstGuess ? "Train from the examples" : "Retrain", start, { class: "primary", id: "retrain", disabled: !labels.ready }), el("a.button", { href: "#/label" }, "Label more turns")),
      labels.ready && el("label.quiet", null, everything, " Learn from the held-out labels too. For a final model: it cannot then be tested on them."));
  }

  async function watch(status) {
    const [meter, stage] = [el("progress", { "aria-label": "Training" }), el("span", { role: "status" })];
    if (status.job?.state === "running") {
      compared.hidden = true;
      fill(trainer, el("p", null, stage), meter, el("p.quiet", null, "You can leave this page and go on working."),
        el("p", null, button("Cancel", (event) => event.detail < 2 && call("DELETE", "/training"), { id: "cancel" })));
    }
    while (status.job?.state === "running") {
      const { job } = status;
      fill(stage, sentence(`${job.stage}…`).slice(0, -1));
      if (job.total > 0) Object.assign(meter, { max: job.total, value: job.done });
      else meter.removeAttribute("value");
      await pause(250, signal);
      status = await get(training, signal).catch(async (error) => {
        if (!error.unanswered) throw error;
        fill(trainer, problem(error));
        await whenAnswering();
        return get(training, signal);
      });
      if (!meter.isConnected) return watch(status);
    }
    showIdle(status);
    const fresh = (await listModels()).find((model) => model.id === status.job?.model);
    if (fresh && fresh.id !== inUse) compare(fresh.id);
  }

  const upload = async ([file]) => {
    await call("POST", "/models", formOf(file));
    await listModels();
  };
  app.ondrop = upload;
  const [status] = await Promise.all([get(training, signal), listModels()]);
  fill(page,
    el("header.page", null, el("div", null, el("h1", null, "Models"), el("p.quiet", null, "Retraining makes a new model from your labels. The one in use changes only when you say so."))),
    el(".two-columns", null,
      el(".stack", null, compared, el("section.card", null, el("h2", null, "Retrain"), trainer)),
      el("section.card", null, el("header", null, el("h2", null, "In this workspace"), filePicker("Add a model file", upload)), list)));
  await watch(status);
}
