# Every target sets up .venv first, from the versions in uv.lock.
PYTHON ?= python3
BIN := .venv/bin
DATA ?= sample

.PHONY: report test lint notebooks lab

report: .venv/ready
	$(BIN)/starcast report "$(DATA)" $(ARGS)

test: .venv/ready
	$(BIN)/pytest $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Run the paired scripts again, and store their outputs in the .ipynb files.
notebooks: .venv/ready
	$(BIN)/python tests/notebook_outputs.py $(ARGS)

lab: .venv/ready
	$(BIN)/uv sync --frozen --all-extras
	$(BIN)/jupyter lab notebooks

.venv/ready: pyproject.toml uv.lock
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet uv)
	$(BIN)/uv sync --frozen --extra cluster --python $(BIN)/python
	touch $@
