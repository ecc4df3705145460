// The fragment never reaches the server, so the form carries it through the redirect.
const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
form.addEventListener("submit", () => (form.action = `/signin${location.hash}`));
/** @type {HTMLElement} */ (document.getElementById("wrong")).hidden = location.search !== "?wrong";

// Serve's link brings the token. A form sends it on, since a browser withholds the session from a visit that began elsewhere.
const token = new URLSearchParams(location.search).get("token");
if (token) {
  history.replaceState(null, "", `/${location.hash}`);
  /** @type {HTMLInputElement} */ (form.querySelector("input")).value = token;
  form.requestSubmit();
}
