PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/.installed
READY := .venv/.ready

.PHONY: run setup test quick lint docs bench

run: $(READY)
	$(BIN)/snakemake --cores $(CORES)

setup: $(READY)
	@echo "To use the nca command in this terminal, run: source $(CURDIR)/$(BIN)/activate"

test: $(READY)
	$(BIN)/pytest --numprocesses auto

quick: $(READY)
	$(BIN)/pytest --numprocesses auto -m "not slow"

docs: $(INSTALLED)
	$(BIN)/mkdocs build --strict --quiet

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/python .ci/lint-workflow

bench: $(READY)
	@failed=0; for script in benchmarks/bench_*.py benchmarks/check_*.py; do \
		echo "## $$script"; $(BIN)/python $$script || failed=1; \
	done; exit $$failed

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --compile --constraint constraints.txt --editable '.[dev]'
	touch $@

$(READY): $(INSTALLED)
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m nca_core.pipeline.kernels
	touch $@
