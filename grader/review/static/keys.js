// The keyboard. Every page works without it: a key only presses a link or a button.
const rows = [...document.querySelectorAll("[data-row]")];
const currentRow = () => document.activeElement.closest("[data-row]");

(document.querySelector("[data-first]") ?? rows[0])?.focus({ preventScroll: Boolean(location.hash) });
document.querySelector("[data-back]")?.addEventListener("click", () => history.back());

function targetOf(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  // A digit is an answer, so it must never reach a row that the marker is not on.
  return currentRow()?.querySelector(selector) ?? (/\d/.test(key) ? null : document.querySelector(selector));
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, input:not([type=checkbox])");
  if (field && event.key === "Escape") {
    const row = currentRow() ?? rows[0];
    return row ? row.focus() : field.blur();
  }
  if (field && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const answers = field.form.querySelector("[name=answer]");
    return answers ? undefined : field.form.requestSubmit();
  }
  if (field || event.ctrlKey || event.metaKey || event.altKey || event.repeat && /[\du]/.test(event.key)) return;

  if (event.key === "j" || event.key === "k") {
    const next = rows.indexOf(currentRow()) + (event.key === "j" ? 1 : -1);
    return rows[Math.max(0, Math.min(next, rows.length - 1))]?.focus();
  }
  const target = targetOf(event.key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("a, button")) target.click();
  else target.focus();
});
