PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PINS ?= --constraint constraints.txt
INSTALL = $(BIN)/python -m pip install --quiet $(PINS)

.PHONY: demo test lint

demo: $(VENV)/has-fitdoctor
	$(BIN)/fitdoctor demo --report demo.html

test: $(VENV)/has-test
	$(BIN)/python -m pytest --quiet --numprocesses auto --dist loadfile -rs

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/has-fitdoctor: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/has-%: $(VENV)/has-fitdoctor
	$(INSTALL) --editable ".[$*]"
	touch $@
