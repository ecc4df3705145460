import { counted, el, fill, remember, twoPlaces, wholeNumber } from "../view/dom.js";
import { choice, field, get, pause } from "./api.js";
import { blindQuery, coder } from "./coder.js";

const PAGE = 100;
const ROLES = [["", "Anyone"], ["student", "Students"], ["teacher", "Teachers"], ["other", "Others"]];
const WAYS = [["q", "Words"], ["like", "Meaning"]];

const addressOf = (query) => `#/search?${new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""))}`;

export const moreLikeThis = (id, turn, filters) => el("a.more-like", { href: addressOf({ ...filters, like_conversation: id, like_turn: turn }) }, "More like this");

/** A long turn is cut so that what was found is near its start. */
function marked([first, ...rest]) {
  const start = !first.found && rest.length && first.text.length > 40 ? { text: `…${first.text.slice(-30).replace(/^\S{0,15}\s/, "")}` } : first;
  return [start, ...rest].map(({ text, found }) => (found ? el("mark", null, text) : text));
}

function matchRow(match, filters) {
  const q = match.pieces.find((piece) => piece.found)?.text;
  return el("li.found", null,
    el("a.moment-link.match", { href: `#/conversation/${match.id}?${new URLSearchParams({ turn: match.turn, ...(q && { q }) })}` },
      el("span.place", null, el("bdi.name", null, match.conversation), ` turn ${wholeNumber(match.turn)}`, match.likeness != null && ` · likeness ${twoPlaces(match.likeness)}`),
      el("span.quote", null, el("bdi.speaker", null, match.speaker), " ", el("bdi", null, marked(match.pieces)))),
    moreLikeThis(match.id, match.turn, filters));
}

/** A select whose every option stands for a pair of the query's parameters. */
function pairChoice(label, names, options, query, go) {
  const chosen = options.findIndex(([values]) => names.every((name, i) => String(values[i]) === query[name]));
  const all = [[[], "Any"], ...options];
  if (chosen < 0 && query[names[1]]) all.push([names.map((name) => query[name]), query[names[1]]]);
  return all.length > 1 && field(label, Object.assign(choice(all.map(([, text], i) => [i, text]), chosen < 0 && query[names[1]] ? all.length - 1 : chosen + 1,
    (i) => go(Object.fromEntries(names.map((name, n) => [name, all[i][0][n]])))), { name: names[1] }));
}

function searchForm(app, query, found) {
  const box = el("input", { type: "search", name: "text", value: query.like ?? query.q ?? "", autocomplete: "off", dir: "auto" });
  const way = Object.assign(choice(WAYS, query.like || found.like ? "like" : "q", () => box.value.trim() && go()), { name: "way" });
  function go(change) {
    const typed = box.value.trim();
    const asked = found.like && !typed ? {} : { q: null, like: null, like_conversation: null, like_turn: null, [way.value]: typed };
    location.hash = addressOf({ ...query, page: null, ...asked, ...change });
  }
  const { dimensions } = app.workspace;
  const codes = dimensions.flatMap((d, i) => d.classes.map(({ name }, k) => [[i, k], dimensions.length > 1 ? `${d.name}: ${name}` : name]));
  const values = Object.entries(found.attributes).flatMap(([name, list]) => list.map((value) => [[name, value], `${name}: ${value}`]));
  return el("form.card.stack.query", { role: "search", "aria-label": "Search options", onsubmit: (event) => (event.preventDefault(), go()) },
    el(".asked", null, field("Search for", box), field("By", way), el("button.primary", null, "Search")),
    el(".choices", null, field("Spoken by", Object.assign(choice(ROLES, query.role ?? "", (role) => go({ role })), { name: "role" })),
      pairChoice(coder.blind ? "Labelled by you" : "Labelled", ["dimension", "code"], codes, query, go), pairChoice("Attribute", ["attribute", "value"], values, query, go)),
    el("p.quiet", null, "By words, a phrase is found as you type it. Combine with ", el("code", null, "heat OR warm"), " and ", el("code", null, "air AND push"), "; ",
      el("code", null, '"ice"'), " is the whole word only, and ", el("code", null, "evapor*"), " the start of one. By meaning, type a sentence that a student might say."));
}

export async function showSearch(page, app, { params, signal }) {
  const query = Object.fromEntries([...params].filter(([, value]) => value.trim()));
  const { q, like, like_conversation: from, like_turn: _, page: asked, ...filters } = query;
  const empty = !q && !like && !from && !Object.keys(filters).length;
  let number = Math.min(1e6, Math.max(1, Math.floor(Number(asked)) || 1));
  const ask = () => get(`/search?${new URLSearchParams({ ...query, limit: PAGE, page: number, ...blindQuery() })}`, signal);
  document.querySelector("#search input").value = q ?? "";

  // The server embeds for a moment on each request, so asking again is what finishes a large workspace.
  let found = empty ? { matches: [], total: 0, attributes: {} } : await ask();
  while (found.pending > 0) {
    fill(page, el("p.waiting", { role: "status" }, `Reading for meaning, ${counted(found.pending, "conversation")} to go…`));
    await pause(100, signal);
    found = await ask();
  }
  const last = Math.max(1, Math.ceil(found.total / PAGE));
  if (number > last) {
    remember({ page: (number = last) });
    if (!empty) found = await ask();
  }

  const { total, matches } = found;
  const first = (number - 1) * PAGE + 1;
  const range = matches.length === 1 ? "this is the last" : `these are ${wholeNumber(first)} to ${wholeNumber(first + matches.length - 1)}`;
  const link = (to, text, rel) => el("a.button", { rel, href: addressOf({ ...query, page: to }) }, text);
  const instead = (text, change) => el("a.button", { href: addressOf({ ...filters, ...change }) }, text);
  const plain = q && !/["“”*]|\s(AND|OR)\s/.test(q);
  const title = found.like ? "More like this" : like ? ["Turns like “", el("bdi", null, like), "”"] : q ? ["Search for “", el("bdi", null, q), "”"] : "Search";
  fill(page, el(".column.stack", null,
    el("header.page", null, el("div", null, el("h1", null, title),
      found.like && el("blockquote.like", null, el("a", { href: `#/conversation/${found.like.id}?turn=${found.like.turn}` }, el("bdi", null, found.like.conversation), ` turn ${wholeNumber(found.like.turn)}`),
        " ", el("bdi.speaker", null, found.like.speaker), " ", el("bdi", null, found.like.text)),
      !empty && el("p.quiet", { role: "status" }, counted(total, "turn"), (like || from) && ", the most alike first", last > 1 && `; ${range}`))),
    searchForm(app, query, found),
    !empty && el("section.card.stack", null, total > 0 ? el("ol.moments", null, matches.map((match) => matchRow(match, filters))) : [
      el("p", null, "No turn fits this search."),
      plain && el("p.control", null, /\s/.test(q.trim()) && instead("Find the words in any order", { q: q.trim().split(/\s+/).join(" AND ") }), instead("Search by meaning", { like: q }))],
    last > 1 && el("p.control", null, number > 1 && link(number - 1, "← Previous", "prev"), el("span.quiet", null, `Page ${wholeNumber(number)} of ${wholeNumber(last)}`),
      number < last && link(number + 1, "Next →", "next")))));
}
