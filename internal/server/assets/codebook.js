import { button, el, fill } from "../view/dom.js";
import { withoutNone } from "./coder.js";

const SEVERAL = "mechtrace-several-codes";

/**
 * A dimension's classes, chosen by a click or by their numbers. With `described`, each shows its definition,
 * and several codes are gathered until Enter; otherwise every choice is passed on at once.
 */
export function codePicker({ described = false, onchoose }) {
  const node = el(".picker");
  let [dimension, codes, digit, gathered] = [null, [], "", false];
  const several = () => sessionStorage.getItem(SEVERAL) === "true" || codes.length > 1;

  function pick(code) {
    digit = "";
    const next = several() && code > 0 ? [...codes.filter((c) => c > 0 && c !== code), ...(codes.includes(code) ? [] : [code])].sort((a, b) => a - b)
      : !described && codes.length === 1 && codes[0] === code ? [] : [code];
    if (described && several() && code > 0) [codes, gathered] = [next, true];
    else onchoose(next);
    draw();
  }

  // Past ten classes a digit may begin a longer number, and then waits for the next one or for Enter.
  function type(key) {
    const number = Number(digit + key);
    if (!digit && number > 0 && 10 * number < dimension.classes.length) digit = key;
    else if (number < dimension.classes.length) return pick(number);
    else digit = "";
    draw();
  }

  function draw() {
    if (!dimension) return fill(node);
    const focused = node.contains(document.activeElement) && document.activeElement.dataset.label;
    const toggle = (event) => (sessionStorage.setItem(SEVERAL, event.target.checked), draw());
    fill(node,
      el(described ? ".classes.described" : ".classes", { role: "group", "aria-label": "Label" }, dimension.classes.map((c, code) =>
        button([el("kbd", null, code), el("span", null, el("bdi.class-name", null, c.name), described && c.description && el("span.quiet", null, c.description))],
          // The second click of a double click would fall on the next turn, or take the label off again.
          (event) => event.detail < 2 && pick(code),
          { "aria-pressed": String(codes.includes(code)), "data-label": code, title: c.description }))),
      el("p.control", null, el("label.quiet", null, el("input", { type: "checkbox", checked: several(), disabled: codes.length > 1, onchange: toggle, "data-label": "several" }), " Several codes to a turn"),
        described && several() && button("Save (Enter)", (event) => event.detail < 2 && onchoose(codes), { class: "primary", disabled: !codes.length, "data-label": "save" }),
        digit && el("strong.typing", { role: "status" }, `${digit}… type the next digit, or Enter`)));
    if (focused) node.querySelector(`[data-label="${focused}"]`)?.focus({ preventScroll: true });
  }

  return {
    node,
    show(shown, given) {
      [dimension, codes, digit, gathered] = [shown, withoutNone(given), "", false];
      draw();
    },
    /** Takes its keys before anything else inside the target does. */
    listen(target, signal) {
      target.addEventListener("keydown", (event) => {
        if (!dimension || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input:not([type=checkbox]), textarea, select, dialog")) return;
        if (/^\d$/.test(event.key)) event.repeat || type(event.key);
        else if (event.key === "Enter" && digit) pick(Number(digit));
        else if (event.key === "Enter" && gathered && codes.length) onchoose(codes);
        else if ((event.key === "Backspace" || event.key === "Escape") && digit) (digit = ""), draw();
        else return;
        event.preventDefault();
        event.stopPropagation();
      }, { capture: true, signal });
    },
  };
}
