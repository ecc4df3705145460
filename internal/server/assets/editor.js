import { button, counted, el, fill } from "../view/dom.js";
import { API, call, choice, confirmed, field, filePicker, formOf, modal, problem, sentence } from "./api.js";
import { hold, save, unsaved } from "./saving.js";

/** @import {App, Class, Dimension, Refusal} from "./types.js" */

const KINDS = [["nominal", "No order"], ["ladder", "A ladder of levels"]];
const ROLES = [["student", "Students' turns"], ["teacher", "Teachers' turns"], ["all", "Everyone's turns"]];

/** A cell that is empty is one of a class's values too, and needs a way to be typed. */
const EMPTY = "(empty)";

/** @param {string} label @param {string | undefined} value @param {(value: string) => void} set @param {object} [more] */
function textBox(label, value, set, more) {
  return el("input", { type: "text", value, "aria-label": label, oninput: (/** @type {any} */ event) => set(event.target.value), ...more });
}

/** @param {Class} item @param {number} i */
function examplesBox(item, i) {
  const shown = item.examples ?? [];
  const set = (/** @type {any} */ event) => (item.examples = event.target.value.split("\n").map((/** @type {string} */ line) => line.trim()).filter(Boolean));
  return el("details.examples", { open: shown.length > 0 }, el("summary.quiet", null, "Examples"),
    el("textarea", { rows: Math.max(2, shown.length), dir: "auto", "aria-label": `Examples of class ${i}`, placeholder: "A few turns that have this class, one on each line", oninput: set },
      shown.map((text) => text.replace(/\s+/g, " ")).join("\n")));
}

/** @param {Dimension} dimension @param {Class} item @param {number} i @param {() => void} redraw */
function classRow(dimension, item, i, redraw) {
  const { classes } = dimension;
  const change = (/** @type {() => void} */ act) => () => (act(), redraw());
  const automatic = i === 0 || dimension.kind === "ladder" || dimension.role === "teacher";
  /** @param {string} text */
  const setValues = (text) => (item.codes = text.split(";").map((code) => code.trim()).filter(Boolean).map((code) => (code === EMPTY ? "" : code)));
  return el("li.class-row", null, el("kbd", null, i),
    textBox(`Name of class ${i}`, item.name, (name) => (item.name = name), { placeholder: "Name", required: true, class: "class-name" }),
    textBox(`Definition of class ${i}`, item.description, (text) => (item.description = text), { placeholder: i ? "Definition" : "None of the others", class: "definition" }),
    textBox(`Values of class ${i} in files`, item.codes?.map((code) => code || EMPTY).join("; "), setValues, { placeholder: "Values in files", class: "values" }),
    el("label", null, el("input", {
      type: "checkbox", disabled: automatic, checked: automatic ? i > 0 && dimension.role !== "teacher" : Boolean(item.reasoning),
      onchange: (/** @type {any} */ event) => (item.reasoning = event.target.checked),
    }), " reasoning"),
    el("span", null,
      button("↑", change(() => classes.splice(i - 1, 2, item, classes[i - 1])), { class: "plain", disabled: i < 2, "aria-label": `Move class ${i} up` }),
      button("Remove", change(() => classes.splice(i, 1)), { class: "plain", disabled: i === 0 || classes.length < 3, "aria-label": `Remove class ${i}` })),
    examplesBox(item, i));
}

/** @param {Dimension[]} dimensions @param {Dimension} dimension @param {() => void} redraw */
function dimensionCard(dimensions, dimension, redraw) {
  /** @param {"kind" | "role"} key @param {string[][]} options */
  const select = (key, options) => choice(options, dimension[key], (/** @type {string} */ value) => ((dimension[key] = value), redraw()));
  return el("section.card.dimension", null,
    el(".choices", null, field("Dimension", textBox("Dimension", dimension.name, (name) => (dimension.name = name), { required: true })),
      field("Kind", select("kind", KINDS)), field("It codes", select("role", ROLES)),
      field("Its column in files", textBox("Its column in files", dimension.column, (name) => (dimension.column = name), { placeholder: "Its name" }))),
    el("ol.rows", null, dimension.classes.map((item, i) => classRow(dimension, item, i, redraw))),
    el("p.control", null, button("Add a class", () => (dimension.classes.push({ name: "" }), redraw()), { class: "add-class" }),
      dimensions.length > 1 && button("Remove this dimension", () => (dimensions.splice(dimensions.indexOf(dimension), 1), redraw()), { class: "plain" })));
}

