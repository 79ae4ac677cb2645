PYTHON ?= python3
NVIM_PROGRAM ?= nvim
NODE_PROGRAM ?= node
BIN := .venv/bin
INSTALLED := .venv/installed
NODE_INSTALLED := vscode-extension/node_modules/.package-lock.json
NPM_YAML := .tools/npm/node_modules/yaml
CODE_SERVER := .tools/code-server

.PHONY: demo test vsix test-vscode test-neovim lint format generate test-node

demo: $(INSTALLED)
	$(BIN)/tangle-lang check --strict examples
	$(BIN)/tangle-lang explore examples/release-notes.yml
	$(BIN)/tangle-lang run examples/dependency-watch.yml
	@echo "\nThese workflows are broken on purpose:\n"
	! $(BIN)/tangle-lang check --strict examples/broken/release.yml examples/broken/ship.yml

test: lint
	$(BIN)/pytest -q -n auto

# Compares the script sandbox with Node 22, and the YAML loader with npm `yaml`.
test-node: $(INSTALLED) $(NPM_YAML)
	NODE_PROGRAM=$(NODE_PROGRAM) $(BIN)/pytest -q -n auto tests/scripts tests/runtime/test_like_node.py
	NODE_PROGRAM=$(NODE_PROGRAM) $(BIN)/python scripts/compare_yaml.py $(NPM_YAML) 5000

test-neovim: $(INSTALLED)
	NVIM_PROGRAM=$(NVIM_PROGRAM) $(BIN)/pytest -q tests/lsp/test_neovim.py

vsix: $(NODE_INSTALLED)
	cd vscode-extension && npm run --silent package

# `make test-vscode ONLY=editing` runs test/editing.test.ts alone.
test-vscode: $(INSTALLED) vsix $(CODE_SERVER)/bin/code-server
	cd vscode-extension && npm test --silent

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

generate: $(INSTALLED)
	$(BIN)/python scripts/generate.py

$(NODE_INSTALLED): vscode-extension/package-lock.json
	cd vscode-extension && npm ci --ignore-scripts

$(NPM_YAML):
	npm install --silent --ignore-scripts --prefix .tools/npm yaml@2.9.1

# Pinned, because the tests find their way around VS Code by its markup.
$(CODE_SERVER)/bin/code-server:
	micromamba create -q -y -p "$(CURDIR)/$(CODE_SERVER)" -c conda-forge code-server=4.114

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev,live,scripts,svg]"
	touch $@
