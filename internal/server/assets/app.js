import { button, el, fill, route } from "../view/dom.js";
import { notice } from "../view/overview.js";
import { get, problem, toast, whenAnswering } from "./api.js";
import { chooseCoder, coder } from "./coder.js";
import { untilPrepared } from "./preparing.js";
import { SCREENS } from "./screens.js";
import { acceptDrops } from "./upload.js";

const main = document.querySelector("main");
const app = { settings: { window: 20, top: 5 }, workspace: null, reload: null, ondrop: null, onreturn: null };

function showWho() {
  const signOut = async () => {
    const response = await fetch("/signout", { method: "POST" });
    response.ok ? location.reload() : toast(new Error((await response.json()).error));
  };
  fill(document.getElementById("who"),
    button(coder.name ? [el("bdi", null, coder.name), coder.blind && " (blind)"] : "Your name", () => chooseCoder(app), { id: "coder", title: "Who is labelling" }),
    button("Sign out", signOut, { class: "plain", id: "sign-out" }));
}

if (location.search) history.replaceState(null, "", `/${location.hash}`);

fill(document.querySelector("nav"), SCREENS.filter(({ menu }) => menu).map(({ path, title }) => el("a", { href: `#/${path}`, "data-page": path }, title)));

app.reload = route(async ([name, id], params, signal) => {
  const screen = SCREENS.find(({ path }) => path === name) ?? SCREENS[0];
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.dataset.page === (screen.under ?? screen.path) ? "page" : "false");
  }
  document.title = `${screen.title} – mechtrace`;
  app.ondrop = app.onreturn = null;
  toast(null);
  const page = el("div", null, el("p.waiting", { role: "status" }, "Working…"));
  fill(main, page);
  main.focus({ preventScroll: true });
  try {
    const show = await screen.show;
    app.workspace = await get("/workspace", signal);
    showWho();
    if (!screen.needsNoModel) await untilPrepared(page, app, signal);
    fill(document.getElementById("notice"), screen.notice && notice(app.workspace.notice));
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
  // Neither a page that was left nor a server that was stopped is a fault of the script.
  if (event.reason.name === "AbortError" || event.reason.unanswered) event.preventDefault();
  toast(event.reason);
});
for (const type of ["click", "keyup"]) {
  document.addEventListener(type, (event) => {
    const chosen = event.key === "Escape" || (type === "click" && event.target.closest("a"));
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = !chosen && menu.contains(event.target);
  });
}
acceptDrops(app);
