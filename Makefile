PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PEERS := .tools/peers
ONLY ?= features service serving scaling svm latency linear neural neural_defaults upload sparse diagnosis degrees auto estimates

.PHONY: install run test lint bench resilience gpu constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("whyfit needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

run: install
	@exec $(BIN)/whyfit serve $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(PEERS)/installed: benchmarks/peers.txt constraints.txt
	$(PYTHON) -m venv $(PEERS)
	grep -E '^(lightgbm|numpy|openpyxl|optuna|pandas|plotly|polars|scikit-learn|scipy)==' constraints.txt > $(PEERS)/pins.txt
	$(PEERS)/bin/pip install --quiet --constraint $(PEERS)/pins.txt --requirement benchmarks/peers.txt
	@touch $@

# pip compiles the peers, and a wheel of ours, but not an editable install.
bench: install $(PEERS)/installed
	@$(BIN)/python -m compileall -q app db whyfit workers benchmarks tests/support
	@status=0; for each in $(ONLY); do echo; echo "## $$each"; $(BIN)/python -m benchmarks.$$each || status=1; done; exit $$status

resilience: install
	$(BIN)/python -m benchmarks.crashes
	$(BIN)/python -m benchmarks.load
	FUZZ_EXAMPLES=200 $(BIN)/pytest --capture no tests/app/test_contract.py

gpu: install
	$(BIN)/pytest --noconftest tests/gpu
	$(BIN)/python -m benchmarks.gpu

# Pins the newest versions that pyproject.toml allows.
constraints:
	folder=$$(mktemp -d) && $(PYTHON) -m venv $$folder && $$folder/bin/pip install --quiet --editable '.[dev]' \
		&& $$folder/bin/pip freeze --exclude-editable | sed "s/+cpu$$//" > constraints.txt && rm -r $$folder
