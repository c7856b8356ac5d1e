// Turns the use of a control into its edit, and keeps the controls in step with the draft.
import { followChange, followPath, moment } from "./moves.js";
import { designer, edit, enqueue, selection } from "./queue.js";

const controls = () => [...document.querySelectorAll("#inspector :is(input, select, textarea):not([type=hidden], #note)")];
const valueOf = (control) => (control.type === "checkbox" ? control.checked : control.value);

/** What the server last drew in a control. */
function drawnValue(control) {
  if (control.type === "checkbox") return control.defaultChecked;
  if (!control.options) return control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0]).value;
}

export function focusField(id) {
  const field = document.getElementById(id);
  for (let fold = field?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  field?.focus();
  if (field?.type === "text") field.select();
}

const editOf = (control) => JSON.parse((control.closest("[data-edit]") ?? control.options?.[0])?.dataset.edit ?? "{}");
/** What a control stands for. Its id says only where it is, and a redraw may give that to something else. */
const meaning = (change, name) => change && JSON.stringify([change.op, change.path, change.source, name]);
const setValue = (control, value) => valueOf(control) !== value && (control[control.type === "checkbox" ? "checked" : "value"] = value);

// The field whose text is not sent yet, and the values that were not saved.
let typing = null;
const refused = new WeakMap();
// During a redraw, how things stood before it.
let before = null;

function keepFocus() {
  // What had the focus may be gone, and the keyboard must not be left at the top of the page.
  if (document.activeElement === document.body) document.getElementById("canvas")?.focus({ preventScroll: true });
}

function sendField(control, change, since) {
  const value = valueOf(control);
  edit(control.name ? { ...change, [control.name]: value } : change, {
    since,
    about: meaning(change, control.name),
    sent: { control, value },
    finish(isDone) {
      if (isDone) refused.delete(control);
      else if (valueOf(control) === value) {
        refused.set(control, value);
        control.setAttribute("aria-invalid", "true");
      }
      keepFocus();
    },
  });
}

/** Empties the form at once, ready for the next entry, and fills it in again if this one is not saved. */
function sendForm(form) {
  const [change, typed] = [editOf(form), Object.fromEntries(new FormData(form))];
  const fields = [...form.elements].filter(({ name }) => name);
  const isSameForm = () => JSON.stringify(editOf(form)) === JSON.stringify(change);
  let isRefilled = false;
  typing = null;
  form.reset();
  // A new event takes over the panel, so there is no next entry.
  (change.op === "addEvent" ? (document.getElementById("canvas") ?? fields[0]) : fields[0]).focus({ preventScroll: true });
  edit({ ...change, ...typed }, {
    about: meaning(change, typed.name ?? typed.when),
    finish(isDone) {
      if (isDone && isRefilled && fields.every(({ name, value }) => value === typed[name])) form.reset();
      if (!isDone && isSameForm() && !fields[0].value) {
        for (const field of fields) field.value = typed[field.name];
        fields[0].setAttribute("aria-invalid", "true");
        fields[0].focus();
        isRefilled = true;
      }
      keepFocus();
    },
  });
}

function sendButton(control) {
  const nextField = "thenName" in control.dataset ? "name" : control.dataset.thenFocus;
  const finish = (isDone) => (isDone && nextField ? focusField(nextField) : keepFocus());
  if (!control.closest("#tools")) return edit(editOf(control), { finish });
  // These act on whatever is selected once the clicks before them have taken effect.
  enqueue({ prepare: () => (control.isConnected ? { url: designer().dataset.editUrl, change: editOf(control) } : null), finish });
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("#inspector :is(input, textarea)")) typing = target;
});
document.addEventListener("focusout", () => (typing = null));

document.addEventListener("change", ({ target }) => {
  typing = null;
  // A redraw that takes a field out of the page reports it as changed, with a path that may be out of date.
  if (before) before.isInterrupted = true;
  else if (target.matches("[data-edits]")) sendField(target, editOf(target.selectedOptions[0]));
  else if (target.matches("[data-edit]")) sendField(target, editOf(target));
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-edit]")) return;
  event.preventDefault();
  sendForm(event.target);
});

document.addEventListener("click", ({ target, detail: clicks }) => {
  const control = target.closest("#designer button");
  if (!control || (control.ariaDisabled === "true" && !document.body.dataset.saving)) return;
  // The first click puts something else under the pointer.
  if (clicks > 1 && control.matches("#delete, #problems *")) return;
  const { post, confirm: question } = control.dataset;
  if (control.id === "rename") focusField("name");
  if (control.dataset.edit) sendButton(control);
  if (post && (!question || confirm(question))) enqueue({ prepare: () => ({ url: control.dataset.post, values: {} }) });
});

// Someone who began to type before a selection arrived is editing what they see, so that stays.
document.addEventListener("htmx:after:request", (event) => {
  if (typing && event.detail.ctx.designerRequest?.isNavigation) event.preventDefault();
});

// A morph changes a control's default but not always its value. So each is reset, except for unsaved input.
document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  const { sent } = ctx.designerRequest ?? {};
  const wasSent = (control) => control === sent?.control && valueOf(control) === sent.value;
  const isUnsaved = (control) => control === typing || (valueOf(control) !== drawnValue(control) && !wasSent(control));
  const unsaved = controls().filter(isUnsaved).map((control) => ({ control, change: editOf(control), value: valueOf(control) }));
  before = { unsaved, typing, focused: document.activeElement, selection: selection(), since: moment() };
});

function keepUnsavedInput() {
  const byMeaning = new Map(controls().map((control) => [meaning(editOf(control), control.name), control]));
  const values = new Map();
  for (const { control, change, value } of before.unsaved) {
    const home = byMeaning.get(meaning(followChange(change, before.since), control.name));
    if (home) values.set(home, value);
    if (home && refused.get(control) === value) home.setAttribute("aria-invalid", "true");
    if (control !== before.typing || (home === control && !before.isInterrupted)) continue;
    // Its field moved or went, so the browser will never report this text as changed.
    if (control.dataset.edit) edit({ ...change, [control.name]: value }, { since: before.since });
    [typing, before.focused] = [null, home ?? control];
  }
  for (const control of controls()) setValue(control, values.has(control) ? values.get(control) : drawnValue(control));
}

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const wasFocused = before.focused;
  keepUnsavedInput();
  if (JSON.stringify(followPath(before.selection, before.since)) !== JSON.stringify(selection())) {
    for (const fold of document.querySelectorAll("#inspector details")) fold.open = "filled" in fold.dataset;
    document.getElementById("inspector")?.scrollTo(0, 0);
    document.querySelector("#outline [aria-current]")?.scrollIntoView({ block: "nearest" });
  }
  if (document.activeElement === document.body || before.focused !== wasFocused) before.focused.focus({ preventScroll: true });
  before = null;
  const { showsPath } = ctx.designerRequest ?? {};
  if (showsPath) focusPath(showsPath);
});

/** Focuses the control for a place in the definition, or the nearest one around it. */
function focusPath(path) {
  const marked = [...document.querySelectorAll("#inspector [data-path]")];
  for (let length = path.length; length > 0; length--) {
    const match = marked.find(({ dataset }) => dataset.path === JSON.stringify(path.slice(0, length)));
    if (match) return focusField((match.matches("div") ? match.querySelector("input") : match).id);
  }
  focusField("name");
}
