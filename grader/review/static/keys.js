// The keyboard. Every page works without it: a key only presses a link, a button or a tick box.
const rows = [...document.querySelectorAll("[data-row]")];
let lastRow = document.querySelector("[data-first]") ?? rows[0];
const currentRow = () => document.activeElement.closest("[data-row]");

// On a phone the rubric is below the work, which should be seen first.
lastRow?.focus({ preventScroll: Boolean(location.hash) || matchMedia("(max-width: 60rem)").matches });
document.addEventListener("focusin", () => (lastRow = currentRow() ?? lastRow));
document.querySelector("[data-back]")?.addEventListener("click", () => history.back());
document.addEventListener("change", ({ target }) => "submits" in target.dataset && target.form.submit());

function targetOf(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  // A digit is an answer, so it must never reach a row that the marker is not on.
  return currentRow()?.querySelector(selector) ?? (/\d/.test(key) ? null : document.querySelector(selector));
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, select, input:not([type=checkbox], [type=radio])");
  const leave = () => (lastRow && lastRow !== field ? lastRow.focus({ preventScroll: true }) : field.blur());
  if (field && event.key === "Escape") return leave();
  if (field && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    if (field.form.querySelector("[name=answer]")) return;
    field.form.requestSubmit();
    return "autosave" in field.form.dataset ? leave() : undefined;
  }
  if (field || event.ctrlKey || event.metaKey || event.altKey || event.repeat && /[\dun]/.test(event.key)) return;

  if (event.key === "j" || event.key === "k") {
    const next = rows.indexOf(currentRow()) + (event.key === "j" ? 1 : -1);
    return rows[Math.max(0, Math.min(next, rows.length - 1))]?.focus();
  }
  const target = targetOf(event.key);
  if (!target || target.closest("[hidden]")) return;
  event.preventDefault();
  if (target.matches("a, button, summary, [type=checkbox], [type=radio]")) target.click();
  else target.focus();
});
