import { button, counted, el, fill, percent, signed, twoPlaces, wholeNumber } from "../view/dom.js";
import { API, call, confirmed, filePicker, formOf, get, problem, saveFile, sentence } from "./api.js";
import { weightedText, weightKey } from "./why.js";

const SHOWN_AT_ONCE = 50;

function answerCard(answer, method) {
  const describe = (word) => `${method === "integrated" ? `${signed(word.weight)} points` : `${percent(word.weight)} of the weight`}; seen ${counted(word.seen ?? 0, "time")} in training`;
  const notes = [
    `Answer ${answer.id}`, answer.item && `item ${answer.item}`, answer.human_score != null && `human score ${answer.human_score}`,
    answer.empty && "it has no words", answer.cut && "its end was too far for the model to read",
  ];
  return el("li.answer", null,
    el(".grade", null, el("strong", null, answer.rounded), el("span.quiet", { title: "Before rounding" }, twoPlaces(answer.prediction))),
    el("div", null, el("p.quiet", { dir: "auto" }, notes.filter(Boolean).join(" · ")), weightedText(answer.words, 1e-9, describe)));
}

function scoredAnswers({ answers, method, warnings }, download) {
  const list = el("ol.rows");
  const more = button("Show more", () => grow(), { class: "more" });
  const grow = () => {
    list.append(...answers.slice(list.children.length, list.children.length + SHOWN_AT_ONCE).map((answer) => answerCard(answer, method)));
    more.hidden = list.children.length === answers.length;
  };
  grow();
  const marked = answers.filter((answer) => answer.human_score != null);
  return [
    el("header", null, el("h2", null, `Scores for ${counted(answers.length, "answer")}`), button("Download scores (CSV)", download)),
    warnings.map((text) => el("p.notice", null, sentence(text))),
    marked.length > 0 && el("p", null, `The score equals the human's for ${wholeNumber(marked.filter((a) => a.rounded === a.human_score).length)} of ${wholeNumber(marked.length)}.`),
    method === "integrated" ? weightKey("raises the score", "lowers it") : weightKey("darker words mattered more"),
    answers.some((answer) => answer.words.some((word) => word.rare)) &&
      el("p.quiet", null, "A word marked “rare” mattered, yet training saw it only once or twice: the model may be taking a shortcut."),
    list, more,
  ];
}

function scoringForm(scorers, chosen, app, results, signal) {
  const scorer = scorers.find((each) => each.id === chosen) ?? scorers[0];
  const option = (value, text, selected) => el("option", { value, selected }, text);
  const which = el("select", { onchange: () => (location.hash = `#/answers/${which.value}`) },
    scorers.map((each) => option(each.id, `${each.name} (${each.kind})`, each === scorer)));
  const item = el("select", null, scorer.items.map(({ item: name, scale }) => option(name, `${name || "The only item"}: scores ${scale.min} to ${scale.max}`)));
  const method = el("select", null, option("gradient", "Which words mattered (quick)"), option("integrated", "Which raised or lowered the score (slower)"));
  const typed = el("textarea", { rows: 7, id: "typed", spellcheck: "false" });
  let latest = 0;

  async function score(body) {
    const mine = ++latest;
    const path = `/scorers/${scorer.id}/score?${new URLSearchParams({ item: item.value, method: method.value })}`;
    const download = async () => {
      const response = await fetch(`${API}${path}&format=csv`, body instanceof FormData ? { method: "POST", body } : { method: "POST", body: JSON.stringify(body) });
      if (!response.ok) throw new Error((await response.json()).error);
      saveFile(await response.blob(), "scores.csv");
    };
    fill(results, el("p.waiting", null, "Scoring…"));
    const shown = await call("POST", path, body, signal).then((scored) => scoredAnswers(scored, download), problem);
    if (mine === latest) fill(results, shown);
  }

  const scoreTyped = () => score({ answers: typed.value.split("\n").filter((line) => line.trim()).map((text) => ({ text })) });
  app.ondrop = ([file]) => score(formOf(file));
  const field = (name, control) => el("label.field", null, el("span", null, name), control);
  const remove = async () => {
    if (!(await confirmed(`Delete “${scorer.name}”?`, "The scorer is erased from the workspace for good.", "Delete"))) return;
    await call("DELETE", `/scorers/${scorer.id}`);
    app.reload();
  };
  return el("section.card", null, field("Scorer", which), field("Question", item), field("Show", method), field("Answers, one on each line", typed),
    el("p.control", null, button("Score", scoreTyped, { class: "primary", id: "score" }), "or", filePicker("Score a file of answers", app.ondrop)),
    el("p.quiet", null, "A file is a CSV or Excel table with a column named text. If it has an item column too, only the chosen question is scored. Answers are not stored."),
    scorer.stored && button("Delete this scorer", remove, { class: "plain" }));
}

export async function showAnswers(page, app, { id, signal }) {
  const { scorers } = await get("/scorers", signal);
  const add = async ([file]) => {
    const added = await call("POST", "/scorers", formOf(file));
    if (added.id === id) app.reload();
    else location.hash = `#/answers/${added.id}`;
  };
  const header = el("header.page", null,
    el("div", null, el("h1", null, "Written answers"), el("p.quiet", null, "Score short explanations, and see which words each score rests on.")),
    scorers.length > 0 && filePicker("Add a scorer file", add));
  if (!scorers.length) {
    app.ondrop = add;
    fill(page, header, el("section.card.empty", null, el("h2", null, "There is no scorer here yet"),
      el("p", null, "A scorer is a file that has learned one rubric from answers that people scored. It is made with the command ", el("code", null, "score fit answers.csv"), "."),
      el("p", null, filePicker("Add a scorer file", add, { primary: true })),
      el("p.quiet", null, "For a file too large to add here, start the app with ", el("code", null, "serve --scorer FILE"), ".")));
    return;
  }
  const results = el("section.card", { id: "results" }, el("p.quiet", null, "Scores will appear here."));
  fill(page, header, el(".two-columns.narrow-first", null, scoringForm(scorers, id, app, results, signal), results));
}
