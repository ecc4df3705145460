"use strict";
const maps = [...document.querySelectorAll("[data-map]")];
const download = document.getElementById("download");
const boxes = (map) => [...map.querySelectorAll("input")];
const ticks = (map) => boxes(map).map((box) => box.checked);

const revert = document.getElementById("revert");
const allBoxes = maps.flatMap(boxes);
const pattern = (state) => allBoxes.map((box) => +box[state]).join("");

// Changes are kept under the whole sheet that they were made to, so a page made from any other tags.csv shows just that file.
// They are also kept under the last download, so that a page made from it goes on where this one stopped.
const storageKey = (sheet) => `mechtrace-tags-${maps[0]?.dataset.map}-${maps.at(-1)?.dataset.map}-${sheet}`;
const ownKey = storageKey("fromFile" in download.dataset ? pattern("defaultChecked") : "blank");
let downloadKey = null;
let remembers = true;

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    remembers = false;
  }
}

function tally() {
  const groups = Map.groupBy(maps, (map) => map.dataset.group);
  for (const row of document.querySelectorAll("[data-tally]")) {
    const group = (groups.get(row.dataset.tally) ?? []).map(ticks);
    row.querySelectorAll(".count").forEach((cell, finding) => {
      cell.textContent = group.filter((tags) => tags[finding]).length;
    });
  }
  const tagged = maps.filter((map) => ticks(map).includes(true)).length;
  const warning = remembers ? "" : ". This browser cannot remember them: download them before you leave";
  const changed = maps.filter((map) => boxes(map).some((box) => box.checked !== box.defaultChecked)).length;
  revert.hidden = !changed;
  revert.textContent = `Discard this browser's changes to ${changed} ${changed === 1 ? "map" : "maps"}`;
  document.getElementById("progress").value = `${tagged} of ${maps.length} maps tagged${warning}`;
}

function sheet() {
  const [header, ...rows] = JSON.parse(download.dataset.sheet);
  const tags = new Map(maps.map((map) => [map.dataset.map, ticks(map).map((tick) => (tick ? "1" : ""))]));
  const filled = rows.map((row) => [...row.slice(0, -tags.get(row[0]).length), ...tags.get(row[0])]);
  return [header, ...filled].map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",") + "\n").join("");
}

download.addEventListener("click", () => {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([sheet()], { type: "text/csv" }));
  link.download = "tags.csv";
  link.click();
  downloadKey = storageKey(pattern("checked"));
  keep();
});

function keep() {
  const draft = JSON.stringify({ ticks: pattern("checked"), downloadKey });
  withStorage((storage) => [ownKey, downloadKey].forEach((key) => key && storage.setItem(key, draft)));
  tally();
}

revert.addEventListener("click", () => {
  if (!confirm("Go back to the ticks that this page was made with?")) return;
  for (const box of allBoxes) box.checked = box.defaultChecked;
  downloadKey = null;
  keep();
});

function restore(storage) {
  const draft = JSON.parse(storage.getItem(ownKey));
  if (draft?.ticks.length === allBoxes.length) downloadKey = draft.downloadKey;
  allBoxes.forEach((box, i) => (box.checked = draft?.ticks.length === allBoxes.length ? draft.ticks[i] === "1" : box.defaultChecked));
}

// A file that asks Chromium for its storage too soon may get an empty one that is never saved. So the browser answers something else first.
const ready = Promise.allSettled([navigator.storage?.persisted()]).then(() => {
  withStorage(restore);
  for (const map of maps) map.addEventListener("change", keep);
  tally();
});
