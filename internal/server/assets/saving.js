// The one way in which an edit reaches the server. It says what it replaces, so it overwrites nothing unseen; and until it is
// stored it is shown as unsaved, kept through a reload, and tried again.
//
//   savedBoxes  for what is typed: it is saved as one types
//   save        for a choice, such as a label or a press on Save
//   hold        for a form whose parts only make sense together, until its Save is pressed

import { button, el, fill } from "../view/dom.js";
import { call, sentence } from "./api.js";

/** @import {Refusal} from "./types.js" */
/** @typedef {Record<string, any>} Values the fields of a request's body, which may be nested */
/** @typedef {HTMLInputElement | HTMLTextAreaElement} Box */
/**
 * @typedef {object} Target
 * @property {string} what names it for the user, as "The excerpt's note"
 * @property {string} method
 * @property {string} path
 * @property {Values} [fixed] the rest of the body
 * @property {unknown} [which] tells apart things that share a path
 * @property {string} [link] the screen that shows it
 *
 * @typedef {Target & {was: Values, change: Values, sent: Values[], held?: boolean, failed?: string, refused?: string, present?: Values}} Edit
 * @typedef {{stored: (answer: any, change: Values) => void, refuse?: (error: Refusal) => void, status?: HTMLElement, revert?: (to: Values) => void, again?: () => void}} Owner
 */

const KEY = "mechtrace-unsaved";
const [TYPING_PAUSE, RETRY_PAUSE] = [400, 1000];

/** @type {Map<string, Edit>} */
const edits = new Map(JSON.parse(sessionStorage.getItem(KEY) ?? "[]"));
/** @type {Map<string, Owner>} The parts of this screen that wait for an edit. */
const owners = new Map();
let [timer, sending] = [0, Promise.resolve()];

/** Maps the leaves of a shape, each with what the source has in its place. @param {any} shape @param {any} source @param {(leaf: any, value: any) => unknown} map @returns {any} */
const walk = (shape, source, map) => (Object.getPrototypeOf(shape ?? 0) !== Object.prototype ? map(shape, source)
  : Object.fromEntries(Object.entries(shape).map(([name, part]) => [name, walk(part, Object.hasOwn(source ?? {}, name) ? source[name] : null, map)])));

/** @param {Values} shape @param {Values} source @returns {Values} */
const pick = (shape, source) => walk(shape, source, (_, value) => value ?? "");

/** The server tidies spaces. @param {Values} values */
const tidy = (values) => JSON.stringify(values, (_, value) => (typeof value === "string" ? value.trim().replace(/\s+/g, " ") : value));

/** @param {Values} values @returns {string} */
const wordsIn = (values) => Object.values(values).map((value) => (Array.isArray(value) ? "" : typeof value === "object" ? wordsIn(value) : value)).filter(Boolean).join(" to ");

/** @param {Target} target @param {Values} shape */
const keyOf = ({ path, which }, shape) => JSON.stringify([path, which, pick(shape, {})]);

/** Tells the app that the screen may no longer show what is stored. */
const outdated = () => dispatchEvent(new Event("outdated"));

/** @param {string} key @param {Edit} edit */
function remedies(key, edit) {
  const retry = () => {
    Object.assign(edit, { was: edit.present ?? edit.was, present: undefined, refused: undefined, failed: "trying again" });
    owners.get(key)?.again?.();
    flush();
  };
  const discard = () => {
    const owner = owners.get(key);
    edits.delete(key);
    owner?.refuse?.(new Error("that was not saved"));
    owner?.revert?.(edit.present ?? edit.was);
    show();
    outdated();
  };
  return el("span.control", null,
    edit.refused && button(edit.present ? "Keep mine" : "Try again", retry, { class: "keep" }), button("Discard mine", discard, { class: "discard" }));
}

/** @param {string} key @param {Edit} edit */
function stateOf(key, edit) {
  if (edit.held) return ["Not saved yet. ", remedies(key, edit)];
  if (!edit.refused) return edit.failed ? [`Not saved yet. ${sentence(edit.failed)} `, remedies(key, edit)] : "Saving…";
  const theirs = edit.present && wordsIn(edit.present);
  return [`Not saved. ${sentence(edit.refused)} `, theirs && ["It is now “", el("bdi", null, theirs), "”. "], remedies(key, edit)];
}

/** Draws a node again only if it has changed, so that a button does not vanish under the pointer. @param {HTMLElement} node @param {unknown} content */
function redraw(node, content) {
  const next = el("div", null, content);
  if (next.textContent !== node.textContent) fill(node, [...next.childNodes]);
}

function show() {
  sessionStorage.setItem(KEY, JSON.stringify([...edits]));
  const elsewhere = [];
  for (const [key, edit] of edits) {
    const status = owners.get(key)?.status;
    const troubled = Boolean(edit.held || edit.failed || edit.refused);
    if (status) {
      status.dataset.state = troubled ? "unsaved" : "saving";
      redraw(status, stateOf(key, edit));
    }
    if (troubled && !status?.isConnected) {
      const mine = wordsIn(edit.change);
      elsewhere.push(el("li", null, el(edit.link ? "a" : "strong", { href: edit.link }, edit.what), mine && [" (“", el("bdi", null, mine), "”)"], ": ", stateOf(key, edit)));
    }
  }
  redraw(/** @type {HTMLElement} */ (document.getElementById("unsaved")), elsewhere);
}

/** @param {number} pause */
function flushAfter(pause) {
  clearTimeout(timer);
  timer = setTimeout(flush, pause);
}

