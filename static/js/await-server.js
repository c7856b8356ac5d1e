// Reloads the error page once the database answers again.
const { readyUrl } = document.querySelector("script[data-ready-url]").dataset;

setInterval(async () => {
  const response = await fetch(readyUrl).catch(() => null);
  if (response?.ok) location.reload();
}, 2000);
