import { button, el, twoPlaces } from "./dom.js";
import { momentPlace, quotation, strongestTurn } from "./moments.js";

/** @typedef {{episode: number, first_turn: number, last_turn: number, start: number | null, score: number, students: string[]}} Episode */

/**
 * The stretches in which the group reasons, with who takes part.
 * @param {{turns: object[], episodes: Episode[]}} conversation
 * @param {(episode: Episode) => void} onopen
 * @param {(episode: Episode) => Node} [star]
 */
export function episodeCard({ turns, episodes }, onopen, star) {
  const row = (/** @type {Episode} */ episode) => el("li", null, button([
    el("span.rank.episode", null, episode.episode),
    el("span.place", null, momentPlace(episode), episode.students.map((name, i) => [i ? ", " : " · ", el("bdi", null, name)])),
    el("span.score", null, `score ${twoPlaces(episode.score)}`), quotation(strongestTurn(turns, episode)),
  ], () => onopen(episode), { class: "moment-link" }), star?.(episode));
  return el("section.card.episodes", null, el("h2", null, "Episodes"),
    el("p.quiet", null, episodes.length ? "Stretches in which the group is more likely reasoning than not. Whoever reasons most is named first."
      : "In no stretch is the group more likely reasoning than not."),
    el("ol", null, episodes.map(row)));
}
