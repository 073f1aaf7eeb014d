// The filters live in the address's fragment, so that a link can carry them.

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const count = /** @type {HTMLOutputElement} */ (form.querySelector("output"));
const fields = [...form.querySelectorAll("select"), ...form.querySelectorAll("input")];
const findings = [...document.querySelectorAll("article")];

/**
 * @param {HTMLElement} finding
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @returns {boolean}
 */
function passes(finding, { name, value }) {
  if (name === "text") {
    return (finding.textContent ?? "").toLowerCase().includes(value.toLowerCase());
  }
  return finding.dataset[name] === value;
}

/** @returns {(HTMLInputElement | HTMLSelectElement)[]} */
function chosen() {
  return fields.filter((field) => field.value !== "");
}

/** @returns {void} */
function filter() {
  const filters = chosen();
  for (const finding of findings) {
    finding.hidden = !filters.every((field) => passes(finding, field));
  }
  count.value = `${findings.filter((finding) => !finding.hidden).length} of ${findings.length} shown`;
}

/** @returns {void} */
function readAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const field of fields) {
    field.value = wanted.get(field.name) ?? "";
  }
  filter();
}

form.addEventListener("input", () => {
  filter();
  history.replaceState(null, "", `#${new URLSearchParams(chosen().map((field) => [field.name, field.value]))}`);
});
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", readAddress);
form.hidden = false;
readAddress();
