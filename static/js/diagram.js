// Pans and zooms the diagram, and finds a state in it. The server redraws what is inside the stage.
import { select, zoom, zoomIdentity, zoomTransform } from "../vendor/d3-zoom/d3-zoom.js";

const LARGEST_FIT = 1.15;
// Below this, labels cannot be read, so a page that is about one state opens on that state instead.
const READABLE = 0.62;
const MARGIN = 24;
const PAN_STEP = 60;

const pane = () => document.getElementById("diagram");
const canvas = () => document.getElementById("canvas");
const svg = () => canvas()?.querySelector("svg");
// Until someone moves the picture, it follows the pane's size and the state that the page is about.
let isUntouched = true;
let attachedTo = null;
let framedFor = "";
let collapsedFor = "";
// What to do once a parent has been collapsed or expanded.
let onRedrawn = null;

const behaviour = zoom()
  .scaleExtent([0.03, 3])
  .clickDistance(4)
  .filter((event) => {
    // A plain wheel scrolls the page; a pinch arrives as a wheel with Ctrl.
    if (event.type === "wheel") return event.ctrlKey || event.metaKey;
    // So does one finger, while two move the picture.
    if (event.type === "touchstart") return event.touches.length > 1;
    // In the designer, a drag from a state or a parent's header is an edit.
    return !event.button && !event.target.closest("[data-connects] :is(.node:not(.open), .open > :is(.header, text))");
  })
  .wheelDelta(({ deltaY }) => -Math.max(-25, Math.min(25, deltaY)) / 100)
  .on("zoom", ({ transform: { x, y, k }, sourceEvent }) => {
    if (sourceEvent) isUntouched = false;
    canvas().firstElementChild.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
  });

const scale = () => zoomTransform(canvas()).k;
const size = () => ({ width: svg().width.baseVal.value, height: svg().height.baseVal.value });

export const nodeOf = (state) => svg()?.querySelector(`.node[data-state="${CSS.escape(state)}"]`);

const collapsedAround = (state) => [...svg().querySelectorAll("[data-holds]")].find((node) => JSON.parse(node.dataset.holds).includes(state));

function fittingScale() {
  const { clientWidth, clientHeight } = canvas();
  const { width, height } = size();
  return Math.min((clientWidth - MARGIN) / width, (clientHeight - 2 * MARGIN) / height, LARGEST_FIT);
}

/** Puts `element`, or the whole picture, in the middle, but leaves no gap that the picture could fill. */
function centre(element, k) {
  const { clientWidth, clientHeight } = canvas();
  const { width, height } = size();
  let [x, y] = [width / 2, height / 2];
  if (element) {
    const [box, frame] = [element.getBoundingClientRect(), svg().getBoundingClientRect()];
    x = ((box.x + box.width / 2 - frame.x) * width) / frame.width;
    y = ((box.y + box.height / 2 - frame.y) * height) / frame.height;
  }
  const offset = (room, length, at) =>
    length * k < room ? (room - length * k) / 2 : Math.min(2 * MARGIN, Math.max(room - length * k - 2 * MARGIN, room / 2 - at * k));
  const transform = zoomIdentity.translate(offset(clientWidth, width, x), offset(clientHeight, height, y)).scale(k);
  select(canvas()).call(behaviour.transform, transform);
}

function frame() {
  if (!svg() || !canvas().clientWidth || !isUntouched) return;
  const focus = new URLSearchParams(location.search).get("focus");
  const subject = (focus && nodeOf(focus)) || svg().querySelector(".node:is(.current:not(.open), .selected)") || svg().querySelector("[data-initial]");
  const opensClose = subject && fittingScale() < READABLE && (focus || !pane().closest("[data-opens-whole]"));
  if (opensClose) centre(subject, 0.85);
  else centre(null, fittingScale());
  // Close up, only a page with a current state goes on following it.
  isUntouched = !opensClose || subject.matches(".current");
}

/** Moves the picture only if `element` is out of sight. */
export function reveal(element) {
  const [box, room] = [element.getBoundingClientRect(), canvas().getBoundingClientRect()];
  const isInside = box.left >= room.left && box.right <= room.right && box.top >= room.top && box.bottom <= room.bottom;
  if (isInside) return;
  isUntouched = false;
  centre(element, Math.max(scale(), READABLE));
}

export const followsPane = () => isUntouched;

export function panBy(x, y) {
  isUntouched = false;
  select(canvas()).call(behaviour.translateBy, x / scale(), y / scale());
}

function changeZoom(how) {
  isUntouched = false;
  if (how === "fit") centre(null, fittingScale());
  else select(canvas()).call(behaviour.scaleBy, how === "in" ? 1.3 : 1 / 1.3);
}

