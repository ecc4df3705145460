import { button, clamp, clock, counted, el, fill, keyHints, onKeys, percent, phrasePattern, remember, twoPlaces, wholeNumber } from "./dom.js";
import { episodeCard } from "./episodes.js";
import { findMoments, momentPlace, quotation, settingsFrom, strongestTurn, topControl, windowControl, windowMeans } from "./moments.js";
import { recordingPlayer } from "./recording.js";
import { speakerShares, tallySpeakers } from "./speakers.js";
import { timeline } from "./timeline.js";
import { transcriptList } from "./transcript.js";

function turnFacts(turn, legend, speakers) {
  const fact = (name, value) => el("div", null, el("dt", null, name), el("dd", null, value));
  const own = speakers.find((speaker) => speaker.name === turn.speaker).levels?.[turn.turn - 1];
  return el("dl.facts", null,
    turn.p_evidence != null && fact("Shows reasoning", percent(turn.p_evidence)),
    turn.predicted != null && fact("Classifier's class", legend.classes[turn.predicted].name),
    own != null && fact("Speaker reasoning", percent(clamp(own / 255, 0.001, 0.999))),
    turn.p_group != null && fact("Group reasoning", percent(turn.p_group)));
}

function turnFinder(turns, list, select, selected, query) {
  const tally = el("span.quiet", { role: "status" });
  let hits = [];
  const search = () => {
    const wanted = box.value.trim().toLowerCase();
    const pattern = phrasePattern(wanted);
    hits = wanted ? turns.filter((turn) => pattern.test(turn.text) || turn.speaker.toLowerCase() === wanted) : [];
    list.mark({ query: wanted });
    fill(tally, wanted && (hits.length ? counted(hits.length, "turn") : "Not found"));
    next.hidden = !hits.length;
  };
  const step = (by) => {
    if (!hits.length) return;
    const from = selected(); // A search of all transcripts opens at one of the hits, and Next goes on from there.
    const at = by > 0 ? Math.max(0, hits.findIndex((hit) => hit.turn - 1 > (from ?? -1))) : (hits.findLastIndex((hit) => hit.turn - 1 < (from ?? Infinity)) + hits.length) % hits.length;
    fill(tally, `${at + 1} of ${wholeNumber(hits.length)}`);
    select(hits[at].turn - 1);
  };
  const next = button("Next", () => step(1));
  const box = el("input", {
    type: "search", value: query, placeholder: "Find words or a speaker", "aria-label": "Find in this conversation",
    oninput() {
      search();
      remember({ q: box.value || null });
      if (hits.length) list.reveal(hits[0].turn - 1);
    },
    onkeydown: (event) => event.key === "Enter" && step(event.shiftKey ? -1 : 1),
  });
  search();
  return { box, node: el("span.control", null, tally, next, box) };
}

/**
 * Shows one conversation in `main`. `settings` holds the window and the number of moments, and is changed in place.
 * `params` may name a turn to select, or a moment's first turn (from), and a query (q).
 * The app adds `about` and `actions` for the heading, `onSelect(turn)`, `details(turn, page)` for the selected turn's panel, and `keys(selected, page)`.
 */
