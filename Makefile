# Every target sets up what it needs in $(VENV), so Python 3.11+ and make are all that a machine must have.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

# The tests start pyopt hundreds of times, and each start is several times slower without cached bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lit test-pytest lint fuzz bench docs clean

demo: $(VENV)/has-pyopt
	@$(BIN)/python benchmarks/demo.py

test: test-lit test-pytest

test-lit: $(VENV)/has-test
	$(BIN)/lit --succinct --verbose $(LIT_FLAGS) tests

test-pytest: $(VENV)/has-test
	$(BIN)/pytest --quiet --numprocesses=auto --dist=worksteal $(PYTEST_FLAGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fuzz: $(VENV)/has-test
	$(BIN)/pytest --quiet -m fuzz --hypothesis-profile=long $(PYTEST_FLAGS)

# For example: make bench BENCH_FLAGS="--write optimize"
# The models need PyTorch and two runtimes, which are large. BENCH_EXTRA=plot does without them.
BENCH_EXTRA ?= bench
bench: $(VENV)/has-$(BENCH_EXTRA)
	$(BIN)/python benchmarks/run.py $(BENCH_FLAGS)

docs: $(VENV)/has-pyopt
	$(BIN)/python -m pyopt.cli.manual > docs/passes.md
	$(BIN)/python -m pyopt.syntax.formats.grammar > $(VENV)/formats.lark
	mv $(VENV)/formats.lark grammar/formats.lark
	$(BIN)/python -m pyopt.cli.reference > docs/ops.md

clean:
	rm -rf $(VENV) .lit .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(VENV)/has-pyopt: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("pyopt needs Python 3.11+: set PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# has-X stands for the extra X of pyproject.toml.
$(VENV)/has-%: $(VENV)/has-pyopt
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
