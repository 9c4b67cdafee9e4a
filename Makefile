PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test bench lint format mysql constraints

run: .venv/.run
	@exec $(BIN)/agent-platform serve --demo --port $(PORT)

# ARGS goes to pytest, as in `make test ARGS="tests/javascript -x"`.
test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 $(ARGS)

# ARGS goes to the benchmarks, as in `make bench ARGS=--help`.
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .

# Adds the MySQL and MariaDB driver, which needs a compiler, pkg-config and the client library's headers.
mysql: .venv/.mysql

# Pins what pyproject.toml has gained, and keeps the other pins. ARGS=--upgrade moves them all.
constraints: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute the first time."
	$(INSTALL) --editable .
	@touch $@

.venv/.dev .venv/.mysql .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[$*]"
	@touch $@ .venv/.run
