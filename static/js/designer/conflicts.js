// Asks which side to keep, where a change conflicts with one that was made elsewhere.

/** Shows the server's dialog. Gives its fields, or null if it was closed without them. */
export async function choose(html) {
  const dialog = new DOMParser().parseFromString(html, "text/html").getElementById("choose");
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return dialog.returnValue === "save" ? Object.fromEntries(new FormData(dialog.querySelector("form"))) : null;
}
