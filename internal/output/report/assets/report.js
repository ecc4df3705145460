import { showConversation } from "./conversation.js";
import { counted, el, fill, route, wholeNumber } from "./dom.js";
import { findingPanels } from "./findings.js";
import { corpusSize, metricTables, notice, overviewPanels } from "./overview.js";
import { studentPanels } from "./student.js";

// Each transcript has its own block of JSON, parsed only when it is opened.
const embedded = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const report = embedded("report-data");
const reportSettings = { window: report.window, top: report.top };
const reportMain = document.querySelector("main");

const canOpen = (id) => document.getElementById(`conversation-${id}`) != null;

function showReportOverview() {
  reportSettings.window = report.window;
  fill(reportMain,
    el("header.page", null, el("div", null, el("h1", null, "Where students reason"), el("p.quiet", null, corpusSize(report.conversations), report.model && ` · ${report.model}`)),
      report.findings && el("a.button", { href: "#/findings" }, "Findings: how common, and for whom")),
    report.omitted > 0 && notice(`To keep this file small enough to send, it leaves out the transcripts of ${counted(report.omitted, "conversation")} ` +
      `and keeps the ${wholeNumber(report.conversations.length - report.omitted)} with the best moments. All are ranked below, and turns.csv has every turn.`),
    overviewPanels(report, { canOpen }),
    report.metrics?.length > 0 && el("section.card.metrics", null, el("h2", null, "How well the model agrees with the labels"), metricTables(report.metrics)));
}

fill(document.getElementById("notice"), notice(report.notice));
route(([page, id], params, signal) => {
  const conversation = page === "conversation" && embedded(`conversation-${id}`);
  document.title = `${conversation ? conversation.name : "Report"} – mechtrace`;
  if (conversation) showConversation(reportMain, conversation, report, { settings: reportSettings, params, signal });
  else if (page === "student" && report.findings) fill(reportMain, studentPanels(report.findings, params.get("name"), canOpen));
  else if (page === "findings" && report.findings) {
    fill(reportMain, el("header.page", null, el("div", null, el("a.back", { href: "#/" }, "← All conversations"), el("h1", null, "Findings"))),
      findingPanels(report.findings, { params, canOpen, loadTalk: (id) => embedded(`conversation-${id}`) }));
  } else showReportOverview();
});
