import { button, counted, el, fill, percent, remember, signed, twoPlaces, wholeNumber } from "../view/dom.js";
import { API, call, choice, confirmed, field, filePicker, formOf, get, problem, saveFile } from "./api.js";
import { renameButton } from "./rename.js";
import { rubricsCard } from "./rubrics.js";
import { inPlainWords, OPTION_NAMES } from "./upload.js";
import { weightedText, weightKey } from "./why.js";

const SHOWN_AT_ONCE = 50;
const FILE_OPTIONS = ["text_column", "item_column", "id_column", "score_column", "sheet", "encoding"];

// What was typed outlasts a change of scorer or of page, and is stored nowhere.
const typed = el("textarea", { rows: 7, id: "typed", spellcheck: "false" });

function answerCard(answer, method) {
  const describe = (word) => `${method === "integrated" ? `${signed(word.weight)} points` : `${percent(word.weight)} of the weight`}; seen ${counted(word.seen ?? 0, "time")} in training`;
  const notes = [
    `Answer ${answer.id}`, answer.item && `item ${answer.item}`, answer.human_score != null && `human score ${answer.human_score}`,
    answer.empty && "it has no words", answer.off_topic && "it seems to be about something else; please read it",
    answer.word_list && "it is only keywords, so its score may be far too high; please read it", answer.cut && "its end was too far for the model to read",
  ];
  return el("li.answer", null,
    el(".grade", null, el("strong", null, answer.no_score ? "–" : answer.rounded), el("span.quiet", { title: "Before rounding" }, answer.no_score ? "none" : twoPlaces(answer.prediction))),
    el("div", null, el("p.quiet", { dir: "auto" }, notes.filter(Boolean).join(" · ")), weightedText(answer.words, 1e-9, describe),
      answer.ideas && el("p.quiet", { dir: "auto" }, "Ideas: ", answer.ideas.filter((idea) => idea.predicted)
        .map((idea) => `${idea.idea} (${idea.first_guess ? "a first guess" : percent(idea.probability)})`).join(", ") || "none")));
}

function scoredAnswers({ answers, method, warnings }, name, download) {
  const list = el("ol.rows");
  const more = button("Show more", () => grow(), { class: "more" });
  const grow = () => {
    list.append(...answers.slice(list.children.length, list.children.length + SHOWN_AT_ONCE).map((answer) => answerCard(answer, method)));
    more.hidden = list.children.length === answers.length;
  };
  grow();
  const items = Map.groupBy(answers, (answer) => answer.item);
  const marked = answers.filter((answer) => answer.human_score != null && !answer.no_score);
  return [
    el("header", null, el("h2", null, `Scores for ${counted(answers.length, "answer")}`, name && [" in ", el("bdi", null, name)]), button("Download scores (CSV)", download)),
    items.size > 1 && el("p.quiet", null, [...items].map(([item, own]) => `${item}: ${wholeNumber(own.length)}`).join(" · ")),
    warnings.map((text) => el("p.notice", null, inPlainWords(text))),
    marked.length > 0 && el("p", null, `The score equals the human's for ${wholeNumber(marked.filter((a) => a.rounded === a.human_score).length)} of ${wholeNumber(marked.length)}.`),
    method === "integrated" ? weightKey("raises the score", "lowers it") : weightKey("a stronger colour mattered more"),
    answers.some((answer) => answer.words.some((word) => word.rare)) &&
      el("p.quiet", null, "A word marked “rare” mattered, yet training saw it only once or twice: the model may be taking a shortcut."),
    answers.some((answer) => answer.words.some((word) => word.unseen)) && el("p.quiet", null, "A word marked “new” was in none of the training answers."),
    list, more,
  ];
}

function fileOptions(source, open, rescore) {
  const submit = (event) => {
    event.preventDefault();
    source.options = Object.fromEntries(new FormData(event.target));
    rescore();
  };
  return el("details", { open }, el("summary.quiet", null, "Change how it is read"), el("form.choices", { onsubmit: submit },
    FILE_OPTIONS.map((name) => field(OPTION_NAMES[name], el("input", { type: "text", name, value: source.options?.[name], placeholder: "Automatic" }))), el("button", null, "Score it again")));
}

