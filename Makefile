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
	$(BIN)/python -m pip install --editable ".[vision,ray,gym,serve,dev]"
	@touch $@

# No extras and no tools. TORCH may name a smaller build, such as a CPU wheel's address.
TORCH ?= torch==2.13.0
$(DEMO)/.installed: pyproject.toml
	@$(PYTHON) -c '$(NEW_ENOUGH)'
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/python -m pip install --quiet $(TORCH) --editable .
	@touch $@

demo: $(DEMO)/.installed
	@rm -rf runs/demo
	@echo "The scout, a small trained network with no LLM, walks the sample house. Each step shows"
	@echo "its odds and the words that it attended to. For an LLM's own reasons, see docs/models.md."
	$(DEMO)/bin/roomwalk run --data sample --limit 1 --watch --out runs/demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
