# Each target sets up what it needs. Pass options as in: make run ARGS="--port 9000"
PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check -c constraints.txt
LOWEST_TESTS := tests/data tests/definition/test_input.py tests/definition/test_reading.py tests/diagram \
	tests/schedules/test_occurrences.py tests/http/test_answers.py tests/http/test_requests.py \
	tests/store/test_schema.py tests/store/test_host_engine.py tests/embedding tests/cli/test_commands.py \
	tests/deploying/test_logs.py tests/web/test_bad_input.py tests/web/test_sign_in.py
# Without Node, the comparison with XState is skipped.
XSTATE := $(if $(shell command -v npm),tests/conformance/node_modules/.installed)

.PHONY: run demo test gate test-lowest gate-lowest faults lint bench mutation

run: .venv/.app
	$(BIN)/statedeck serve $(ARGS)

demo: .venv/.app
	$(BIN)/statedeck serve --demo $(ARGS)

test: .venv/.dev $(XSTATE)
	@scripts/get-browser.sh $(BIN)/python
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

gate:
	PYTHON=$(PYTHON) release/run.sh $(ARGS)

# These two run on the lowest versions that pyproject.toml allows. The tests are those that lean on a library.
test-lowest: .venv-lowest/.floors
	.venv-lowest/bin/pytest -n auto --maxprocesses 4 $(or $(ARGS),$(LOWEST_TESTS))

gate-lowest:
	GATE_VERSIONS=lowest PYTHON=$(PYTHON) release/run.sh $(ARGS)

faults: .venv/.dev
	$(BIN)/python -m tests.faults $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv-bench/.peers
	.venv-bench/bin/python -m benchmarks$(if $(NAME),.$(NAME)) $(ARGS)

mutation: .venv-mutation/.tools
	nice .venv-mutation/bin/python -m mutation.run $(ARGS)

tests/conformance/node_modules/.installed: tests/conformance/package.json
	cd tests/conformance && npm install --silent --no-audit --no-fund --ignore-scripts
	@touch $@

.venv/.app: pyproject.toml constraints.txt | .venv/bin/pip
	@echo "Installing Statedeck into .venv ..."
	@$(BIN)/python $(INSTALL) -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/bin/pip
	@echo "Installing Statedeck and its test tools into .venv ..."
	@$(BIN)/python $(INSTALL) -e '.[dev]'
	@touch $@ .venv/.app

.venv-lowest/.floors: pyproject.toml | .venv-lowest/bin/pip
	.venv-lowest/bin/python release/floors.py pyproject.toml > .venv-lowest/floors.txt
	.venv-lowest/bin/pip install --quiet --disable-pip-version-check -c .venv-lowest/floors.txt -e . \
		flask-sqlalchemy hypothesis pillow pypdf pytest pytest-xdist
	@touch $@

.venv-bench/.peers: pyproject.toml constraints.txt benchmarks/requirements.txt | .venv-bench/bin/pip
	.venv-bench/bin/python $(INSTALL) -e . -r benchmarks/requirements.txt
	@touch $@

.venv-mutation/.tools: pyproject.toml constraints.txt | .venv-mutation/bin/pip
	.venv-mutation/bin/python $(INSTALL) -e '.[dev,mutation]'
	@touch $@

.venv/bin/pip .venv-bench/bin/pip .venv-lowest/bin/pip .venv-mutation/bin/pip: %/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Statedeck needs Python 3.11 or newer. Name one as in: make run PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || \
		{ echo "This Python cannot make virtual environments. Install the package python3-venv." >&2; exit 1; }
	$(PYTHON) -m venv $*
