import { button, el } from "../view/dom.js";

const KEYED_CLASSES = 10;

/** Key actions: a class's number chooses it, and Delete clears the label. */
export function labelKeys(classes, choose) {
  const keys = Object.fromEntries(classes.slice(0, KEYED_CLASSES).map((_, label) => [label, () => choose(label)]));
  return { ...keys, Delete: () => choose(null), Backspace: () => choose(null) };
}

export function labelHint(classes) {
  return [[`0–${Math.min(KEYED_CLASSES, classes.length) - 1}`], "label"];
}

/** One button for each class. With `described`, each shows its definition; otherwise that is a tooltip. */
export function labelButtons(classes, current, choose, described) {
  return el(described ? ".classes.described" : ".classes", { role: "group", "aria-label": "Label" }, classes.map((c, label) =>
    button([el("kbd", null, label), el("span", null, el("bdi.class-name", null, c.name), described && c.description && el("span.quiet", null, c.description))],
      () => choose(label === current && !described ? null : label),
      { "aria-pressed": String(label === current), "data-label": label, title: !described && c.description })));
}
