import { button, clock, el, fill } from "./dom.js";

/** @typedef {{turn: number, start: number | null}} TimedTurn */
/** @typedef {{node: HTMLElement, setPlaying: (t: number | null) => void, reveal: (t: number, gently: boolean) => void}} TurnList */
/** @typedef {{file: File, offset: number, position: number}} Recording */

/**
 * What was chosen for each conversation, until the page is closed. A File is only a handle on the user's own.
 * @type {Map<string, Recording>}
 */
const chosenRecordings = new Map();

/** Seeking lands a little before the time that was asked for. */
const SEEK_SLACK = 0.02;

/**
 * Plays a file from the user's disk beside a transcript. Turns are counted from 0.
 * @param {{id?: number, name: string, turns: TimedTurn[]}} conversation
 * @param {TurnList} list
 * @param {{selected: () => number | null, signal: AbortSignal}} page
 */
export function recordingPlayer({ id, name, turns }, list, { selected, signal }) {
  const key = `${id} ${name}`;
  const starts = turns.flatMap(({ start }, t) => (start == null ? [] : [{ start, t }])).sort((a, b) => a.start - b.start || b.t - a.t);
  let recording = chosenRecordings.get(key);
  /** @type {number | null} */
  let playing = null;

  /** @type {HTMLVideoElement} */
  const media = el("video.sound", { controls: true, playsinline: true, disableremoteplayback: true, controlslist: "nodownload", "aria-label": "Recording" });
  /** @type {HTMLInputElement} */
  const picker = el("input", { type: "file", accept: "audio/*,video/*,.m4a,.mkv,.opus", hidden: true, onchange: pick });
  /** @type {HTMLInputElement} */
  const offset = el("input.offset", { type: "number", step: "any", onchange: () => setOffset(offset.valueAsNumber || 0) });
  /** @type {HTMLInputElement} */
  const follow = el("input", { type: "checkbox", checked: true, onchange: () => show(playing) });
  const [fileName, message] = [el("bdi.quiet", null), el("p.quiet", { role: "status" })];
  const chooser = button("Recording…", () => picker.click(), { class: "plain", title: "Play an audio or video file from this computer. It is not uploaded or copied." });
  const node = el("section.card.recording", { hidden: true, "aria-label": "Recording" }, picker, media,
    el(".control", { hidden: !starts.length },
      el("label", null, follow, " Follow"),
      el("label", { title: "How many seconds later everything is in the recording than in the transcript" }, "Offset ", offset, " s"),
      button("Chosen turn starts here", align, { class: "plain align", title: "Choose a turn, move the recording to where it starts, then press this" })),
    el(".control", null, fileName, button("Remove", remove, { class: "plain remove" })), message);

  function pick() {
    const file = picker.files?.[0];
    if (!file) return;
    recording = { file, offset: 0, position: 0 };
    chosenRecordings.set(key, recording);
    picker.value = "";
    load();
    node.scrollIntoView({ block: "nearest" });
  }

  function unload() {
    URL.revokeObjectURL(media.src);
    media.removeAttribute("src");
    media.load();
  }

  function load() {
    unload();
    show(null);
    node.hidden = !recording;
    if (!recording) return;
    media.hidden = false;
    media.src = URL.createObjectURL(recording.file);
    media.currentTime = recording.position;
    offset.valueAsNumber = recording.offset;
    fill(fileName, recording.file.name);
    fill(message, starts.length ? "Click a turn to play from there. The file stays on this computer."
      : "This transcript has no times, so it cannot follow the recording or play from a turn.");
  }

  function remove() {
    chosenRecordings.delete(key);
    recording = undefined;
    load();
    chooser.focus();
  }

  /** @param {number | null} t */
  function show(t) {
    list.setPlaying((playing = t));
    if (t != null && follow.checked) list.reveal(t, true);
  }

  function keepUp() {
    if (!recording || !media.readyState) return;
    recording.position = media.currentTime;
    const now = media.currentTime - recording.offset + SEEK_SLACK;
    const spoken = starts.findLast(({ start }) => start <= now);
    // Of turns that share a time, the one that was clicked stays marked.
    if (playing == null ? spoken : turns[playing].start !== spoken?.start) show(spoken?.t ?? null);
  }

  /** @param {number} seconds */
  function setOffset(seconds) {
    if (!recording) return;
    offset.valueAsNumber = recording.offset = Math.round(seconds * 100) / 100;
    fill(message);
    keepUp();
  }

  function align() {
    const start = turns[selected() ?? -1]?.start;
    if (start == null) fill(message, "First choose a turn that has a time, then move the recording to where it starts.");
    else setOffset(media.currentTime - start);
  }

  /** @param {number} t */
  function playFrom(t) {
    if (!recording || !starts.length || media.error) return;
    const timed = turns.findLastIndex((turn, i) => i <= t && turn.start != null);
    const at = timed < 0 ? 0 : Number(turns[timed].start) + recording.offset;
    if (at < 0 || at >= media.duration) {
      media.pause();
      fill(message, `Turn ${t + 1} is ${at < 0 ? "before the start" : `at ${clock(at)}, past the end`} of this recording. If their clocks differ, set the offset.`);
      return;
    }
    fill(message, timed !== t && `Turn ${t + 1} has no time, so this plays from ${timed < 0 ? "the start" : `turn ${timed + 1}`}.`);
    follow.checked = true;
    media.currentTime = at;
    list.setPlaying((playing = timed < 0 ? null : timed));
    play();
  }

  function play() {
    media.play().catch((error) => error.name === "NotAllowedError" && fill(message, "The browser wants you to press play yourself."));
  }

  /** @param {KeyboardEvent} event */
  function onSpace(event) {
    if (event.key !== " " || !recording) return;
    event.preventDefault();
    const t = selected();
    if (!media.paused) media.pause();
    else if (t != null && starts.length) playFrom(t);
    else play();
  }

  media.addEventListener("timeupdate", keepUp);
  media.addEventListener("loadedmetadata", () => media.classList.toggle("sound", !media.videoWidth));
  media.addEventListener("error", () => {
    media.hidden = true;
    fill(message, "This browser cannot play that file. Choose another, or convert it to MP3, WAV or MP4 (H.264).");
  });
  list.node.addEventListener("keydown", onSpace);
  // Whoever scrolls away to read is not pulled back.
  for (const type of ["wheel", "touchmove"]) list.node.addEventListener(type, () => media.paused || (follow.checked = false), { passive: true });
  signal.addEventListener("abort", unload);
  load();
  return { node, chooser, playFrom };
}
