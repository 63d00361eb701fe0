PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
TORCH := $(shell grep '^torch==' constraints.txt)
export ORT_DISABLE_TELEMETRY := 1

.PHONY: install demo test lint lock

install: $(VENV)/.installed

# On Linux, PyPI's torch brings several gigabytes of CUDA libraries. Take the CPU build from pip's
# own sources or else from PyTorch's; elsewhere, or failing both, the next step takes PyPI's.
$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Sentinel needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@[ "$$(uname -s)" != Linux ] \
		|| $(PIP) install --quiet --no-deps '$(TORCH)+cpu' 2>/dev/null \
		|| $(PIP) install --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu '$(TORCH)+cpu' \
		|| echo "No CPU build of torch was found; taking the default build."
	$(PIP) install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: install
	$(BIN)/sentinel demo $(ARGS)

# The models are fetched first, so that the download shows its progress.
test: install
	$(BIN)/python -m sentinel.models
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pin whatever is installed now.
lock:
	$(PIP) freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
