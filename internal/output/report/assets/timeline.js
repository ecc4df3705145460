import { darkScheme, paintChart } from "./chart.js";
import { button, clamp, clock, el, fill, levels, percent, wholeNumber } from "./dom.js";
import { momentPlace, quotation } from "./moments.js";

const LANES_AT_FIRST = 30;
const FEWEST_TURNS_SHOWN = 20;

function timelineRows(conversation, legend, speakers, means) {
  const { turns } = conversation;
  const highest = means.reduce((a, b) => Math.max(a, b), 1e-9);
  const middle = Math.floor((turns.length - means.length) / 2);
  const rows = [{
    kind: "curve", name: "Moment score", height: 40, gap: 6,
    help: `The average signal of the turns around each point. The highest here is ${highest.toFixed(2)}.`,
    value: (t) => (means[t - middle] == null ? -1 : Math.max(0, means[t - middle]) / highest),
  }];
  if (turns[0].p_group != null) {
    rows.push({ kind: "area", name: "Group", height: 40, gap: 10, help: "How likely it is that the group is reasoning, from 0 to 100%.", value: (t) => turns[t].p_group });
  }
  if (conversation.episodes.length) {
    rows.at(-1).gap = 3;
    rows.push({ kind: "bars", paint: "model", name: "Episodes", height: 12, gap: 10, help: "Where the group is more likely reasoning than not.", value: (t) => (turns[t].episode ? 1 : -1) });
  }
  for (const speaker of speakers) {
    speaker.levels ??= levels(speaker.reasoning);
    rows.push({
      kind: "lane", name: speaker.name, help: speaker.name, height: speakers.length > 10 ? 13 : 22, gap: speakers.length > 10 ? 1 : 3,
      value: (t) => speaker.levels[t] / 255, speaks: (t) => turns[t].speaker === speaker.name,
    });
  }
  rows.at(-1).gap = 10;
  if (turns[0].p_evidence != null) {
    rows.push({ kind: "bars", paint: "model", name: "Classifier", height: 28, gap: 4, help: "How likely it is that the turn itself shows reasoning.", value: (t) => turns[t].p_evidence });
  }
  if (turns.some((turn) => turn.label != null)) {
    const top = legend.label_classes.length - 1;
    rows.push({
      kind: "bars", paint: "ink", name: "Labels", height: 28, gap: 4, help: "Taller is a higher class; grey is no evidence; blank is not labelled.",
      value: (t) => (turns[t].label == null ? -1 : turns[t].label && 0.3 + (0.7 * turns[t].label) / top),
    });
  }
  let y = 4;
  for (const row of rows) [row.y, y] = [y, y + row.height + row.gap];
  return { rows, height: y + 18 };
}

function timelineKey() {
  const item = (kind, text) => el("span", null, el(`span.swatch.${kind}`), text);
  return el("p.legend", null, item("moment", "a moment"), item("reasons", "speaks, likely reasoning"), item("tick", "speaks"),
    item("listens", "silent, likely reasoning"), item("seen", "shown in the transcript"));
}

