import { el, fill, route } from "../view/dom.js";
import { notice } from "../view/overview.js";
import { showAnswers } from "./answers.js";
import { get, problem, toast } from "./api.js";
import { showLabelling } from "./label.js";
import { showLibrary } from "./library.js";
import { showModels } from "./models.js";
import { showReader } from "./reader.js";
import { showSearch } from "./search.js";
import { acceptDrops } from "./upload.js";

const PAGES = new Map([
  ["", ["Conversations", showLibrary]],
  ["conversation", ["Conversation", showReader]],
  ["label", ["Label", showLabelling]],
  ["models", ["Models", showModels]],
  ["answers", ["Written answers", showAnswers]],
  ["search", ["Search", showSearch]],
]);

const main = document.querySelector("main");
const app = { settings: { window: 20, top: 5 }, workspace: null, reload: null, ondrop: null };

app.reload = route(async ([name, id], params, signal) => {
  const [title, show] = PAGES.get(name) ?? PAGES.get("");
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.dataset.page === (name === "conversation" ? "" : name) ? "page" : "false");
  }
  // The browser's history keeps titles, so they never name a conversation.
  document.title = `${title} – mechtrace`;
  app.ondrop = null;
  const page = el("div", null, el("p.waiting", { role: "status" }, "Working…"));
  fill(main, page);
  main.focus({ preventScroll: true });
  try {
    app.workspace = await get("/workspace", signal);
    fill(document.getElementById("notice"), name !== "answers" && notice(app.workspace.notice));
    await show(page, app, { id, params, signal });
  } catch (error) {
    if (!signal.aborted) fill(page, el("section.card.empty", null, problem(error), el("a", { href: "#/" }, "Back to the conversations")));
  }
});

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
