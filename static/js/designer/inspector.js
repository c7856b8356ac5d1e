// Turns the use of a control into its edit, and keeps the controls in step with the draft.
import { showFailure } from "../requests.js";
import { controls, drawnValue, editOf, missingFrom, rows, setValue, showField, typedIn, valueOf } from "./fields.js";
import { followChange, followPath, moment } from "./moves.js";
import { designer, edit, enqueue, flushes, retry, selection } from "./queue.js";
import { deletes, dropAll, failureOf, failures, markUnapplied, recordFailure, removeMarks, unapplied } from "./unsaved.js";

export function focusField(id) {
  const field = document.getElementById(id);
  if (field) showField(field);
  if (field?.type === "text") field.select();
}

/** What a control stands for. Its id says only where it is, and a redraw may give that to something else. */
const meaning = (change, name) => change && JSON.stringify([change.op, change.path, change.source ?? change.state ?? change.parent, name]);

/** The control that now stands for what one stood for at an earlier moment. */
function homeOf(change, name, since) {
  const wanted = meaning(followChange(change, since), name);
  return controls().find((control) => control.name === name && meaning(editOf(control), name) === wanted);
}

/** The last resort, for input that has no field left to stay in. */
const quoteLost = (values, reason) => showFailure(`${reason} This was not saved:\n${values.filter(Boolean).join("\n")}`);

// The field whose text is not sent yet.
let typing = null;
// During a redraw, how things stood before it.
let before = null;

function keepFocus() {
  // What had the focus may be gone, and the keyboard must not be left at the top of the page.
  if (document.activeElement === document.body) document.getElementById("canvas")?.focus({ preventScroll: true });
}

function sendField(control, { change = editOf(control), name = control.name, value = valueOf(control), since = moment() } = {}) {
  edit(name ? { ...change, [name]: value } : editOf(control.selectedOptions[0]), {
    since,
    about: meaning(change, name),
    sent: { control, value },
    showsRefusal: true,
    finish(isDone, refusal) {
      const home = !isDone && homeOf(change, name, since);
      if (home) recordFailure(home, refusal, value);
      else if (refusal) quoteLost([value], refusal);
      markUnapplied();
      keepFocus();
    },
  });
}

/** Empties the row at once, ready for the next entry, and fills it in again if this one is not saved. */
function sendRow(row, { isLeft = false } = {}) {
  const [change, typed, since] = [editOf(row), Object.fromEntries(new FormData(row)), moment()];
  const [firstName, texts] = [Object.keys(typed)[0], typedIn(row).map(({ value }) => value)];
  const currentRow = () => homeOf(change, firstName, since)?.form;
  let isRefilled = false;
  row.reset();
  // A new event takes over the panel, unless the author has turned to something else or has input left there.
  const more = ["addEvent", "addTimer"].includes(change.op) ? { selects: !isLeft && !unapplied().length } : {};
  if (!isLeft) {
    typing = null;
    ((more.selects && document.getElementById("canvas")) || row.elements[0]).focus({ preventScroll: true });
  }
  edit({ ...change, ...typed, ...more }, {
    about: meaning(change, texts[0]),
    showsRefusal: true,
    finish(isDone, refusal) {
      const home = currentRow();
      const isStillThere = isRefilled && home && failureOf(home);
      if (isDone && isStillThere) home.reset();
      if (!isDone && home && (isStillThere || !typedIn(home).length)) {
        for (const [name, value] of Object.entries(typed)) home.elements[name].value = value;
        recordFailure(home, refusal);
        if (!isLeft) home.elements[0].focus();
        isRefilled = true;
      } else if (refusal) quoteLost(texts, refusal);
      markUnapplied();
      keepFocus();
    },
  });
}

/** As a field is applied when the author leaves it, so is a row that has all it needs. */
function sendLeftRows() {
  for (const row of rows()) {
    const isReady = typedIn(row).length && !missingFrom(row) && !failureOf(row);
    if (isReady && !row.contains(document.activeElement)) sendRow(row, { isLeft: true });
  }
}
flushes.push(sendLeftRows);

// Not before the pointer is up, since a new row or a reason would move what is being clicked.
let isPressing = false;
function afterLeaving() {
  if (isPressing) return;
  sendLeftRows();
  markUnapplied();
}
addEventListener("pointerdown", ({ target }) => (isPressing = !target.closest("select")), true);
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    isPressing = false;
    setTimeout(afterLeaving);
  }, true);
}
document.addEventListener("focusout", () => setTimeout(afterLeaving));

function sendButton(control) {
  const nextField = "thenName" in control.dataset ? "name" : control.dataset.thenFocus;
  const finish = (isDone) => (isDone && nextField ? focusField(nextField) : keepFocus());
  if (!control.closest("#tools")) return edit(editOf(control), { finish, isFix: control.matches("#problems *") });
  // These act on whatever is selected once the clicks before them have taken effect.
  enqueue({ prepare: () => (control.isConnected ? { url: designer().dataset.editUrl, change: editOf(control) } : null), finish });
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(".design #inspector :is(input, textarea)")) typing = target;
});
document.addEventListener("focusout", () => (typing = null));

