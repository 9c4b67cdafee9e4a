PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

FRONTEND := agent_platform/static/app/main.js
NODE_MODULES := frontend/node_modules/.package-lock.json
GENERATOR_MODULES := frontend/openapi/node_modules/.package-lock.json
CATALOGS := $(wildcard agent_platform/locale/*/LC_MESSAGES/*.po)

.PHONY: run test chaos bench lint lint-python lint-frontend api-types format frontend messages mysql constraints

run: .venv/.run frontend
	@exec $(BIN)/agent-platform serve --demo --port $(PORT)

# ARGS goes to pytest, as in `make test ARGS="tests/javascript -x"`.
test: .venv/.dev frontend
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

# Starts a MariaDB and a Redis of its own, so both must be installed. As in `make chaos ARGS="--seed 7"`.
chaos: .venv/.dev .venv/.mysql
	$(BIN)/python -m tests.chaos $(ARGS)

# ARGS goes to the benchmarks, as in `make bench ARGS=--help`.
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

# In two halves, for `make --jobs 2`.
lint: lint-python lint-frontend

lint-python: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-frontend: $(NODE_MODULES) api-types
	npm --prefix frontend run --silent lint

# The front end's types for the API. Only the type check and editors read them: a build does without.
api-types: .venv/.dev $(GENERATOR_MODULES)
	$(BIN)/python manage.py spectacular --format openapi-json --file frontend/openapi/document.json
	npm --prefix frontend/openapi run --silent generate

format: .venv/.dev $(NODE_MODULES)
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .
	npm --prefix frontend run --silent format

frontend: $(FRONTEND)

# Lists the source's new messages in each catalog, to be translated, and drops those that are gone.
messages: .venv/.dev
	$(BIN)/python -m scripts.translations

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

$(NODE_MODULES) $(GENERATOR_MODULES): %/node_modules/.package-lock.json: %/package-lock.json
	@command -v npm >/dev/null || { echo "Node.js 20.19 or later is needed, to build the front end."; exit 1; }
	npm --prefix $* ci --silent

$(FRONTEND): $(NODE_MODULES) $(shell find frontend/src) frontend/vite.config.ts
	npm --prefix frontend run --silent build -- --logLevel warn

# Installing also compiles the translations.
.venv/.run: pyproject.toml constraints.txt $(CATALOGS) | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute the first time."
	$(INSTALL) --editable .
	@touch $@

.venv/.dev .venv/.mysql .venv/.bench: .venv/.%: pyproject.toml constraints.txt $(CATALOGS) | $(BIN)/pip
	$(INSTALL) --editable ".[$*]"
	@touch $@ .venv/.run
