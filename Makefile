# Needs only Python 3.11+, Node 20+, git and make. Everything else is installed under .tools, .venv and web/.

PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --python .venv --compile-bytecode --constraints requirements.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
WEB_APP := src/pilothouse/app/static/index.html
WEB_PACKAGES := web/node_modules/.package-lock.json
WEB_SOURCES := $(shell find web -name node_modules -prune -o -type f ! -name openapi.json -print)
CLIENT := web/src/api/schema.gen.ts
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: demo test test-slow drills check format web client services pins
.DELETE_ON_ERROR:

demo: .venv/installed $(WEB_APP)
	$(BIN)/pilothouse demo

test: check services $(WEB_APP)
	$(PYTEST)

test-slow: .venv/installed-dev services $(WEB_APP)
	scripts/install-services --slow
	$(PYTEST) -m slow

drills: .venv/installed-dev services
	$(BIN)/pytest -m slow tests/drills

check: .venv/installed-dev $(WEB_PACKAGES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	cd web && npm run --silent check
	$(BIN)/pilothouse openapi > web/openapi.json
	@cd web && npm run --silent generate -- --check || { echo "$(CLIENT) is out of date. Run make client."; exit 1; }
	$(BIN)/python scripts/api_reference.py --check
	$(BIN)/python scripts/command_reference.py --check

format: .venv/installed-dev $(WEB_PACKAGES)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	cd web && npm run --silent format

web: $(WEB_APP)

client: .venv/installed $(WEB_PACKAGES)
	$(BIN)/pilothouse openapi > web/openapi.json
	cd web && npm run --silent generate
	$(BIN)/python scripts/api_reference.py
	$(BIN)/python scripts/command_reference.py

services: .venv/installed-dev
	scripts/install-services

pins: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev --output-file requirements.txt

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --disable-pip-version-check uv

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --python .tools/uv/bin/python .venv

.venv/installed: pyproject.toml requirements.txt | $(UV) $(BIN)/python
	$(INSTALL) --editable ".[browser]"
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --group dev
	@touch $@

$(WEB_PACKAGES): web/package.json web/package-lock.json
	cd web && npm ci --include=dev --no-audit --no-fund

$(WEB_APP): $(WEB_PACKAGES) $(WEB_SOURCES)
	cd web && npm run --silent build -- --logLevel warn
