#!/usr/bin/env bash
# Makes sure that the browser tests have a Chromium: one on PATH, else Playwright's, else Debian's.
set -euo pipefail
python="$1"

for name in chromium chromium-browser google-chrome google-chrome-stable; do
  command -v "$name" >/dev/null && exit 0
done

starts='from playwright.sync_api import sync_playwright
with sync_playwright() as playwright: playwright.chromium.launch().close()'
"$python" -c "$starts" 2>/dev/null && exit 0

echo "No browser found. Trying Playwright's download ..."
"$python" -m playwright install --only-shell chromium >/dev/null 2>&1 && "$python" -c "$starts" 2>/dev/null && exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  echo "Installing Debian's chromium ..."
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null && exit 0
fi

echo "The browser tests need a browser. Install the package chromium." >&2
exit 1
