// Elements are only ever built from text nodes, so a transcript cannot become markup.

/** el("a.big.quiet", {href, onclick}, ...children). Null and false children are dropped. */
export function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return node;
}

export function button(label, onclick, attributes) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

export const wholeNumber = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${wholeNumber(n)} ${noun}${n === 1 ? "" : "s"}`;
export const clamp = (x, low, high) => Math.min(high, Math.max(low, x));
export const twoPlaces = (x) => (x == null ? "–" : x.toFixed(2));
export const signed = (x) => (x < -0.005 ? "−" : "+") + Math.abs(x).toFixed(2);

export function percent(p) {
  if (p == null) return "–";
  if (p > 0 && p < 0.005) return "<1%";
  if (p < 1 && p >= 0.995) return ">99%";
  return `${Math.round(100 * p)}%`;
}

export function clock(seconds) {
  if (seconds == null) return "";
  const s = Math.floor(seconds);
  const pad = (n) => String(n).padStart(2, "0");
  const minutes = Math.floor(s / 60);
  return s < 3600 ? `${minutes}:${pad(s % 60)}` : `${Math.floor(s / 3600)}:${pad(minutes % 60)}:${pad(s % 60)}`;
}

/** Probabilities travel as one base64 byte each, 255 meaning 1. */
export function levels(base64) {
  const text = atob(base64 ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export function bar(share, kind = "") {
  return el("span.bar", { "aria-hidden": "true" }, el("span", { class: kind, style: { width: `${100 * clamp(share, 0, 1)}%` } }));
}

const LOOKALIKES = [[/\s+/gu, "\\s+"], [/['‘’ʼ]/g, "['‘’ʼ]"], [/["“”]/g, '["“”]'], [/[-‐‑–—]/g, "[-‐‑–—]"], [/…|(\\\.){3}/g, "(?:…|\\.{3})"]];

/** Matches a phrase as it looks on the screen, in any case. */
export function phrasePattern(query) {
  const escaped = query.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`(${LOOKALIKES.reduce((source, [from, to]) => source.replace(from, to), escaped)})`, "iu");
}

/** The text with each occurrence of the query marked. */
export function highlighted(text, query) {
  if (!query?.trim()) return [text];
  return text.split(phrasePattern(query)).map((part, i) => (i % 2 ? el("mark", null, part) : part));
}

/** Runs actions[key] for a plain key press outside a text field, until the signal aborts. */
export function onKeys(target, actions, signal) {
  const handle = (event) => {
    const typing = event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  };
  target.addEventListener("keydown", handle, { signal });
}

export function keyHints(hints) {
  return el("p.keys", null, hints.map(([keys, meaning]) => el("span", null, keys.map((key) => el("kbd", null, key)), ` ${meaning}`)));
}

export function dataTable(header, rows) {
  return el("div.scroll-x", null, el("table", null,
    el("thead", null, el("tr", null, header.map((name) => el("th", { scope: "col" }, name)))),
    el("tbody", null, rows.map((row) => el("tr", null, row.map((cell) => el("td", null, cell)))))));
}

export const addressParams = () => new URLSearchParams(location.hash.split("?")[1]);

/** Writes a page's state into its address, so that Reload and Back find it again. Null takes a parameter out. */
export function remember(changes) {
  const params = addressParams();
  for (const [name, value] of Object.entries(changes)) value == null ? params.delete(name) : params.set(name, value);
  try {
    history.replaceState(history.state, "", `${location.hash.split("?")[0] || "#/"}${params.size ? `?${params}` : ""}`);
  } catch {
    // Safari refuses more than a few a second, as from a key that is held down.
  }
}

/** Calls show(parts, params, signal) for each #/part/part?params; the signal aborts on leaving. */
export function route(show) {
  let visit;
  const go = async () => {
    visit?.abort();
    visit = new AbortController();
    const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
    const [{ signal }, scrolled] = [visit, history.state?.scrolled];
    window.scrollTo(0, 0);
    await show(path.split("/"), new URLSearchParams(query), signal);
    if (scrolled && !signal.aborted) window.scrollTo(0, scrolled);
  };
  history.scrollRestoration = "manual";
  document.addEventListener("click", (event) => event.target.closest("a") && history.replaceState({ scrolled: scrollY }, ""), true);
  window.addEventListener("hashchange", go);
  go();
  return go;
}
