// Input that the draft does not have yet. It is marked where it is, and leaving it behind is stopped with the reason.
import { button, showFailure } from "../requests.js";
import { controls, drawnValue, isText, labelOf, missingFrom, rows, setValue, showField, typedIn, valueOf } from "./fields.js";
import { designer, holds, selection, selectionIn } from "./queue.js";

// These put something else in the panel. So may a finding's fix that deletes.
const LEAVING_EDITS = ["addState", "addNextState", "addEvent", "addTimer", "addRegion", "duplicate", "group", "ungroup"];
const leaves = ({ op, selects, state }) => (op === "moveState" ? state !== selection()[1] : LEAVING_EDITS.includes(op) && selects !== false);
export const deletes = (change) => /^(remove|delete)/.test(change?.op);

/** For each field or row whose edit failed: what it held, and the reason. With no reason, the queue sends it again. */
export const failures = new Map();
const contentOf = (part) => (part.matches("form") ? JSON.stringify([...new FormData(part)]) : valueOf(part));
export const recordFailure = (part, reason, content = contentOf(part)) => failures.set(part, { content, reason });
export const failureOf = (part) => (failures.get(part)?.content === contentOf(part) ? failures.get(part) : null);

function refusedFields() {
  const refused = controls().filter((control) => failureOf(control)?.reason && valueOf(control) !== drawnValue(control));
  return refused.map((control) => ({ part: control, control, reason: `“${labelOf(control)}” was not saved. ${failureOf(control).reason}` }));
}

function startedRows() {
  return rows().flatMap((row) => {
    const [[first], missing, failure] = [typedIn(row), missingFrom(row), failureOf(row)];
    if (!first || (failure && !failure.reason)) return [];
    const cause = missing ? `“${labelOf(missing)}” is empty.` : (failure?.reason ?? "Press Enter in it.");
    return { part: row, control: missing ?? first, reason: `The row with “${first.value.trim().slice(0, 40)}” is not added yet. ${cause}` };
  });
}

/** The fields and rows of the panel that hold such input, each with the control to mend and the reason. */
export const unapplied = () => [...refusedFields(), ...startedRows()];

// The other forms, such as the simulator's, act only when they are sent.
const typedElsewhere = new Set();
let submitted = null;

function unsent() {
  const waiting = [...typedElsewhere].filter(({ isConnected, form, value, defaultValue }) => isConnected && form !== submitted && value.trim() && value !== defaultValue);
  return waiting.map((control) => ({ part: control, control, reason: `What you typed in “${labelOf(control)}” has not been sent.` }));
}

document.addEventListener("input", ({ target }) => {
  if (!isText(target) || !target.form?.matches("#designer form:not([data-edit])")) return;
  if (target.form === submitted) submitted = null;
  typedElsewhere.add(target);
});
document.addEventListener("submit", ({ target }) => (submitted = target), true);
document.addEventListener("htmx:error", () => (submitted = null));
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response.status < 400) for (const control of submitted?.elements ?? []) typedElsewhere.delete(control);
  submitted = null;
});

let marks = [];
let marked = [];

export function removeMarks() {
  for (const remove of marks.splice(0)) remove();
}

/** Puts each reason under its field or row. A row that is being filled in gets none, unless it has one or is `urgent`. */
export function markUnapplied(urgent) {
  removeMarks();
  const isUnderWay = (part) => ![urgent, ...marked].includes(part) && part.contains(document.activeElement) && !failureOf(part);
  const shown = unapplied().filter(({ part }) => !isUnderWay(part));
  marked = shown.map(({ part }) => part);
  marks = shown.map(({ part, control, reason }) => {
    const note = Object.assign(document.createElement("p"), { id: `${control.id}-unapplied`, className: "hint danger-text unapplied", textContent: reason });
    (part.closest(".pair, .item-heading, .spread, .check") ?? part).after(note);
    const wasInvalid = control.hasAttribute("aria-invalid");
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-describedby", note.id);
    return () => {
      note.remove();
      control.removeAttribute("aria-describedby");
      if (!wasInvalid) control.removeAttribute("aria-invalid");
    };
  });
}

/** Puts a field or a row back as the draft has it. */
export function drop(part) {
  if (part.matches("form")) part.reset();
  else setValue(part, drawnValue(part));
  failures.delete(part);
  markUnapplied();
}

export const dropAll = () => [...unapplied(), ...unsent()].forEach(({ part }) => drop(part));

/** Says why the author cannot leave. `goOn` drops the input and does what they had asked for. */
export function stopLeaving(reasons, goOn) {
  const dropping = button(`Drop ${reasons.length > 1 ? "them" : "it"} and go on`, () => {
    document.getElementById("failure").hidden = true;
    goOn();
  });
  showFailure(reasons.join("\n"), dropping);
}

const isShown = (url) => JSON.stringify(selectionIn(new URL(url, location.href))) === JSON.stringify(selection());

function leftBehindBy({ link, change, isFix, isNavigation, url, movesRunBy }) {
  // The simulator's next state has other events, with forms of their own.
  if (movesRunBy) return unsent().filter(({ control }) => control.form !== movesRunBy && control.closest("#events, #children"));
  if (link) return link.matches("[download], [target]") ? [] : [...unapplied(), ...unsent()];
  if (change) return leaves(change) || (isFix && deletes(change)) ? unapplied() : [];
  return isNavigation && !isShown(url) ? unapplied() : [];
}

holds.push((request, again) => {
  const left = leftBehindBy(request);
  if (!left.length) return false;
  if (!isShown(location.href)) history.pushState(null, "", designer().dataset.url); // Back has changed the address already.
  showField(left[0].control);
  markUnapplied(left[0].part);
  stopLeaving(left.map(({ reason }) => reason), () => {
    left.forEach(({ part }) => drop(part));
    again();
  });
  return true;
});

addEventListener("beforeunload", (event) => {
  if (unapplied().length || unsent().length) event.preventDefault();
});
