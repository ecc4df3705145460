import { counted, el, fill, highlighted, phrasePattern, wholeNumber } from "../view/dom.js";
import { get } from "./api.js";

const PAGE = 100;

/** A long turn is cut so that the match is near its start. */
function around(text, query) {
  const at = text.search(phrasePattern(query));
  return at > 40 ? `…${text.slice(at - 30).replace(/^\S{0,15}\s/, "")}` : text;
}

export async function showSearch(page, app, { params, signal }) {
  const q = params.get("q") ?? "";
  const number = Math.max(1, Math.floor(Number(params.get("page"))) || 1);
  const { total, matches } = await get(`/search?${new URLSearchParams({ q, limit: PAGE, page: number })}`, signal);
  document.querySelector("#search input").value = q;
  const shown = total > matches.length ? `, of which these are ${wholeNumber((number - 1) * PAGE + 1)} to ${wholeNumber((number - 1) * PAGE + matches.length)}` : "";
  const link = (to, text, rel) => el("a.button", { rel, href: `#/search?${new URLSearchParams({ q, page: to })}` }, text);
  fill(page, el(".column", null,
    el("header.page", null, el("div", null, el("h1", null, "Search for “", el("bdi", null, q), "”"), el("p.quiet", { role: "status" }, counted(total, "turn") + shown))),
    el("section.card", null, total === 0 ? el("p", null, "No turn holds those words. The search looks for the exact phrase, in any case.") :
      el("ol.moments", null, matches.map((match) => el("li", null,
        el("a.moment-link.match", { href: `#/conversation/${match.id}?${new URLSearchParams({ turn: match.turn, q })}` },
          el("span.place", null, el("bdi.name", null, match.conversation), ` turn ${wholeNumber(match.turn)}`),
          el("span.quote", null, el("bdi.speaker", null, match.speaker), " ", el("bdi", null, highlighted(around(match.text, q), q))))))),
    el("p.control", null, number > 1 && link(number - 1, "← Previous", "prev"), number * PAGE < total && link(number + 1, "Next →", "next")))));
}