document.addEventListener("change", ({ target }) => {
  typing = null;
  // A redraw that takes a field out of the page reports it as changed, with a path that may be out of date.
  if (before) before.isInterrupted = true;
  else if (target.matches("[data-edit], [data-edits]")) sendField(target);
});

// The browser reports no change for the same text, but what it clashed with may be gone by now.
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target !== typing && target.matches("input[data-edit]") && failureOf(target)) sendField(target);
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-edit]")) return;
  event.preventDefault();
  const missing = missingFrom(event.target);
  const failure = failureOf(event.target);
  if (failure && !failure.reason) return retry(); // The queue still has this entry, which may even have been added.
  if (!missing) return sendRow(event.target);
  missing.focus();
  markUnapplied(event.target);
});

document.addEventListener("click", ({ target, detail: clicks }) => {
  const control = target.closest("#designer button");
  if (!control || (control.ariaDisabled === "true" && !document.body.dataset.saving)) return;
  // The first click puts something else under the pointer. Only these two are meant to be clicked on and on.
  if (clicks > 1 && !control.matches("#undo, #redo")) return;
  const { post, confirm: question } = control.dataset;
  if (control.id === "rename") focusField("name");
  if (control.dataset.edit) sendButton(control);
  if (!post || (question && !confirm(question))) return;
  if (question) dropAll(); // The author has agreed to lose more than that, and is not asked twice.
  enqueue({ prepare: () => ({ url: control.dataset.post, values: {} }) });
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
  const onlyHere = new Set(unapplied().map(({ part }) => part));
  const unsaved = controls().filter(isUnsaved).map((control) => {
    const part = control.form ?? control;
    return { control, change: editOf(control), name: control.name, value: valueOf(control), failure: failures.get(part), isInRow: part !== control, isOnlyHere: onlyHere.has(part) };
  });
  removeMarks();
  const emptyFolds = document.querySelectorAll("#inspector .section:not([data-filled])");
  before = { unsaved, typing, emptyFolds, focused: document.activeElement, selection: selection(), since: moment() };
});

function keepUnsavedInput({ change: made }) {
  const [values, lost] = [new Map(), []];
  failures.clear();
  for (const { control, change, name, value, failure, isInRow, isOnlyHere } of before.unsaved) {
    const home = homeOf(change, name, before.since);
    if (home) values.set(home, value);
    else if (isOnlyHere) lost.push(value);
    if (home && failure) failures.set(home.form ?? home, failure);
    if (control !== before.typing || (home === control && !before.isInterrupted)) continue;
    // Its field moved or went, so the browser will never report this text as changed.
    if (!isInRow) sendField(home ?? control, { change, name, value, since: before.since });
    [typing, before.focused] = [null, home ?? control];
  }
  for (const control of controls()) setValue(control, values.has(control) ? values.get(control) : drawnValue(control));
  // What is deleted on purpose takes its input with it.
  if (lost.length && !deletes(made)) quoteLost(lost, "The field that you were filling in is gone.");
}

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const wasFocused = before.focused;
  keepUnsavedInput(ctx);
  // Such as the regions of a state that has just become parallel.
  for (const fold of before.emptyFolds) fold.open ||= "filled" in fold.dataset;
  if (JSON.stringify(followPath(before.selection, before.since)) !== JSON.stringify(selection())) {
    for (const fold of document.querySelectorAll("#inspector details")) fold.open = "filled" in fold.dataset;
    document.getElementById("inspector")?.scrollTo(0, 0);
    document.querySelector("#outline [aria-current]")?.scrollIntoView({ block: "nearest" });
  }
  if (document.activeElement === document.body || before.focused !== wasFocused) before.focused.focus({ preventScroll: true });
  before = null;
  markUnapplied();
  const { showsPath } = ctx.designerRequest ?? {};
  if (showsPath) focusPath(showsPath);
});

/** Focuses the control for a place in the definition, or the nearest one around it. */
function focusPath(path) {
  const marked = [...document.querySelectorAll("#inspector [data-path]")];
  for (let length = path.length; length > 0; length--) {
    const match = marked.find(({ dataset }) => dataset.path === JSON.stringify(path.slice(0, length)));
    if (match) return focusField((match.matches("div, ul, details") ? (match.querySelector("input") ?? match) : match).id);
  }
  focusField("name");
}

// Of a state, a condition can ask only whether it is active.
document.addEventListener("input", ({ target }) => {
  if (!target.matches(".comparison [name=field]")) return;
  const comparison = target.form.elements.comparison;
  const isState = [...(target.list?.options ?? [])].some(({ value, dataset }) => dataset.code && value === target.value);
  if (isState && comparison.selectedIndex === 0) comparison.value = "is active";
});
