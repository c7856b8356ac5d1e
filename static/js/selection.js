// The instance list's checkboxes. While any is ticked, polls leave the list as it is, so no row moves away.
import "./page.js";

const boxes = () => [...document.querySelectorAll("#list [name=uuid]")];
let lastClicked = null;

function showSelection() {
  const all = document.getElementById("pick-all");
  if (!all) return;
  const selected = boxes().filter((box) => box.checked).length;
  all.checked = selected === boxes().length;
  all.indeterminate = selected > 0 && !all.checked;
  all.form.classList.toggle("keep", selected > 0);
  all.form.querySelector("[data-act]").textContent = `Act on ${selected.toLocaleString()} selected`;
  for (const element of all.form.querySelectorAll("[data-when-selected]")) element.hidden = !selected;
}

/** With Shift, every row from the one clicked before. */
function reachOf(box, extend) {
  const all = boxes();
  if (box.id === "pick-all") return all;
  const ends = [all.indexOf(box), all.indexOf(lastClicked)];
  return extend && ends[1] >= 0 ? all.slice(Math.min(...ends), Math.max(...ends) + 1) : [];
}

document.addEventListener("click", ({ target, shiftKey }) => {
  if (!target.matches("#list [type=checkbox]")) return;
  for (const box of reachOf(target, shiftKey)) box.checked = target.checked;
  lastClicked = target;
  showSelection();
});

// Back restores the ticks, after this event and with none of its own.
addEventListener("pageshow", () => setTimeout(showSelection));
