PYTHON ?= python3
BIN := .venv/bin
# The slow tests wait for sound in real time, so more workers than cores pay.
WORKERS ?= 4

.PHONY: demo test lint up app

demo: .venv/.run
	$(BIN)/homehark demo

test: .venv/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

up: homehark.yaml
	mosquitto/make-secrets
	docker compose up --build --detach

app: | $(BIN)/pip
	rm -rf dist/homehark
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist/homehark .
	cp -R constraints.txt home-assistant/app/. dist/homehark

homehark.yaml:
	install -m 600 cli/homehark/first-config.yaml $@
	@echo "Wrote $@. Name your rooms in it, then run this again."; false

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "homehark needs Python 3.11 or newer; name one with: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.run
