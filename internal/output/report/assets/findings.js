import { codeTitle, comparisonPlot, finePercent, intervalText } from "./intervals.js";
import { sequenceCard } from "./sequences.js";
import { bar, counted, dataTable, el, fill, percent, remember, wholeNumber } from "./dom.js";

/**
 * @typedef {[number, number] | null} Interval
 * @typedef {{value?: string, code: string, role: string, turns: number, labelled: number, estimate: number, interval: Interval,
 *   method: "labels" | "ppi" | "bounds" | "model", worth?: number, conversations_drawn?: number, conversations: number, general_interval: Interval}} Prevalence
 * @typedef {{from: string, to: string, difference: number, interval: [number, number], clear: boolean, clusters: number, paired: boolean}} Difference
 * @typedef {{by: string, code: string, unit: string, values: Prevalence[], positions: number[], differences: Difference[], lacking: number,
 *   cluster: string, assumed: string, obstacle: string, forecast: string}} Comparison
 * @typedef {{id: number, name: string, turns: number, student_turns: number, labelled: number, teacher_word_share: number | null, evidence_rate: number | null,
 *   attributes: Record<string, string>}} Lesson
 * @typedef {{id: number, turns: number, word_share: number, reasoning_turns: number, turn: number, quote: string, labelled: number}} Appearance
 * @typedef {{name: string, lessons: Appearance[]}} Student
 * @typedef {{prevalence: Prevalence[], comparisons: Comparison[], lessons: Lesson[], students: Student[], students_omitted: number,
 *   sequences: import("./sequences.js").Sequence[], cluster: string, copies: number, caveat: string, method: string}} Findings
 */

const ROWS_AT_FIRST = 25;

/** @param {number} change */
const pointsText = (change) => `${change < 0 ? "−" : "+"}${Math.abs(100 * change).toFixed(1)}`;

/** @param {number} labelled @param {number} turns */
export function restsOn(labelled, turns) {
  if (labelled === 0) return "the model alone";
  return labelled === turns ? "labels" : `${counted(labelled, "label")} and ${wholeNumber(turns - labelled)} ${turns - labelled === 1 ? "guess" : "guesses"}`;
}

/** @param {Prevalence} p */
function basisOf(p) {
  if (p.method === "labels") return "every turn is labelled";
  if (p.method !== "ppi") return restsOn(p.labelled, p.turns);
  if (p.conversations_drawn) return `the model and ${counted(p.labelled, "label")} in ${counted(p.conversations_drawn, "conversation")}`;
  return `the model and ${counted(p.labelled, "random label")}, worth about ${wholeNumber(Math.round(p.worth ?? 0))}`;
}

/** @param {number | null} share @param {string} [kind] */
export const shareCell = (share, kind) => (share == null ? "–" : el("span.share", null, bar(share, kind), percent(share)));

/** A table whose last column says what each figure rests on. @param {string[]} header @param {unknown[][]} rows */
const basisTable = (header, rows) => el(".rests-on", null, dataTable(header, rows));

/** A table that shows its first rows, and the rest on request. @param {string[]} header @param {unknown[][]} rows */
function longTable(header, rows) {
  const holder = el("div");
  const more = el("button.more", { type: "button", onclick: () => fill(holder, dataTable(header, rows)) }, `Show all ${wholeNumber(rows.length)}`);
  return fill(holder, dataTable(header, rows.slice(0, ROWS_AT_FIRST)), rows.length > ROWS_AT_FIRST && more);
}

/** @param {Findings} found @param {unknown} extra */
function prevalenceCard({ prevalence, caveat, copies }, extra) {
  const whose = (/** @type {Prevalence} */ p) => `${wholeNumber(p.turns)} ${p.role === "all" ? "" : `${p.role}s' `}turns`;
  return el("section.card.prevalence", null, el("h2", null, "How common is it?"),
    caveat && el("p.notice", { role: "note" }, caveat),
    !prevalence.length ? el("p.quiet", null, "No student speaks.") : basisTable(["Code", "Share", "95% interval", "Of", "Rests on"], prevalence.map((p) => [
      el("bdi", null, codeTitle(p.code)), el("strong", null, finePercent(p.estimate)), p.method === "labels" ? "exact" : [p.method === "bounds" && "surely ", intervalText(p.interval)], whose(p), basisOf(p),
    ])),
    el("p.quiet", null, "Report these figures, and not a count of predicted turns or of states. They describe these conversations.",
      !caveat && prevalence.some((p) => p.method === "model") && " One with no interval can be far off.",
      copies > 0 && ` Left out, as copies of others: ${counted(copies, "conversation")}.`), extra);
}

