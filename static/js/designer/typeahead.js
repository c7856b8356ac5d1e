// Keys pressed while the page is behind wait for it. Otherwise the letters of a new state's name would be
// lost or, worse, be taken for shortcuts.
import { isBusy, settled } from "./queue.js";

const COMMAND_KEYS = ["F2", "Delete", "Backspace"];
const held = [];

function tabFrom(field, by) {
  const stops = [...document.querySelectorAll("#inspector :is(a, button, input, select, summary, textarea)")].filter((each) => each.checkVisibility());
  const next = stops[stops.indexOf(field) + by];
  next?.focus();
  if (next?.type === "text") next.select();
}

/** A made-up key event reaches our listeners but types nothing, so this does the browser's part too. */
function replay({ key, shiftKey, ctrlKey, metaKey }) {
  const target = document.activeElement;
  const event = new KeyboardEvent("keydown", { key, shiftKey, ctrlKey, metaKey, bubbles: true, cancelable: true });
  if (!target.dispatchEvent(event) || ctrlKey || metaKey || !target.matches("input, textarea")) return;
  if (key.length === 1) document.execCommand("insertText", false, key);
  else if (key === "Backspace") document.execCommand("delete");
  else if (key === "Tab") tabFrom(target, shiftKey ? -1 : 1);
  else if (key === "Enter" && target.matches("textarea")) document.execCommand("insertText", false, "\n");
  else if (key === "Enter" && target.form) target.form.requestSubmit();
  else if (key === "Enter") {
    target.blur();
    target.focus();
  }
}

async function replayAll() {
  // After a failure, the field that the keys were meant for never came.
  while (held.length && (await settled())) replay(held.shift());
  held.length = 0;
}

function startsAhead({ key, target, ctrlKey, metaKey }) {
  if (!isBusy() || ctrlKey || metaKey || target.matches("input, textarea, select") || !document.querySelector("[data-connects]")) return false;
  return /^\S$/u.test(key) || COMMAND_KEYS.includes(key) || (key === "Enter" && target.matches("#canvas"));
}

addEventListener("keydown", (event) => {
  const isForBrowser = event.altKey || /^F([13-9]|\d\d)$/.test(event.key) || ((event.ctrlKey || event.metaKey) && !/^[zy]$/i.test(event.key));
  if (!event.isTrusted || isForBrowser || !(held.length || startsAhead(event))) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat && held.push(event) === 1) replayAll();
}, true);
