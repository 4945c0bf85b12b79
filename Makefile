PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
BIN = $(VENV)/bin
PINS ?= --constraint constraints.txt
INSTALL = $(BIN)/python -m pip install --quiet --no-compile
# imbalanced-learn works with this release, but a dependency of its does not allow it yet.
PAST_THE_PINS ?= scikit-learn==1.10.0
EXTRAS_test ?= [test,lint]
OLDEST = PYTHON=python3.11 VENV=.venv-oldest PINS="--constraint constraints-oldest.txt" \
	PAST_THE_PINS= EXTRAS_test="[test]"
# What touches the other libraries most closely.
CORE = tests/tables tests/test_reference.py tests/curves/test_curves.py tests/engine/test_cache.py \
	tests/models/test_wrappers.py tests/report/test_page.py

# Only the modules that are used get compiled, and then once: the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-oldest install-oldest lint

demo: $(VENV)/has-fitdoctor
	$(BIN)/fitdoctor demo --report demo.html

test: $(VENV)/has-test
	$(BIN)/python -m pytest --quiet --numprocesses auto --dist loadfile -rs $(TESTS)

test-oldest:
	$(MAKE) test $(OLDEST) TESTS="$(CORE)"

install-oldest:
	$(MAKE) .venv-oldest/has-test $(OLDEST)

lint: $(VENV)/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml constraints.txt constraints-oldest.txt | $(BIN)/python
	$(INSTALL) $(PINS) --editable ".$(EXTRAS_$*)"
	$(if $(PAST_THE_PINS),$(INSTALL) --no-deps $(PAST_THE_PINS))
	touch $@
