import { button, el, fill } from "../view/dom.js";

export const API = "/api/v1";

/** The server counts its changes. This is the count that the screen shows, with this tab's own changes since. */
export const shown = { edition: 0 };

/** Calls the API. A refusal is thrown as an Error that carries the rest of the server's answer. */
export async function call(method, path, body, signal) {
  const json = body != null && !(body instanceof FormData);
  let response, text;
  try {
    response = await fetch(API + path, { method, signal, body: json ? JSON.stringify(body) : body, headers: json ? { "Content-Type": "application/json" } : {} });
    text = await response.text(); // The server may stop halfway through.
    if (!response.ok && !response.headers.get("Content-Type")?.includes("json")) throw new Error("a proxy answered in its place");
  } catch (error) {
    if (error.name === "AbortError") throw error;
    whenAnswering();
    throw Object.assign(new Error("mechtrace is not answering. Check that serve is still running."), { unanswered: true });
  }
  if (response.status === 401) location.reload();
  const answer = response.status === 204 ? null : JSON.parse(text);
  signal?.throwIfAborted();
  if (!response.ok) throw Object.assign(new Error(answer.error), answer, { status: response.status });
  if (Number(response.headers.get("Mechtrace-Edition")) === shown.edition + 1) shown.edition++;
  if (method !== "GET") toast(null);
  return answer;
}

let answering = null;

/** Waits for a server that has stopped answering, and takes down what said so. */
export function whenAnswering(then) {
  answering ??= (async () => {
    while (!(await fetch("/healthz").then((response) => response.ok, () => false))) await new Promise((resolve) => setTimeout(resolve, 1000));
    answering = null;
    for (const node of document.querySelectorAll("[data-unanswered]")) node.id === "toast" ? toast(null) : node.remove();
  })();
  return answering.then(then);
}

export const get = (path, signal) => call("GET", path, null, signal);

export function formOf(file, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) form.append(name, value);
  if (file) form.append("file", file);
  return form;
}

/** Resolves after a pause, or rejects as fetch does if the page was left meanwhile. */
export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*:? )/, (c) => c.toUpperCase()).replace(/[^.?!]$/, "$&.");

export function problem(error) {
  return el("p.problem", { role: "alert", "data-unanswered": error.unanswered }, sentence(error.message));
}

export function toast(error) {
  if (error?.name === "AbortError") return;
  const box = document.getElementById("toast");
  box.toggleAttribute("data-unanswered", Boolean(error?.unanswered));
  fill(box, error && [el("span", null, sentence(error.message)), button("Dismiss", () => fill(box))]);
}

export const field = (name, control) => el("label.field", null, el("span", null, name), control);

/** A select of [value, text] pairs. */
export function choice(options, chosen, onchange) {
  return el("select", { onchange: (event) => onchange?.(event.target.value) }, options.map(([value, text]) => el("option", { value, selected: String(value) === String(chosen) }, text)));
}

export function modal(title, content) {
  const dialog = el("dialog.card", { "aria-label": title, onclose: () => dialog.remove() }, el("h2", null, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function confirmed(title, text, action) {
  return new Promise((resolve) => {
    const dialog = modal(title, [el("p", null, text),
      el("form.control", { method: "dialog" }, el("button", { autofocus: true }, "Keep"), el("button.danger", { value: "yes" }, action))]);
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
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
