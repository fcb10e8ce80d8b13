PYTHON ?= python3
SECONDS ?= 60
BIN := .venv/bin
# How many tests run at once. `make test WORKERS=0` runs them in one process.
WORKERS ?= auto
PYTEST := $(BIN)/python -m pytest --numprocesses=$(WORKERS)
# .ci/run puts Node 22 here when the machine has an older one.
export PATH := $(CURDIR)/.agents/node/bin:$(PATH)

.PHONY: run demo test test-agents lint bench fuzz manual screenshots

run: .venv/ready
	@$(BIN)/sayso

demo: .venv/ready
	@$(BIN)/sayso demo

test: .venv/ready-dev
	$(PYTEST)

test-agents: .venv/ready-dev .agents/package.json .agents/dsh/package.json .agents/lark/ready
	$(BIN)/python tests/agents/offline $(PYTEST) --no-skips tests/agents

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY="hooks screen"` runs some groups.
bench: .venv/ready-dev .agents/package.json
	$(BIN)/python tests/agents/offline $(BIN)/python -m tests.bench $(ONLY)

fuzz: .venv/ready-dev
	$(BIN)/python -m tests.fuzz $(SECONDS)

manual: .venv/ready-dev
	$(BIN)/python -m tests.manual

screenshots: .venv/ready-dev
	$(BIN)/python -m tests.screenshots
	$(BIN)/python -m tests.pictures

.venv/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Sayso needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/ready-dev: .venv/ready
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

.agents/package.json: tests/agents/package.json
	$(npm-install)

# Apart from the rest, because it pins its own peers.
.agents/dsh/package.json: tests/agents/dsh.package.json
	$(npm-install)

# Feishu's official client has a venv of its own, because it pins an old websockets.
.agents/lark/ready: tests/agents/lark.requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	@touch $@

define npm-install
mkdir -p $(@D)
cp $< $@
npm install --no-package-lock --no-audit --no-fund --legacy-peer-deps --prefix $(@D) || { rm $@; exit 1; }
endef
