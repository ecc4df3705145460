import { showConversation } from "../view/conversation.js";
import { bar, button, el, fill, percent, remember } from "../view/dom.js";
import { call, choice, get, pause, problem } from "./api.js";
import { exportMenu } from "./exports.js";
import { codePicker } from "./codebook.js";
import { blindQuery, codeNames, coder, coderName, labelLine, SETTLED } from "./coder.js";
import { starsFor } from "./excerpts.js";
import { memoBox, saveCodes } from "./labels.js";
import { deleteConversations } from "./library.js";
import { isPhenomenon, phenomenonLine } from "./phenomenon.js";
import { GROUNDS } from "./people.js";
import { flush } from "./saving.js";
import { moreLikeThis } from "./search.js";
import { explanationView } from "./why.js";

function aboutLine({ id, speakers, attributes }) {
  const teachers = speakers.filter((speaker) => speaker.role === "teacher");
  return el("p.quiet.about", null,
    teachers.length ? ["Teacher: ", teachers.map((teacher, i) => [i > 0 && ", ", el("bdi", null, teacher.name), ` (${GROUNDS[teacher.ground]})`])] : "Nobody was taken for a teacher",
    Object.entries(attributes).filter(([name]) => !isPhenomenon(name)).map(([name, value]) => [" · ", el("bdi", null, `${name}: ${value}`)]), " ", el("a", { href: `#/change/${id}` }, "Change"));
}

/** Sets what the transcript shows beside a turn: its settled codes, or else each coder's. */
function tagTurn(turn, dimensions) {
  const given = (turn.labels ?? []).filter((label) => label.codes.length);
  const shown = given.filter((label) => label.coder === SETTLED || !given.some((other) => other.coder === SETTLED && other.dimension === label.dimension));
  turn.tags = shown.map((label) => ({ text: `${label.coder ? label.coder : "Label"}: ${codeNames(dimensions[label.dimension], label.codes)}`, none: label.codes.at(-1) === 0 }));
  if (turn.labels?.some((label) => label.memo)) turn.tags.push({ text: "memo", none: true });
}

