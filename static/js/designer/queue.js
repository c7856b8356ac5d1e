// Sends the designer's requests one at a time, so that each change is made on the result of the one before.
import { button, showFailure } from "../requests.js";
import { choose } from "./conflicts.js";
import { followChange, followPath, moment, record, shortPath } from "./moves.js";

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
// The revision that the author's input is made on. If the draft has moved on, the server merges the two.
let revision = designer().dataset.revision;
let refusedChange = false;
let lastWasDone = true;
// Changes that were not at fault, but could not be saved. Nothing overtakes them, since what comes later was made
// on a page that lacks them.
let undelivered = [];
let isLeaving = false;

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
/** Whether the server may have acted, although no answer says so. */
const isInDoubt = (response) => !response || response.status >= 500 || response.headers.has("Retry-After");

const OFFERS = {
  copy: { label: "Continue in a copy", url: "copyUrl" },
  "take-over": { label: "Take over", url: "takeOverUrl", question: "Take this draft over? Its owner is told, and can no longer change it." },
};

/** Makes the draft, or a copy of it, the author's own. The changes that were refused then go to that. */
export function takeOffer(name) {
  const { url, question } = OFFERS[name];
  if (question && !confirm(question)) return;
  enqueue({ prepare: () => ({ url: designer().dataset[url], values: { holdsInput: undelivered.length > 0 } }), goesFirst: true });
}

function dropUnsaved() {
  isLeaving = true;
  location.reload();
}

/** Sends again the changes that could not be saved. */
export const retry = () => enqueue({ prepare: () => null, isRetry: true });

/** What the author can do about a request that failed. */
function remedies(response, request) {
  if (!mayPassLater(response)) return [];
  const offers = response?.headers.get("X-Draft-Offers")?.split(" ");
  const again = () => (undelivered.includes(request) ? retry() : enqueue(request));
  const ways = (offers ?? ["again"]).map((name) =>
    name in OFFERS ? button(OFFERS[name].label, () => takeOffer(name)) : button(name === "choose" ? "Compare and choose" : "Try again", again));
  return response && undelivered.length ? [...ways, button("Drop my change", dropUnsaved)] : ways;
}

// This runs before the other modules' listeners, which follow places through the edit.
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const { change, designerRequest: request } = ctx;
  const { dataset } = designer();
  // Input that is still to be saved was not made on this page, so it stays with the revision that it was made on.
  if (undelivered.length || (hasUnsavedText() && !request?.isFlush)) return;
  if (change && dataset.revision !== revision) record(change);
  JSON.parse(dataset.moves).forEach(record);
  revision = dataset.revision;
});

/** Gives the request's htmx context, once it has been answered or has failed. */
async function send(request, { url, change, values }) {
  const selectedBefore = designer().dataset.selection;
  let outcome;
  const swapped = ({ detail: { ctx } }) => {
    outcome = ctx;
    const isNewPlace = request.isVisit && designer().dataset.selection !== selectedBefore;
    history[isNewPlace ? "pushState" : "replaceState"](null, "", designer().dataset.url);
  };
  document.addEventListener("htmx:after:swap", swapped);
  await htmx.ajax(values ? "POST" : "GET", url, {
    source: "#designer",
    target: "#page",
    select: "#page",
    swap: "outerMorph",
    values,
    headers: { "X-Draft-Revision": revision },
    isPassive: !values,
    designerRequest: request,
    change,
    remedies(ctx) {
      outcome = ctx;
      const carriesInput = change || request.isFlush || (values?.form_key && isInDoubt(ctx.response));
      if (carriesInput && mayPassLater(ctx.response) && !undelivered.includes(request)) undelivered.unshift(request);
      return remedies(ctx.response, request);
    },
  });
  document.removeEventListener("htmx:after:swap", swapped);
  return outcome ?? {};
}

