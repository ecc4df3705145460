import { addressParams, button, counted, dataTable, el, fill, percent, remember, wholeNumber } from "./dom.js";
import { lessonLink, restsOn, shareCell, studentTotal } from "./findings.js";

/** A table whose headings sort it. @param {string[]} header @param {{keys: (string | number)[], cells: unknown[]}[]} rows */
function sortableTable(header, rows) {
  const [holder, params] = [el("div"), addressParams()];
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  let [column, down] = [header.indexOf(params.get("sort") ?? ""), params.has("down")];
  /** @param {number} i */
  function sortBy(i) {
    [column, down] = [i, column === i && !down];
    remember({ sort: header[i], down: down ? "" : null });
    draw();
    holder.querySelectorAll("th button")[i].focus();
  }
  function draw() {
    const compare = (/** @type {any} */ a, /** @type {any} */ b) => (typeof a === "number" ? a - b : byText(a, b));
    const sorted = column < 0 ? rows : rows.toSorted((a, b) => (down ? -1 : 1) * compare(a.keys[column], b.keys[column]));
    fill(holder, dataTable(header.map((name, i) => button(name, () => sortBy(i), { class: "sort" })), sorted.map((row) => row.cells)));
    holder.querySelectorAll("th")[column]?.setAttribute("aria-sort", down ? "descending" : "ascending");
  }
  draw();
  return holder;
}

/**
 * One student across conversations.
 * @param {import("./findings.js").Findings} found
 * @param {string | null} name
 * @param {(id: number) => boolean} [canOpen]
 */
export function studentPanels(found, name, canOpen = () => true) {
  const student = found.students.find((s) => s.name === name);
  const back = el("a.back", { href: "#/findings" }, "← Findings");
  if (!student) return [el("header.page", null, el("div", null, back, el("h1", null, "No student has that name")))];
  const lessons = new Map(found.lessons.map((lesson) => [lesson.id, lesson]));
  const attributes = [...new Set(student.lessons.flatMap((part) => Object.keys(lessons.get(part.id)?.attributes ?? {})))];
  const turns = studentTotal(student, "turns");
  const rows = student.lessons.map((part) => {
    const lesson = /** @type {import("./findings.js").Lesson} */ (lessons.get(part.id));
    const keys = [lesson.name, ...attributes.map((attribute) => lesson.attributes[attribute] ?? ""), part.turns, part.word_share ?? 0, part.reasoning_turns / part.turns, part.quote];
    return { keys, cells: [
      lessonLink(lesson, canOpen, part.turn), ...attributes.map((attribute) => el("bdi", null, lesson.attributes[attribute])), wholeNumber(part.turns),
      shareCell(part.word_share, "talk"), shareCell(part.reasoning_turns / part.turns), el("bdi", null, part.quote),
    ] };
  });
  return [
    el("header.page", null, el("div", null, back, el("h1", { dir: "auto" }, student.name), el("p.quiet", null,
      `${counted(turns, "turn")} in ${counted(rows.length, "conversation")} · ${percent(studentTotal(student, "reasoning_turns") / turns)} show reasoning, by ${restsOn(studentTotal(student, "labelled"), turns)}`))),
    el("section.card.student", null,
      sortableTable(["Conversation", ...attributes, "Turns", "Share of the students' words", "Turns that show reasoning", "Likeliest reasoning"], rows),
      el("p.quiet", null, "This counts what a student said aloud, and is no measure of what they understand.")),
  ];
}
