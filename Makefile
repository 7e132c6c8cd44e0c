PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format bench

demo: .venv/installed
	$(BIN)/trackway demo --out demo

# Containers often forbid bytecode files, and then each command that a test starts compiles anew.
test: lint .tools/installed
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --dist worksteal

# For example: make bench ARGS="stays places --size large"
bench: .tools/installed .tools/peers-installed
	PATH="$(CURDIR)/.tools/conda/bin:$(CURDIR)/.tools/conda/sbin:$(CURDIR)/.tools/r/bin:$$PATH" \
		$(BIN)/python -m host_tools.bench $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.tools/installed: tests/toolchain.py | .venv/installed-dev
	$(BIN)/python -m tests.toolchain
	touch $@

.tools/peers-installed: host_tools/bench/peers/requirements.txt | .venv/installed-dev
	$(PYTHON) -m venv .tools/peers .tools/mlxtend
	.tools/peers/bin/pip install --quiet --requirement $<
	.tools/mlxtend/bin/pip install --quiet mlxtend
	$(BIN)/python -c 'from tests import toolchain; \
		toolchain.install_conda_packages(["r-adehabitathr"], toolchain.TOOLS / "r")'
	touch $@
