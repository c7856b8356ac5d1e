// Sends the designer's requests one at a time, so that each change is made on the result of the one before.
import { button } from "../requests.js";
import { followChange, followPath, moment, record } from "./moves.js";

export const designer = () => document.getElementById("designer");
export const selection = () => JSON.parse(designer().dataset.selection);

/** Functions to call before each request, such as one that saves what is being typed. */
export const flushes = [];
/**
 * Functions to ask before a request is sent or a link is followed, when those before it are done. Each is given the
 * request, or `{ link }`, and a function that tries again. One that gives true has stopped it, and has said why.
 */
export const holds = [];

let tail = Promise.resolve();
let waiting = 0;
let hasUnsavedText = () => false;
// The revision that the author has seen. A change made on any other is refused, not merged.
let revision = designer().dataset.revision;
let refusedChange = false;
let lastWasDone = true;
// Edits that were not at fault, but met a conflict or no server. They go ahead of the next change.
let undelivered = [];

export const isBusy = () => waiting > 0;

/** Waits until no request is left, and gives whether the last one succeeded. */
export async function settled() {
  while (waiting) await tail;
  return lastWasDone;
}

export function showSaving(state) {
  if (state) document.body.dataset.saving = state;
  else delete document.body.dataset.saving;
}

export function watchUnsavedText(check) {
  hasUnsavedText = check;
}

const mayPassLater = (response) => !response || response.status >= 500 || [401, 403, 409].includes(response.status);

function remedies(ctx, again) {
  const theirs = ctx.response?.headers.get("X-Draft-Revision");
  if (!theirs) return mayPassLater(ctx.response) ? [button("Try again", again)] : [];
  const keepMine = () => {
    revision = theirs;
    again();
  };
  const dropMine = () => {
    [hasUnsavedText, undelivered] = [() => false, []];
    location.reload();
  };
  return [button("Apply mine over theirs", keepMine), button("Drop mine and load theirs", dropMine)];
}

// This runs before the other modules' listeners, which follow places through the edit.
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.change && designer().dataset.revision !== revision) record(ctx.change);
});

async function issue(request) {
  const { url, change, values = change && { edit: JSON.stringify(change) } } = request.prepare() ?? {};
  if (!url) return true;
  if (holds.some((hold) => hold({ ...request, change }, () => enqueue(request)))) {
    request.finish?.(false);
    return false;
  }
  const selectedBefore = designer().dataset.selection;
  let isDone = false;
  let refusal; // Why the server will never take this request, so that only its sender still has the input.
  const done = ({ detail: { ctx } }) => {
    // Input that was refused is kept, so the page must not adopt a revision that lacks it.
    if (values || !(hasUnsavedText() || undelivered.length)) revision = designer().dataset.revision;
    isDone = ctx.response.status < 400;
    const isNewPlace = request.isVisit && designer().dataset.selection !== selectedBefore;
    history[isNewPlace ? "pushState" : "replaceState"](null, "", designer().dataset.url);
  };
  document.addEventListener("htmx:after:swap", done);
  await htmx.ajax(values ? "POST" : "GET", url, {
    source: "#designer",
    target: "#page",
    select: "#page",
    swap: "outerMorph",
    values: values && { ...values, revision },
    isPassive: !values,
    designerRequest: request,
    change,
    remedies(ctx) {
      if (!mayPassLater(ctx.response)) refusal = ctx.text;
      if (change && mayPassLater(ctx.response) && !undelivered.includes(request)) undelivered.push(request);
      return remedies(ctx, request.again ?? (() => enqueue(request)));
    },
  });
  document.removeEventListener("htmx:after:swap", done);
  if (values && !request.isNavigation) refusedChange = !isDone && !(refusal && request.showsRefusal);
  request.finish?.(isDone, refusal);
  return isDone;
}

