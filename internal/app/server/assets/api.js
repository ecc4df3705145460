import { button, el, fill } from "../view/dom.js";

export const API = "/api/v1";

/** Calls the API. A refusal is thrown as an Error that carries the rest of the server's answer. */
export async function call(method, path, body, signal) {
  const json = body != null && !(body instanceof FormData);
  let response;
  try {
    response = await fetch(API + path, { method, signal, body: json ? JSON.stringify(body) : body, headers: json ? { "Content-Type": "application/json" } : {} });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("mechtrace is not answering. Check that serve is still running, then try again.");
  }
  if (response.status === 401) location.reload();
  const answer = response.status === 204 ? null : await response.json();
  signal?.throwIfAborted();
  if (!response.ok) throw Object.assign(new Error(answer.error), answer);
  return answer;
}

export const get = (path, signal) => call("GET", path, null, signal);

export function formOf(file, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) form.append(name, value);
  form.append("file", file);
  return form;
}

export function saveLabel(conversation, turn, label) {
  const path = `/conversations/${conversation}/turns/${turn}/label`;
  return label == null ? call("DELETE", path) : call("PUT", path, { label });
}

/** Resolves after a pause, or rejects as fetch does if the page was left meanwhile. */
export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*:? )/, (c) => c.toUpperCase()).replace(/[^.?!]$/, "$&.");

export function problem(error) {
  return el("p.problem", { role: "alert" }, sentence(error.message));
}

export function toast(error) {
  if (error.name === "AbortError") return;
  const box = document.getElementById("toast");
  fill(box, el("span", null, sentence(error.message)), button("Dismiss", () => fill(box)));
}

export function confirmed(title, text, action) {
  return new Promise((resolve) => {
    const dialog = el("dialog.card", { "aria-label": title, onclose: () => (resolve(dialog.returnValue === "yes"), dialog.remove()) },
      el("h2", null, title), el("p", null, text),
      el("form.control", { method: "dialog" }, el("button", { autofocus: true }, "Keep"), el("button.danger", { value: "yes" }, action)));
    document.body.append(dialog);
    dialog.showModal();
  });
}

export function filePicker(label, onfiles, { multiple = false, primary = false } = {}) {
  const input = el("input", { type: "file", hidden: true, multiple, onchange: () => (onfiles([...input.files]), (input.value = "")) });
  return el("span", null, input, button(label, () => input.click(), { class: primary && "primary" }));
}

export function saveFile(blob, name) {
  const link = el("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const EXPORTS = [
  ["report.html", "Report", "one page to keep or send; it holds the transcripts"],
  ["turns.csv", "Turns", "each turn with its probabilities"],
  ["moments.csv", "Moments", "the ranked stretches"],
  ["states.csv", "States", "each speaker's state at each turn"],
  ["labels.csv", "Labels", "the transcripts with your labels"],
];
const FIGURES = ["svg", "png", "pdf"].map((format) => [`figure.${format}`, "Figure", "the best moment, for a paper"]);

/** The menu of downloads, for one conversation or for all. */
export function exportMenu(settings, conversation) {
  const links = el(".menu-items");
  const list = () => fill(links, [...EXPORTS, ...(conversation ? FIGURES : [])].map(([file, name, about]) =>
    el("a", { download: "", href: `${API}/export/${file}?${new URLSearchParams({ ...settings, ...(conversation && { conversation }) })}` },
      el("strong", null, `${name} (${file.split(".")[1].toUpperCase()})`), el("span.quiet", null, about))));
  return el("details.menu", { ontoggle: list }, el("summary.button", null, "Export"), links);
}
