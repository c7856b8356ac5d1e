// The source view: saves the text as it is typed, and puts findings on their lines.
import * as cm from "../../vendor/codemirror/codemirror.js";
import { enqueue, flushes, holds, showSaving, watchUnsavedText } from "./queue.js";
import { stopLeaving } from "./unsaved.js";

const PAUSE_MS = 250;
const pane = () => document.getElementById("source");
const language = new cm.Compartment();
let syntax = pane().dataset.syntax;
let timer = null;
// Whether this editor made the draft's last step, so that further typing may join it.
let continues = false;
let lastRefusal;
// Whether the draft has changes from elsewhere that could not be put in the editor yet, because typing went on.
let isBehind = false;

// Left to itself, Chromium styles the new text inline, which the Content-Security-Policy reports.
function typeOverSelection({ inputType, data }, view) {
  if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

const editor = new cm.EditorView({
  parent: document.getElementById("editor"),
  doc: JSON.parse(pane().dataset.text),
  extensions: [
    cm.EditorView.cspNonce.of(pane().dataset.nonce),
    cm.EditorView.contentAttributes.of({ "aria-label": "Definition", tabindex: "0" }),
    cm.lineNumbers(),
    cm.lintGutter(),
    cm.foldGutter(),
    cm.history(),
    cm.drawSelection(),
    cm.highlightActiveLine(),
    cm.indentOnInput(),
    cm.bracketMatching(),
    cm.syntaxHighlighting(cm.classHighlighter),
    cm.keymap.of([...cm.defaultKeymap, ...cm.searchKeymap, ...cm.historyKeymap]),
    cm.EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
    language.of(cm[syntax]()),
    cm.EditorView.updateListener.of(({ docChanged, transactions }) => {
      if (!docChanged || transactions.some((each) => each.isUserEvent("draft"))) return;
      showSaving("busy");
      clearTimeout(timer);
      timer = setTimeout(save, PAUSE_MS);
    }),
  ],
});

const text = () => editor.state.doc.toString();
let savedText = text();

function save() {
  clearTimeout(timer);
  timer = null;
  let sending;
  enqueue({
    isFlush: true,
    prepare() {
      sending = text();
      return sending === savedText ? null : { url: pane().dataset.saveUrl, values: { text: sending, continues, ...(isBehind && { base: savedText }) } };
    },
    finish(isDone, refusal) {
      [continues, lastRefusal] = [isDone, refusal];
      // The text comes back only if the server has merged it with another.
      if (isDone) [savedText, isBehind] = [sending, "text" in pane().dataset];
      if (isBehind && text() === savedText) adopt(JSON.parse(pane().dataset.text));
      if (text() === savedText) showFindings();
    },
  });
}

function offsetOf({ line, column = 1 }) {
  const { doc } = editor.state;
  const { from, to } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return Math.min(from + (column - 1), to);
}

function showFindings() {
  const diagnostics = [...document.querySelectorAll("#problems [data-line]")].map((row) => {
    const from = offsetOf(row.dataset);
    const { to } = editor.state.doc.lineAt(from);
    return { from, to, severity: row.dataset.severity, message: row.querySelector(".message").textContent };
  });
  editor.dispatch(cm.setDiagnostics(editor.state, diagnostics));
}

function goTo(position) {
  const anchor = offsetOf(position);
  editor.dispatch({ selection: { anchor }, effects: cm.EditorView.scrollIntoView(anchor, { y: "center" }) });
}

/** Replaces only what differs, so that the cursor and the scroll stay where they are. */
function adopt(newText) {
  const [old, wanted] = [text(), editor.state.toText(newText).toString()];
  let [from, end] = [0, 0];
  while (from < old.length && old[from] === wanted[from]) from++;
  while (end < Math.min(old.length, wanted.length) - from && old.at(-1 - end) === wanted.at(-1 - end)) end++;
  editor.dispatch({ changes: { from, to: old.length - end, insert: wanted.slice(from, wanted.length - end) }, userEvent: "draft" });
  [savedText, continues, isBehind] = [wanted, false, false];
}

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const { dataset } = pane();
  if (dataset.syntax !== syntax) editor.dispatch({ effects: language.reconfigure(cm[(syntax = dataset.syntax)]()) });
  if (!dataset.text || text() !== savedText) return;
  adopt(JSON.parse(dataset.text));
  showFindings();
  if (ctx.designerRequest?.isNavigation && Number(dataset.line)) goTo(dataset);
});

document.addEventListener("click", (event) => {
  const row = event.target.closest("#problems .place")?.parentElement;
  if (!row) return;
  event.preventDefault();
  goTo(row.dataset);
  editor.focus();
}, true);

flushes.push(() => timer && save());
watchUnsavedText(() => text() !== savedText);
holds.push(({ link }, again) => {
  if (!link || link.hasAttribute("download") || text() === savedText || !lastRefusal) return false;
  stopLeaving([lastRefusal], () => {
    adopt(savedText);
    again();
  });
  return true;
});
showFindings();
if (Number(pane().dataset.line)) goTo(pane().dataset);