export function showConversation(main, conversation, legend, { settings, params, signal, about, actions, star, onSelect, details, keys, hints = [] }) {
  settingsFrom(params, settings);
  const { turns } = conversation;
  const speakers = tallySpeakers(conversation);
  const roles = new Map(conversation.members.map((member) => [member.name, member.role]));
  for (const turn of turns) turn.outsider = ["teacher", "other"].find((role) => role === roles.get(turn.speaker));
  for (const { episode, first_turn: first, last_turn: last } of conversation.episodes) for (const turn of turns.slice(first - 1, last)) turn.episode = episode;
  let [moments, selected, current] = [[], null, 0];

  const chart = timeline(conversation, legend, speakers, { onTurn: jump, onMoment: openMoment, signal });
  const list = transcriptList(turns, legend, { onSelect: (t) => (select(t, true), player.playFrom(t)), onSeen: chart.setSeen, signal });
  const player = recordingPlayer(conversation, list, { selected: () => selected, signal });
  const finder = turnFinder(turns, list, (t) => select(t), () => selected, params.get("q"));
  const why = el("section.why", { hidden: true, "aria-label": "Why this turn" });
  const momentList = el("ol.moments");
  const pane = el("section.card.transcript", null,
    el("header", null, el("h2", null, "Transcript"), player.chooser, finder.node), list.node, why,
    el("p.quiet.invitation", null, details ? "Choose a turn to see why, or to label it." : "Choose a turn to see its probabilities."),
    keyHints([[["↑", "↓"], "turn"], [["n", "p"], "moment"], [["/"], "find"], ...hints]));
  const page = {
    changed(t) {
      t == null ? list.mark({}) : list.refresh(t);
      chart.draw();
    },
    select: (t) => select(t, true),
    moment: () => current || 1,
  };

  function select(t, gently, explained = true) {
    selected = t == null ? null : clamp(t, 0, turns.length - 1);
    list.select(selected);
    chart.select(selected);
    remember({ turn: selected == null ? null : selected + 1, from: null });
    onSelect?.(turns[selected] ?? null);
    why.hidden = selected == null || !explained;
    if (!why.hidden) explain(turns[selected]);
    if (selected != null) list.reveal(selected, gently);
  }

  function explain(turn) {
    const { body, foot } = details?.(turn, page) ?? {};
    const close = button("Close", () => (select(selected, true, false), list.node.focus()), { class: "plain" });
    const title = body ? `Why turn ${wholeNumber(turn.turn)}?` : `Turn ${wholeNumber(turn.turn)}`;
    why.classList.toggle("tall", body != null);
    fill(why, el(".reasons", null, el("header", null, el("h3", null, title), close), turnFacts(turn, legend, speakers), body), foot);
    pane.scrollIntoView({ block: "nearest" });
  }

  function jump(t, explained) {
    select(t, false, explained);
    list.node.focus({ preventScroll: true });
    pane.scrollIntoView({ block: "nearest" });
  }

  function markMoment(moment) {
    current = moment.rank;
    for (const [i, item] of [...momentList.children].entries()) item.classList.toggle("current", i + 1 === current);
  }

  function openMoment(moment) {
    markMoment(moment);
    jump(moment.first_turn - 1, false); // A moment is for reading, so the panel leaves it the whole height.
    remember({ turn: null, from: moment.first_turn, moment: moment.first_turn });
  }

  function rank() {
    const means = windowMeans(turns.map((turn) => turn.signal), settings.window);
    moments = findMoments(turns, means, settings.top);
    current = 0;
    chart.setMoments(moments, means);
    list.mark({ moments });
    fill(momentList, moments.map((moment) => el("li", null, button([
      el("span.rank", null, moment.rank),
      el("span.place", null, momentPlace(moment)), el("span.score", null, `score ${twoPlaces(moment.score)}`),
      quotation(strongestTurn(turns, moment)),
    ], () => openMoment(moment), { class: "moment-link", "data-first": moment.first_turn }), star?.(moment))));
  }

  const change = (name) => (value) => {
    settings[name] = value;
    remember({ ...settings, moment: null });
    rank();
  };
  const length = turns[0].start == null || turns.at(-1).start == null ? "" : ` · ${clock((turns.at(-1).end ?? turns.at(-1).start) - turns[0].start)} long`;

  fill(main,
    el("header.page", null,
      el("div", null, el("a.back", { href: "#/" }, "← All conversations"), el("h1", { dir: "auto" }, conversation.name),
        el("p.quiet", null, `${counted(turns.length, "turn")} · ${counted(speakers.length, "speaker")}${length}`), about),
      el(".control", null, actions)),
    el(".conversation", null, el(".stage", null, player.node, chart.node),
      el("section.card.moment-card", null,
        el("header", null, el("h2", null, "Moments"), el("span.control", null, topControl(settings.top, change("top")), windowControl(settings.window, change("window")))), momentList),
      pane, turns[0].p_group != null && episodeCard(conversation, (episode) => jump(episode.first_turn - 1, false), star), speakerShares(speakers)));
  rank();

  const move = (by) => () => {
    select(selected == null ? 0 : selected + by, true);
    list.node.focus({ preventScroll: true });
  };
  const cycle = (by) => () => openMoment(moments[(Math.max(current, by < 0 ? 1 : 0) - 1 + by + moments.length) % moments.length]);
  onKeys(list.node, {
    Enter: move(0), ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(10), PageUp: move(-10), Home: () => select(0), End: () => select(turns.length),
  }, signal);
  onKeys(pane, keys?.(() => turns[selected], page) ?? {}, signal);
  onKeys(document, {
    j: move(1), k: move(-1), n: cycle(1), p: cycle(-1), Escape: () => select(selected, true, false),
    "/": () => finder.box.focus(), "+": () => chart.zoom(0.5), "-": () => chart.zoom(2),
  }, signal);

  const opened = moments.find((m) => m.first_turn === Number(params.get("moment")));
  if (opened) markMoment(opened);
  const wanted = Math.floor(Number(params.get("turn") ?? params.get("from")));
  const moment = params.has("from") && moments.find((m) => m.first_turn === wanted);
  if (moment) openMoment(moment);
  else if (wanted >= 1 && wanted <= turns.length) jump(wanted - 1);
  return page;
}
