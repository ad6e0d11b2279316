// Saving one form loads the page anew, so what is typed in the others is carried over.
const fieldsOf = (form) => [...form.querySelectorAll("textarea, input:not([type=hidden])")];
const stateOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const forms = [...document.querySelectorAll(".panel form")];
const typed = JSON.parse(sessionStorage.getItem("typed") ?? "{}");
const edited = new Set();

function noteEdit(form) {
  edited.add(form);
  // The marks on the buttons were worked out for the comments that had been saved.
  if (fieldsOf(form).some((field) => field.type === "checkbox" && field.checked !== field.defaultChecked)) {
    for (const mark of form.querySelectorAll("button b")) mark.hidden = true;
  }
}

for (const form of forms) {
  if (typed[form.action]) {
    fieldsOf(form).forEach((field, at) => {
      field[field.type === "checkbox" ? "checked" : "value"] = typed[form.action][at];
    });
    noteEdit(form);
  }
  form.addEventListener("input", () => noteEdit(form));
  form.addEventListener("submit", () => edited.delete(form));
}

addEventListener("pagehide", () => {
  const unsaved = [...edited].map((form) => [form.action, fieldsOf(form).map(stateOf)]);
  if (forms.length) sessionStorage.setItem("typed", JSON.stringify(Object.fromEntries(unsaved)));
});
