import { el, signed } from "../view/dom.js";

/**
 * Text with its words shaded by weight. Pieces are {text, weight?}; `floor` keeps small weights pale
 * even when they are the largest. The underline repeats the sign for those who cannot tell the hues.
 */
export function weightedText(pieces, floor, describe) {
  const largest = pieces.reduce((most, piece) => Math.max(most, Math.abs(piece.weight ?? 0)), floor);
  return el("p.weighted", { dir: "auto" }, pieces.map((piece) => {
    if (piece.weight == null) return piece.text;
    const strength = Math.abs(piece.weight) / largest;
    const [hue, side] = piece.weight < 0 ? ["230 130 0", "against"] : ["40 140 220", "toward"];
    const style = { background: `rgb(${hue} / ${0.55 * strength})` };
    return el(strength > 0.25 ? `span.word.${side}` : "span.word", { title: describe(piece), style, "data-flag": piece.unseen ? "new" : piece.rare && "rare" }, piece.text);
  }));
}

export function weightKey(toward, against) {
  return el("p.legend", null, el("span.word.toward.sample", null, toward), against && el("span.word.against.sample", null, against));
}

function pushes(title, terms) {
  const largest = terms.reduce((most, term) => Math.max(most, Math.abs(term.log_odds)), 2);
  const row = (term) => el("li", null,
    el("span", null, term.name, term.detail && el("span.quiet", null, ` · ${term.detail}`)),
    el("span.push", { "aria-hidden": "true" }, el(term.log_odds < 0 ? "span.against" : "span.toward", { style: { width: `${(50 * Math.abs(term.log_odds)) / largest}%` } })),
    el("span.amount", null, signed(term.log_odds)));
  return terms.length > 0 && [el("h4", null, title), el("ul.pushes", null, terms.map(row))];
}

export function explanationView({ words, evidence_terms: evidence, state_terms: state }, code) {
  const subject = code ? `“${code}”` : "reasoning";
  return [
    words.length > 0 && [
      weightedText(words, 0.25, (word) => signed(word.weight)),
      weightKey(`points to ${subject}`, "points away"),
    ],
    pushes("What the classifier weighed", evidence),
    pushes("What moved the states", state),
    el("p.quiet", null, `Figures are log odds: + favours ${subject}, and +0.7 doubles its odds.`),
  ];
}