/** Sends a codebook, and asks before any label is lost or stops counting. It says whether the codebook was stored. @param {(discard: boolean) => Promise<unknown>} send */
async function store(send) {
  try {
    await send(false);
  } catch (error) {
    const { labels_at_stake: count, message } = /** @type {Refusal} */ (error);
    if (!count) throw error;
    if (!(await confirmed(`Go on without ${counted(count, "label")}?`, `${sentence(message)} To keep a copy, export the labels first.`, "Save all the same"))) return false;
    await send(true);
  }
  return true;
}

/**
 * Brings into a draft what was changed elsewhere, and names what both have changed. Seen and present have the same classes.
 * @param {any[]} draft @param {any[]} seen @param {any[]} present @returns {string[]}
 */
function takeIn(draft, seen, present) {
  const same = (/** @type {unknown} */ a, /** @type {unknown} */ b) => JSON.stringify(a ?? "") === JSON.stringify(b ?? "");
  return seen.flatMap((old, i) => {
    const [mine, theirs] = [draft.find((each) => each.was === old.name), present[i]];
    return !mine ? [] : Object.keys({ ...old, ...theirs }).flatMap((key) => {
      if (key === "classes") return takeIn(mine.classes, old.classes, theirs.classes);
      if (same(mine[key], old[key])) mine[key] = theirs[key];
      return same(theirs[key], old[key]) || same(theirs[key], mine[key]) ? [] : [`“${old.name}” now has “${theirs[key] ?? ""}”`];
    });
  });
}

const CODEBOOK = { what: "The codebook", link: "#/codebook", method: "PUT", path: "/codebook" };

/**
 * A half-typed name must not move labels, so the form is saved as a whole. With `kept`, its draft is held until then.
 * @param {App} app @param {Dimension[]} dimensions which it changes @param {() => void} onsaved @param {boolean} [kept]
 */
function codebookForm(app, dimensions, onsaved, kept) {
  const [cards, outcome, state] = [el(".stack"), el("div"), el(".save-state", { role: "status" })];
  const draft = kept ? unsaved(CODEBOOK, { dimensions }) : undefined;
  const version = draft?.fixed?.version ?? app.workspace.codebook;
  let [seen, typing] = [draft?.was ?? { dimensions: app.workspace.dimensions }, 0];
  if (draft) dimensions = structuredClone(draft.change.dimensions);
  const target = (discard = false) => ({ ...CODEBOOK, which: kept ? undefined : "from a file", fixed: { version, discard_labels: discard } });
  const keep = () => kept && hold(target(), seen, structuredClone({ dimensions }), state);
  const draw = () => void fill(cards, dimensions.map((dimension) => dimensionCard(dimensions, dimension, redraw)));
  const redraw = () => (keep(), draw());
  cards.addEventListener("input", () => (clearTimeout(typing), (typing = setTimeout(keep))), true); // after the box's own listener
  const add = () => (dimensions.push({ name: "", kind: "nominal", role: "student", classes: [{ name: "None" }, { name: "" }] }), redraw());
  async function submit() {
    clearTimeout(typing);
    fill(outcome);
    for (const { kind, role, classes } of dimensions) for (const item of classes) item.reasoning &&= kind === "nominal" && role !== "teacher";
    try {
      if (await store((discard) => save(target(discard), seen, structuredClone({ dimensions })))) onsaved();
    } catch (caught) {
      const { present } = /** @type {Refusal} */ (caught);
      if (!present) return void fill(outcome, problem(caught));
      const clashes = takeIn(dimensions, seen.dimensions, present.dimensions);
      seen = present;
      redraw();
      if (clashes.length) fill(outcome, problem({ message: `Not saved, since another tab has changed the same: ${clashes.join("; ")}. Save again to replace that.` }));
      else await submit();
    }
  }
  draw();
  if (draft?.held) setTimeout(keep); // once the form is in the page
  else if (draft) submit(); // Save was pressed before a reload. This form must hear how that ends, or it would go on from the old codebook.
  return el("form.stack.editor", { onsubmit: (/** @type {Event} */ event) => (event.preventDefault(), submit()) }, cards,
    el("p.quiet", null, "The first class means “none of these”. Classes marked as reasoning are what the model looks for; retraining needs at least one. ",
      "Give such a class a few examples, and you can train under Models before anything is labelled. ",
      `A file's cell matches a class by its name or by one of its values, with ; between them: ${EMPTY} takes empty cells, and * whatever is left.`),
    el(".stack.save-bar", null, outcome, el(".control", null, el("button.primary", { id: "save-codebook" }, "Save the codebook"), button("Add a dimension", add), state)));
}

