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
	@echo "Installing roomwalk into $(DEMO), which takes about a minute."
	@$(PYTHON) -m venv $(DEMO)
	@$(DEMO)/bin/python -m pip install --quiet --editable .
	@touch $@

demo: $(DEMO)/.installed
	@$(DEMO)/bin/python examples/demo.py
	@echo
	@echo "Next, give it a command of your own. The first one downloads a 470 MB text model."
	@echo '  $(DEMO)/bin/roomwalk go "Go to the kitchen." --data sample'

# A process for each core, so each must keep to one thread.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
