import { button, counted, dataTable, el, fill } from "../view/dom.js";
import { call, formOf, get, problem, sentence } from "./api.js";
import { draftCodebook } from "./editor.js";

// Each reading option, by its name in the API. Messages name them as flags, and are reworded to match.
const COLUMNS = { speaker_column: "Speaker column", text_column: "Text column", label_column: "Label column", time_column: "Time column", conversation_column: "Conversation column" };
const TYPED = { sheet: "Sheet", tiers: "ELAN tiers", encoding: "Encoding", coder: "Coder of its labels" };
const TICKED = { no_header: "No header row", no_speakers: "No speakers are named" };
export const OPTION_NAMES = {
  ...COLUMNS, ...TYPED, ...TICKED, time_format: "Time format", speakers: "Merge speakers", teachers: "Teachers", teacher: "Teachers", roles: "Find teachers",
  restore_speakers: "Undo merges and renamings", item_column: "Question column", id_column: "Id column", score_column: "Human score column", item: "Question",
};
const TIME_FORMATS = ["seconds", "milliseconds", "mm:ss", "hh:mm"];
const REMEDIES = [
  [/give (another|an?) --codebook/, "change the codebook"], [/--codebook/g, "the codebook"], [/,? ?check with analyze --preview/g, ""], [/ \(--skip-bad[^)]*\)/g, ""],
];

export const inPlainWords = (text) => sentence(REMEDIES.reduce((said, [flag, words]) => said.replace(flag, words), text).replace(/--([a-z-]+)( FILE| NAME)?/g, (flag, name) => {
  const option = OPTION_NAMES[name.replaceAll("-", "_")];
  return option ? `the option “${option}”` : flag;
}));

const list = el("ul.rows");
const progress = el("h2", { role: "status" });
/** The card that tells how each file just added was read. */
export const uploads = el("section.card.uploads", { hidden: true }, el("header", null, progress, button("Done", () => forgetUploads())), list);

let [queue, waiting, onAdded, app] = [Promise.resolve(), 0, null, null];

export function forgetUploads() {
  fill(list);
  uploads.hidden = true;
}

/** Calls back after files are added, until the signal aborts. */
export function whenAdded(callback, signal) {
  onAdded = callback;
  signal.addEventListener("abort", () => {
    onAdded = null;
    if (!waiting) forgetUploads();
  });
}

export function readingSummary({ file, format, notes }) {
  return [el("p", null, el("bdi", null, file), `, read as ${format}.`), (notes ?? []).map((note) => el("p.quiet", null, inPlainWords(note)))];
}

export function optionsForm(columns, chosen, reread, { stored } = {}) {
  const field = (name, control) => el("label.field", null, el("span", null, OPTION_NAMES[name]), control);
  const choice = (name, values) => field(name, el("select", { name }, el("option", { value: "" }, "Automatic"),
    values.map(([value, text]) => el("option", { value, selected: chosen[name] === value }, text))));
  const positions = (columns ?? []).map((header, i) => [header && columns.indexOf(header) === columns.lastIndexOf(header) ? header : String(i + 1), header || `Column ${i + 1}`]);
  const submit = (event) => {
    event.preventDefault();
    reread(Object.fromEntries(new FormData(event.target)));
  };
  return el("form.choices", { onsubmit: submit },
    Object.keys(COLUMNS).map((name, i) => (columns ? choice(name, i < 2 ? positions : [...positions, ["none", "None"]])
      : field(name, el("input", { type: "text", name, value: chosen[name], placeholder: "Automatic" })))),
    choice("time_format", TIME_FORMATS.map((format) => [format, format])),
    Object.keys(TYPED).map((name) => field(name, el("input", { type: "text", name, value: chosen[name], placeholder: "Automatic" }))),
    !stored && [
      field("speakers", el("textarea", { name: "speakers", rows: 1, placeholder: "Jon, John", title: "A name and its replacement on each line" }, chosen.speakers)),
      field("teachers", el("textarea", { name: "teachers", rows: 1, placeholder: "Automatic", title: "A name on each line" }, chosen.teachers)),
    ],
    choice("roles", [["names", "By their names only"], ["none", "There are none"]]),
    ["no_header", "no_speakers", ...(stored ? ["restore_speakers"] : [])].map((name) =>
      el("label", null, el("input", { type: "checkbox", name, value: "true", checked: Boolean(chosen[name]) }), ` ${OPTION_NAMES[name]}`)),
    el("button", null, "Read it again"));
}

