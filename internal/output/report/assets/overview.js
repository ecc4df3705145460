import { addressParams, button, counted, dataTable, el, fill, levels, percent, remember, twoPlaces, wholeNumber } from "./dom.js";
import { momentPlace, quotation } from "./moments.js";

/** A list that grows on request, so that ten thousand rows cost no more than the first few. */
function growing(container, items, step, render, param) {
  let shown = 0;
  const more = button("", () => (grow(step), remember({ [param]: shown })), { class: "more" });
  const grow = (by) => {
    container.append(...items.slice(shown, shown + by).map((item, i) => render(item, shown + i)));
    shown += by;
    more.hidden = shown >= items.length;
    fill(more, `Show more (${wholeNumber(Math.max(0, items.length - shown))} left)`);
  };
  grow(Math.max(step, Math.floor(Number(addressParams().get(param))) || 0));
  return more;
}

function sparkline(row, highest) {
  const shape = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const values = [...levels(row.profile)];
  const steps = values.map((value, i) => `V${24 - (23 * value) / highest}H${(100 * (i + 1)) / values.length}`);
  const { first_turn: first, last_turn: last } = row.best;
  return fill(shape("svg", { class: "spark", viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": "true" }),
    shape("rect", { x: (100 * (first - 1)) / row.turns, width: Math.max(1, (100 * (last - first + 1)) / row.turns), height: 24 }),
    shape("path", { d: `M0 24${steps.join("")}V24Z` }));
}

const OVERVIEW_COLUMNS = [
  { name: "Conversation", key: (row) => row.name },
  { name: "Start to end" },
  { name: "Best moment", key: (row, size) => (row.best?.score ?? -4) - (row.turns < size ? 2 : 0), show: (row) => twoPlaces(row.best?.score) },
  { name: "Average", key: (row) => row.mean_signal ?? -1, show: (row) => twoPlaces(row.mean_signal) },
  { name: "Turns", key: (row) => row.turns, show: (row) => wholeNumber(row.turns) },
  { name: "Speakers", key: (row) => row.speakers, show: (row) => row.speakers },
  { name: "Labelled", key: (row) => row.labelled_share ?? 0, show: (row) => (row.labelled_share ? percent(row.labelled_share) : "–") },
];

function conversationTable(rows, size, { canOpen, rowAction }) {
  const highest = rows.reduce((most, row) => Math.max(most, ...levels(row.profile)), 1);
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const [body, foot, params] = [el("tbody"), el("div"), addressParams()];
  const filter = el("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter conversations by name", value: params.get("filter"),
    hidden: rows.length < 9 && !params.has("filter"), oninput: () => (remember({ filter: filter.value || null }), list()) });
  const order = { column: OVERVIEW_COLUMNS.find((column) => column.key && column.name === params.get("sort")) ?? OVERVIEW_COLUMNS[2], ascending: params.has("up") };
  const headings = OVERVIEW_COLUMNS.map((column) => el("th", { scope: "col" }, !column.key ? column.name : button(column.name, () => {
    order.ascending = order.column === column ? !order.ascending : column === OVERVIEW_COLUMNS[0];
    order.column = column;
    remember({ sort: column.name, up: order.ascending ? "" : null });
    list();
  }, { class: "sort" })));

  const tableRow = (row) => el("tr", null,
    el("th", { scope: "row" }, canOpen(row.id) && row.best ? el("a", { href: `#/conversation/${row.id}`, dir: "auto" }, row.name) : el("bdi", null, row.name),
      row.example && el("span.tag", null, "example"), row.opening && el("bdi.quiet.opening", null, row.opening)),
    row.best ? el("td", null, sparkline(row, highest)) : el("td.quiet", null, row.problem ?? "Analysing…"),
    OVERVIEW_COLUMNS.slice(2).map((column) => el("td.figure", null, column.show(row))),
    rowAction && el("td", null, rowAction(row)));

  function list() {
    const { column, ascending } = order;
    const compare = column === OVERVIEW_COLUMNS[0] ? byName : (a, b) => a - b;
    const wanted = filter.value.trim().toLowerCase();
    const kept = rows.filter((row) => row.name.toLowerCase().includes(wanted));
    kept.sort((a, b) => (ascending ? 1 : -1) * compare(column.key(a, size), column.key(b, size)));
    for (const [i, heading] of headings.entries()) {
      heading.setAttribute("aria-sort", OVERVIEW_COLUMNS[i] !== column ? "none" : ascending ? "ascending" : "descending");
    }
    fill(foot, growing(fill(body), kept, 50, tableRow, "rows"), !kept.length && el("p.quiet", null, "No conversation has that in its name."));
  }
  list();
  return el("section.card", null, el("header", null, el("h2", null, "Conversations"), filter),
    el(".scroll-x", null, el("table.ranking", null, el("thead", null, el("tr", null, headings, rowAction && el("td"))), body)), foot,
    rows.some((row) => row.turns < size) && el("p.quiet", null, `Conversations of fewer than ${size} turns are ranked last, since so few turns can score high by chance.`));
}

function bestMoments({ moments, window: size, top, ranked_by: code }, canOpen) {
  const list = el("ol.moments");
  const more = growing(list, moments, 6, (moment, i) => el("li", null,
    el(canOpen(moment.id) ? "a.moment-link" : ".moment-link", { href: canOpen(moment.id) && `#/conversation/${moment.id}?window=${size}&top=${top}&from=${moment.first_turn}` },
      el("span.rank", null, i + 1), el("span.place", null, el("bdi.name", null, moment.conversation), " ", momentPlace(moment)),
      el("span.score", null, `score ${twoPlaces(moment.score)}`), quotation(moment.strongest))), "moments");
  return el("section.card", null, el("h2", null, "Moments to read first"),
    el("p.quiet", null, `Stretches of ${counted(size, "turn")} where ${code ? `“${code}”` : "reasoning"} is most likely, scored from 0 to 1, and at most ${top} from one conversation. Each shows its strongest turn.`), list, more);
}

export function corpusSize(rows) {
  return `${counted(rows.length, "conversation")} · ${counted(rows.reduce((sum, row) => sum + row.turns, 0), "turn")}`;
}

/** The ranked moments and conversations of a corpus. */
export function overviewPanels(overview, { canOpen = () => true, rowAction } = {}) {
  return el(".overview", null, bestMoments(overview, canOpen), conversationTable(overview.conversations, overview.window, { canOpen, rowAction }));
}

export function metricTables(tables) {
  return tables.map((table) => el("section.metric", null,
    el("h3", null, table.title), table.rows?.length > 0 && dataTable(table.header, table.rows), table.notes?.map((note) => el("p.quiet", null, note))));
}

export function notice(text) {
  return text && el("p.notice", { role: "note" }, text);
}
