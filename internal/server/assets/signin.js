// The fragment never reaches the server, so the form carries it through the redirect.
const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
form.addEventListener("submit", () => (form.action = `/signin${location.hash}`));
/** @type {HTMLElement} */ (document.getElementById("wrong")).hidden = location.search !== "?wrong";