/** Says what a reading did that its conversations do not show. */
export function leftOver({ conversations, stay_deleted: deleted }, restore) {
  const divided = conversations.reduce((sum, c) => sum + c.divided, 0);
  return [
    divided > 0 && el("p.notice", null, `${counted(divided, "label")} had been given to a turn that is now several. Each stays with the part whose speaker is unchanged, or else with the first; the other parts are unlabelled.`),
    deleted > 0 && el("p.notice", null, `You had deleted ${counted(deleted, "conversation")} of this file, which ${deleted === 1 ? "stays" : "stay"} deleted. `, restore && button("Bring back", restore, { class: "restore" })),
  ];
}

function addedView(added, open, options, again, restore) {
  const { reading, conversations } = added;
  const total = (field) => conversations.reduce((sum, c) => sum + Number(c[field]), 0);
  const [first] = conversations;
  const facts = [
    conversations.length > 1 ? counted(conversations.length, "conversation") : counted(first.speakers.length, "speaker"), counted(total("turns"), "turn"),
    total("new_labels") > 0 ? counted(total("new_labels"), total("existing") ? "new label" : "label") : !total("existing") && "no labels",
    total("revised") > 0 && (again ? "read again" : conversations.length > 1 ? `${total("revised")} here already, and now updated` : `here already, as “${first.name}”, and now updated`),
    total("existing") > total("revised") && (conversations.length > 1 ? `${total("existing") - total("revised")} here already` : `here already, as “${first.name}”, and left as it is`),
    conversations.every((c) => c.anonymized) && "names replaced",
    reading.warnings.length > 0 && counted(reading.warnings.length, "warning"),
  ];
  return el("details", { open },
    el("summary", null, el("bdi.speaker", null, reading.file), el("span.quiet", null, ` ${facts.filter(Boolean).join(" · ")}`)),
    reading.warnings.map((warning) => el("p.notice", null, inPlainWords(warning.replace(`${reading.file}: `, "")))),
    leftOver(added, restore),
    added.review && el("p.notice", null, "It still has its names. ", el("a", { href: "#/names" }, "Replace them with your key"), " once you have added all your files."),
    total("disagreed") > 0 && el("p.notice", null, `The workspace has since changed or cleared ${counted(total("disagreed"), "label")} of this file, and kept its own.`),
    el("p.quiet", null, `Read as ${reading.format}. `, reading.notes.map(inPlainWords).join(" ")),
    el("p.quiet", null, "Speakers: ", first.speakers.map((name, i) => [i > 0 && ", ", el("bdi", null, name), first.teachers.includes(name) && " (teacher)"])),
    dataTable(["Turn", "Speaker", "Text"], first.preview.map((turn) => [turn.turn, el("bdi", null, turn.speaker), el("span.quote", { dir: "auto" }, turn.text.slice(0, 400))])),
    el("details", null, el("summary.quiet", null, "Not right? Change how it is read"), options),
    el("p", null, el("a.button", { href: `#/conversation/${first.id}` }, conversations.length > 1 ? "Open the first" : "Open it")));
}

function codebookOffer(file, chosen, again) {
  const saved = async () => {
    app.workspace = await get("/workspace");
    again({ ...chosen, label_column: "" });
    for (const retry of list.querySelectorAll(".retry")) retry.click();
  };
  return button(app.workspace.dimensions.some((d) => d.column) ? "Add its values to the codebook" : "Make a codebook from its columns", () => draftCodebook(app, file, chosen, saved), { class: "draft" });
}

