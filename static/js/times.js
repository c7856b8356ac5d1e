// Keeps every <time> current, by the server's clock and in the viewer's zone.

const UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];
// A worker gets this long to fire a timeout before it is called overdue.
const GRACE_SECONDS = 4;
// The last refresh before that time is up.
const CONFIRMED_LATE_MS = 1500;
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const dayAndYear = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

let serverLead = null;
// When the server last sent each <time>. A part of the page that holds still may have been overtaken since.
const confirmedAt = new WeakMap();
const HELD_STILL = ".keep, .keep-while-open:has(details[open])";

function span(seconds, units = 1) {
  const first = UNITS.findIndex(([, size]) => seconds >= size || size === 1);
  return UNITS.slice(first, first + units)
    .map(([name, size]) => {
      const amount = Math.floor(seconds / size);
      seconds -= amount * size;
      return `${amount.toLocaleString()} ${name}`;
    })
    .join(" ");
}

function rounded(seconds) {
  const [, size] = UNITS.find(([, size]) => seconds >= size);
  return Math.round(seconds / size) * size;
}

const STYLES = {
  relative: (ahead) => (Math.abs(ahead) < 2 ? "just now" : ahead > 0 ? `in ${span(rounded(ahead))}` : `${span(-ahead)} ago`),
  age: (ahead) => span(Math.max(0, -ahead)),
  countdown(ahead, moment, isLate) {
    if (ahead > 0) return `in ${span(Math.ceil(ahead), 2)}`;
    if (ahead > -GRACE_SECONDS) return "now";
    return isLate ? `${span(-ahead)} late` : `due ${span(-ahead)} ago`;
  },
  clock(ahead, moment) {
    const today = new Date();
    if (moment.toDateString() === today.toDateString()) return clock.format(moment);
    return `${(moment.getFullYear() === today.getFullYear() ? day : dayAndYear).format(moment)}, ${clock.format(moment)}`;
  },
};

function render(element) {
  const moment = new Date(element.dateTime);
  const { style } = element.dataset;
  const ahead = (moment - Date.now() - serverLead) / 1000;
  const wasStillWaiting = confirmedAt.get(element) - moment >= CONFIRMED_LATE_MS;
  const isLate = style === "countdown" && ahead <= -GRACE_SECONDS && wasStillWaiting;
  const text = STYLES[style](ahead, moment, isLate);
  if (element.textContent !== text) element.textContent = text;
  element.title ||= exact.format(moment);
  element.classList.toggle("overdue", isLate);
}

const renderAll = () => document.querySelectorAll("time[data-style]").forEach(render);

function readServerClock() {
  const now = new Date(document.getElementById("page").dataset.now);
  for (const element of document.querySelectorAll("time[data-style=countdown]")) {
    if (!confirmedAt.has(element) || !element.closest(HELD_STILL)) confirmedAt.set(element, now);
  }
  const lead = now - Date.now();
  // Small differences are the request's own delay, and would make a countdown stutter.
  if (serverLead === null || Math.abs(lead - serverLead) > 1000) serverLead = Math.abs(lead) > 1000 ? lead : 0;
  renderAll();
}

/** A <time> for a moment of the browser's own clock. */
export function timeElement(moment) {
  const element = document.createElement("time");
  element.dateTime = new Date(+moment + serverLead).toISOString();
  element.dataset.style = "relative";
  render(element);
  return element;
}

readServerClock();
document.addEventListener("htmx:after:swap", readServerClock);
setInterval(renderAll, 250);
