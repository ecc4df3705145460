import { button, el, fill } from "../view/dom.js";
import { call, get, pause, problem, toast } from "./api.js";

/** @import {App} from "./types.js" */

const [STARTER, NO_DOWNLOAD_STARTER] = [0, -1];

/** @param {number} bytes */
const megabytes = (bytes) => Math.round(bytes / 1e6);

/**
 * Holds a screen back until the model in use can run. Meanwhile it shows the download, or why there is none, and the other choices.
 * @param {HTMLElement} page @param {App} app @param {AbortSignal} signal
 */
export async function untilPrepared(page, app, signal) {
  const use = (/** @type {number} */ id) => () => call("PUT", "/models/current", { id }).then(() => app.reload(), toast);
  const [amount, meter] = [el("p", { role: "status" }), el("progress", { "aria-label": "Download" })];
  const choices = (/** @type {unknown} */ first) => el("p.control", null, first,
    button("Use the no-download starter", use(NO_DOWNLOAD_STARTER), { id: "no-download" }), el("a.button", { href: "#/models" }, "Choose another model"));
  const card = (/** @type {string} */ title, /** @type {unknown[]} */ ...content) => fill(page, el("section.card.empty.stack.preparing", null, el("h1", null, title), content,
    el("p.quiet", null, "The no-download starter is less accurate. You can change models at any time, and your labels stay.")));

  for (let polls = 0; app.workspace.preparing; polls++) {
    const { done, total, error } = app.workspace.preparing;
    if (error) {
      const cause = el("details", null, el("summary", null, "Why"), problem({ message: error }));
      card("The starter model cannot run yet", el("p", { role: "alert" }, "It reads through an encoder of 90 MB, which is downloaded once, and that could not be had."),
        cause, choices(button("Try again", use(STARTER), { class: "primary", id: "try-again" })));
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
    } else if (total > 0 || polls > 10) { // An encoder that is here already opens before this is worth showing.
      if (!meter.isConnected) card("Getting the starter model ready", amount, meter, el("p", null, "Its encoder is downloaded once. None of your data is sent."), choices(null));
      fill(amount, total > 0 ? `Downloading: ${megabytes(done)} of ${megabytes(total)} MB` : "Looking for the encoder…");
      if (total > 0) Object.assign(meter, { max: total, value: done });
    }
    await pause(200, signal);
    app.workspace = await get("/workspace", signal);
  }
}
