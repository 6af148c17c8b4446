PYTHON ?= python3
BIN := .venv/bin
BUNDLE := static/dist/walk.js
FRONT_END := $(shell find static/src -type f) static/build.mjs

.PHONY: install demo test test-postgres lint bench

install: .venv/installed $(BUNDLE)

demo: install
	@$(BIN)/python manage.py demo $(if $(PORT),--port $(PORT))

test: install .venv/chromium
	$(BIN)/python -m pytest $(ARGS)

test-postgres: install
	NAVSTUDY_TEST_BACKEND=postgres $(BIN)/python -m pytest tests/navstudy $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

bench: install .venv/chromium
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt
	touch $@

.venv/chromium: | .venv/installed
	test -n "$$NAVSTUDY_CHROMIUM" || command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium
	touch $@

node_modules/installed: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@

$(BUNDLE): node_modules/installed $(FRONT_END)
	npm run --silent build
