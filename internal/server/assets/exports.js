import { el, fill } from "../view/dom.js";
import { API } from "./api.js";
import { coder } from "./coder.js";

/** @typedef {string[]} Download A file, its title, and what it holds. */
/** @typedef {Record<string, any>} Query */

export const DOCUMENTS = [
  ["excerpts.docx", "Starred excerpts for Word", "numbered lines with speakers, times and your notes"],
  ["project.qdpx", "Project for NVivo, MAXQDA or ATLAS.ti", "transcripts, codes and excerpts"],
  ["elan.zip", "Files for ELAN", "times that a transcript lacks are estimated"],
];

const EXPORTS = [
  ["report.html", "Report", "one page to keep or send; it holds the transcripts"],
  ["turns.csv", "Turns", "each turn with its probabilities"],
  ["moments.csv", "Moments", "the ranked stretches"],
  ["episodes.csv", "Episodes", "where the group reasons, and who takes part"],
  ["states.csv", "States", "each speaker's state at each turn"],
  ["codes.csv", "Codes", "each code's probability at each turn"],
  ["labels.csv", "Labels", "the transcripts with every coder's labels"],
  ["codebook.json", "Codebook", "train needs it with the labels, as --codebook"],
  ["memos.csv", "Memos", "the coders' notes"],
  ...DOCUMENTS,
];

/** @param {Download} download @param {Query} query */
const downloadLink = ([file, name, about], query) =>
  el("a", { download: "", href: file === "codebook.json" ? `${API}/codebook` : `${API}/export/${file}?${new URLSearchParams({ ...query, ...(file.endsWith(".csv") && { excel: "true" }) })}` },
    el("strong", null, `${name} (${file.split(".")[1].toUpperCase()})`), el("span.quiet", null, about));

/** @param {() => HTMLElement[]} links */
function menu(links) {
  const items = el(".menu-items");
  const list = () => fill(items, coder.blind ? el("p.quiet", null, "Exports hold every coder's labels. To get one, stop coding blind under your name.") : links());
  return el("details.menu", { ontoggle: list }, el("summary.button", null, "Export"), items);
}

/** @param {Download[]} files @param {Query} [query] */
export const downloadMenu = (files, query = {}) => menu(() => files.map((file) => downloadLink(file, query)));

/**
 * The menu of downloads, for all conversations, or for the one in `scope` with a figure of its open moment.
 * @param {Query} settings @param {Query} [scope] @param {() => number | undefined} [openMoment]
 */
export const exportMenu = (settings, scope, openMoment) => menu(() => {
  const moment = openMoment?.();
  const figures = moment ? ["svg", "png", "pdf"].map((format) => [`figure.${format}`, `Figure of moment ${moment}`, format === "svg" ? "open another moment to draw that one" : ""]) : [];
  return [...EXPORTS.map((file) => downloadLink(file, { ...settings, ...scope })), ...figures.map((file) => downloadLink(file, { ...settings, ...scope, moment }))];
});