function compose(request) {
  const { url, change, values = change && { edit: JSON.stringify(change) } } = request.prepare() ?? {};
  // By this key the server knows a second try, and answers it as it did the first.
  const key = request.isNavigation ? {} : { form_key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  return { url, change, values: values && { ...values, ...key, revision } };
}

const hasConflicts = ({ response }) => response?.headers.get("X-Draft-Offers") === "choose";

/** `mayAsk` lets it open the dialog of conflicts, which must not interrupt typing. */
async function issue(request, mayAsk) {
  let message = request.inDoubt ?? compose(request);
  if (!message.url) return true;
  if (!request.inDoubt && holds.some((hold) => hold({ ...request, ...message }, () => enqueue(request)))) {
    request.finish?.(false);
    return false;
  }
  let outcome = await send(request, message);
  while (hasConflicts(outcome)) {
    showFailure("Your change is not saved yet, since the same thing was changed elsewhere.", ...remedies(outcome.response, request));
    const choices = mayAsk && (await choose(outcome.text));
    if (!choices) break;
    undelivered = undelivered.filter((each) => each !== request);
    message = { ...message, values: { ...message.values, ...choices } };
    outcome = await send(request, message);
  }
  if (isLeaving) return true;
  const { response, text } = outcome;
  const isDone = response?.status < 400;
  // Why the server will never take this request, so that only its sender still has the input.
  const refusal = isDone || mayPassLater(response) ? undefined : text;
  // Only an answer to the very same message settles it. A refusal to sign in, say, does not.
  const staysInDoubt = request.inDoubt ? mayPassLater(response) && response?.status !== 409 : false;
  request.inDoubt = message.values?.form_key && (isInDoubt(response) || staysInDoubt) ? message : null;
  if (message.values && !request.isNavigation) refusedChange = !isDone && !(refusal && request.showsRefusal);
  request.finish?.(isDone, refusal);
  return isDone;
}

const replaces = (later, earlier) => !earlier.inDoubt && ((later.isFlush && earlier.isFlush) || (later.about && later.about === earlier.about));

async function issueInTurn(request) {
  if (request.goesFirst && !(await issue(request))) return false;
  const line = [...undelivered.filter((earlier) => !replaces(request, earlier)), ...(request.goesFirst ? [] : [request])];
  undelivered = [];
  let isDone = true;
  while (line.length && !undelivered.length) {
    const next = line.shift();
    isDone = await issue(next, !next.isFlush || request.isRetry || request.goesFirst);
  }
  for (const blocked of line) {
    if (blocked.isFlush || blocked.prepare()?.change) undelivered.push(blocked);
    blocked.finish?.(false);
  }
  return isDone;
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
  const result = tail.then(async () => (lastWasDone = await issueInTurn(request)));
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
    if (!followed && more.sent) showFailure(`The field that you filled in is gone. This was not saved:\n${more.sent.value}`);
    return followed && { url: designer().dataset.editUrl, change: followed };
  };
  return enqueue({ prepare, ...more });
}

/** Selects a state, an event or with [] the workflow, by its path in the definition. Back undoes a visit. */
export function select(path, { page, ...more } = {}) {
  const since = moment();
  const prepare = () => {
    const [target, now] = [new URL(page ?? designer().dataset.pageUrl, location.href), followPath(shortPath(path), since)];
    for (const name of ["state", "event"]) target.searchParams.delete(name);
    if (now[0] === "states") target.searchParams.set("state", now[1]);
    if (now.length !== 3 && now.at(-2) === "events") target.searchParams.set("event", now.at(-1));
    return { url: target.pathname + target.search };
  };
  return enqueue({ prepare, isNavigation: true, isVisit: true, ...more });
}

export const refresh = () => select(selection(), { isVisit: false });

export function selectionIn(href) {
  const { state, event } = Object.fromEntries(new URL(href).searchParams);
  return [...(state ? ["states", state] : []), ...(event ? ["events", event] : [])];
}

// Only the selection is taken from an earlier address. The rest may name the workflow as it was before a rename.
addEventListener("popstate", () => {
  const path = selectionIn(location.href);
  if (isBusy() || JSON.stringify(path) !== JSON.stringify(selection())) select(path, { isVisit: false });
});

export const isUnsaved = () => (waiting > 0 && document.body.dataset.saving === "busy") || undelivered.length > 0 || hasUnsavedText();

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
    select(selectionIn(href), { page: href, showsPath: link.dataset.path && shortPath(JSON.parse(link.dataset.path)) });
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

// The request that sends the browser elsewhere is itself still waiting when the page is left.
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response.headers.has("HX-Redirect")) isLeaving = true;
});

addEventListener("beforeunload", (event) => {
  if (isLeaving) return;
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
