// No failed request is silent, and none replaces what was typed.
import { isForm, isHeld, isPoll } from "./polling.js";
import { timeElement } from "./times.js";

const connection = document.getElementById("connection");
const failure = document.getElementById("failure");
const session = document.querySelector("meta[name=csrf-token]");
let lastRefresh = new Date();

export function button(label, onclick) {
  return Object.assign(document.createElement("button"), { className: "button small", textContent: label, onclick });
}

export function showFailure(message, ...actions) {
  failure.replaceChildren(message, ...actions, button("Dismiss", () => (failure.hidden = true)));
  failure.hidden = false;
  failure.removeAttribute("data-holds-page");
}

function report(ctx, message) {
  // In another tab, so that this one keeps its input. The request can then be sent again.
  const actions = ctx.response?.status === 401 ? [button("Sign in", () => open(location.href))] : [];
  if (isPoll(ctx)) {
    connection.replaceChildren(`${message} What you see is from `, timeElement(lastRefresh), ".", ...actions);
    connection.hidden = false;
  } else if (isForm(ctx) && (mayHaveActed(ctx.response) || isHeld())) {
    const { form, submitter } = ctx.request;
    const advice = "What you sent may have been done. Try again to find out: it will not be done twice.";
    const again = button("Try again", () => {
      submitter?.focus();
      form.requestSubmit(submitter);
    });
    showFailure(`${message}\n${advice}\nUntil then, this page is not refreshed.`, ...actions, again);
    failure.toggleAttribute("data-holds-page", true); // A refresh would give the form a new key.
  } else {
    showFailure(message, ...actions, ...(ctx.remedies?.(ctx) ?? []));
  }
}

function mayHaveActed(response) {
  if (!response || response.status < 400) return true; // An answer can also break off after its headers.
  return !response.headers.has("X-Not-Run") && (response.status >= 500 || response.headers.has("Retry-After"));
}

/** After a sign-in in another tab, the same person carries on unaware. Another is refused once, and told why. */
async function fetchInSession(url, request) {
  const send = () => fetch(url, { ...request, headers: { ...request.headers, "X-CSRFToken": session.content } });
  const response = await send();
  const [token, user] = ["X-CSRFToken", "X-Statedeck-User"].map((name) => response.headers.get(name));
  const isSameUser = user === session.dataset.user;
  const isStale = response.headers.has("X-Stale-Form");
  if (token && (isSameUser || isStale)) [session.content, session.dataset.user] = [token, user];
  return isStale && isSameUser ? send() : response;
}

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => (ctx.fetch = fetchInSession));

document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  const { status, headers } = ctx.response;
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
  const answer = ctx.keepsForms ? "#step-changes" : "#answer > *, #refusal, [data-answer]";
  if (!isPoll(ctx)) document.querySelector(answer)?.scrollIntoView({ block: "nearest" });
});
