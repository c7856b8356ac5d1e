// The designer. The server holds the draft and draws the page; these modules tell it what the author did.
import "../page.js";
import "./canvas.js";
import "./completion.js";
import "./impact.js";
import "./inspector.js";
import "./nesting.js";
import "./picking.js";
import "./sharing.js";
import "./shortcuts.js";
import "./simulator.js";
import "./typeahead.js";

if (document.getElementById("editor")) await import("./source.js");
