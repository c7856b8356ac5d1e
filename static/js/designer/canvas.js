// Editing on the diagram: click to select, drag from a state to add an event, double-click to add or rename.
import { followsPane, nodeOf, panBy, reveal } from "../diagram.js";
import { focusField } from "./inspector.js";
import { followState, moment, shortPath } from "./moves.js";
import { designer, edit, isBusy, select } from "./queue.js";

const DRAG_FROM_PIXELS = 6;
const SVG = "http://www.w3.org/2000/svg";
export const thenName = { finish: (isDone) => isDone && focusField("name") };
export const isEditable = (element) => element?.closest("[data-connects] #canvas");
const isRoom = (element) => element.matches(".node.parent:not(.collapsed) > path");
/** The state that can be taken hold of here. A parent is held by its title bar, since the room inside it pans. */
export const gripped = (element) => (isEditable(element) && !isRoom(element) && !element.closest(".toggle") ? element.closest(".node") : null);

/** Whether a state is another, or is inside it. */
export const isWithin = (state, around) => state === around || (Boolean(state) && isWithin(nodeOf(state)?.dataset.parent, around));

export function markDrop(node) {
  document.querySelector("[data-drop]")?.removeAttribute("data-drop");
  node?.setAttribute("data-drop", "");
}

function pathAt(element) {
  const node = element.closest(".node");
  const label = element.closest("[data-at]") ?? element.closest(".edge")?.querySelector("[data-at]");
  if (label) return shortPath(JSON.parse(label.dataset.at));
  return node ? ["states", node.dataset.state] : [];
}

// The line that follows a drag, and at rest a dot that shows where one can start.
const connector = document.body.appendChild(document.createElementNS(SVG, "svg"));
const [line, dot] = ["line", "circle"].map((tag) => connector.appendChild(document.createElementNS(SVG, tag)));
connector.setAttribute("class", "connector");
connector.setAttribute("aria-hidden", "true");

function drawConnector(node, to) {
  connector.toggleAttribute("hidden", !node);
  if (!node) return;
  const box = (node.querySelector(".header") ?? node).getBoundingClientRect();
  const [x1, y1] = [box.x + box.width / 2, to && to.y < box.y ? box.y : box.bottom];
  const { x: x2, y: y2 } = to ?? { x: x1, y: y1 };
  for (const [name, value] of Object.entries({ x1, y1, x2, y2 })) line.setAttribute(name, value);
  for (const [name, value] of Object.entries({ cx: x2, cy: y2, r: 4.5 })) dot.setAttribute(name, value);
}
drawConnector(null);

let drag = null;
let hasJustDragged = false;

function endDrag() {
  hasJustDragged = Boolean(drag?.isMoving);
  setTimeout(() => (hasJustDragged = false));
  drag = null;
  drawConnector(null);
  document.body.removeAttribute("data-connecting");
  markDrop(null);
}

document.addEventListener("pointerdown", ({ target, button, shiftKey, x, y }) => {
  const node = !button && !shiftKey && gripped(target);
  if (node) drag = { source: node.dataset.state, since: moment(), x, y, isMoving: false, hasLeft: false };
});

document.addEventListener("pointermove", (event) => {
  const under = document.elementFromPoint(event.x, event.y);
  const node = isEditable(under) && under.closest(".node");
  if (!drag) return drawConnector(event.buttons ? null : gripped(under));
  drag.isMoving ||= Math.hypot(event.x - drag.x, event.y - drag.y) > DRAG_FROM_PIXELS;
  drag.hasLeft ||= gripped(under)?.dataset.state !== drag.source;
  if (!drag.isMoving) return;
  document.body.setAttribute("data-connecting", "");
  markDrop((drag.hasLeft && node) || null);
  drawConnector(nodeOf(drag.source), event);
});

document.addEventListener("pointerup", ({ x, y }) => {
  if (!drag) return;
  const { source, isMoving, hasLeft } = drag;
  const under = document.elementFromPoint(x, y);
  endDrag();
  // A shaky click that never left its state is still a click; out and back again is a loop.
  hasJustDragged &&= hasLeft;
  if (!isMoving || !hasLeft || !isEditable(under)) return;
  const target = under.closest(".node")?.dataset.state;
  // From inside a parent, its room is empty canvas. From outside, it is the parent.
  const isEmpty = target === undefined || (isRoom(under) && isWithin(source, target));
  edit(isEmpty ? { op: "addNextState", source, parent: target } : { op: "addEvent", source, target }, thenName);
});

// Pressing on a state applies the field that was being typed in, which may rename that state mid-drag.
document.addEventListener("htmx:after:swap", () => {
  if (drag) Object.assign(drag, { source: followState(drag.source, drag.since), since: moment() });
});

document.addEventListener("pointercancel", endDrag);
document.addEventListener("keydown", ({ key }) => key === "Escape" && drag && endDrag());

document.addEventListener("click", ({ target, shiftKey, detail: clicks }) => {
  if (!target.closest(":is(.design, .source) #canvas") || target.closest(".toggle") || hasJustDragged || shiftKey || clicks > 1) return;
  const path = pathAt(target);
  const isHook = path.length === 3;
  if (isBusy() || JSON.stringify(path) !== designer().dataset.selection) select(path, isHook ? { showsPath: [...path, "targetState"] } : {});
});

document.addEventListener("dblclick", ({ target }) => {
  if (!isEditable(target) || target.closest(".toggle")) return;
  const path = pathAt(target);
  if (path.length && !isRoom(target)) select(path, thenName);
  else edit({ op: "addState", parent: path[1] }, thenName);
});

document.addEventListener("statefound", (event) => {
  if (event.target.closest(".review, .simulate")) return;
  event.preventDefault();
  select(["states", event.detail]);
});

// The designer fills the window, so here the wheel has no page to scroll and moves the picture.
document.addEventListener("wheel", (event) => {
  drawConnector(null);
  if (!event.target.closest("#canvas") || event.ctrlKey || event.metaKey || innerWidth < 860) return;
  event.preventDefault();
  panBy(-event.deltaX, -event.deltaY);
}, { passive: false });

// A new layout may move everything. The selected state is held where the author is looking.
const selected = () => document.querySelector("#canvas :is(.node, text).selected");
let anchor = null;

document.addEventListener("htmx:before:swap", () => {
  const [kind, state] = JSON.parse(designer().dataset.selection);
  const node = kind === "states" && nodeOf(state);
  anchor = node ? { state, box: node.getBoundingClientRect() } : null;
});

document.addEventListener("htmx:after:swap", () => {
  if (!drag) drawConnector(null);
  const node = anchor && (nodeOf(anchor.state) ?? selected());
  if (node && !followsPane()) {
    const box = node.getBoundingClientRect();
    panBy(anchor.box.x - box.x, anchor.box.y - box.y);
  }
  if (selected() && selectionChanged()) reveal(selected());
});

let lastSelection = designer().dataset.selection;
function selectionChanged() {
  const previous = lastSelection;
  lastSelection = designer().dataset.selection;
  return previous !== lastSelection;
}
