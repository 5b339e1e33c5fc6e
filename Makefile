# Prefer the version in .python-version, for which `embed` can be installed; otherwise use python3.
# `cd /` keeps pyenv from reading .python-version and falling back to the system's older Python.
PRINT_EXECUTABLE := -c 'import sys; print(sys.executable)'
PYTHON ?= $(shell python$$(cat .python-version) $(PRINT_EXECUTABLE) 2>/dev/null || (cd / && python3 $(PRINT_EXECUTABLE)))
BIN := .venv/bin

.PHONY: demo test check docs

demo: .venv/.installed
	$(BIN)/pumice search "spaced repetition" --vault sample-vault

test: .venv/.installed
	$(BIN)/pytest -q -n auto

check: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python scripts/command_reference.py
	$(BIN)/python scripts/search_screenshot.py

.venv/.installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