/** The workspace's dimensions, to edit. Each part remembers its name, so that its labels can follow it. @param {App} app @returns {Dimension[]} */
const presentDimensions = (app) => app.workspace.dimensions.map((each) => ({ ...each, was: each.name, classes: each.classes.map((item) => ({ ...item, was: item.name })) }));

/** Adds to a dimension the drafted classes that it lacks. @param {Dimension} dimension @param {Dimension} draft */
function extend(dimension, draft) {
  const known = new Set(dimension.classes.flatMap((item) => [item.name, ...(item.codes ?? [])]).map((text) => text.toLowerCase()));
  dimension.classes.push(...draft.classes.slice(1).filter((item) => ![item.name, ...(item.codes ?? [])].some((text) => known.has(text.toLowerCase()))));
}

/**
 * Offers a codebook made of the values in a table's columns. If the present one reads any of those columns, it is extended instead.
 * @param {App} app @param {File} file @param {Record<string, string>} options of reading @param {() => void} onsaved
 */
export async function draftCodebook(app, file, options, onsaved) {
  /** @type {Dimension[]} */
  const drafts = (await call("POST", "/codebook/drafts", formOf(file, options))).dimensions;
  if (!drafts.length) throw new Error("no column of that file holds a few values that repeat, as codes do");
  const present = presentDimensions(app);
  const others = drafts.filter((draft) => {
    const same = present.find((each) => each.column === draft.column);
    if (same) extend(same, draft);
    return !same;
  });
  const likely = others.filter((each) => (options.label_column ? each.column === options.label_column : /tag|code|label|move/i.test(each.name)));
  const extending = others.length < drafts.length;
  const dimensions = extending ? [...present, ...others] : others;
  const chosen = new Set(extending ? present : likely.length ? likely : others.slice(0, 1));
  const form = el("div");
  const redraw = () => fill(form, chosen.size > 0 && codebookForm(app, dimensions.filter((each) => chosen.has(each)), () => (dialog.close(), onsaved())));
  const dialog = modal("A codebook from the file's columns", [
    el("p.choices", null, dimensions.map((each) => el("label", null,
      el("input", { type: "checkbox", checked: chosen.has(each), onchange: () => (chosen.delete(each) || chosen.add(each), redraw()) }), " ", el("bdi", null, each.name)))),
    form, el("p.control", null, button("Cancel", () => dialog.close())),
  ]);
  dialog.classList.add("wide");
  redraw();
}

/** @param {HTMLElement} page @param {App} app */
export function showCodebook(page, app) {
  const dimensions = presentDimensions(app);
  const saved = async () => {
    await app.reload();
    document.querySelector(".editor")?.before(el("p.notice", { role: "status" }, "The codebook is saved."));
  };
  /** @param {File[]} files */
  const take = async ([file]) => {
    if (!file.name.toLowerCase().endsWith(".json")) await draftCodebook(app, file, {}, saved);
    else if (await store((discard) => call("PUT", "/codebook", formOf(file, { discard_labels: discard && "true" })))) await saved();
  };
  app.ondrop = take;
  fill(page, el(".column.wide", null,
    el("header.page", null, el("div", null, el("h1", null, "Codebook"), el("p.quiet", null, "Labels follow their class when it is renamed or moved.")),
      el("span.control", null, filePicker("From a codebook file or a coded table", take), el("a.button", { href: `${API}/codebook`, download: "" }, "Download"))),
    codebookForm(app, dimensions, saved, true)));
}
