PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEMO := .venv-demo
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11) and "roomwalk needs Python 3.11 or later: make PYTHON=python3.12")

.PHONY: install demo test lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c '$(NEW_ENOUGH)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[dev]"
	@touch $@

# The base install alone.
$(DEMO)/.installed: pyproject.toml
	@$(PYTHON) -c '$(NEW_ENOUGH)'
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/python -m pip install --quiet --editable .
	@touch $@

demo: $(DEMO)/.installed
	@rm -rf runs/demo
	@echo "The scout, a small trained network with no LLM, walks the sample house. Each step shows"
	@echo "its odds and the words that it attended to. For an LLM's own reasons, see docs/models.md."
	$(DEMO)/bin/roomwalk run --data sample --limit 1 --watch --out runs/demo

# A process for each core, so each must keep to one thread.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
