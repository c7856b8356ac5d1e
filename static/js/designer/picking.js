// Picking several states, with Shift on the diagram or by their boxes in the list, to group them.
import { nodeOf } from "../diagram.js";
import { isEditable, thenName } from "./canvas.js";
import { followState, moment } from "./moves.js";
import { edit, selection } from "./queue.js";

let picked = new Set();
let since = moment();
const selectedState = () => (selection().length === 2 && selection()[0] === "states" ? [selection()[1]] : []);

function show() {
  const boxes = [...document.querySelectorAll("[data-picks]")];
  const names = new Set([...picked].map((name) => followState(name, since)));
  [picked, since] = [new Set(boxes.map(({ dataset }) => dataset.picks).filter((name) => names.has(name))), moment()];
  for (const box of boxes) box.checked = picked.has(box.dataset.picks);
  for (const node of document.querySelectorAll("[data-picked]")) node.removeAttribute("data-picked");
  for (const name of picked) nodeOf(name)?.setAttribute("data-picked", "");
  document.body.toggleAttribute("data-picking", picked.size > 0);
  const button = document.getElementById("group");
  if (button) button.textContent = picked.size > 1 ? `Group ${picked.size} states` : "Group";
}

/** Gives whether any was picked. */
export function unpick() {
  const hadAny = picked.size > 0;
  picked.clear();
  if (hadAny) show();
  return hadAny;
}

function toggle(name) {
  if (!picked.delete(name)) picked.add(name);
  show();
}

function group() {
  const states = picked.size ? [...picked] : selectedState();
  const finish = (isDone) => {
    if (isDone) unpick();
    thenName.finish(isDone);
  };
  if (states.length) edit({ op: "group", states }, { finish });
}

document.addEventListener("click", ({ target, shiftKey, detail: clicks }) => {
  if (target.matches("[data-picks]")) return toggle(target.dataset.picks);
  if (target.id === "group" && clicks < 2) return group();
  if (!isEditable(target) || target.closest(".toggle")) return;
  const name = shiftKey ? target.closest(".node")?.dataset.state : undefined;
  if (name === undefined) return unpick();
  if (!picked.size) picked = new Set(selectedState().filter((each) => each !== name));
  toggle(name);
});

document.addEventListener("htmx:after:swap", show);
