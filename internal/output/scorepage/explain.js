"use strict";
const [search, rare, differs, shown] = ["find", "rare", "differs", "shown"].map((id) => document.getElementById(id));
const answers = [...document.querySelectorAll("article")];

function filter() {
  const wanted = search.value.toLowerCase();
  for (const answer of answers) {
    const { human, predicted } = answer.dataset;
    const text = answer.querySelector("header span").textContent + " " + answer.querySelector(".map").textContent;
    answer.hidden =
      !text.toLowerCase().includes(wanted) ||
      (rare.checked && !answer.querySelector(".rare")) ||
      (differs.checked && (human === undefined || human === predicted));
  }
  shown.value = `${answers.filter((answer) => !answer.hidden).length} of ${answers.length} answers`;
}

differs.parentElement.hidden = !document.querySelector("[data-human]");
document.addEventListener("input", filter);
filter();
