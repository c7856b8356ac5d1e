// Filter forms: they apply as they change, take dates in the viewer's zone, and always agree with their list.

// Arrow keys change a closed list on the way to the wanted entry, so the keyboard applies with Enter.
let usesKeyboard = false;
document.addEventListener("keydown", () => (usesKeyboard = true));
document.addEventListener("pointerdown", () => (usesKeyboard = false));

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-filters] select")) return;
  for (const name of target.dataset.clears?.split(" ") ?? []) {
    if (target.form.elements[name]) target.form.elements[name].value = "";
  }
  if (!usesKeyboard) target.form.requestSubmit();
});

// Back and a reload bring back the fields as they were left, which was on the way to another list.
// The browser restores them after this event.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type === "navigate") return;
  setTimeout(() => document.querySelectorAll("[data-filters]").forEach((form) => form.reset()));
});

/** A time that a link gave with its offset, as the viewer's clock reads it. */
function showLocally(field) {
  const moment = new Date(field.dataset.moment);
  const onClock = new Date(moment - moment.getTimezoneOffset() * 60_000);
  field.defaultValue = onClock.toISOString().replace(/(\.000)?Z$/, "");
}

// Dates are in the viewer's zone, which the URL then carries, so that a shared link means the same.
for (const zone of document.querySelectorAll("[data-filters] [name=zone][data-follows-viewer]")) {
  zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  zone.form.querySelectorAll("[data-moment]").forEach(showLocally);
  for (const label of zone.form.querySelectorAll("[data-zone]")) label.textContent = zone.value;
}

// Empty fields would only clutter a URL that is meant to be shared.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches("[data-filters]")) return;
  for (const [name, value] of [...formData]) {
    if (!value) formData.delete(name);
  }
  const dates = [...target.querySelectorAll("[type=date], [type=datetime-local]")];
  if (!dates.some(({ value }) => value)) formData.delete("zone");
}, true);