async function issueInTurn(request) {
  if (!request.isNavigation) {
    const isReplaced = (earlier) => earlier === request || (request.about && earlier.about === request.about);
    for (const earlier of undelivered.splice(0)) {
      if (!isReplaced(earlier)) await issue(earlier);
    }
  }
  return (lastWasDone = await issue(request));
}

/**
 * Runs a request after those before it. `prepare` gives its `url`, and its `values` or `change` if it posts;
 * it is called only then, so that it reads the page as the earlier requests left it.
 */
export function enqueue(request) {
  if (!request.isFlush) flushes.forEach((flush) => flush());
  waiting += 1;
  if (request.isNavigation) document.body.toggleAttribute("data-selecting", true);
  else showSaving("busy");
  const result = tail.then(() => issueInTurn(request));
  tail = result.catch(reportError).then(() => {
    waiting -= 1;
    if (waiting) return;
    document.body.removeAttribute("data-selecting");
    showSaving(refusedChange || undelivered.length ? "failed" : hasUnsavedText() ? "busy" : null);
  });
  return result;
}

/** `change` names things as the page did at `since`. One edit replaces an undelivered one `about` the same. */
export function edit(change, { since = moment(), ...more } = {}) {
  const prepare = () => {
    const followed = followChange(change, since);
    return followed && { url: designer().dataset.editUrl, change: followed };
  };
  return enqueue({ prepare, ...more });
}

/** Selects a state, an event or with [] the workflow, by its path in the definition. Back undoes a visit. */
export function select(path, { page, ...more } = {}) {
  const since = moment();
  const prepare = () => {
    const [target, now] = [new URL(page ?? designer().dataset.pageUrl, location.href), followPath(path, since)];
    for (const name of ["state", "event"]) target.searchParams.delete(name);
    if (now[0] === "states") target.searchParams.set("state", now[1]);
    if (now.length !== 3 && now.at(-2) === "events") target.searchParams.set("event", now.at(-1));
    return { url: target.pathname + target.search };
  };
  return enqueue({ prepare, isNavigation: true, isVisit: true, ...more });
}

function selectionIn(href) {
  const { state, event } = Object.fromEntries(new URL(href).searchParams);
  return [...(state ? ["states", state] : []), ...(event ? ["events", event] : [])];
}

// Only the selection is taken from an earlier address. The rest may name the workflow as it was before a rename.
addEventListener("popstate", () => {
  const path = selectionIn(location.href);
  if (isBusy() || JSON.stringify(path) !== JSON.stringify(selection())) select(path, { isVisit: false });
});

const isUnsaved = () => (waiting > 0 && document.body.dataset.saving === "busy") || undelivered.length > 0 || hasUnsavedText();

function staysOnPage(link) {
  const [target, here] = [link.href, designer().dataset.pageUrl].map((url) => new URL(url, location.href));
  return target.pathname === here.pathname && target.searchParams.get("tab") === here.searchParams.get("tab");
}

// A link waits for the changes before it, which may also have changed where it leads.
let isFollowing = false;
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]");
  if (!link || isFollowing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const href = link.href;
  if (staysOnPage(link)) {
    select(selectionIn(href), { page: href, showsPath: link.dataset.path && JSON.parse(link.dataset.path) });
    return;
  }
  flushes.forEach((flush) => flush());
  await tail;
  if (holds.some((hold) => hold({ link }, () => (link.isConnected ? link.click() : location.assign(href))))) return;
  isFollowing = true;
  if (link.isConnected) link.click();
  else location.assign(href);
  isFollowing = false;
});

addEventListener("beforeunload", (event) => {
  document.activeElement.blur(); // Applies a field that is being typed in.
  flushes.forEach((flush) => flush());
  if (isUnsaved()) event.preventDefault();
});

// So that a change outlives its tab. Browsers allow that only for small requests, which source text may not be.
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (ctx.change && JSON.stringify(ctx.change).length < 4000) ctx.request.keepalive = true;
});

document.addEventListener("visibilitychange", () => flushes.forEach((flush) => flush()));
history.replaceState(null, "", designer().dataset.url);
