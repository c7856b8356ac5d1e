// Refreshes a live page. It waits while the tab is hidden, text is selected or a form is on its way.

const INTERVAL_MS = 2000;
let requestsOnTheirWay = 0;
let lastPoll = Date.now();

export const isPoll = (ctx) => ctx.sourceElement.id === "page";

// A poll must not replace the answer to a form, nor a form that someone has opened.
htmx.config.morphSkip += ", [data-polling] .keep, [data-polling] .keep-while-open:has(details[open])";

export function poll() {
  const isSelecting = getSelection().type === "Range" && !document.activeElement.matches("input, textarea");
  if (document.hidden || isSelecting || requestsOnTheirWay) return;
  lastPoll = Date.now();
  htmx.trigger("#page", "poll");
}

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  requestsOnTheirWay += 1;
  ctx.isCounted = true;
  document.body.toggleAttribute("data-polling", isPoll(ctx));
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx.isCounted) requestsOnTheirWay -= 1;
});

document.addEventListener("visibilitychange", poll);
setInterval(() => Date.now() - lastPoll >= INTERVAL_MS && poll(), INTERVAL_MS / 8);
