// The impact report arrives outside the queue, so its swap may overlap one of the page.
// The other modules take each swap for the page's, and must not hear of this one.
for (const name of ["htmx:before:swap", "htmx:after:swap"]) {
  addEventListener(name, (event) => event.detail.ctx.sourceElement?.matches(".impact") && event.stopPropagation(), true);
}
