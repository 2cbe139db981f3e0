PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench coverage

demo: $(VENV)/.installed
	$(BIN)/trueerror evaluate examples/visits.csv --truth sick --score new --groups patient
	@echo
	$(BIN)/trueerror compare examples/visits.csv --truth sick --score old --score new --groups patient

test: $(VENV)/.with-test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(VENV)/.with-test $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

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
