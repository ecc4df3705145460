import { counted, el, fill, remember } from "../view/dom.js";
import { findingPanels } from "../view/findings.js";
import { studentPanels } from "../view/student.js";
import { get, pause } from "./api.js";
import { attributeControls } from "./attributes.js";
import { downloadMenu } from "./exports.js";
import { sampleControls } from "./sample.js";

/** @import {App, Visit} from "./types.js" */
/** @import {Findings} from "../view/findings.js" */
/** @import {Precision, Sample} from "./sample.js" */

const DOWNLOADS = [
  ["prevalence.csv", "Prevalence", "each code's share, in all and by attribute"],
  ["comparisons.csv", "Comparisons", "the differences and trends"],
  ["sequences.csv", "Sequences", "which codes come before which"],
  ["counts.csv", "Counts", "each conversation and code, for a mixed model"],
  ["conversations.csv", "Conversations", "each with its rates and attributes"],
  ["speakers.csv", "Speakers", "each speaker in each conversation"],
  ["episodes.csv", "Episodes", "where the group reasons"],
  ["report.html", "Report", "these findings with the transcripts, to keep or send"],
];

/**
 * The server analyses for a moment on each request, and gives findings only once it has seen everything.
 * @param {HTMLElement} page @param {AbortSignal} signal @param {string} [cluster]
 * @returns {Promise<{findings: Findings, sample: Sample, precision: Precision[], examples_left_out: number}>}
 */
async function whenAnalysed(page, signal, cluster = "") {
  for (;;) {
    const answer = await get(`/findings?${new URLSearchParams({ cluster })}`, signal);
    if (!answer.pending) return answer;
    fill(page, el("p.waiting", { role: "status" }, `Analysing, ${counted(answer.pending, "conversation")} to go…`));
    await pause(100, signal);
  }
}

/** @param {App} app @param {Findings} found @param {string} chosen */
function clusterControl(app, { lessons }, chosen) {
  const attributes = [...new Set(lessons.flatMap((lesson) => Object.keys(lesson.attributes)))].sort();
  const choices = [["", "find them for me"], ["conversation", "conversations"], ...attributes.map((name) => [name, `the values of ${name}`])];
  const change = (/** @type {Event} */ event) => (remember({ cluster: /** @type {HTMLSelectElement} */ (event.target).value || null }), app.reload());
  return el("p", null, el("label.control", null, "Clusters, which are independent of each other:",
    el("select", { id: "cluster", onchange: change }, choices.map(([value, name]) => el("option", { value, selected: value === chosen }, name)))));
}

/** @param {HTMLElement} page @param {App} app @param {Visit} visit */
export async function showFindings(page, app, { params, signal }) {
  const cluster = params.get("cluster") ?? "";
  const { findings, sample, precision, examples_left_out: examples } = await whenAnalysed(page, signal, cluster);
  if (!findings.lessons.length) {
    fill(page, el("section.card.empty", null, el("h1", null, "No findings yet"), el("p", null, "Add transcripts under ", el("a", { href: "#/" }, "Conversations"), ".")));
    return;
  }
  const [whole] = findings.prevalence;
  fill(page,
    el("header.page", null,
      el("div", null, el("h1", null, "Findings"), el("p.quiet", null, counted(findings.lessons.length, "conversation"), examples > 0 && " · the made-up examples are left out")),
      downloadMenu(DOWNLOADS, cluster ? { cluster } : {})),
    findingPanels(findings, {
      params, loadTalk: (id) => get(`/conversations/${id}`, signal),
      sampleControls: whole?.code === "evidence" && findings.prevalence.some((p) => p.role === "student" && p.method !== "labels") && sampleControls(app, findings, sample, precision),
      attributeControls: [findings.comparisons.length > 0 && clusterControl(app, findings, cluster), attributeControls(app, findings.lessons)],
    }));
}

/** @param {HTMLElement} page @param {App} _app @param {Visit} visit */
export async function showStudent(page, _app, { params, signal }) {
  fill(page, studentPanels((await whenAnalysed(page, signal)).findings, params.get("name")));
}
