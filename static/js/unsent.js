// What was typed into a form and not yet sent is never lost without a word. The designer guards its own.
import { showFailure } from "./requests.js";

const FIELDS = "form[method=post] :is(textarea, select, input:not([type=checkbox], [type=radio]))";
// Each field that was typed in: what it held before, and how to name it or find it again once it is gone.
const edits = new Map();

const unsent = () => [...edits].filter(([field, { before }]) => field.value.trim() !== before.trim());

function firstValue(field) {
  if (!field.matches("select")) return field.defaultValue;
  return (field.querySelector("[selected]") ?? field.options[0]).value;
}

/** Without the hints that follow a label's first words. */
function nameOf(field) {
  const words = field.labels[0]?.cloneNode(true);
  for (const extra of words?.querySelectorAll(".muted, .hint, select, textarea") ?? []) extra.remove();
  return field.getAttribute("aria-label") ?? (words?.textContent.trim() || field.name);
}

function forget(form) {
  for (const [field, edit] of edits) if (edit.form === form) edits.delete(field);
}

/** Asks if there is text that going on would lose. That of the form being `sent` is not lost. */
export function mayLeave(sent) {
  if (sent?.matches("[data-in-place], #designer form")) return true;
  const atRisk = unsent().filter(([, { form }]) => form !== sent);
  if (!atRisk.length) return true;
  const [[field, { name }]] = atRisk;
  if (confirm(`What you typed in “${name}” has not been sent. Go on without it?`)) {
    for (const [, { form }] of atRisk) forget(form);
    return true;
  }
  field.closest("details")?.toggleAttribute("open", true);
  field.focus();
  return false;
}

document.addEventListener("input", ({ target: field }) => {
  if (!field.matches(FIELDS) || field.closest("#designer") || edits.has(field)) return;
  const { form } = field;
  edits.set(field, { form, action: form.getAttribute("action"), name: nameOf(field), before: firstValue(field) });
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([href^='#'], [download], [target], [data-in-place])");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (!mayLeave()) event.preventDefault();
});

// For Back, a reload or a closed tab, where the browser allows only its own words.
addEventListener("beforeunload", (event) => unsent().length && event.preventDefault());

addEventListener("submit", (event) => event.defaultPrevented || forget(event.target));

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.form && ctx.response.status < 400) forget(ctx.form);
});

// A refresh can take a form away, as when a batch comes to its next status. The text moves to the field
// that has taken its place, or else is shown to be copied.
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const lost = [];
  for (const [field, edit] of unsent().filter(([field]) => !field.isConnected)) {
    edits.delete(field);
    const isAlike = (other) => other.name === field.name && other.form.getAttribute("action") === edit.action;
    const heirs = [...document.querySelectorAll(FIELDS)].filter((other) => isAlike(other) && !other.closest("details:not([open])"));
    if (heirs.length === 1 && field.type !== "file" && !edits.has(heirs[0])) {
      heirs[0].value = field.value;
      edits.set(heirs[0], { ...edit, form: heirs[0].form });
    } else if (edit.form !== ctx.form && field.type !== "password") {
      lost.push(`${edit.name}: ${field.value}`); // A refused form's own text comes back in the page.
    }
  }
  if (lost.length) showFailure(`The form that you were typing in has gone, and this was not sent.\n${lost.join("\n")}`);
});
