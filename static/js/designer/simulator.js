// The Simulate tab. The server keeps no run: this tab does, and sends it with every form.
import { reveal } from "../diagram.js";
import { focusField } from "./inspector.js";
import { enqueue } from "./queue.js";

const workspace = () => document.querySelector(".workspace.simulate");
const storageKey = () => `statedeck-run:${workspace().dataset.draft}`;
let run = null;

function keep(text) {
  run = text;
  try {
    sessionStorage.setItem(storageKey(), text);
  } catch {
    sessionStorage.removeItem(storageKey()); // Too large to outlive the page. An older one must not come back.
  }
}

/** `values` is called in the request's turn, when the run is as the earlier ones left it. */
function post(url, values, finish, movesRunBy) {
  enqueue({ prepare: () => ({ url, values: { ...values(), run: run ?? "" } }), isNavigation: true, finish, movesRunBy });
}

/** Keeps the run that the page shows or, if it was drawn without one, asks for it again with ours. */
function synchronize() {
  if (!workspace()) return;
  followDefaults();
  if (workspace().dataset.run) return keep(workspace().dataset.run);
  run ??= sessionStorage.getItem(storageKey());
  if (!run) return;
  workspace().toggleAttribute("data-restoring", true);
  post(workspace().dataset.restoreUrl, () => ({}), () => workspace()?.removeAttribute("data-restoring"));
}

const defaultsOf = (form) => JSON.stringify([...form.elements].map((field) => field.defaultValue ?? field.innerHTML));
const drawnDefaults = new WeakMap();

/** A morph changes a field's default but not always its value. What is typed stays until the default changes. */
function followDefaults() {
  for (const form of document.querySelectorAll("[data-follows-page]")) {
    if (drawnDefaults.has(form) && drawnDefaults.get(form) !== defaultsOf(form)) form.reset();
    drawnDefaults.set(form, defaultsOf(form));
  }
}

function showResult(form, submitter, usedKeyboard) {
  if (submitter && form.closest("#start") && document.getElementById("context")) document.getElementById("start").open = false;
  const current = document.querySelector("#canvas .node.current:not(.parent)") ?? document.querySelector("#canvas .node.current");
  if (current) reveal(current);
  document.querySelector("#steps [aria-current]")?.scrollIntoView({ block: "nearest" });
  document.getElementById("choices")?.scrollTo(0, 0);
  const hasLostFocus = document.activeElement === document.body || !document.activeElement.checkVisibility();
  if (usedKeyboard && hasLostFocus) (document.querySelector("#events button") ?? document.getElementById("step-back"))?.focus();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.closest(".simulate")) return;
  event.preventDefault();
  const { by, confirm: question } = submitter?.dataset ?? {};
  if (question && !confirm(question)) return;
  const fields = Object.fromEntries(new FormData(form, submitter));
  // The button's own action counts, wherever it stands in the form.
  if (submitter?.name) fields[submitter.name] = submitter.value;
  const values = () => (by ? { position: (JSON.parse(run)?.position ?? 0) + Number(by) } : fields);
  const usedKeyboard = Boolean(form.querySelector(":focus-visible"));
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const leavesRunAlone = form.id === "save" || submitter?.matches("#scenarios [formaction]");
  post(url, values, (isDone) => isDone && showResult(form, submitter, usedKeyboard), leavesRunAlone ? null : form);
});

function follow(label) {
  const { send, timerOf } = label.dataset;
  const jump = [...document.querySelectorAll("[data-timer]")].find(({ dataset }) => dataset.timer === send && dataset.timerOf === timerOf);
  const name = CSS.escape(send);
  const button = jump ?? document.querySelector(`#events form[data-event="${name}"] button, .clock [name="event"][value="${name}"]`);
  for (const [field, value] of Object.entries(JSON.parse(label.dataset.choices))) {
    if (button.form.elements[field]) button.form.elements[field].value = value;
  }
  // If a required field is empty, the browser goes to it instead.
  button.form.requestSubmit(button);
}

document.addEventListener("click", (event) => {
  const { target, detail: clicks } = event;
  if (!target.closest(".simulate") || target.closest(".toggle")) return;
  // The first click puts something else under the pointer. Only the stepper is meant to be clicked on and on.
  if (clicks > 1 && target.closest("#canvas, button:not([data-by])")) return event.preventDefault();
  const label = target.closest("[data-at]") ?? target.closest(".edge")?.querySelector("[data-send]");
  if (label?.dataset.send) follow(label);
  if (target.id === "edit-start") focusField("start-context");
});

// Choosing a parallel state to start in brings up a field for each of its regions.
document.addEventListener("change", ({ target }) => target.matches(".simulate [data-applies]") && target.form.requestSubmit());

document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const id = { ",": "step-back", ".": "step-forward" }[key];
  if (id && !(ctrlKey || metaKey || altKey) && !target.matches("input, textarea, select")) document.getElementById(id)?.click();
});

document.addEventListener("htmx:after:swap", synchronize);
synchronize();
