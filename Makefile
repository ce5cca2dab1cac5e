# Each target first installs what it needs into .venv.
#
# make train PAIR=de-en REG=bow [RECIPE=quick] [SIZE=small] [CORPUS=demo] [RUN=dir] [SEED=1] [ARGS="..."]
# make reproduce TABLE=1 [SIZE=small] [PAIR=de-en] [CORPUS=multi30k] [SEEDS=3] [ARGS="..."]
# make check        runs the linter and the type checker.
# make test         runs the quick tests.
# make test-full    runs all tests, which takes an hour or more.
# make bench [ARGS="--parts=... --run=dir"]
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
flag = $(if $(2),--$(1) '$(subst ','\'',$(2))')

.PHONY: train reproduce test test-full check bench

train: .venv/installed
	@$(BIN)/python -m unmt_tf.train $(call flag,pair,$(PAIR)) $(call flag,reg,$(REG)) \
		$(call flag,recipe,$(RECIPE)) $(call flag,size,$(SIZE)) $(call flag,corpus,$(CORPUS)) \
		$(call flag,run,$(RUN)) $(call flag,seed,$(SEED)) $(ARGS)

reproduce: .venv/installed
	@$(BIN)/python -m unmt_tf.reproduce $(call flag,table,$(TABLE)) $(call flag,size,$(SIZE)) \
		$(call flag,pair,$(PAIR)) $(call flag,corpus,$(CORPUS)) $(call flag,seeds,$(SEEDS)) $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadgroup $(ARGS)

test-full: .venv/installed-dev .venv/installed-bench
	$(BIN)/python -m pytest -m '' $(ARGS)

check: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv/installed-bench
	@$(BIN)/python -m benchmarks $(ARGS)

# fastText is compiled in the background while the other packages are installed.
.venv/installed: requirements.txt
	@echo "Installing into .venv; this takes a few minutes" >&2
	@$(PYTHON) -m venv .venv
	@$(PIP) wheel --no-deps -c $< --wheel-dir .venv/wheels fasttext >&2 & \
		grep -v '^fasttext' $< | $(PIP) install -r /dev/stdin >&2 && wait $$!
	@$(PIP) install --find-links .venv/wheels -r $< >&2
	@touch $@

.venv/installed-%: requirements-%.txt .venv/installed
	@$(PIP) install -r $< >&2
	@touch $@
