// Sends the designer's requests one at a time, so that each change is made on the result of the one before.
import { button } from "../requests.js";

export const designer = () => document.getElementById("designer");
export const selection = () => JSON.parse(designer().dataset.selection);

/** Functions to call before each request, such as one that saves what is being typed. */
export const flushes = [];

let tail = Promise.resolve();
let waiting = 0;
let hasUnsavedText = () => false;
// The revision that the author has seen. A change made on any other is refused, not merged.
let revision = designer().dataset.revision;
let refusedChange = false;

export function showSaving(state) {
  if (state) document.body.dataset.saving = state;
  else delete document.body.dataset.saving;
}

export function watchUnsavedText(check) {
  hasUnsavedText = check;
}

function remedies(ctx, again) {
  const theirs = ctx.response?.headers.get("X-Draft-Revision");
  if (!theirs) return ctx.response && ctx.response.status < 500 && ![401, 403].includes(ctx.response.status) ? [] : [button("Try again", again)];
  const keepMine = () => {
    revision = theirs;
    again();
  };
  const dropMine = () => {
    hasUnsavedText = () => false;
    location.reload();
  };
  return [button("Apply mine over theirs", keepMine), button("Drop mine and load theirs", dropMine)];
}

async function issue(request) {
  const { url, values } = request.prepare() ?? {};
  if (!url) return true;
  let isDone = false;
  const done = ({ detail: { ctx } }) => {
    // The editor keeps text that was refused, so it must not adopt a revision that lacks it.
    if (values || !hasUnsavedText()) revision = designer().dataset.revision;
    isDone = ctx.response.status < 400;
    history.replaceState(null, "", designer().dataset.url);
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
    remedies: (ctx) => remedies(ctx, request.again ?? (() => enqueue(request))),
  });
  document.removeEventListener("htmx:after:swap", done);
  if (values) refusedChange = !isDone;
  request.finish?.(isDone);
  return isDone;
}

/**
 * Runs a request after those before it. `prepare` gives its `url`, and `values` if it is a change; it is
 * called only then, so that it reads the page as the earlier requests left it.
 */
export function enqueue(request) {
  if (!request.isFlush) flushes.forEach((flush) => flush());
  waiting += 1;
  if (!request.isNavigation) showSaving("busy");
  const result = tail.then(() => issue(request));
  tail = result.catch(reportError).then(() => {
    waiting -= 1;
    if (!waiting) showSaving(refusedChange ? "failed" : hasUnsavedText() ? "busy" : null);
  });
  return result;
}

export function edit(change, more = {}) {
  return enqueue({ prepare: () => ({ url: designer().dataset.editUrl, values: { edit: JSON.stringify(change) } }), ...more });
}

export function go(url, more = {}) {
  return enqueue({ prepare: () => ({ url: url() }), isNavigation: true, ...more });
}

/** Selects a state, an event or with [] the workflow, by its path in the definition. */
export function select(path, more) {
  const url = () => {
    const target = new URL(designer().dataset.pageUrl, location.href);
    if (path[0] === "states") target.searchParams.set("state", path[1]);
    if (path.at(-2) === "events") target.searchParams.set("event", path.at(-1));
    return target.pathname + target.search;
  };
  return go(url, more);
}

const isUnsaved = () => waiting > 0 && document.body.dataset.saving === "busy" || hasUnsavedText();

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
    go(() => href, { showsPath: link.dataset.path && JSON.parse(link.dataset.path) });
    return;
  }
  flushes.forEach((flush) => flush());
  await tail;
  isFollowing = true;
  if (link.isConnected) link.click();
  else location.assign(href);
  isFollowing = false;
});

addEventListener("beforeunload", (event) => {
  flushes.forEach((flush) => flush());
  if (isUnsaved()) event.preventDefault();
});

document.addEventListener("visibilitychange", () => flushes.forEach((flush) => flush()));
history.replaceState(null, "", designer().dataset.url);
