PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-docs test-cluster lint bench clean

demo: .venv/.installed
	$(BIN)/dissim demo out/demo

test: .venv/.installed
	$(BIN)/pytest -q -n 2

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-docs: .venv/.installed
	$(BIN)/pytest -q -n 2 -m slow

test-cluster: .venv/.installed
	tests/cluster/run

bench: .venv/.installed
	$(BIN)/python -m pip install -q -e '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	find dissim_dask -name __pycache__ -prune -exec rm -r {} +

.venv/.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e '.[test,lint]'
	touch $@
