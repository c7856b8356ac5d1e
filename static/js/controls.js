// Menus that close like menus, buttons that copy, and filters that apply as they change.

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest(".items :is(a, button)") ? null : target.closest(".menu"));
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  target.closest(".menu")?.querySelector("summary").focus();
  closeMenus();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copies]")) return;
  const source = document.getElementById(target.dataset.copies);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Press Ctrl+C or ⌘C"; // A page that is served over plain HTTP has no clipboard.
  }
});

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

// Dates are in the viewer's zone, which the URL then carries, so that a shared link means the same.
for (const zone of document.querySelectorAll("[data-filters] [name=zone]")) {
  zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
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
