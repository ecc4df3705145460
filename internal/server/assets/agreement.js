import { button, counted, dataTable, el, fill, percent, wholeNumber } from "../view/dom.js";
import { API, get, problem, sentence } from "./api.js";
import { codePicker } from "./codebook.js";
import { codeNames, coder, labelLine, setCoder } from "./coder.js";
import { memoBox, saveCodes } from "./labels.js";

/** @import {App, Label, OfferedTurn, Refusal, Visit} from "./types.js" */
/**
 * @typedef {{value: number | null, interval?: [number, number], undefined?: string}} Figure
 * @typedef {{coders: [string, string], turns: number, accuracy: Figure, kappa: Figure}} Pair
 * @typedef {{name: string, turns: number, lines: {name: string, alpha: Figure, pairs: Pair[]}[]}} Figures
 * @typedef {OfferedTurn & {labels: Label[]}} Dispute
 */

const SHOWN = 25;

/** @param {Figure} figure */
function figureCell({ value, interval, undefined: why }) {
  if (value == null) return el("span.quiet", { title: why && sentence(why) }, "–");
  return [value.toFixed(2), interval && el("span.quiet.block", null, `${interval[0].toFixed(2)} to ${interval[1].toFixed(2)}`)];
}

/** @param {Figures} figures @param {boolean} named */
function figureTable({ name, turns, lines }, named) {
  const pairs = lines[0].pairs.flatMap((pair, i) => (pair.turns > 0 ? [i] : []));
  const heading = (/** @type {Pair} */ pair) => ["Kappa", el("bdi.block", null, pair.coders.join(", ")), el("span.block", null, counted(pair.turns, "turn"))];
  return el("section.card.figures", null, el("h2", null, named ? ["Agreement: ", el("bdi", null, name)] : "Agreement"),
    el("p.quiet", null, `On ${counted(turns, "turn")} that at least two coders labelled.`),
    turns > 0 && dataTable(["Code", "Alpha", ...pairs.map((i) => heading(lines[0].pairs[i])), ...(pairs.length === 1 ? ["Same"] : [])], lines.map((line) => [
      el("bdi", null, line.name), figureCell(line.alpha), ...pairs.map((i) => figureCell(line.pairs[i].kappa)),
      ...(pairs.length === 1 ? [percent(line.pairs[pairs[0]].accuracy.value)] : []),
    ])));
}

/** @param {App} app @param {Dispute} turn @param {(by: number) => void} onsettle */
function disputeRow(app, turn, onsettle) {
  const { dimensions } = app.workspace;
  const dimension = dimensions[turn.own.dimension];
  const status = el("div", { role: "status" });
  /** @param {Label} label */
  const show = (label) => {
    onsettle(Number(label.codes.length > 0) - Number(turn.own.codes.length > 0));
    turn.own = label;
    picker.show(dimension, label.codes);
    fill(status, label.codes.length > 0 && el("p.settled", null, `Settled as ${codeNames(dimension, label.codes)} `, button("Reopen", () => settle([]), { class: "plain" })));
  };
  /** @param {number[]} codes */
  const settle = (codes) => saveCodes(app, turn, turn.own, codes).then(({ saved }) => show(saved), (/** @type {Refusal} */ error) => {
    if (error.present) show(error.present);
    status.prepend(problem(error));
  });
  const picker = codePicker({ onchoose: settle });
  show(turn.own);
  /** @param {import("./types.js").Quote | null} near */
  const aside = (near) => near && el("p.aside", null, el("bdi.speaker", null, near.speaker), " ", el("bdi", null, near.text.slice(-300)));
  return el("li.dispute.stage", null,
    el("p.quiet", null, el("a", { href: `#/conversation/${turn.id}?turn=${turn.turn}` }, el("bdi", null, turn.conversation), `, turn ${wholeNumber(turn.turn)}`)),
    aside(turn.before), el("blockquote", null, el("bdi.speaker", null, turn.speaker), el("p", { dir: "auto" }, turn.text)),
    turn.labels.map((label) => el(".line", null, labelLine(dimensions, label), button("Take this", (/** @type {MouseEvent} */ event) => event.detail < 2 && settle(label.codes), { class: "take" }))),
    memoBox(app, turn, turn.own, () => {}, { placeholder: "Why (optional)" }), picker.node, status);
}

/** @param {HTMLElement} page @param {App} app @param {Visit} visit */
export async function showAgreement(page, app, { params, signal }) {
  const [settled, number] = [params.has("settled"), Math.max(1, Math.floor(Number(params.get("page"))) || 1)];
  /** @type {{obstacle?: string, dimensions: Figures[], open: number, settled: number, disagreements: Dispute[]}} */
  const answer = await get(`/agreement?limit=${SHOWN}&settled=${settled}&page=${number}`, signal);
  const header = el("header.page", null,
    el("div", null, el("h1", null, "Agreement between coders"), el("p.quiet", null, "A settled label overrides the coders' own in training and in results. It never changes the figures, and is reopened if the coders come to agree on something else.")),
    el("span.control", null, el("a.button", { href: "#/label?double" }, "Code others' turns blind"),
      !answer.obstacle && !coder.blind && el("a.button", { href: `${API}/export/disagreements.csv?excel=true`, download: "" }, "Download disagreements")));
  if (answer.obstacle && !answer.settled) {
    fill(page, header, el("section.card.empty", null, el("h2", null, "There is nothing to compare yet"), el("p", null, sentence(answer.obstacle)),
      el("p.quiet", null, "Each coder gives their name at the top of the page. One labels some turns, and another then codes the same turns blind.")));
    return;
  }
  const tally = el("p.quiet", { role: "status" });
  const count = (by = 0) => fill(tally, `${wholeNumber((answer.open -= by))} open · ${wholeNumber((answer.settled += by))} settled`);
  count();
  const pages = Math.ceil((settled ? answer.settled : answer.open) / SHOWN);
  const pageLink = (/** @type {number} */ to, /** @type {string} */ rel, /** @type {string} */ text) => el("a.button", { href: `#/agreement?${settled ? "settled&" : ""}page=${to}`, rel }, text);
  const stopBlind = () => (setCoder({ blind: false }), app.reload());
  const disputes = coder.blind ? el("p", null, "You are coding blind, so the coders' labels are hidden. ", button("Stop coding blind", stopBlind, { id: "unblind" })) : [
    el("ul.rows", null, answer.disagreements.map((turn) => disputeRow(app, turn, count))),
    el("p.control", null, number > 1 && pageLink(Math.max(1, Math.min(pages, number - 1)), "prev", "← Earlier"),
      !settled && pages > 1 && button("Show those still open", app.reload), number < pages && pageLink(number + 1, "next", "Later →")),
  ];
  fill(page, header, el(".two-columns.even", null,
    el(".stack", null, coder.blind ? el("p.notice", null, "The figures are hidden while you code blind, since they move with each label that you give.")
      : answer.dimensions.map((figures) => figureTable(figures, answer.dimensions.length > 1)),
      el("p.quiet", null, "Cohen's kappa compares two coders, and Krippendorff's alpha all of them: 0 is chance, and 1 is perfect. A 95% interval is given where there are enough conversations, and they differ.")),
    el("section.card", null, el("header", null, el("div", null, el("h2", null, settled ? "Settled disagreements" : "Disagreements to settle"), !coder.blind && tally),
      el("a", { href: settled ? "#/agreement" : "#/agreement?settled" }, settled ? "Show the open ones" : "Show the settled ones")), disputes)));
}
