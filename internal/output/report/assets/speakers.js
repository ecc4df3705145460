import { bar, dataTable, el, levels, percent, wholeNumber } from "./dom.js";

/** Each member's turns, words and expected number of reasoning turns, the most talkative first. */
export function tallySpeakers({ members, turns }) {
  const tallies = new Map(members.map((member) => [member.name, { ...member, turns: 0, words: 0, evidence: 0 }]));
  for (const turn of turns) {
    const tally = tallies.get(turn.speaker);
    tally.turns++;
    tally.words += turn.text.split(/\s+/).length;
    tally.evidence += turn.p_evidence ?? (tally.levels ??= levels(tally.reasoning))[turn.turn - 1] / 255;
  }
  return [...tallies.values()].sort((a, b) => b.words - a.words);
}

export function speakerShares(speakers) {
  const total = (field) => speakers.reduce((sum, speaker) => sum + (speaker.role === "other" ? 0 : speaker[field]), 0);
  const [words, evidence] = [total("words"), total("evidence")];
  const share = (part, whole, kind) => (whole > 0 ? el("span.share", null, bar(part / whole, kind), percent(part / whole)) : "–");
  return el("section.card.speakers", null,
    el("h2", null, "Who talks, and who reasons"),
    dataTable(["Speaker", "Turns", "Share of the talk", "Share of the reasoning"], speakers.map((speaker) => [
      [el("bdi", null, speaker.name), ["teacher", "other"].includes(speaker.role) && [" ", el("span.tag", null, speaker.role)]], wholeNumber(speaker.turns), share(speaker.words, speaker.role === "other" ? 0 : words, "talk"), share(speaker.evidence, evidence),
    ])),
    el("p.quiet", null, "Talk is counted in words. Reasoning is the model's estimate, added up over each speaker's own turns."));
}
