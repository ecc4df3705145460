import { button, counted, dataTable, el, fill } from "../view/dom.js";
import { call, formOf, problem, sentence } from "./api.js";

// Each reading option, by its name in the API. Messages name them as flags, and are reworded to match.
const COLUMNS = { speaker_column: "Speaker column", text_column: "Text column", label_column: "Label column", time_column: "Time column", conversation_column: "Conversation column" };
const TYPED = { sheet: "Sheet", tiers: "ELAN tiers", encoding: "Encoding" };
const TICKED = { no_header: "No header row", no_speakers: "No speakers are named", anonymize: "Replace names" };
const OPTION_NAMES = { ...COLUMNS, ...TYPED, ...TICKED, time_format: "Time format", speakers: "Merge speakers" };
const TIME_FORMATS = ["seconds", "milliseconds", "mm:ss", "hh:mm"];

const inPlainWords = (text) => sentence(text.replace(/--([a-z-]+)( FILE| NAME)?/g, (flag, name) => {
  const option = OPTION_NAMES[name.replaceAll("-", "_")];
  return option ? `the option “${option}”` : flag;
}));

const list = el("ul.rows");
const progress = el("h2", { role: "status" });
/** The card that tells how each file just added was read. */
export const uploads = el("section.card.uploads", { hidden: true }, el("header", null, progress, button("Done", () => forgetUploads())), list);

let [queue, waiting, onAdded, uploadLimit] = [Promise.resolve(), 0, null, () => Infinity];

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

function optionsForm(columns, chosen, reread) {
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
    field("speakers", el("textarea", { name: "speakers", rows: 1, placeholder: "Jon, John", title: "A name and its replacement on each line" }, chosen.speakers)),
    Object.keys(TICKED).map((name) => el("label", null, el("input", { type: "checkbox", name, value: "true", checked: Boolean(chosen[name]) }), ` ${TICKED[name]}`)),
    el("button", null, "Read it again"));
}

function addedView({ reading, conversations }, open, options) {
  const total = (field) => conversations.reduce((sum, c) => sum + Number(c[field]), 0);
  const [first] = conversations;
  const facts = [
    conversations.length > 1 ? counted(conversations.length, "conversation") : counted(first.speakers.length, "speaker"), counted(total("turns"), "turn"),
    total("new_labels") > 0 ? counted(total("new_labels"), total("existing") ? "new label" : "label") : !total("existing") && "no labels",
    total("existing") > 0 && (conversations.length > 1 ? `${total("existing")} here already` : `here already, as “${first.name}”`),
    reading.warnings.length > 0 && counted(reading.warnings.length, "warning"),
  ];
  return el("details", { open },
    el("summary", null, el("bdi.speaker", null, reading.file), el("span.quiet", null, ` ${facts.filter(Boolean).join(" · ")}`)),
    reading.warnings.map((warning) => el("p.notice", null, inPlainWords(warning.replace(`${reading.file}: `, "")))),
    total("disagreed") > 0 && el("p.notice", null, `The workspace already had a different label for ${counted(total("disagreed"), "turn")}, and kept its own.`),
    el("p.quiet", null, `Read as ${reading.format}. `, reading.notes.map(inPlainWords).join(" ")),
    el("p.quiet", null, "Speakers: ", first.speakers.map((name, i) => [i > 0 && ", ", el("bdi", null, name)])),
    dataTable(["Turn", "Speaker", "Text"], first.preview.map((turn) => [turn.turn, el("bdi", null, turn.speaker), el("span.quote", { dir: "auto" }, turn.text.slice(0, 400))])),
    el("details", null, el("summary.quiet", null, "Not right? Change how it is read"), options),
    el("p", null, el("a.button", { href: `#/conversation/${first.id}` }, conversations.length > 1 ? "Open the first" : "Open it")));
}

/** Adds one file, in place of what an earlier reading of it added. Files go one at a time. */
function send(file, item, open, chosen = {}, earlier = []) {
  fill(item, el("bdi.speaker", null, file.name), el("span.quiet", null, " reading…"));
  fill(progress, `Reading ${counted(++waiting, "file")}…`);
  queue = queue.then(async () => {
    try {
      if (file.size > uploadLimit()) throw new Error(`it is over the limit of ${Math.round(uploadLimit() / 2 ** 20)} MiB; split it, or use the command line`);
      const added = await call("POST", "/conversations", formOf(file, { ...chosen, replace: earlier.join() }));
      const ids = added.conversations.filter((c) => !c.existing).map((c) => c.id);
      fill(item, addedView(added, open, optionsForm(added.reading.columns, chosen, (next) => send(file, item, true, next, ids))));
    } catch (error) {
      fill(item, el("p", null, el("bdi.speaker", null, file.name), earlier.length ? " stays as it was first read." : " was not added."),
        problem({ message: inPlainWords(error.message.replace(`${file.name}: `, "")) }),
        el("details", { open: /--/.test(error.message) }, el("summary.quiet", null, "Change how it is read"), optionsForm(error.columns, chosen, (next) => send(file, item, true, next, earlier))));
      list.prepend(item);
    }
    const refused = list.querySelectorAll(".problem").length;
    fill(progress, --waiting ? `Reading ${counted(waiting, "file")}…` : refused ? `${counted(refused, "file")} could not be read` : "How your files were read");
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
export function acceptDrops(app) {
  uploadLimit = () => app.workspace.upload_limit;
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