export async function showReader(page, app, { id, params, signal }) {
  const { dimensions } = app.workspace;
  const path = `/conversations/${Number(id)}`;
  const rankedBy = params.get("code") ?? "";
  const load = () => get(`${path}?${new URLSearchParams({ code: rankedBy, ...blindQuery() })}`, signal);
  const conversation = await load();
  const star = await starsFor(conversation, signal);
  for (const turn of conversation.turns) tagTurn(turn, dimensions);
  const [foot, others, trouble, memo] = [el(".labels"), el("div"), el("div"), el("div")];
  const changes = [];
  let [shown, view, number, asking, taken] = [null, null, 0, null, 0];

  const covering = (turn) => dimensions.flatMap((d, i) => (d.role === "all" || d.role === turn.role || ownLabel(turn, i).codes.length ? [i] : []));
  const ownLabel = (turn, dimension) => turn.labels?.find((l) => l.coder === coder.name && l.dimension === dimension) ?? { coder: coder.name, dimension, codes: [], memo: "", version: 0 };
  const picker = codePicker({ onchoose: save });
  const placeOf = ({ turn }) => ({ id: conversation.id, revision: conversation.revision, turn });

  function take(turn, { saved, label = turn.label, change }) {
    taken++;
    if (change && change !== changes.at(-1)?.id) changes.push({ id: change, turn });
    turn.labels = [...(turn.labels ?? []).filter((l) => l.coder !== saved.coder || l.dimension !== saved.dimension), saved];
    turn.label = !coder.blind ? label : saved.codes.length && dimensions[saved.dimension].kind === "ladder" ? saved.codes.at(-1) : null;
    tagTurn(turn, dimensions);
    view.changed(turn.turn - 1);
    if (turn === shown) showLabels();
  }

  // A label shows only once it is stored.
  function whenStored(turn, request) {
    request.then((answer) => (fill(trouble), take(turn, answer)), (error) => {
      if (error.present) take(turn, { saved: error.present });
      fill(trouble, problem(error));
    });
  }

  function save(codes) {
    if (shown && covering(shown).includes(number)) whenStored(shown, saveCodes(app, placeOf(shown), ownLabel(shown, number), codes));
  }

  async function undo() {
    await flush();
    const last = changes.pop();
    if (!last) return;
    view.select(last.turn.turn - 1);
    whenStored(last.turn, call("POST", `/history/${last.id}/undo`));
  }

  function showLabels(anew) {
    const choices = covering(shown);
    if (!choices.includes(number)) number = choices[0] ?? number;
    const own = ownLabel(shown, number);
    picker.show(choices.length ? dimensions[number] : null, own.codes);
    const turn = shown;
    if (anew || !memo.contains(document.activeElement)) {
      fill(memo, choices.length > 0 && memoBox(app, placeOf(turn), own, (answer) => take(turn, answer), { placeholder: "Memo", title: `Kept as ${coderName(coder.name)}'s` }));
    }
    fill(others, choices.length > 1 && Object.assign(choice(choices.map((i) => [i, dimensions[i].name]), number, (value) => ((number = Number(value)), showLabels())), { ariaLabel: "Dimension" }),
      !choices.length && el("p.quiet", null, `The codebook has no codes for a ${shown.role}'s turns.`),
      (shown.labels ?? []).filter((l) => l.coder !== coder.name && (l.codes.length || l.memo)).map((l) => labelLine(dimensions, l)));
  }

  async function explain(turn, box, code) {
    asking?.abort();
    asking = new AbortController();
    const wanted = AbortSignal.any([asking.signal, signal]);
    const codes = conversation.codes.map((each, k) => ({ name: each.name, k: String(k), p: each.probability[turn.turn - 1] })).filter(({ p }) => p != null);
    const chosen = codes.find(({ k }) => k === code);
    const chips = codes.length > 1 && el("p.chips", { role: "group", "aria-label": "Explain a code" }, codes.map(({ name, k, p }) =>
      button([el("bdi", null, name), bar(p), percent(p)], () => explain(turn, box, k === code ? "" : k), { "aria-pressed": String(k === code), "data-code": k, title: `Why ${name}?` })));
    try {
      await pause(120, wanted); // Holding an arrow key down should not ask about every turn passed.
      fill(box, chips, explanationView(await get(`${path}/turns/${turn.turn}/explanation?code=${chosen?.k ?? ""}`, wanted), chosen?.name));
    } catch (error) {
      if (!wanted.aborted) fill(box, chips, problem(error));
    }
  }

  app.onreturn = async () => {
    const before = taken;
    const [now] = await Promise.all([load(), star.refresh()]);
    const outline = (c) => JSON.stringify([c.revision, c.name, c.attributes, c.speakers, c.turns.map((turn) => turn.text)]);
    if (outline(now) !== outline(conversation)) return app.reload();
    if (before !== taken) return app.onreturn();
    for (const [t, { labels, label }] of now.turns.entries()) tagTurn(Object.assign(conversation.turns[t], { labels, label }), dimensions);
    view.changed();
    if (shown) showLabels(true);
  };

  const remove = async () => (await deleteConversations(`“${conversation.name}”`, conversation.id)) && location.replace("#/");
  const rankings = [["", "Moments of reasoning"], ...conversation.codes.flatMap((code, k) => (code.probability.some((p) => p != null) ? [[k, `Moments of “${code.name}”`]] : []))];
  view = showConversation(page, conversation, app.workspace, {
    settings: app.settings, params, signal, star, about: [aboutLine(conversation), phenomenonLine(app, conversation)],
    actions: [
      rankings.length > 2 && Object.assign(choice(rankings, rankedBy, (code) => (remember({ code: code || null, from: null }), app.reload())), { ariaLabel: "Rank moments by", id: "rank-by" }),
      el("a.button", { href: `#/change/${conversation.id}`, id: "change" }, "Speakers, names and columns"),
      exportMenu(app.settings, { conversation: conversation.id, code: rankedBy }, () => view.moment()), button("Delete", remove),
    ],
    hints: [[["0–9"], "label"], [["Del"], "clear"], [["⌫"], "undo"]],
    keys: () => ({ Delete: () => save([]), Backspace: undo }),
    onSelect(turn) {
      if (turn !== shown) fill(trouble);
      if ((shown = turn)) showLabels(true);
    },
    details(turn) {
      const box = el(".explanation", null, el("p.waiting", null, "Working out why…"));
      explain(turn, box, rankedBy);
      return { body: [el("p", null, moreLikeThis(conversation.id, turn.turn)), box], foot: fill(foot, trouble, others, picker.node, memo) };
    },
  });
  picker.listen(page.querySelector(".transcript"), signal);
}
