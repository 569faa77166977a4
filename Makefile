PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS) --editable

.PHONY: demo test lint pytest test-lowest snapshots docs benchmark

demo: $(VENV)/.product
	$(BIN)/foldwise demo

test: lint pytest

test-lowest:
	$(MAKE) pytest VENV=.venv-lowest CONSTRAINTS=constraints-lowest.txt

pytest: $(VENV)/.test
	$(BIN)/pytest --numprocesses 2 --dist loadfile --quiet

snapshots: $(VENV)/.test
	RECORD_SNAPSHOTS=1 $(BIN)/pytest --quiet tests/test_snapshots.py tests/test_docs.py

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.docs
	$(BIN)/mkdocs build

# Start-up is timed with bytecode in place, as it is after an ordinary install.
benchmark: $(VENV)/.peers
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m benchmarks.speed $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.test: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) ".[test]"
	touch $@

$(VENV)/.docs: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) ".[docs]"
	touch $@

$(VENV)/.peers: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) ".[test,peers]"
	touch $@
