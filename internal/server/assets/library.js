import { button, counted, el, fill, remember } from "../view/dom.js";
import { settingsFrom, topControl, windowControl } from "../view/moments.js";
import { corpusSize, overviewPanels } from "../view/overview.js";
import { call, confirmed, filePicker, get, pause, toast, whenAnswering } from "./api.js";
import { exportMenu } from "./exports.js";
import { addFiles, forgetUploads, uploads, whenAdded } from "./upload.js";

const FORMATS = "Excel, CSV, Word, Zoom and Teams captions, subtitles, Otter, Whisper, ELAN, Praat, CHAT or plain text";

/** Asks first, and says whether it deleted. Without an id it deletes every conversation. */
export async function deleteConversations(what, id) {
  const text = "Transcript text and labels are erased from the workspace for good; your own files are not touched. Models that you trained stay until you delete them.";
  if (!(await confirmed(`Delete ${what}?`, text, "Delete"))) return false;
  await call("DELETE", id ? `/conversations/${id}` : "/conversations");
  forgetUploads();
  return true;
}

function welcome(refresh) {
  const addExamples = async () => {
    await call("POST", "/examples");
    await refresh();
  };
  return el("section.welcome", null,
    el("h1", null, "Find where students reason about how things work"),
    el(".card.dropzone", null, el("h2", null, "Drop transcripts here"), el("p.quiet", null, FORMATS),
      el("p.control", null, filePicker("Choose files", addFiles, { multiple: true, primary: true }), button("Try the example conversations", addExamples, { id: "examples" }))),
    el("ol.steps", null,
      el("li", null, el("strong", null, "Read the best moments."), " See who reasons, when, and which words the model relied on."),
      el("li", null, el("strong", null, "Label some turns."), " One key each, the most useful turns first."),
      el("li", null, el("strong", null, "Retrain."), " See whether the new model agrees with you better than the old.")),
    el("p.quiet", null, "Your files go only to the computer that runs mechtrace. Nothing is sent to any other service."));
}

export async function showLibrary(page, app, { params, signal }) {
  settingsFrom(params, app.settings);
  const [heading, size, body] = [el("div"), el("p.quiet", { role: "status" }), el("div")];
  let [rows, latest] = [[], 0];

  const remove = (what, id) => async () => (await deleteConversations(what(), id)) && refresh();
  const rowAction = (row) => button("Delete", remove(() => `“${row.name}”`, row.id), { class: "plain", "aria-label": `Delete ${row.name}` });
  const change = (name) => (value) => {
    app.settings[name] = value;
    remember(app.settings);
    refresh(120);
  };
  const header = el("header.page", null, el("div", null, el("h1", null, "Where students reason"), size),
    el(".control", null, "Moments of", windowControl(app.settings.window, change("window")),
      el("label", null, topControl(app.settings.top, change("top")), " of each conversation"), exportMenu(app.settings), filePicker("Add transcripts", addFiles, { multiple: true, primary: true })));

  // The server analyses for a moment on each request, so asking again is what finishes a large workspace.
  async function refresh(delay = 0) {
    const mine = ++latest;
    for (let pending = 1; pending > 0; delay = 100) {
      await pause(delay, signal);
      if (mine !== latest) return;
      const overview = await get(`/conversations?${new URLSearchParams(app.settings)}`, signal).catch((error) => {
        if (!error.unanswered || !body.isConnected) throw error;
        toast(error);
        return whenAnswering();
      });
      if (mine !== latest) return;
      if (!overview) continue;
      ({ conversations: rows, pending } = overview);
      fill(size, corpusSize(rows), pending > 0 && ` · analysing, ${pending} to go…`);
      if (!rows.length) fill(heading);
      else if (!header.isConnected) fill(heading, header);
      fill(body, !rows.length ? welcome(refresh) : [overviewPanels(overview, { rowAction }),
        el("p.tail", null, button("Delete all conversations", remove(() => `all ${counted(rows.length, "conversation")}`), { class: "plain" }))]);
      if (!body.isConnected) fill(page, heading, uploads, body);
    }
  }
  whenAdded(refresh, signal);
  app.onreturn = refresh;
  await refresh();
}
