// Forms that ask first, are sent once however they are clicked, and leave the keyboard where it was.
import { isForm } from "./polling.js";
import { mayLeave } from "./unsent.js";

function mayBeSent(form) {
  if (form.hasAttribute("aria-busy")) return false;
  const question = (form.querySelector(":checked[data-confirm]") ?? form).dataset.confirm;
  return (!question || confirm(question)) && mayLeave(form);
}

// On the way down, so that a refusal comes before htmx has sent anything.
document.addEventListener("submit", (event) => {
  if (mayBeSent(event.target)) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// Its buttons are not disabled, since that would take the keyboard's focus away.
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (!isForm(ctx)) return;
  ctx.form = ctx.sourceElement; // Which htmx replaces if the answer takes the form away.
  ctx.form.setAttribute("aria-busy", "true");
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => ctx.form?.removeAttribute("aria-busy"));

document.addEventListener("mousedown", (event) => event.target.matches(".click-shield") && event.preventDefault());

document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  const element = document.activeElement;
  if (!element.closest("#main") || (!ctx.form && element.closest("#designer"))) return; // It has its own rules.
  const ancestors = [];
  for (let each = element.parentElement; each; each = each.parentElement) if (each.id) ancestors.push(each);
  ctx.focused = { element, ancestors, label: element.textContent };
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (!ctx.focused) return;
  const { element, ancestors, label } = ctx.focused;
  // A morph can turn one button into another, which the next Enter must not press.
  const isAnother = element.matches("button") && element.textContent !== label;
  if (document.activeElement !== document.body && !(document.activeElement === element && isAnother)) return;
  const answer = ctx.form && document.querySelector("#answer:not(:empty), #refusal, [data-answer]");
  const heir = [!isAnother && element, answer, ...ancestors].find((each) => each && each.offsetParent);
  if (heir && !heir.matches("a[href], button, input, select, summary, textarea, [tabindex]")) heir.tabIndex = -1;
  heir?.focus({ preventScroll: true });
});
