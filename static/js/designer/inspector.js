// Turns the use of a control into its edit, and keeps the controls in step with the draft.
import { designer, enqueue } from "./queue.js";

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

/** `element` carries the edit, and `fields` are the controls that complete it. */
function send(element, fields) {
  const sent = new Map(fields.map((control) => [control, valueOf(control)]));
  const typed = Object.fromEntries([...sent].filter(([{ name }]) => name).map(([{ name }, value]) => [name, value]));
  const { edit: editNow, thenFocus } = element.dataset;
  const nextFocus = "thenName" in element.dataset ? "name" : thenFocus;
  enqueue({
    sent,
    prepare() {
      // A rename just before changes an edit's path. A row with no id may be about something else by now.
      const change = JSON.parse(element.closest("[id]") === element || element.matches("option") ? element.dataset.edit : editNow);
      return { url: designer().dataset.editUrl, values: { edit: JSON.stringify({ ...change, ...typed }) } };
    },
    finish(isDone) {
      if (!isDone) fields[0]?.setAttribute("aria-invalid", "true");
      else if (nextFocus) focusField(nextFocus);
      else if (element.matches("form") && element.contains(document.activeElement)) fields[0].focus();
      // What had the focus may be gone, and the keyboard must not be left at the top of the page.
      if (document.activeElement === document.body) document.getElementById("canvas")?.focus({ preventScroll: true });
    },
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-edits]")) send(target.selectedOptions[0], [target]);
  else if (target.matches("[data-edit]")) send(target, [target]);
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-edit]")) return;
  event.preventDefault();
  send(event.target, [...event.target.elements].filter(({ name }) => name));
});

document.addEventListener("click", ({ target }) => {
  const control = target.closest("#designer button");
  if (!control || (control.ariaDisabled === "true" && !document.body.dataset.saving)) return;
  const { edit, post, confirm: question } = control.dataset;
  if (control.id === "rename") focusField("name");
  if (edit) send(control, []);
  if (post && (!question || confirm(question))) enqueue({ prepare: () => ({ url: control.dataset.post, values: {} }) });
});

// A morph changes a control's default but not always its value. So each is reset, except those being typed in.
let beingTyped = new Map();
let focused = null;
let shownSelection = designer().dataset.selection;

document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  const { sent } = ctx.designerRequest ?? {};
  focused = document.activeElement;
  const isTyped = (control) => valueOf(control) !== (sent?.has(control) ? sent.get(control) : drawnValue(control));
  beingTyped = new Map(controls().filter(isTyped).map((control) => [control, valueOf(control)]));
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const request = ctx.designerRequest ?? {};
  const wasRenamed = [...(request.sent?.keys() ?? [])].some(({ id }) => id === "name" || id === "event-source");
  const showsAnother = designer().dataset.selection !== shownSelection && !wasRenamed;
  shownSelection = designer().dataset.selection;
  for (const control of controls()) {
    const value = beingTyped.has(control) && !showsAnother ? beingTyped.get(control) : drawnValue(control);
    if (valueOf(control) !== value) control[control.type === "checkbox" ? "checked" : "value"] = value;
  }
  if (showsAnother) {
    for (const fold of document.querySelectorAll("#inspector details")) fold.open = "filled" in fold.dataset;
    document.getElementById("inspector")?.scrollTo(0, 0);
    document.querySelector("#outline [aria-current]")?.scrollIntoView({ block: "nearest" });
  }
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  if (request.showsPath) focusPath(request.showsPath);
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
