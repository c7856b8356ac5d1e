#!/usr/bin/env bash
# Rebuilds static/vendor/ from pinned npm packages. Needs Node.js; running Statedeck does not.
set -euo pipefail
vendor="$(cd "$(dirname "$0")/.." && pwd)/static/vendor"
build="$(mktemp -d)"
trap 'rm -rf "$build"' EXIT
cd "$build"

npm init -y >/dev/null
npm install --silent --save-exact \
  htmx.org@4.0.2 d3-zoom@3.0.0 d3-selection@3.0.0 @expo-google-fonts/inter@0.4.3 esbuild@0.28.2 \
  @codemirror/autocomplete@6.20.4 @codemirror/commands@6.11.2 @codemirror/lang-json@6.0.2 \
  @codemirror/lang-yaml@6.1.4 @codemirror/language@6.13.1 @codemirror/lint@6.9.8 \
  @codemirror/search@6.7.3 @codemirror/state@6.7.6 @codemirror/view@6.44.5 \
  @lezer/common@1.5.7 @lezer/highlight@1.2.5 @lezer/json@1.0.3 @lezer/lr@1.4.14 @lezer/yaml@1.1.0

rm -rf "$vendor"
mkdir -p "$vendor"/{htmx,inter}
cp node_modules/htmx.org/{dist/htmx.min.js,LICENSE} "$vendor/htmx/"
fonts=node_modules/@expo-google-fonts/inter
cp "$fonts/400Regular/Inter_400Regular.ttf" "$vendor/inter/Inter-Regular.ttf"
cp "$fonts/600SemiBold/Inter_600SemiBold.ttf" "$vendor/inter/Inter-SemiBold.ttf"
cp "$fonts/LICENSE_FONT" "$vendor/inter/LICENSE"

# Bundles the module on standard input as NAME/NAME.js, beside the licence of each package inside it.
bundle() {
  mkdir "$vendor/$1"
  npx esbuild --bundle --minify --format=esm --log-level=warning --metafile=meta.json --outfile="$vendor/$1/$1.js"
  for package in $(grep -oE '"node_modules/(@[^/]+/)?[^/]+' meta.json | tr -d '"' | sort -u); do
    printf '%s\n\n%s\n\n' "${package#node_modules/}" "$(cat "$package"/LICENSE*)"
  done >"$vendor/$1/LICENSE"
}

bundle d3-zoom <<'JS'
export { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
export { select } from "d3-selection";
JS

bundle codemirror <<'JS'
export { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
export { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
export { json } from "@codemirror/lang-json";
export { yaml } from "@codemirror/lang-yaml";
export { bracketMatching, foldGutter, indentOnInput, syntaxHighlighting } from "@codemirror/language";
export { lintGutter, setDiagnostics } from "@codemirror/lint";
export { searchKeymap } from "@codemirror/search";
export { Compartment, EditorState } from "@codemirror/state";
export { EditorView, drawSelection, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
export { classHighlighter } from "@lezer/highlight";
JS