function scoringForm(scorers, { id, params, signal }, app, results) {
  const scorer = scorers.find((each) => each.id === id) ?? scorers[0];
  let sources = [];
  const changed = () => (remember({ item: item.value, method: method.value }), sources.forEach(score));
  const which = choice(scorers.map((each) => [each.id, `${each.name} (${each.kind})`]), scorer.id, (chosen) => (location.hash = `#/answers/${chosen}`));
  const item = choice(scorer.items.map(({ item: name, scale }) => [name, `${name || "The only item"}: scores ${scale.min} to ${scale.max}`]), params.get("item"), changed);
  const method = choice([["gradient", "Which words mattered (quick)"], ["integrated", "Which raised or lowered the score (slower)"]], params.get("method"), changed);
  [which.id, item.id] = ["scorer", "question"];

  async function score(source) {
    const body = () => (source.file ? formOf(source.file, source.options) : { answers: source.answers });
    const path = (source.path = `/scorers/${scorer.id}/score?${new URLSearchParams({ default_item: item.value, method: method.value })}`);
    const download = async () => {
      const response = await fetch(`${API}${path}&format=csv`, { method: "POST", body: source.file ? body() : JSON.stringify(body()) });
      if (!response.ok) throw new Error((await response.json()).error);
      saveFile(new Blob(["\uFEFF", await response.blob()], { type: "text/csv" }), `${(source.file?.name ?? item.value).replace(/\.\w+$/, "") || "typed"}-scores.csv`);
    };
    const options = (open) => source.file && fileOptions(source, open, () => score(source));
    fill(source.card, el("p.waiting", null, "Scoring…"));
    const shown = await call("POST", path, body(), signal).then(
      (scored) => scoredAnswers(scored, source.file?.name, download).toSpliced(1, 0, options(false)),
      (error) => [problem({ ...error, message: inPlainWords(error.message) }), options(true)]);
    if (path === source.path) fill(source.card, shown);
  }

  function scoreAll(given) {
    sources = given.map((source) => ({ ...source, card: el("section.card") }));
    fill(results, sources.map((source) => source.card));
    sources.forEach(score);
  }

  const scoreTyped = () => scoreAll([{ answers: typed.value.split("\n").filter((line) => line.trim()).map((text) => ({ text })) }]);
  app.ondrop = (files) => scoreAll(files.map((file) => ({ file })));
  const remove = async () => {
    if (!(await confirmed(`Delete “${scorer.name}”?`, "The scorer is erased from the workspace for good.", "Delete"))) return;
    await call("DELETE", `/scorers/${scorer.id}`);
    app.reload();
  };
  return el("section.card.scoring", null, field("Scorer", which), field("Question", item), field("Show", method), field("Answers, one on each line", typed),
    el("p.control", null, button("Score", scoreTyped, { class: "primary", id: "score" }), "or", filePicker("Score files of answers", app.ondrop, { multiple: true })),
    el("p.quiet", null, "A file is a CSV or Excel table with a column named text. If it has an item column too, each answer is scored for its own question. Answers are not stored."),
    scorer.stored && el("p.control", null, renameButton(`/scorers/${scorer.id}`, scorer.name, () => app.reload()), button("Delete this scorer", remove, { class: "plain" })));
}

export async function showAnswers(page, app, visit) {
  const { id, signal } = visit;
  const [{ scorers }, rubrics] = await Promise.all([get("/scorers", signal), rubricsCard(signal)]);
  const add = async ([file]) => {
    const added = await call("POST", "/scorers", formOf(file));
    if (added.id === id) app.reload();
    else location.hash = `#/answers/${added.id}`;
  };
  const header = el("header.page", null,
    el("div", null, el("h1", null, "Written answers"), el("p.quiet", null, "Find the ideas in short explanations, or score them and see which words each score rests on.")),
    scorers.length > 0 && filePicker("Add a scorer file", add));
  if (!scorers.length) {
    app.ondrop = add;
    fill(page, header, rubrics, el("section.card.empty", null, el("h2", null, "There is no scorer here yet"),
      el("p", null, "A scorer is a file that has learned one rubric from answers that people scored. It is made with the command ", el("code", null, "score fit answers.csv"), "."),
      el("p", null, filePicker("Add a scorer file", add)),
      el("p.quiet", null, "For a file too large to add here, start the app with ", el("code", null, "serve --scorer FILE"), ".")));
    return;
  }
  const results = el(".stack", { id: "results" }, el("section.card", null, el("p.quiet", null, "Scores will appear here.")));
  fill(page, header, rubrics, el(".two-columns.narrow-first", null, scoringForm(scorers, visit, app, results), results));
}