/** @param {Comparison} comparison */
function comparisonBody(comparison) {
  const { by, unit, values, differences, lacking, assumed, obstacle, forecast } = comparison;
  const what = (/** @type {Difference} */ d) => (d.from ? [el("bdi", null, d.to), " against ", el("bdi", null, d.from)] : `Trend, for each ${unit}`);
  return [
    comparisonPlot(comparison, codeTitle(comparison.code)),
    basisTable([by, "Conversations", "Turns", "Share", "95% interval for conversations like these", "Rests on"], values.map((p) => [
      el("bdi", null, p.value), wholeNumber(p.conversations), wholeNumber(p.turns), finePercent(p.estimate), intervalText(p.general_interval), basisOf(p),
    ])),
    differences.length ? longTable(["Difference", "Percentage points", "95% interval", "Clear of chance?"], differences.map((d) => [
      what(d), pointsText(d.difference), `${pointsText(d.interval[0])} to ${pointsText(d.interval[1])}`, d.clear ? el("strong", null, "yes") : "no",
    ])) : null,
    (obstacle || !assumed) && el("p.notice", { role: "note" }, !assumed && "No difference can be tested yet. ", obstacle),
    forecast && el("p", null, forecast),
    el("p.quiet", null, assumed, differences.length > 1 && " The intervals of the differences allow for their number.", lacking > 0 && ` Left out, for having no value: ${counted(lacking, "conversation")}.`),
  ];
}

/** @param {Findings} found @param {URLSearchParams} params @param {unknown} extra */
function comparisonCard({ comparisons }, params, extra) {
  const body = el(".comparison");
  /** @param {"by" | "code"} field @param {string} label */
  const chooser = (field, label) => /** @type {HTMLSelectElement} */ (el("select", { "aria-label": label, onchange: () => show() },
    [...new Set(comparisons.map((c) => c[field]))].map((value) => el("option", { value, selected: value === params.get(field) }, field === "code" ? codeTitle(value) : value))));
  const [code, by] = [chooser("code", "Code"), chooser("by", "Attribute")];
  function show() {
    const chosen = comparisons.find((c) => c.by === by.value && c.code === code.value);
    remember({ by: by.value, code: code.value });
    fill(body, chosen ? comparisonBody(chosen) : el("p.quiet", null, "No conversation with that attribute has turns for this code."));
  }
  if (comparisons.length) show();
  else fill(body, el("p.quiet", null, "To compare conditions or weeks, give the conversations attributes that differ among them."));
  return el("section.card", null,
    el("header", null, el("h2", null, "Does it differ?"), comparisons.length > 0 && el("span.control", null, code, "by", by)), body, extra);
}

/** @param {Student} student @param {"turns" | "reasoning_turns" | "labelled"} field */
export const studentTotal = (student, field) => student.lessons.reduce((sum, lesson) => sum + lesson[field], 0);

/** @param {Findings} found */
function studentsCard({ students, students_omitted: omitted }) {
  const rows = students.toSorted((a, b) => studentTotal(b, "reasoning_turns") - studentTotal(a, "reasoning_turns")).map((student) => [
    el("a", { href: `#/student?${new URLSearchParams({ name: student.name })}`, dir: "auto" }, student.name), wholeNumber(student.lessons.length),
    wholeNumber(studentTotal(student, "turns")), shareCell(studentTotal(student, "reasoning_turns") / studentTotal(student, "turns")),
    restsOn(studentTotal(student, "labelled"), studentTotal(student, "turns")),
  ]);
  return el("section.card", null, el("h2", null, "Students"),
    rows.length > 0 && longTable(["Student", "Conversations", "Turns", "Turns that show reasoning", "Rests on"], rows),
    el("p.quiet", null, "One name is one student, unless the app's People says otherwise. Labels such as S or Speaker 2 are left out, unless they are the study's pseudonyms.",
      omitted > 0 && ` ${counted(omitted, "later appearance")} did not fit; speakers.csv has them all.`));
}

/** @param {Lesson} lesson @param {(id: number) => boolean} canOpen @param {number} [turn] */
export function lessonLink({ id, name }, canOpen, turn) {
  return canOpen(id) ? el("a", { href: `#/conversation/${id}${turn ? `?turn=${turn}` : ""}`, dir: "auto" }, name) : el("bdi", null, name);
}

/** @param {Findings} found @param {(id: number) => boolean} canOpen */
function lessonsCard({ lessons }, canOpen) {
  return el("section.card", null, el("h2", null, "Conversations"),
    longTable(["Conversation", "Students' turns", "Teacher's share of the words", "Turns that show reasoning", "Rests on"], lessons.map((lesson) => [
      lessonLink(lesson, canOpen), wholeNumber(lesson.student_turns), shareCell(lesson.teacher_word_share, "talk"), shareCell(lesson.evidence_rate),
      lesson.student_turns ? restsOn(lesson.labelled, lesson.student_turns) : "–",
    ])));
}

/**
 * The page of findings. The app adds its controls for the random sample and for attributes.
 * @param {Findings} found
 * @param {{params: URLSearchParams, loadTalk: import("./sequences.js").LoadTalk, canOpen?: (id: number) => boolean,
 *   sampleControls?: unknown, attributeControls?: unknown}} options
 */
export function findingPanels(found, { params, loadTalk, canOpen = () => true, sampleControls, attributeControls }) {
  return el(".findings", null, prevalenceCard(found, sampleControls), comparisonCard(found, params, attributeControls), sequenceCard(found, params, loadTalk),
    el(".pair", null, studentsCard(found), lessonsCard(found, canOpen)),
    el("section.card.method", null, el("h2", null, "For your paper's method"), el("p", null, found.method)));
}