/** Adds one file, in place of what an earlier reading of it added, or as the update of a conversation. Files go one at a time. */
function send(file, item, open, chosen = {}, earlier = [], updates = 0) {
  fill(item, el("bdi.speaker", null, file.name), el("span.quiet", null, " reading…"));
  fill(progress, `Reading ${counted(++waiting, "file")}…`);
  const answers = { as_new: chosen.as_new, keep_names: chosen.keep_names };
  queue = queue.then(async () => {
    try {
      const limit = app.workspace.upload_limit;
      if (file.size > limit) throw new Error(`it is over the limit of ${Math.round(limit / 2 ** 20)} MiB; split it, or use the command line`);
      const added = await call("POST", updates ? `/conversations/${updates}/reading` : "/conversations", formOf(file, { strict_labels: "true", ...chosen, replace: earlier.join() }));
      added.review = Boolean(chosen.keep_names);
      const ids = added.conversations.filter((c) => !c.existing || earlier.includes(c.id)).map((c) => c.id);
      const again = (next) => send(file, item, true, { ...answers, ...next }, ids, updates);
      const anyLabels = added.conversations.some((c) => c.new_labels + c.disagreed > 0 || c.existing);
      const offer = !anyLabels && added.reading.columns?.some((name) => /tag|code|label|move/i.test(name) && !/coder/i.test(name)) && el("p", null, codebookOffer(file, chosen, again));
      fill(item, addedView(added, open, [offer, optionsForm(added.reading.columns, chosen, again)], earlier.length > 0 || updates > 0, () => again({ ...chosen, restore_deleted: "true" })));
    } catch (error) {
      const again = (next) => send(file, item, true, { ...answers, ...next }, earlier, updates);
      fill(item, el("p", null, el("bdi.speaker", null, file.name), earlier.length ? " stays as it was first read." : " was not added."),
        problem({ message: inPlainWords(error.message.replace(`${file.name}: `, "")) }),
        (error.misfit || error.message.includes("--codebook")) && el("p.control.remedies", null, codebookOffer(file, chosen, again),
          button("Try again", () => again(chosen), { class: "retry" }), button("Read it without labels", () => again({ ...chosen, label_column: "none" })), error.misfit && button("Go by the numbers", () => again({ ...chosen, strict_labels: "" }))),
        error.near_copy_of && el("p.control.remedies", null,
          button(["Update ", el("bdi", null, error.near_copy_of[0].name)], () => send(file, item, true, chosen, [], error.near_copy_of[0].id), { class: "primary update" }),
          button("Add it as a new one", () => again({ ...chosen, as_new: "true" }), { class: "as-new" })),
        error.needs_key && el("p.control.remedies", null, button("Add it, and replace its names next", () => {
          again({ ...chosen, keep_names: "true" });
          for (const other of list.querySelectorAll(".keep-names")) other.click();
        }, { class: "primary keep-names" })),
        error.empty_labels_in_doubt && el("p.control.remedies", null, button("Leave those turns unlabelled", () => again({ ...chosen, empty_labels: "unlabelled" }), { class: "primary" }),
          button("Give them that class", () => again({ ...chosen, empty_labels: "class" }))),
        el("details", { open: /--(?!codebook)/.test(error.message) }, el("summary.quiet", null, "Change how it is read"), optionsForm(error.columns, chosen, again)));
      list.prepend(item);
    }
    const refused = list.querySelectorAll(".problem").length;
    fill(progress, --waiting ? `Reading ${counted(waiting, "file")}…` : refused ? `${counted(refused, "file")} not added` : "How your files were read");
    if (!waiting) onAdded?.();
  });
}

export function addFiles(files) {
  for (const file of files) send(file, list.appendChild(el("li.upload")), files.length === 1);
  uploads.hidden = !list.firstChild;
}

/** The files of a drop, those inside folders included. Hidden files and Office's lock files are passed over. */
async function filesIn(entry) {
  if (/^(\.|~\$)/.test(entry.name)) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const [reader, children] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) children.push(...batch);
  children.sort((a, b) => a.name.localeCompare(b.name));
  return (await Promise.all(children.map(filesIn))).flat();
}

/** Lets files be dropped anywhere. They are transcripts, unless the page has set app.ondrop. */
export function acceptDrops(owner) {
  app = owner;
  const hover = (over) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", over || event.relatedTarget != null);
  };
  document.addEventListener("dragover", hover(true));
  document.addEventListener("dragleave", hover(false));
  document.addEventListener("drop", async (event) => {
    hover(false)(event);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const files = (await Promise.all(items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : [item.getAsFile()])))).flat();
    if (!files.length) return;
    if (app.ondrop) return app.ondrop(files);
    addFiles(files);
    if (!onAdded) location.hash = "#/";
  });
}
