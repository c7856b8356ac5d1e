// Dragging a state into or out of a parent, by its grip or with Shift, and collapsing one.
import { nodeOf, setCollapsed } from "../diagram.js";
import { gripped, isEditable, isWithin, markDrop } from "./canvas.js";
import { followState, moment } from "./moves.js";
import { edit } from "./queue.js";

const DRAG_FROM_PIXELS = 6;
// In pixels. On a smaller state, the grip would cover what is to be clicked.
const SMALLEST_WITH_GRIP = 20;
const overlay = (className) => Object.assign(document.body.appendChild(document.createElement("div")), { className, hidden: true, ariaHidden: "true" });
const grip = Object.assign(overlay("grip"), { title: "Drag into or out of a parent" });
const ghost = overlay("ghost");
let drag = null;

function placeAt(element, x, y) {
  element.hidden = false;
  Object.assign(element.style, { left: `${x}px`, top: `${y}px` });
}

function showGrip(node) {
  grip.hidden = true;
  if (!node) return;
  const { x, y, height } = node.querySelector("path").getBoundingClientRect();
  if (height < SMALLEST_WITH_GRIP) return;
  grip.dataset.state = node.dataset.state;
  placeAt(grip, x, y);
}

/** The parent that a drop here would give the state: "" for the top level, and null if nothing would change. */
function homeAt({ x, y }, state) {
  const under = document.elementsFromPoint(x, y);
  if (!under.some(isEditable)) return null;
  const node = under.map((each) => each.closest("#canvas .node:not(.final, .history)")).find(Boolean);
  const home = node?.dataset.state ?? "";
  return isWithin(home, state) || home === (nodeOf(state)?.dataset.parent ?? "") ? null : home;
}

function endDrag() {
  drag = null;
  ghost.hidden = true;
  document.body.removeAttribute("data-moving");
  markDrop(null);
}

document.addEventListener("pointerdown", (event) => {
  const state = event.target === grip ? grip.dataset.state : event.shiftKey ? gripped(event.target)?.dataset.state : undefined;
  if (state !== undefined && !event.button) drag = { state, since: moment(), x: event.x, y: event.y, isMoving: false };
});

document.addEventListener("pointermove", (event) => {
  if (!drag) return event.target === grip || showGrip(event.buttons ? null : gripped(event.target));
  drag.isMoving ||= Math.hypot(event.x - drag.x, event.y - drag.y) > DRAG_FROM_PIXELS;
  if (!drag.isMoving) return;
  const state = followState(drag.state, drag.since);
  const home = homeAt(event, state);
  showGrip(null);
  document.body.setAttribute("data-moving", "");
  markDrop(home ? nodeOf(home) : null);
  ghost.textContent = home === null ? state : `${state} → ${home ? `into ${home}` : "the top level"}`;
  placeAt(ghost, event.x, event.y);
});

document.addEventListener("pointerup", (event) => {
  if (!drag) return;
  const state = followState(drag.state, drag.since);
  const parent = drag.isMoving ? homeAt(event, state) : null;
  endDrag();
  if (parent !== null) edit({ op: "moveState", state, parent });
});

document.addEventListener("pointercancel", endDrag);
document.addEventListener("keydown", ({ key }) => key === "Escape" && drag && endDrag());
for (const type of ["wheel", "htmx:after:swap"]) document.addEventListener(type, () => showGrip(null));

document.addEventListener("click", ({ target, detail: clicks }) => {
  const button = target.closest("[data-collapses]");
  if (button && clicks < 2) setCollapsed(button.dataset.collapses, button.ariaExpanded === "true");
});
