// The designer's keys. Each does what one of the page's controls does.
import { focusField } from "./inspector.js";
import { unpick } from "./picking.js";
import { select, selection } from "./queue.js";
import { drop } from "./unsaved.js";

const press = (id) => () => document.getElementById(id)?.click();

function addEvent() {
  const finish = () => focusField("new-event");
  if (document.getElementById("new-event")) finish();
  else select(selection().slice(0, -2), { finish });
}

const KEYS = {
  n: press("add-state"),
  e: addEvent,
  d: press("duplicate"),
  g: press("group"),
  u: press("ungroup"),
  c: press("collapse"),
  f2: press("rename"),
  enter: press("rename"),
  delete: press("delete"),
  backspace: press("delete"),
  escape: () => unpick() || select([]),
  "/": () => focusField("find-state"),
};

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key?.toLowerCase();
  const isField = target.matches("input:not([data-picks]), textarea, select");
  if (target.closest(".cm-editor") || event.altKey || event.isComposing) return;

  if (event.ctrlKey || event.metaKey) {
    // Text that is not applied yet has the field's own undo.
    if (!["z", "y"].includes(key) || (isField && target.value !== (target.defaultValue ?? target.value))) return;
    event.preventDefault();
    press(key === "y" || event.shiftKey ? "redo" : "undo")();
  } else if (isField) {
    if (key !== "escape" || !target.closest("#inspector")) return;
    if (target.closest(".design")) drop(target.form ?? target);
    document.getElementById("canvas")?.focus();
  } else if (Object.hasOwn(KEYS, key) && document.querySelector("[data-connects]") && !document.body.matches("[data-connecting], [data-moving]")) {
    // On a link or a button these two keep their own meaning, and in the panel a slip must delete nothing.
    const isOnCanvas = target.matches("#canvas, body");
    if (!isOnCanvas && (["enter", "escape"].includes(key) || !target.closest("#outline, #diagram"))) return;
    event.preventDefault();
    if (!event.repeat) KEYS[key](); // Or a held Delete would take an event and then its state.
  }
}, true);
