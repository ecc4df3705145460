import { button, el, fill, route } from "../view/dom.js";
import { notice } from "../view/overview.js";
import { get, problem, shown, toast, whenAnswering } from "./api.js";
import { chooseCoder, coder, followRenames } from "./coder.js";
import { untilPrepared } from "./preparing.js";
import { flush, leaveScreen } from "./saving.js";
import { SCREENS } from "./screens.js";
import { acceptDrops } from "./upload.js";

const main = document.querySelector("main");
const app = { settings: { window: 20, top: 5 }, workspace: null, reload: null, ondrop: null, onreturn: null };

function showWho() {
  const signOut = async () => {
    await flush();
    const response = await fetch("/signout", { method: "POST" });
    response.ok ? location.reload() : toast(new Error((await response.json()).error));
  };
  fill(document.getElementById("who"),
    button(coder.name ? [el("bdi", null, coder.name), coder.blind && " (blind)"] : "Your name", () => chooseCoder(app), { id: "coder", title: "Who is labelling" }),
    button("Sign out", signOut, { class: "plain", id: "sign-out" }));
}

if (location.search) history.replaceState(null, "", `/${location.hash}`);

fill(document.querySelector("nav"), SCREENS.filter(({ menu }) => menu).map(({ path, title }) => el("a", { href: `#/${path}`, "data-page": path }, title)));

const go = route(async ([name, id], params, signal) => {
  const screen = SCREENS.find(({ path }) => path === name) ?? SCREENS[0];
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.dataset.page === (screen.under ?? screen.path) ? "page" : "false");
  }
  document.title = `${screen.title} – mechtrace`;
  [app.ondrop, app.onreturn] = [null, screen.still ? async () => {} : null];
  toast(null);
  const page = el("div", null, el("p.waiting", { role: "status" }, "Working…"));
  fill(main, page);
  main.focus({ preventScroll: true });
  try {
    const show = await screen.show;
    await leaveScreen();
    app.workspace = await get("/workspace", signal);
    shown.edition = app.workspace.edition;
    followRenames(app.workspace);
    showWho();
    if (!screen.needsNoModel) await untilPrepared(page, app, signal);
    fill(document.getElementById("notice"), app.workspace.untidy && problem({ message: app.workspace.untidy }), screen.notice && notice(app.workspace.notice));
    await show(page, app, { id, params, signal });
  } catch (error) {
    if (signal.aborted) return;
    fill(page, el("section.card.empty", null, problem(error), el("p.control", null, button("Try again", () => app.reload()), el("a", { href: "#/" }, "Back to the conversations"))));
    if (error.unanswered) whenAnswering(() => signal.aborted || app.reload());
  }
});
app.reload = () => (history.replaceState({ scrolled: scrollY }, ""), go());

// While the tab was out of sight, another tab or another coder may have been at work.
async function catchUp() {
  if (document.hidden || !app.workspace) return;
  await flush();
  const now = await get("/workspace");
  if (now.edition === shown.edition || document.querySelector("dialog[open]")) return;
  const basis = ({ model, codebook, renames }) => JSON.stringify([model, codebook, renames]);
  if (!app.onreturn || basis(now) !== basis(app.workspace)) return app.reload();
  await app.onreturn();
  shown.edition = now.edition;
}
window.addEventListener("focus", () => catchUp().catch(toast));
window.addEventListener("hashchange", () => document.querySelector("dialog[open]")?.close());
window.addEventListener("outdated", () => ((shown.edition = 0), catchUp().catch(toast)));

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
