import { counted, dataTable, el, percent, wholeNumber } from "./dom.js";
import { lessonLink, shareCell, studentTotal } from "./findings.js";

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
  const attributes = [...new Set(found.comparisons.map((c) => c.by))].slice(0, 3);
  const turns = studentTotal(student, "turns");
  const rows = student.lessons.map((part) => {
    const lesson = /** @type {import("./findings.js").Lesson} */ (lessons.get(part.id));
    return [
      lessonLink(lesson, canOpen, part.turn), ...attributes.map((attribute) => el("bdi", null, lesson.attributes[attribute])), wholeNumber(part.turns),
      shareCell(part.word_share, "talk"), shareCell(part.reasoning_turns / part.turns), el("bdi", null, part.quote),
    ];
  });
  return [
    el("header.page", null, el("div", null, back, el("h1", { dir: "auto" }, student.name), el("p.quiet", null,
      `${counted(turns, "turn")} in ${counted(rows.length, "conversation")} · by the model, ${percent(studentTotal(student, "reasoning_turns") / turns)} show reasoning`))),
    el("section.card.student", null,
      dataTable(["Conversation", ...attributes, "Turns", "Share of the students' words", "Turns that show reasoning", "Likeliest reasoning"], rows),
      el("p.quiet", null, "This counts what a student said aloud, and is no measure of what they understand. Two students of one name are taken for one.")),
  ];
}