/** The timeline of one conversation. Turns are counted from 0 in its methods and in onTurn. */
export function timeline(conversation, legend, speakers, { onTurn, onMoment, signal }) {
  const { turns } = conversation;
  const shown = { first: 0, count: turns.length, lanes: LANES_AT_FIRST, selected: null, seen: [0, 0], moments: [], means: null, rows: [] };

  const canvas = el("canvas", { role: "img", "aria-label": "Timeline of reasoning. The moments, the transcript and the table of speakers give the same in words." });
  const [names, flags, seen, cursor] = [".lane-names", ".flags", ".seen-band", ".cursor"].map((spec) => el(spec));
  const tip = el(".tip", { hidden: true });
  const plot = el(".plot", null, canvas, seen, cursor);
  const pan = el("input.pan", { type: "range", min: 0, "aria-label": "First turn shown", oninput: () => look(Number(pan.value), shown.count) });
  const zoomIn = button("Zoom in", () => zoom(0.5));
  const zoomOut = button("Zoom out", () => zoom(2));
  const everyone = speakers.length > LANES_AT_FIRST && button(`Show all ${speakers.length} speakers`, () => {
    shown.lanes = speakers.length;
    everyone.remove();
    draw();
  });
  const node = el("section.card.timeline", null,
    el("header", null, el("h2", null, "Timeline"), el("span.control", null, everyone, zoomOut, zoomIn)),
    el(".chart", null, el("span"), flags, names, plot, el("span"), pan, tip), timelineKey());

  const across = (t) => `${(100 * (t - shown.first)) / shown.count}%`;

  function draw() {
    if (!shown.means || !plot.clientWidth) return;
    const { rows, height } = timelineRows(conversation, legend, speakers.slice(0, shown.lanes), shown.means);
    shown.rows = rows;
    paintChart(canvas, { ...shown, width: plot.clientWidth, height });
    fill(names, rows.map((row) => el(`span.${row.kind}`, { title: row.help, style: { top: `${row.y}px`, lineHeight: `${row.height}px` } }, el("bdi", null, row.name))),
      el("span.axis", null, "turn"));
    const middle = (m) => (m.first_turn - 1 + m.last_turn) / 2;
    const visible = shown.moments.filter((m) => middle(m) >= shown.first && middle(m) <= shown.first + shown.count);
    fill(flags, visible.reverse().map((m) => button(m.rank, () => onMoment(m), {
      class: "rank", tabindex: -1, "aria-label": `Moment ${m.rank}`, title: momentPlace(m), style: { left: across(middle(m)) },
    })));
    zoomIn.disabled = shown.count <= FEWEST_TURNS_SHOWN;
    zoomOut.disabled = pan.hidden = shown.count === turns.length;
    Object.assign(pan, { max: turns.length - shown.count, value: shown.first });
    placeMarks();
  }

  function placeMarks() {
    Object.assign(seen.style, { left: across(shown.seen[0]), width: across(shown.first + shown.seen[1] - shown.seen[0] + 1) });
    cursor.hidden = shown.selected == null;
    cursor.style.left = across(shown.selected + 0.5);
  }

  function look(first, count) {
    shown.count = count;
    shown.first = clamp(Math.round(first), 0, turns.length - count);
    draw();
  }

  function zoom(factor) {
    const count = Math.min(turns.length, Math.max(FEWEST_TURNS_SHOWN, Math.ceil(shown.count * factor)));
    look((shown.selected ?? shown.first + shown.count / 2) - count / 2, count);
  }

  const turnAt = (event) => shown.first + clamp(Math.floor((event.offsetX / canvas.clientWidth) * shown.count), 0, shown.count - 1);
  canvas.addEventListener("click", (event) => onTurn(turnAt(event)));
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("pointermove", (event) => {
    const t = turnAt(event);
    const row = shown.rows.find((r) => event.offsetY >= r.y && event.offsetY < r.y + r.height + r.gap);
    const reading = (row?.kind === "lane" || row?.kind === "area") && el("span", null, el("bdi", null, row.name), `: ${percent(row.value(t))} likely reasoning`);
    fill(tip, el("span.quiet", null, `Turn ${wholeNumber(t + 1)} ${clock(turns[t].start)}`), reading, quotation(turns[t]));
    tip.hidden = false;
    const left = clamp(plot.offsetLeft + event.offsetX - tip.offsetWidth / 2, 0, plot.offsetLeft + plot.clientWidth - tip.offsetWidth);
    Object.assign(tip.style, { left: `${left}px`, top: `${plot.offsetTop + event.offsetY + 20}px` });
  });

  let drawnWidth = 0;
  const resized = new ResizeObserver(() => {
    if (plot.clientWidth === drawnWidth) return;
    drawnWidth = plot.clientWidth;
    requestAnimationFrame(draw);
  });
  resized.observe(plot);
  darkScheme.addEventListener("change", draw, { signal });
  signal.addEventListener("abort", () => resized.disconnect());

  return {
    node, draw, zoom,
    setMoments(moments, means) {
      Object.assign(shown, { moments, means });
      draw();
    },
    setSeen(first, last) {
      shown.seen = [first, last];
      placeMarks();
    },
    select(t) {
      shown.selected = t;
      if (t != null && (t < shown.first || t >= shown.first + shown.count)) look(t - shown.count / 2, shown.count);
      placeMarks();
    },
  };
}
