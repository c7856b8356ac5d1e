#!/usr/bin/env bash
# The release gate: builds the wheel, installs it elsewhere with only what it declares, and drives it.
# The checks run from a copy, in an environment that has no Statedeck, so they cannot import it.
# With GATE_VERSIONS=lowest, each dependency is the oldest that pyproject.toml allows, and not the pinned one.
set -euo pipefail
repository="$(cd "$(dirname "$0")/.." && pwd)"
elsewhere="$(mktemp -d)"
trap 'rm -rf "$elsewhere"' EXIT
cd "$elsewhere"
unset PYTHONPATH

install() {
  "${PYTHON:-python3}" -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile -c "$2" "${@:3}"
}

versions="$repository/constraints.txt"
install driver "$versions" build httpx pytest
if [ "${GATE_VERSIONS:-}" = lowest ]; then
  versions=floors.txt
  driver/bin/python "$repository/release/floors.py" "$repository/pyproject.toml" > "$versions"
fi
# By way of the source archive, so that a file missing from either shows.
driver/bin/python -m build --quiet --outdir dist "$repository"
install product "$versions" dist/*.whl
mkdir checks
cp "$repository"/release/*.py checks

export GATE_COMMAND="$elsewhere/product/bin/statedeck"
checks=(driver/bin/pytest -q --tb=short checks "$@")
echo "On SQLite:"
GATE_DATABASE="sqlite:///$elsewhere/gate.db" "${checks[@]}"
if command -v pg_virtualenv >/dev/null || [ -n "${CI:-}" ]; then
  echo "On PostgreSQL:"
  GATE_DATABASE="postgresql://" pg_virtualenv -t -i "--encoding=UTF8" "${checks[@]}"
else
  echo "Not on PostgreSQL: that needs pg_virtualenv, from Debian's or Ubuntu's package postgresql."
fi
