PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PINS ?= --constraint constraints.txt
INSTALL = $(BIN)/python -m pip install --quiet --no-compile $(PINS)
TESTS ?=
# What touches the other libraries most closely.
CORE = tests/tables tests/test_reference.py tests/curves/test_curves.py tests/engine/test_cache.py \
	tests/models/test_wrappers.py tests/report/test_page.py

# Only the modules that are used get compiled, and then once: the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-oldest lint

demo: $(VENV)/has-fitdoctor
	$(BIN)/fitdoctor demo --report demo.html

test: $(VENV)/has-test
	$(BIN)/python -m pytest --quiet --numprocesses auto --dist loadfile -rs $(TESTS)

test-oldest:
	$(MAKE) test VENV=.venv-oldest PINS="--constraint constraints-oldest.txt" TESTS="$(CORE)"

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/has-fitdoctor: pyproject.toml constraints.txt constraints-oldest.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/has-%: $(VENV)/has-fitdoctor
	$(INSTALL) --editable ".[$*]"
	touch $@
