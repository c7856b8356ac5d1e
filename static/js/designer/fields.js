// Reads and sets the controls of the panel. A field is an edit by itself. A row is a form that adds something.

export const controls = () => [...document.querySelectorAll(".design #inspector :is(input, select, textarea)")];
export const rows = () => [...document.querySelectorAll("form[data-edit]")];
export const isText = (control) => ["text", "textarea"].includes(control.type);
export const valueOf = (control) => (control.type === "checkbox" ? control.checked : control.value);
export const setValue = (control, value) => valueOf(control) !== value && (control[control.type === "checkbox" ? "checked" : "value"] = value);
export const editOf = (control) => JSON.parse((control.closest("[data-edit]") ?? control.options?.[0])?.dataset.edit ?? "{}");

/** What the server last drew in a control. */
export function drawnValue(control) {
  if (control.type === "checkbox") return control.defaultChecked;
  if (!control.options) return control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0]).value;
}

/** A label's first words, without the note that may follow them. */
export function labelOf(control) {
  const texts = [...(control.labels[0]?.childNodes ?? [])].map(({ textContent }) => textContent.trim());
  return control.getAttribute("aria-label") ?? texts.find(Boolean) ?? control.name;
}

export const typedIn = (row) => [...row.elements].filter((control) => isText(control) && control.value.trim());

/** The first control that a row needs and lacks. An option with `data-excuses` makes the one that it names needless. */
export function missingFrom(row) {
  const excused = row.querySelector("[data-excuses]:checked")?.dataset.excuses;
  return [...row.elements].find(({ required, value, name }) => required && !value.trim() && name !== excused);
}

export function showField(field) {
  for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  field.focus();
}
