// Menus that close like menus, and buttons that copy.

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
