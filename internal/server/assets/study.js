import { counted, el, fill } from "../view/dom.js";
import { findingPanels } from "../view/findings.js";
import { studentPanels } from "../view/student.js";
import { downloadMenu, get, pause } from "./api.js";
import { attributeControls } from "./attributes.js";
import { sampleControls } from "./sample.js";

/** @import {App, Visit} from "./types.js" */
/** @import {Findings} from "../view/findings.js" */
/** @import {Precision, Sample} from "./sample.js" */

const DOWNLOADS = [
  ["prevalence.csv", "Prevalence", "each code's share, in all and by attribute"],
  ["comparisons.csv", "Comparisons", "the differences and trends"],
  ["conversations.csv", "Conversations", "each with its rates and attributes"],
  ["speakers.csv", "Speakers", "each speaker in each conversation"],
  ["episodes.csv", "Episodes", "where the group reasons"],
  ["report.html", "Report", "these findings with the transcripts, to keep or send"],
];

/**
 * The server analyses for a moment on each request, and gives findings only once it has seen everything.
 * @param {HTMLElement} page @param {AbortSignal} signal
 * @returns {Promise<{findings: Findings, sample: Sample, precision: Precision[], examples_left_out: number}>}
 */
async function whenAnalysed(page, signal) {
  for (;;) {
    const answer = await get("/findings", signal);
    if (!answer.pending) return answer;
    fill(page, el("p.waiting", { role: "status" }, `Analysing, ${counted(answer.pending, "conversation")} to go…`));
    await pause(100, signal);
  }
}

/** @param {HTMLElement} page @param {App} app @param {Visit} visit */
export async function showFindings(page, app, { params, signal }) {
  const { findings, sample, precision, examples_left_out: examples } = await whenAnalysed(page, signal);
  if (!findings.lessons.length) {
    fill(page, el("section.card.empty", null, el("h1", null, "No findings yet"), el("p", null, "Add transcripts under ", el("a", { href: "#/" }, "Conversations"), ".")));
    return;
  }
  const [whole] = findings.prevalence;
  fill(page,
    el("header.page", null,
      el("div", null, el("h1", null, "Findings"), el("p.quiet", null, counted(findings.lessons.length, "conversation"), examples > 0 && " · the made-up examples are left out")),
      downloadMenu(DOWNLOADS)),
    findingPanels(findings, {
      params, sampleControls: whole?.code === "evidence" && findings.prevalence.some((p) => p.role === "student" && p.method !== "labels") && sampleControls(app, findings, sample, precision), attributeControls: attributeControls(app, findings.lessons),
    }));
}

/** @param {HTMLElement} page @param {App} _app @param {Visit} visit */
export async function showStudent(page, _app, { params, signal }) {
  fill(page, studentPanels((await whenAnalysed(page, signal)).findings, params.get("name")));
}
