import { button, el, fill, route } from "../view/dom.js";
import { notice } from "../view/overview.js";
import { showAgreement } from "./agreement.js";
import { showAnswers } from "./answers.js";
import { get, problem, toast, whenAnswering } from "./api.js";
import { chooseCoder, coder } from "./coder.js";
import { showCodebook } from "./editor.js";
import { showExcerpts } from "./excerpts.js";
import { showHistory } from "./history.js";
import { showLabelling } from "./label.js";
import { showLibrary } from "./library.js";
import { showModels } from "./models.js";
import { showReader } from "./reader.js";
import { showRevision } from "./revise.js";
import { showSearch } from "./search.js";
import { showFindings, showStudent } from "./study.js";
import { acceptDrops } from "./upload.js";

const PAGES = new Map([
  ["", ["Conversations", showLibrary]],
  ["conversation", ["Conversation", showReader, ""]],
  ["change", ["Change a conversation", showRevision, ""]],
  ["label", ["Label", showLabelling]],
  ["history", ["Recent labels", showHistory, "label"]],
  ["agreement", ["Agreement", showAgreement]],
  ["findings", ["Findings", showFindings]],
  ["student", ["A student", showStudent, "findings"]],
  ["excerpts", ["Excerpts", showExcerpts]],
  ["codebook", ["Codebook", showCodebook]],
  ["models", ["Models", showModels]],
  ["answers", ["Written answers", showAnswers]],
  ["search", ["Search", showSearch]],
]);

const main = document.querySelector("main");
const app = { settings: { window: 20, top: 5 }, workspace: null, reload: null, ondrop: null, onreturn: null };

function showWho() {
  const signOut = async () => (await fetch("/signout", { method: "POST" }), location.reload());
  fill(document.getElementById("who"),
    button(coder.name ? [el("bdi", null, coder.name), coder.blind && " (blind)"] : "Your name", () => chooseCoder(app), { id: "coder", title: "Who is labelling" }),
    app.workspace.sign_in && button("Sign out", signOut, { class: "plain", id: "sign-out" }));
}

if (location.search) history.replaceState(null, "", `/${location.hash}`);

app.reload = route(async ([name, id], params, signal) => {
  const [title, show, section = name] = PAGES.get(name) ?? PAGES.get("");
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.dataset.page === section ? "page" : "false");
  }
  // The browser's history keeps titles, so they never name a conversation.
  document.title = `${title} – mechtrace`;
  app.ondrop = app.onreturn = null;
  toast(null);
  const page = el("div", null, el("p.waiting", { role: "status" }, "Working…"));
  fill(main, page);
  main.focus({ preventScroll: true });
  try {
    app.workspace = await get("/workspace", signal);
    showWho();
    fill(document.getElementById("notice"), ["", "conversation", "models", "findings", "student"].includes(name) && notice(app.workspace.notice));
    await show(page, app, { id, params, signal });
  } catch (error) {
    if (signal.aborted) return;
    fill(page, el("section.card.empty", null, problem(error), el("p.control", null, button("Try again", () => app.reload()), el("a", { href: "#/" }, "Back to the conversations"))));
    if (error.unanswered) whenAnswering(() => signal.aborted || app.reload());
  }
});

// While the tab was out of sight, the model, the codebook or the labels may have been changed elsewhere.
async function checkAgainstServer() {
  if (document.hidden || !app.workspace || document.querySelector("dialog, .editor")) return;
  const { model, codebook } = await get("/workspace");
  await (model !== app.workspace.model || codebook !== app.workspace.codebook ? app.reload() : app.onreturn?.());
}
window.addEventListener("focus", () => checkAgainstServer().catch(toast));

document.getElementById("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const q = event.target.elements.q.value.trim();
  if (q) location.hash = `#/search?${new URLSearchParams({ q })}`;
});
window.addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError") event.preventDefault();
  toast(event.reason);
});
for (const type of ["click", "keyup"]) {
  document.addEventListener(type, (event) => {
    const chosen = event.key === "Escape" || (type === "click" && event.target.closest("a"));
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = !chosen && menu.contains(event.target);
  });
}
acceptDrops(app);
