PYTHON ?= python3
VENV ?= .venv
PYTEST_FLAGS ?= -n auto --maxprocesses 4
BIN = $(VENV)/bin

.PHONY: demo test oldest lint docs bench coverage

demo: $(VENV)/.installed
	$(BIN)/trueerror evaluate examples/visits.csv --truth sick --score new --groups patient
	@echo
	$(BIN)/trueerror compare examples/visits.csv --truth sick --score old --score new --groups patient

test: $(VENV)/.with-test
	$(BIN)/python -m pytest -q $(PYTEST_FLAGS)

# The tests on the oldest Python and the oldest dependencies that pyproject.toml admits.
oldest: $(VENV)/.with-oldest
	$(BIN)/uv venv --quiet --clear --python 3.11 $(VENV)/oldest
	$(BIN)/uv pip install --quiet --python $(VENV)/oldest --resolution lowest-direct --editable ".[all]" --group test
	$(VENV)/oldest/bin/python -m pytest -q $(PYTEST_FLAGS)

# No caches: where an import sorts depends on which files exist, and a cache does not notice that.
lint: $(VENV)/.with-test $(VENV)/.with-lint
	$(BIN)/ruff check --no-cache .
	$(BIN)/ruff format --no-cache --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# A broken link is a warning, and a warning fails the build.
docs: $(VENV)/.with-docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --doctree-dir build/doctrees docs site

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.speed

coverage: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.coverage

# Dependency groups need pip 25.1.
$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.with-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable ".[all]" --group $*
	@touch $@
