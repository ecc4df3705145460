import { button, counted, el, fill, percent, remember, wholeNumber } from "./dom.js";
import { codeTitle, intervalText, sequencePlot } from "./intervals.js";

/**
 * @typedef {{before: string, after: string, lag: number, before_role: string, after_role: string, n: number, share: number | null,
 *   base: number | null, interval: [number, number] | null, method: "labels" | "model", exchanges: [number, number][]}} Sequence
 * @typedef {{name: string, turns: {turn: number, speaker: string, text: string}[]}} Talk
 * @typedef {(id: number) => Talk | null | Promise<Talk>} LoadTalk Gives null for a transcript that is not at hand.
 */

const EXCHANGES_AT_ONCE = 5;

/** @param {Sequence} s @param {[number, number]} exchange @param {LoadTalk} loadTalk */
async function exchangeItem(s, [id, turn], loadTalk) {
  const talk = await loadTalk(id);
  if (!talk) return el("li.quiet", null, `Turn ${turn} of a conversation that this report had no room for.`);
  return el("li", null, el("a", { href: `#/conversation/${id}?turn=${turn}` }, el("bdi", null, talk.name), `, turn ${turn}`),
    talk.turns.slice(turn - 1, turn + s.lag).map(({ speaker, text }) => el("p", { dir: "auto" }, el("strong", null, speaker), " ", text)));
}

/** @param {Sequence} s @param {LoadTalk} loadTalk */
function exchangeList(s, loadTalk) {
  const list = el("ol");
  let shown = 0;
  const more = button("Show more", showMore, { class: "more" });
  async function showMore() {
    const next = s.exchanges.slice(shown, (shown += EXCHANGES_AT_ONCE));
    more.hidden = shown >= s.exchanges.length;
    list.append(...await Promise.all(next.map((exchange) => exchangeItem(s, exchange, loadTalk))));
  }
  showMore();
  const hits = Math.round((s.share ?? 0) * s.n);
  return el(".exchanges", null, el("h3", null, el("bdi", null, codeTitle(s.before)), ", then ", el("bdi", null, codeTitle(s.after))),
    el("p.quiet", null, `${percent(s.share)} of ${counted(s.n, "turn")}`, s.interval && ` (95% interval ${intervalText(s.interval)})`, `, against ${percent(s.base)} after other turns. `,
      s.method === "model" && "Where a turn has no label, this is the model's guess. ",
      !s.exchanges.length ? "There is no exchange to show." : s.exchanges.length < hits && `These are the first ${s.exchanges.length}.`),
    list, more);
}

/** @param {import("./findings.js").Findings} found @param {URLSearchParams} params @param {LoadTalk} loadTalk */
export function sequenceCard({ sequences, cluster }, params, loadTalk) {
  const seen = sequences.filter((s) => s.n > 0);
  if (!seen.length) return null;
  /** @param {"before" | "after"} side @param {boolean} teachersFirst */
  const codes = (side, teachersFirst) => {
    const place = (/** @type {Sequence} */ s) => Number((s[`${side}_role`] === "teacher") !== teachersFirst);
    return [...new Set(seen.toSorted((a, b) => place(a) - place(b)).map((s) => s[side]))];
  };
  const [befores, afters, body] = [codes("before", true), codes("after", false), el(".comparison")];
  const lag = /** @type {HTMLSelectElement} */ (el("select", { "aria-label": "Lag", onchange: () => show() },
    ["the next turn", "2 turns later", "3 turns later"].map((name, i) => el("option", { value: i + 1, selected: String(i + 1) === params.get("lag") }, name))));
  let chosen = { before: params.get("before"), after: afters.find((code) => code === params.get("after")) ?? afters[0] };

  function show() {
    const find = (/** @type {string | null} */ before, /** @type {string} */ after) => seen.find((s) => s.before === before && s.after === after && s.lag === Number(lag.value));
    const open = find(chosen.before, chosen.after);
    const cell = (/** @type {Sequence | undefined} */ s) => el("td", null, !s ? "–" : button([percent(s.share), el("small", null, `of ${wholeNumber(s.n)}`)], () => {
      chosen = { before: s.before, after: s.after };
      remember({ ...chosen, lag: lag.value });
      show();
      /** @type {HTMLElement} */ (body.querySelector("[aria-pressed=true]")).focus({ preventScroll: true });
      body.querySelector(".exchanges")?.scrollIntoView({ block: "nearest" });
    }, {
      class: s.method === "model" && "guess", "aria-pressed": String(s === open), title: `${percent(s.base)} after other turns`,
      style: { background: `color-mix(in srgb, var(--blue) ${Math.round(55 * (s.share ?? 0))}%, transparent)` },
    }));
    const column = befores.flatMap((before) => find(before, chosen.after) ?? []);
    fill(body,
      el(".scroll-x", null, el("table.sequences", null,
        el("thead", null, el("tr", null, el("th", { scope: "col" }, "After this ↓ comes this →"), afters.map((code) => el("th", { scope: "col" }, el("bdi", null, codeTitle(code)))))),
        el("tbody", null, befores.map((before) => el("tr", null, el("th", { scope: "row" }, el("bdi", null, codeTitle(before))), afters.map((after) => cell(find(before, after)))))))),
      el("p.quiet", null, "Each cell is a share of the later turns that its column could apply to. Choose one to read its exchanges. What comes first need not be the cause.",
        seen.some((s) => s.method === "model") && " Figures in italics rest on the model's guesses, and have no interval.",
        column.some((s) => s.interval) && ` The intervals are by ${cluster}.`),
      el(".pair", null, column.length > 0 && sequencePlot(column), open && exchangeList(open, loadTalk)));
  }
  show();
  return el("section.card", null, el("header", null, el("h2", null, "What comes before it?"), el("span.control", null, "Look at", lag)), body);
}
