PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint benchmark

demo: $(VENV)/.product
	$(BIN)/foldwise demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile --quiet

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Start-up is timed with bytecode in place, as it is after an ordinary install.
benchmark: $(VENV)/.peers
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m benchmarks.speed $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test]"
	touch $@

$(VENV)/.peers: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test,peers]"
	touch $@
