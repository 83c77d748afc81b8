PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "roomwalk needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[vision,ray,gym,dev]"
	@touch $@

demo: install
	@rm -rf runs/demo
	$(BIN)/roomwalk run --data sample --agent guided --set ask_below=0.9 --set max_tokens=90 --limit 3 --watch --out runs/demo
	@echo
	@echo "That model is tiny. For a capable one, serve it and name it, for example:"
	@echo "  $(BIN)/roomwalk run --agent guided --model ollama/qwen3:8b --limit 3 --watch"

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
