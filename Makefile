# Needs only Python 3.11 to 3.14 and make. uv is installed into .tools/ where it is missing.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin

.PHONY: demo test test-all lint docs train constraints

demo: .venv/.runtime
	@$(BIN)/memory-pipeline demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

# Also the tests that start servers, kill processes or need Node, Chromium, Redis and PostgreSQL.
test-all: test .tools/agents/.installed
	$(BIN)/pytest -q -m "slow or browser or cluster"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python docs/generate.py

# About 75 minutes on one core. pip, unlike uv, can be pointed at a CPU build of PyTorch by its usual settings.
train: .venv/.runtime
	$(UV) pip install --quiet --python .venv pip
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m training

constraints: | $(UV)
	$(UV) export --quiet --all-extras --no-hashes --no-emit-project --no-header --no-annotate -o constraints.txt

.venv/.runtime: pyproject.toml constraints.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --compile-bytecode --python .venv --constraints constraints.txt --editable .
	@touch $@

.venv/.dev: .venv/.runtime
	$(UV) pip install --compile-bytecode --quiet --python .venv --constraints constraints.txt --editable ".[cluster,langgraph,openai-agents]" --group dev
	@touch $@

# The tests run these against a mock model. They need Node.js 20.
.tools/agents/.installed: Makefile
	npm install --silent --prefix .tools/agents @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
	@touch $@

# pip comes from Python itself, or else from a throwaway environment.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv || ($(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv)
