// What every signed-in page runs.
import "./controls.js";
import "./diagram.js";
import "./filters.js";
import "./forms.js";
import "./polling.js";
import "./requests.js";
import "./times.js";

// The browser owns these attributes, so a morph must leave them as they are.
htmx.config.morphIgnore.push("open", "style", "tabindex", "data-found", "data-drop");

// Chromium can crash when moveBefore() moves a focused field that has a datalist. htmx manages without it.
delete Element.prototype.moveBefore;
