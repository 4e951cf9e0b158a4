PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo install test test-integration lint

demo: install
	$(BIN)/wrapsel demo

install: $(VENV)/installed

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto --dist loadgroup -m "not integration"

test-integration: $(VENV)/installed-dev
	$(BIN)/pytest -m integration

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test,lint]"
	touch $@ $(VENV)/installed
