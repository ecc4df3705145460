import { bar, clock, el, fill, highlighted, percent } from "./dom.js";

// Turns are built a chunk at a time as they near the screen, so a long lesson opens at once.
const CHUNK = 40;
const TURN_PIXELS = 64;
const MOST_PIXELS = 15e6; // Browsers cannot scroll anything much taller.

/** The scrolling list of turns. Turns are counted from 0 in its methods and callbacks. */
export function transcriptList(turns, legend, { onSelect, onSeen, signal }) {
  const state = { selected: null, playing: null, moments: [], query: "" };
  const guess = Math.min(TURN_PIXELS, MOST_PIXELS / turns.length);
  const chunks = Array.from({ length: Math.ceil(turns.length / CHUNK) }, (_, c) =>
    el("div", { role: "presentation", "data-chunk": c, style: { height: `${guess * Math.min(CHUNK, turns.length - c * CHUNK)}px` } }));
  const node = el(".turns", { role: "listbox", tabindex: 0, "aria-label": "Turns" }, chunks);
  const rows = new Map();

  function turnRow(t) {
    const turn = turns[t];
    const moment = state.moments.find((m) => turn.turn >= m.first_turn && turn.turn <= m.last_turn);
    const row = el(moment ? ".turn.in-moment" : ".turn", {
      id: `turn-${turn.turn}`, role: "option", "data-turn": t, "aria-selected": String(t === state.selected),
      "aria-current": String(t === state.playing), "aria-posinset": turn.turn, "aria-setsize": turns.length,
    },
    el(turn.episode ? "span.number.in-episode" : "span.number", null, turn.turn, el("br"), clock(turn.start)),
    el("div", null,
      el(".meta", null, el("bdi.speaker", null, turn.speaker), turn.outsider && el("span.tag", null, turn.outsider),
        turn.episode && turn.episode !== turns[t - 1]?.episode && el("span.tag.episode", null, `Episode ${turn.episode}`),
        moment?.first_turn === turn.turn && el("span.tag.moment", null, `Moment ${moment.rank}`),
        turn.tags?.map(({ text, none }) => el(none ? "span.tag.label.none" : "span.tag.label", null, text)),
        !turn.tags && turn.label != null && el(turn.label ? "span.tag.label" : "span.tag.label.none", null, `Label: ${legend.label_classes[turn.label].name}`),
        turn.p_evidence != null && !(turn.outsider && turn.p_evidence === 0) && el("span.evidence", { title: "How likely it is that this turn shows reasoning" }, bar(turn.p_evidence), percent(turn.p_evidence))),
      el("p", { dir: "auto" }, highlighted(turn.text, state.query))));
    rows.set(t, row);
    return row;
  }

  function build(c) {
    if (!chunks[c] || chunks[c].firstChild) return;
    const above = chunks[c].offsetTop + chunks[c].offsetHeight <= node.scrollTop;
    const [before, scrolled] = [chunks[c].offsetHeight, node.scrollTop];
    fill(chunks[c], turns.slice(c * CHUNK, (c + 1) * CHUNK).map((turn) => turnRow(turn.turn - 1)));
    chunks[c].style.height = "";
    if (above) node.scrollTop = scrolled + chunks[c].offsetHeight - before;
  }

  function release(c) {
    if (!chunks[c].firstChild || c === Math.floor((state.selected ?? -1) / CHUNK)) return;
    chunks[c].style.height = `${chunks[c].getBoundingClientRect().height}px`;
    fill(chunks[c]);
    for (let t = c * CHUNK; t < (c + 1) * CHUNK; t++) rows.delete(t);
  }

  function reportSeen() {
    const [top, bottom] = [node.scrollTop, node.scrollTop + node.clientHeight];
    const seen = [...rows].filter(([, row]) => row.offsetTop + row.offsetHeight > top && row.offsetTop < bottom).map(([t]) => t);
    if (seen.length) onSeen(Math.min(...seen), Math.max(...seen));
  }

  const nearby = new IntersectionObserver((entries) => {
    for (const entry of entries) (entry.isIntersecting ? build : release)(Number(entry.target.dataset.chunk));
    reportSeen();
  }, { root: node, rootMargin: "1200px 0px" });
  for (const chunk of chunks) nearby.observe(chunk);
  signal.addEventListener("abort", () => nearby.disconnect());
  node.addEventListener("scroll", reportSeen, { passive: true });
  node.addEventListener("click", (event) => {
    const row = event.target.closest(".turn");
    if (row) onSelect(Number(row.dataset.turn));
  });

  const refresh = (t) => rows.get(t)?.replaceWith(turnRow(t));

  return {
    node, refresh,
    /** Changes the moments or the query that are marked. */
    mark(marks) {
      Object.assign(state, marks);
      for (const t of [...rows.keys()]) refresh(t);
    },
    select(t) {
      rows.get(state.selected)?.setAttribute("aria-selected", "false");
      state.selected = t;
      rows.get(t)?.setAttribute("aria-selected", "true");
      if (t == null) node.removeAttribute("aria-activedescendant");
      else node.setAttribute("aria-activedescendant", `turn-${t + 1}`);
    },
    setPlaying(t) {
      rows.get(state.playing)?.setAttribute("aria-current", "false");
      rows.get((state.playing = t))?.setAttribute("aria-current", "true");
    },
    /** Scrolls a turn to the top, or with `gently` only as far as needed to show it. */
    reveal(t, gently) {
      for (const step of [-1, 0, 1]) build(Math.floor(t / CHUNK) + step);
      const row = rows.get(t);
      const lowest = row.offsetTop + row.offsetHeight - node.clientHeight;
      node.scrollTop = gently ? Math.min(row.offsetTop, Math.max(lowest, node.scrollTop)) : row.offsetTop;
      const below = row.querySelector("mark")?.getBoundingClientRect().bottom - node.getBoundingClientRect().bottom;
      if (below > 0) node.scrollTop += below + node.clientHeight / 3;
    },
  };
}
