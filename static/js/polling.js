// Refreshes a live page. It waits while the tab is hidden, text is selected or a form awaits its answer.

const INTERVAL_MS = 2000;
let requestsOnTheirWay = 0;
let lastPoll = Date.now();

export const isPoll = (ctx) => ctx.sourceElement.id === "page";
export const isForm = (ctx) => ctx.sourceElement.matches("form[hx-post]");
export const isHeld = () => Boolean(document.querySelector("[data-holds-page]:not([hidden])"));

// A poll must not replace the answer to a form, nor a form that someone has opened.
htmx.config.morphSkip += ", [data-polling] .keep, [data-polling] .keep-while-open:has(details[open])";

export function poll() {
  const isSelecting = getSelection().type === "Range" && !document.activeElement.matches("input, textarea");
  if (document.hidden || isSelecting || isHeld() || requestsOnTheirWay) return;
  lastPoll = Date.now();
  htmx.trigger("#page", "poll");
}

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  requestsOnTheirWay += 1;
  ctx.isCounted = true;
  document.body.toggleAttribute("data-polling", isPoll(ctx) || Boolean(ctx.keepsForms));
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx.isCounted) requestsOnTheirWay -= 1;
  if (ctx.form) lastPoll = Date.now(); // Its answer was the whole page.
});

// Firefox reports a refresh that is cut off by leaving the page as a network failure.
addEventListener("beforeunload", () => {
  lastPoll = Date.now();
  if (requestsOnTheirWay && document.body.hasAttribute("data-polling")) htmx.trigger("#page", "htmx:abort");
});

document.addEventListener("visibilitychange", poll);
setInterval(() => Date.now() - lastPoll >= INTERVAL_MS && poll(), INTERVAL_MS / 8);

// A link to another view of the same page changes it in place, which keeps the scroll, the zoom and open forms.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  showAddress();
});

// So does a form of choices, as soon as one changes.
for (const type of ["change", "submit"]) {
  document.addEventListener(type, (event) => {
    const form = event.target.closest("form[data-in-place]");
    if (!form) return;
    event.preventDefault();
    history.replaceState(null, "", `?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
    showAddress();
  });
}

function showAddress() {
  htmx.trigger("#page", "htmx:abort");
  htmx.ajax("GET", location.href, { source: "#main", target: "#page", select: "#page", swap: "outerMorph", keepsForms: true });
}

// A jump to a fragment, as by the skip link, is also announced this way, and needs nothing.
// The designer goes back by itself, in turn with its edits.
let shownQuery = location.search;
addEventListener("popstate", () => location.search !== shownQuery && !document.getElementById("designer") && showAddress());
document.addEventListener("htmx:after:swap", () => (shownQuery = location.search));
