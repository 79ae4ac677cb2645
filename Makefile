PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint format docs

demo: $(INSTALLED)
	$(BIN)/tangle-lang validate --strict examples
	@echo "\nThis workflow is broken on purpose:\n"
	! $(BIN)/tangle-lang validate examples/broken/release.yml

test: lint
	$(BIN)/pytest -q -n auto

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

docs: $(INSTALLED)
	$(BIN)/python scripts/generate_docs.py

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev,scripts,svg]"
	touch $@