function showNeighbourhoodOf(state) {
  const url = new URL(pane().dataset.focusUrl, location.href);
  url.searchParams.set("focus", state);
  location.assign(url);
}

/** Collapses or expands a parent, by the page's address, so that a reload and a download keep it. */
export function setCollapsed(state, isCollapsed) {
  const { href, dataset } = document.getElementById("expand-all");
  const names = JSON.parse(dataset.collapsed).filter((name) => name !== state);
  if (isCollapsed) names.push(state);
  const url = new URL(href);
  if (names.length) url.searchParams.set("collapsed", names.join("\n"));
  const before = nodeOf(state)?.getBoundingClientRect();
  onRedrawn = () => before && keepInPlace(nodeOf(state), before);
  const link = pane().appendChild(Object.assign(document.createElement("a"), { href: url }));
  // The designer follows its links by itself, in turn with its edits.
  link.toggleAttribute("data-in-place", !pane().closest("#designer"));
  link.click();
  link.remove();
}

/** All else may move in a new layout, but the button that was pressed stays under the pointer. */
function keepInPlace(node, before) {
  if (!node || isUntouched) return;
  const now = node.getBoundingClientRect();
  panBy(before.left - now.left, before.top - now.top);
}

const toggle = (button) => setCollapsed(button.dataset.toggles, button.ariaExpanded === "true");

function find(input) {
  const wanted = input.value.trim().toLowerCase();
  const names = [...input.list.options].map(({ value }) => value);
  const state =
    names.find((name) => name === input.value) ??
    names.find((name) => name.toLowerCase() === wanted) ??
    names.find((name) => name.toLowerCase().includes(wanted));
  svg().querySelector("[data-found]")?.removeAttribute("data-found");
  input.setCustomValidity(wanted && state === undefined ? "No state has this in its name." : "");
  if (!input.reportValidity() || !wanted) return;
  const holder = collapsedAround(state);
  if (holder) {
    setCollapsed(holder.dataset.state, false);
    onRedrawn = () => find(input);
    return;
  }
  const node = nodeOf(state);
  if (node) {
    isUntouched = false;
    node.setAttribute("data-found", "");
    centre(node.querySelector(".header ~ .title") ?? node, Math.max(scale(), 1));
  }
  const isHandled = !pane().dispatchEvent(new CustomEvent("statefound", { detail: state, bubbles: true, cancelable: true }));
  if (!node && !isHandled) showNeighbourhoodOf(state);
}

const KEYS = {
  ArrowLeft: () => panBy(PAN_STEP, 0),
  ArrowRight: () => panBy(-PAN_STEP, 0),
  ArrowUp: () => panBy(0, PAN_STEP),
  ArrowDown: () => panBy(0, -PAN_STEP),
  "+": () => changeZoom("in"),
  "=": () => changeZoom("in"),
  "-": () => changeZoom("out"),
  0: () => changeZoom("fit"),
};

document.addEventListener("keydown", (event) => {
  if (event.target.id === "find-state" && event.key === "Enter") find(event.target);
  if (event.target.matches("#canvas .toggle") && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    toggle(event.target);
  }
  if (!event.target.closest("#canvas") || event.ctrlKey || event.metaKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});

document.addEventListener("input", ({ target, inputType }) => {
  if (target.id !== "find-state") return;
  target.setCustomValidity("");
  const isPickedFromList = !inputType || inputType === "insertReplacementText";
  if (isPickedFromList || !target.value) find(target);
});

document.addEventListener("click", ({ target }) => {
  const zoomButton = target.closest("[data-zoom]");
  if (zoomButton) changeZoom(zoomButton.dataset.zoom);
  const toggleButton = target.closest("#canvas .toggle");
  if (toggleButton) toggle(toggleButton);
  const node = target.closest("[data-focus-url] :is(.node:not(.open), .open > :is(.header, text))")?.closest(".node");
  if (node && !node.closest(".design, .source")) showNeighbourhoodOf(node.dataset.state);
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("#canvas :focus-visible")) reveal(target);
});

const resizes = new ResizeObserver(frame);

function attach() {
  if (canvas() && canvas() !== attachedTo) {
    attachedTo = canvas();
    [isUntouched, framedFor] = [true, ""];
    select(attachedTo).call(behaviour).on("dblclick.zoom", null);
    resizes.observe(attachedTo);
  }
  const picture = `${svg()?.getAttribute("viewBox")} ${svg()?.querySelector(".node.current:not(.open)")?.id}`;
  if (picture !== framedFor) frame();
  framedFor = picture;
  const collapsed = document.getElementById("expand-all")?.dataset.collapsed;
  const afterwards = collapsed === collapsedFor ? null : onRedrawn;
  collapsedFor = collapsed;
  if (afterwards) onRedrawn = null;
  afterwards?.();
}

attach();
document.addEventListener("htmx:after:swap", attach);
