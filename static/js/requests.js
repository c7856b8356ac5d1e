// No failed request is silent, and none replaces what was typed.
import { isPoll } from "./polling.js";
import { timeElement } from "./times.js";

const connection = document.getElementById("connection");
const failure = document.getElementById("failure");
let csrfToken = document.querySelector("meta[name=csrf-token]").content;
let lastRefresh = new Date();

export function button(label, onclick) {
  return Object.assign(document.createElement("button"), { className: "button small", textContent: label, onclick });
}

export function showFailure(message, ...actions) {
  failure.replaceChildren(message, ...actions, button("Dismiss", () => (failure.hidden = true)));
  failure.hidden = false;
}

function report(ctx, message) {
  // In another tab, so that this one keeps its input. The request can then be sent again.
  const actions = ctx.response?.status === 401 ? [button("Sign in", () => open(location.href))] : [];
  if (isPoll(ctx)) {
    connection.replaceChildren(`${message} What you see is from `, timeElement(lastRefresh), ".", ...actions);
    connection.hidden = false;
  } else {
    showFailure(message, ...actions, ...(ctx.remedies?.(ctx) ?? []));
  }
}

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  ctx.request.headers["X-CSRFToken"] = csrfToken;
});

document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  const { status, headers } = ctx.response;
  csrfToken = headers.get("X-CSRFToken") ?? csrfToken;
  // A refused form comes back as the page, with the reason in it. Anything else is only a message.
  if (status < 400 || (!isPoll(ctx) && ctx.text.includes('id="page"'))) {
    lastRefresh = new Date();
    connection.hidden = true;
    if (!isPoll(ctx) && !ctx.isPassive) failure.hidden = true;
    return;
  }
  event.preventDefault();
  const isOurs = headers.get("Content-Type")?.startsWith("text/plain");
  report(ctx, isOurs ? ctx.text : `The server answered with error ${status}.`);
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  if (ctx) report(ctx, "The server cannot be reached.");
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const answer = ctx.keepsForms ? "#step-changes" : "#answer > *, #refusal";
  if (!isPoll(ctx)) document.querySelector(answer)?.scrollIntoView({ block: "nearest" });
});
