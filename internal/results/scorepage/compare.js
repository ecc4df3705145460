"use strict";
const maps = [...document.querySelectorAll("[data-map]")];
const download = document.getElementById("download");
const boxes = (map) => [...map.querySelectorAll("input")];
const ticks = (map) => boxes(map).map((box) => box.checked);

// The key includes the tags that the page was made with, so a page made from a newer tags.csv shows those.
const storageKey = (map) => `mechtrace-tags-${map.dataset.map}-${boxes(map).map((box) => +box.defaultChecked).join("")}`;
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
});

for (const map of maps) {
  withStorage((storage) => JSON.parse(storage.getItem(storageKey(map)))?.forEach((tick, i) => (boxes(map)[i].checked = tick)));
  map.addEventListener("change", () => {
    withStorage((storage) => storage.setItem(storageKey(map), JSON.stringify(ticks(map))));
    tally();
  });
}
tally();
