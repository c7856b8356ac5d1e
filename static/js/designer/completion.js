// Offers the names that an expression can read while it is typed. A field's `data-completes` is the id of their list.
// The browser's own list would not do: it replaces the whole text, and not the word at the cursor.

const MOST_SHOWN = 8;
const ROOTS = ["context", "metadata", "subject", "trigger", "now"];
const WORD = /[\p{L}_][\p{L}\p{N}_.]*$/u;
const CLOSED_TEXT = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;

const list = Object.assign(document.body.appendChild(document.createElement("ul")), { id: "completions", className: "completions", role: "listbox", ariaLabel: "Fields", hidden: true });
// While the list is open: its field, and where in that the word starts.
let open = null;

/** The word before the cursor, or null where no name can stand. In a template, that is anywhere outside `${`. */
function wordAt(field) {
  let code = field.value.slice(0, field.selectionStart);
  if ("isTemplate" in field.dataset) code = code.match(/(?<!\$)\$\{([^}]*)$/)?.[1];
  if (code === undefined || /["']/.test(code.replace(CLOSED_TEXT, ""))) return null;
  return code.match(WORD)?.[0] ?? (code.trim() ? null : "");
}

function namesFor(field, word) {
  const known = [...(document.getElementById(field.dataset.completes)?.options ?? [])].map(({ value, text, dataset }) => ({ value: dataset.code ?? value, text }));
  const wanted = word.toLowerCase().replace(/\.$/, "");
  const fits = (name) => name !== word && [name, ...name.split(/\.|[[(]'/)].some((part) => part.toLowerCase().startsWith(wanted));
  const roots = word && !word.includes(".") ? ROOTS.map((value) => ({ value, text: "" })) : [];
  return [...known, ...roots].filter(({ value }) => fits(value)).slice(0, MOST_SHOWN);
}

function close() {
  for (const name of ["aria-controls", "aria-activedescendant", "aria-autocomplete"]) open?.field.removeAttribute(name);
  [open, list.hidden] = [null, true];
}

function place() {
  const box = open.field.getBoundingClientRect();
  const top = box.bottom + list.offsetHeight < innerHeight ? box.bottom : box.top - list.offsetHeight;
  Object.assign(list.style, { top: `${top}px`, right: `${document.documentElement.clientWidth - box.right}px`, minWidth: `${box.width}px` });
}

function offer(field) {
  close();
  const word = wordAt(field);
  const names = word === null ? [] : namesFor(field, word);
  if (!names.length) return;
  list.replaceChildren(...names.map(({ value, text }, index) => {
    const option = Object.assign(document.createElement("li"), { id: `completion-${index}`, role: "option" });
    option.append(Object.assign(document.createElement("code"), { textContent: value }), " ", text);
    return option;
  }));
  [open, list.hidden] = [{ field, from: field.selectionStart - word.length }, false];
  field.setAttribute("aria-controls", list.id);
  field.setAttribute("aria-autocomplete", "list");
  place();
}

function accept(option) {
  const { field, from } = open;
  field.setSelectionRange(from, field.selectionStart + field.value.slice(field.selectionStart).match(/^[\p{L}\p{N}_]*/u)[0].length);
  // Unlike setting the value, this can be undone, and makes the field report a change when it is left.
  document.execCommand("insertText", false, option.firstChild.textContent);
  close();
}

const chosen = () => list.querySelector("[aria-selected=true]");

function move(by) {
  const options = [...list.children];
  const next = chosen() ? options.at((options.indexOf(chosen()) + by) % options.length) : options.at(Math.min(by, 0));
  for (const option of options) option.ariaSelected = option === next;
  open.field.setAttribute("aria-activedescendant", next.id);
}

// Nothing is chosen until an arrow key says so, since a name that is not listed may be right.
addEventListener("keydown", (event) => {
  const { key, target, isComposing } = event;
  if (isComposing || !(open || (key === "ArrowDown" && target.matches("input[data-completes]")))) return;
  if (!open) offer(target);
  else if (key === "ArrowDown" || key === "ArrowUp") move(key === "ArrowDown" ? 1 : -1);
  else if (["Enter", "Tab"].includes(key) && chosen()) accept(chosen());
  else if (key === "Escape") close();
  else return ["Enter", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key) && close();
  event.preventDefault();
  event.stopPropagation();
}, true);

document.addEventListener("input", ({ target }) => target.matches("[data-completes]") && offer(target));
document.addEventListener("focusout", close);
document.addEventListener("scroll", () => open && place(), true);
document.addEventListener("mousedown", (event) => {
  if (!list.contains(event.target)) return close();
  event.preventDefault(); // The field keeps the focus.
  if (event.target.closest("li")) accept(event.target.closest("li"));
});

// A comparison's value is offered the choices of its field.
document.addEventListener("focusin", ({ target }) => {
  if (!target.matches(".comparison [name=value]")) return;
  const { list: fields, value } = target.form.elements.field;
  const known = [...(fields?.options ?? [])].find((option) => option.value === value.trim() || option.value.endsWith(`.${value.trim()}`));
  target.list.replaceChildren(...JSON.parse(known?.dataset.choices ?? "[]").map((choice) => new Option(choice)));
});
