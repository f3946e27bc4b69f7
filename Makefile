VENV := .venv
PYTHON := $(VENV)/bin/python
# The labs and corpora of the tests that use real daemons and public data. They are skipped without it.
export NETSLUICE_SHARED ?= $(abspath ../shared)
PACKAGES = $$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
export PATH := $(abspath $(VENV))/bin:$(PATH)

.PHONY: docs bench wheel install-check demo test lint rust-test end-to-end thorough setup wasm-target

demo: wasm-target
	cargo build --locked --package netsluice
	target/debug/netsluice call --demo pyats_run_show_command '{"device_name": "r1", "command": "sh ip int br"}'

test: lint rust-test end-to-end

lint: setup
	cargo fmt --all --check
	ruff check .
	ruff format --check .
	mypy
	cargo clippy --locked --workspace --all-targets -- -D warnings

rust-test: setup
	cargo test --locked --workspace

end-to-end: setup
	cargo build --locked --package netsluice --features python
	NETSLUICE_CACHE_DIR=target/test-cache NETSLUICE_PYTHON_PACKAGES=$(PACKAGES) \
		target/debug/netsluice prepare --state-dir target/test-state
	pytest

thorough: end-to-end
	pytest -m thorough

docs: wasm-target
	cargo run --quiet --locked --package netsluice -- tools --state-dir target/test-state > docs/tools.md

wheel: setup
	maturin build --release --out target/wheels

bench: wheel
	scripts/install-labs.sh libyang2-tools time wrk
	NETSLUICE_BINARY=$(abspath target/release/netsluice) PYTHONPATH=tests $(PYTHON) -m bench $(SUITES)

setup: wasm-target $(VENV)/installed $(VENV)/unicon/installed
	scripts/install-labs.sh

wasm-target:
	@test -d "$$(rustc --print target-libdir --target wasm32-wasip2)" || rustup target add wasm32-wasip2

$(VENV)/installed: requirements-dev.txt pyproject.toml
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --requirement requirements-dev.txt
	$(PYTHON) -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"])' \
		| xargs $(PYTHON) -m pip install --quiet --no-compile
	touch $@

# Apart, because unicon takes Genie's parsers for the whole of Genie and then fails to import the rest.
$(VENV)/unicon/installed: | $(VENV)/installed
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet unicon==26.9 pyats==26.9
	$(@D)/bin/pip install --quiet --no-deps genie==26.9
	touch $@
