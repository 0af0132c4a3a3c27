PYTHON ?= python3
BIN := .venv/bin
# Cargo's checks and maturin both use the project's own environment.
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(VIRTUAL_ENV)/bin/python

.PHONY: demo test lint format build bench wheel check-install

demo: build
	$(BIN)/warpmatch demo

test: .venv/has-test build lint
	cargo test --release --locked --workspace --exclude warpmatch-bindings
	$(BIN)/pytest

lint: .venv/has-test build
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml warpmatch._core

format: .venv/has-test
	cargo fmt --all
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format

build: .venv/has-maturin
	$(BIN)/maturin develop --release --locked

wheel: .venv/has-maturin
	$(BIN)/maturin build --release --locked --out dist

check-install: .venv/has-maturin
	tests/check_install.sh

# Choose suites or rows with, for example, `make bench ONLY="matrices -k band"`.
bench: .venv/has-bench .venv-wildboar/ready build
	$(BIN)/python -m benches $(ONLY)

.venv/has-maturin:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1" "maturin>=1.9.4,<2"
	touch $@

.venv/has-test: pyproject.toml .venv/has-maturin
	$(BIN)/pip install --quiet --group test --group peers
	$(BIN)/pip install --quiet --upgrade --no-deps --target .venv/dtw-1.4 dtw==1.4.0
	$(BIN)/maturin develop --release --locked --extras all
	touch $@

.venv/has-bench: .venv/has-test
	$(BIN)/pip install --quiet --group bench
	touch $@

# wildboar pins an old scikit-learn, so it lives apart.
.venv-wildboar/ready:
	$(PYTHON) -m venv .venv-wildboar
	.venv-wildboar/bin/pip install --quiet wildboar cloudpickle
	touch $@
