// A draft that other tabs and other people have a hand in.
import { designer, holds, isUnsaved, refresh, takeOffer } from "./queue.js";

document.addEventListener("click", ({ target }) => {
  const offer = target.closest("#designer [data-offer]")?.dataset.offer;
  if (offer) takeOffer(offer);
});

// A tab that is returned to shows what happened meanwhile, before anything is typed into it.
async function catchUp() {
  if (document.hidden || isUnsaved()) return;
  const answer = await fetch(designer().dataset.revisionUrl).catch(() => null);
  const revision = answer?.ok && !answer.redirected && (await answer.text());
  if (revision && revision !== designer().dataset.revision && !isUnsaved()) refresh();
}

addEventListener("focus", catchUp);

// A step is known by its time in microseconds. Those from before the tab opened the draft count as its own.
const storageKey = () => `statedeck-steps:${new URL(designer().dataset.pageUrl, location.href).pathname}`;
const undo = () => document.getElementById("undo");

function ownSteps(made) {
  const since = (Date.parse(document.getElementById("page").dataset.now) + 1) * 1000;
  const own = JSON.parse(sessionStorage.getItem(storageKey())) ?? { since, made: [] };
  if (made && !own.made.includes(made)) own.made = [...own.made.slice(-200), made];
  sessionStorage.setItem(storageKey(), JSON.stringify(own));
  return own;
}

ownSteps();
document.addEventListener("htmx:after:swap", () => "madeStep" in designer().dataset && ownSteps(undo().dataset.step));

holds.push(({ url }) => {
  const { post, step, label, author } = undo().dataset;
  if (url !== post || !step) return false;
  const { since, made } = ownSteps();
  if (!author && (Number(step) < since || made.includes(step))) return false;
  return !confirm(`Undo this change, which was made ${author ? `by ${author}` : "in another tab"}?\n\n${label}`);
});
