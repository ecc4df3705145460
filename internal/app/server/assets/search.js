import { counted, el, fill, highlighted, wholeNumber } from "../view/dom.js";
import { get } from "./api.js";

/** A long turn is cut so that the match is near its start. */
function around(text, query) {
  const at = text.toLowerCase().indexOf(query.toLowerCase());
  return at > 120 ? `…${text.slice(at - 80)}` : text;
}

export async function showSearch(page, app, { params, signal }) {
  const q = params.get("q") ?? "";
  const { total, matches } = await get(`/search?${new URLSearchParams({ q })}`, signal);
  const shown = total > matches.length ? `, of which the first ${wholeNumber(matches.length)} are shown` : "";
  fill(page, el(".column", null,
    el("header.page", null, el("div", null, el("h1", null, "Search for “", el("bdi", null, q), "”"), el("p.quiet", { role: "status" }, counted(total, "turn") + shown))),
    el("section.card", null, total === 0 ? el("p", null, "No turn holds those words. The search looks for the exact phrase, in any case.") :
      el("ol.moments", null, matches.map((match) => el("li", null,
        el("a.moment-link.match", { href: `#/conversation/${match.id}?${new URLSearchParams({ turn: match.turn, q })}` },
          el("span.place", null, el("bdi.name", null, match.conversation), ` turn ${wholeNumber(match.turn)}`),
          el("span.quote", null, el("bdi.speaker", null, match.speaker), " ", el("bdi", null, highlighted(around(match.text, q), q))))))))));
}
