/** @import {App, Visit} from "./types.js" */

/**
 * @typedef {object} Screen
 * @property {string} path what follows #/ in its address
 * @property {string} title for the tab and the menu; the browser's history keeps it, so it never names a conversation
 * @property {Promise<(page: HTMLElement, app: App, visit: Visit) => unknown>} show fills the page
 * @property {boolean} [menu] it has a link in the menu
 * @property {string} [under] the path of the menu's link that stands for it
 * @property {boolean} [still] it holds work of its own, so a change made elsewhere does not draw it again
 * @property {boolean} [notice] it shows the model's results, and so the notice about the model
 * @property {boolean} [needsNoModel] it is shown even while the model in use cannot run
 */

/**
 * Every screen, in the menu's order. The first is the home page.
 * @type {Screen[]}
 */
export const SCREENS = [
  { path: "", title: "Conversations", menu: true, notice: true, show: import("./library.js").then((m) => m.showLibrary) },
  { path: "conversation", title: "Conversation", under: "", notice: true, show: import("./reader.js").then((m) => m.showReader) },
  { path: "change", title: "Change a conversation", under: "", show: import("./revise.js").then((m) => m.showRevision) },
  { path: "people", title: "People", menu: true, needsNoModel: true, show: import("./people.js").then((m) => m.showPeople) },
  { path: "names", title: "Replace names", under: "people", needsNoModel: true, still: true, show: import("./names.js").then((m) => m.showNames) },
  { path: "label", title: "Label", menu: true, show: import("./label.js").then((m) => m.showLabelling) },
  { path: "history", title: "Recent labels", under: "label", show: import("./history.js").then((m) => m.showHistory) },
  { path: "findings", title: "Findings", menu: true, notice: true, show: import("./study.js").then((m) => m.showFindings) },
  { path: "student", title: "A student", under: "findings", notice: true, show: import("./study.js").then((m) => m.showStudent) },
  { path: "excerpts", title: "Excerpts", menu: true, show: import("./excerpts.js").then((m) => m.showExcerpts) },
  { path: "agreement", title: "Agreement", menu: true, show: import("./agreement.js").then((m) => m.showAgreement) },
  { path: "codebook", title: "Codebook", menu: true, show: import("./editor.js").then((m) => m.showCodebook) },
  { path: "models", title: "Models", menu: true, needsNoModel: true, notice: true, show: import("./models.js").then((m) => m.showModels) },
  { path: "answers", title: "Written answers", menu: true, needsNoModel: true, still: true, show: import("./answers.js").then((m) => m.showAnswers) },
  { path: "ideas", title: "Ideas in answers", under: "answers", show: import("./ideas.js").then((m) => m.showIdeas) },
  { path: "search", title: "Search", show: import("./search.js").then((m) => m.showSearch) },
];
