# Each target sets up .venv first if it is missing or out of date. Only `make run` does without the extras.
PYTHON ?= python3
VENV ?= .venv
ARGS ?= +experiment=bubble_sort

BIN := $(VENV)/bin
CORE := $(VENV)/.core
INSTALLED := $(VENV)/.installed

.PHONY: run test bench lint install
.DEFAULT_GOAL := run

run: $(CORE)
	$(BIN)/python train.py $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(SECTIONS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(CORE): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt torch
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(INSTALLED): $(CORE)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,lint,bench]'
	touch $@