/** Sends what is waiting, one at a time and in order. It resolves when each has been tried. */
export function flush() {
  clearTimeout(timer);
  return (sending = sending.then(async () => {
    for (const [key, edit] of edits) if (!edit.held && !edit.refused) await send(key, edit).catch(reportError);
    show();
  }));
}

/** @param {string} key @param {Edit} edit @returns {Promise<void>} */
async function send(key, edit) {
  const { change } = edit;
  if (!edit.sent.some((each) => tidy(each) === tidy(change))) edit.sent.push(change);
  show();
  let answer;
  try {
    answer = await call(edit.method, edit.path, { ...edit.fixed, ...change, was: edit.was });
  } catch (caught) {
    const error = /** @type {Refusal} */ (caught);
    if (edits.get(key) !== edit) return; // It was discarded meanwhile.
    const present = error.present && pick(change, error.present);
    if (present && tidy(present) !== tidy(edit.was) && edit.sent.some((each) => tidy(each) === tidy(present))) {
      return send(key, Object.assign(edit, { was: present })); // An earlier try arrived, and only its answer was lost.
    }
    return fail(key, edit, error, present, change);
  }
  if (edit.change === change) edits.delete(key);
  else Object.assign(edit, { was: change, sent: [], failed: undefined });
  const owner = owners.get(key);
  if (owner) owner.stored(answer, change);
  else if (edit.failed) outdated();
}

/** @param {string} key @param {Edit} edit @param {Refusal} error @param {Values | undefined} present @param {Values} change */
function fail(key, edit, error, present, change) {
  const { status = 0 } = error;
  const refuse = owners.get(key)?.refuse;
  if ([0, 401, 408, 429].includes(status) || status >= 500) {
    edit.failed = `${sentence(error.message)} This page keeps trying`;
    flushAfter(RETRY_PAUSE);
  } else if (refuse) {
    if ("held" in edit) edit.held = true;
    else edits.delete(key);
    refuse(error);
  } else if (present || edit.change === change) {
    Object.assign(edit, { refused: error.message, present });
  }
}

/** @param {Target} target @param {Values} was @param {Values} change */
function put(target, was, change) {
  const key = keyOf(target, change);
  const edit = Object.assign(edits.get(key) ?? { was: pick(change, was), change, sent: [] }, target);
  if (JSON.stringify(edit.change) !== JSON.stringify(change)) edit.change = change; // A repeat of what is on its way is not sent again.
  edits.set(key, edit);
  return /** @type {[string, Edit]} */ ([key, edit]);
}

/**
 * Stores a choice, and resolves with the answer however many tries that takes. A refusal is the caller's to show.
 * @param {Target} target @param {Values} was the thing as it was shown @param {Values} change @returns {Promise<any>}
 */
export function save(target, was, change) {
  const [key, edit] = put(target, was, change);
  if (edit.held || edit.refused) Object.assign(edit, { was: pick(change, was), refused: undefined, present: undefined }, edit.held && { held: false });
  return new Promise((stored, refuse) => {
    owners.set(key, { status: owners.get(key)?.status, stored: (answer) => edits.has(key) || stored(answer), refuse }); // A later choice takes the place of this one.
    flush();
  });
}

/** Keeps a form's draft until `save` is called for it. @param {Target} target @param {Values} was @param {Values} change @param {HTMLElement} status which says so */
export function hold(target, was, change, status) {
  const [key, edit] = put(target, was, change);
  Object.assign(edit, { was: pick(change, was), held: true });
  owners.set(key, { status, stored() {} });
  show();
}

/** The edit of these fields that is not stored yet, if there is one. @param {Target} target @param {Values} shape */
export const unsaved = (target, shape) => edits.get(keyOf(target, shape));

/**
 * Fills boxes with what is stored, and saves them together as they are typed in. It returns the line that says how that stands.
 * @param {Target} target @param {Values} boxes in the shape of the body, as {note: textarea}
 * @param {Values} stored the thing as it is @param {(answer: any) => void} [onstored]
 * @returns {HTMLElement}
 */
export function savedBoxes(target, boxes, stored, onstored) {
  const [key, status] = [keyOf(target, boxes), el(".quiet.save-state", { role: "status" })];
  let was = pick(boxes, stored);
  const write = (/** @type {Values} */ values) => walk(boxes, values, (/** @type {Box} */ box, value) => (box.value = value));
  const typed = () => {
    const [, edit] = put(target, was, walk(boxes, null, (/** @type {Box} */ box) => (box.type === "number" ? Number(box.value) : box.value)));
    if (!edit.present) edit.refused = undefined;
    show();
    flushAfter(TYPING_PAUSE);
  };
  owners.set(key, {
    status, again: typed,
    stored(answer, change) {
      was = change;
      if (!edits.has(key)) fill(status, "Saved").dataset.state = "saved";
      onstored?.(answer);
    },
    revert(to) {
      write((was = to));
      fill(status).dataset.state = "";
    },
  });
  walk(boxes, null, (/** @type {Box} */ box) => Object.assign(box, { oninput: typed, onchange: flush }));
  write(edits.get(key)?.change ?? was);
  if (edits.has(key)) setTimeout(show); // once the line is in the page
  return status;
}

/** Lets go of the screen that is being left, and sends its edits, so that the next one shows them. */
export function leaveScreen() {
  owners.clear();
  return flush();
}

addEventListener("beforeunload", (event) => {
  if (edits.size) event.preventDefault();
  flush();
});
document.addEventListener("close", () => setTimeout(flush), true); // A dialog takes its lines with it.
