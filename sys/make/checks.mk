# Set-up, tests and linters. The tests make the builds that they need.

.PHONY: setup test test-quick test-gpu lint lint-layers lint-format lint-scripts format

setup: ## install what the tests need: Debian packages and a local virtual environment
	sh sys/install-packages.sh
	+$(MAKE) --no-print-directory $(VENV)/dev-ready bin/sp-study $(if $(call found,micromamba),$(VENV)/oldest/ready)

# The oldest tools that docs/building.md names.
CONDA_PLATFORM = linux-$(if $(filter x86_64,$(shell uname -m)),64,aarch64)
$(VENV)/oldest/ready: | $(VENV)/ready
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels --channel conda-forge \
	  make=4.2.1 python=3.8 gcc_impl_$(CONDA_PLATFORM)=8.5 sysroot_$(CONDA_PLATFORM)=2.28
	@touch $@

# The tests call make themselves, which must not inherit pytest's options as its own ARGS.
PYTEST = env -u ARGS -u MAKEFLAGS -u MAKELEVEL \
  $(if $(wildcard $(VENV)/bin/pytest),$(VENV)/bin/pytest,$(or $(PYTHON),python3) -m pytest)

# Three workers keep two cores busy, since a test often waits for Slurm or for a launcher.
test: ## run every test that can run here [ARGS='pytest options']
	$(PYTEST) --numprocesses=3 --dist=loadfile $(ARGS)

# These need only what `make run` and sp-study need, and pytest. Without MPI, the ranks' tests skip.
test-quick: bin/sp-study ## run the solver, the strategies, a few ranks and one report, in under two minutes
	$(PYTEST) verify/tests/quick $(ARGS)

test-gpu: ## run the tests that need a GPU, and fail without one
	REQUIRE_GPU=1 $(PYTEST) verify/tests/cuda/test_gpu*.py $(ARGS)

CODE = $(shell find common sp verify -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
SCRIPTS = $(sort $(shell find config sys verify -name '*.sh' -o -name '*.sbatch'; \
  grep -rlE '^\W+(/usr)?/bin/(env )?(ba)?sh$$' .ci sys verify --exclude='*.py'))
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c %.cu,$(CODE)))
TIDY = clang-tidy --quiet $(@:tidy/%=%) -- -I. -Wall -Wextra -DCLASS_POINTS=162

lint: lint-layers lint-format lint-scripts $(TIDY_TARGETS) ## run the linters and the type checker

lint-layers:
	@awk -f sys/check-layers.awk $(CODE)
	$(VENV)/bin/lint-imports --no-cache

lint-format:
	@clang-format --dry-run --Werror $(CODE)

lint-scripts:
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	shellcheck --external-sources $(SCRIPTS)

# clang-tidy reads the CUDA sources as the emulator does.
tidy/%.c: $(C_DIR)/npb_classes.inc
	@$(TIDY) -std=c11 -fopenmp -D_GNU_SOURCE -DISA=baseline -I$(C_DIR) \
	  $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show) $(BLAS_INC)))
tidy/%.cu:
	@$(TIDY) -x c++ -std=c++17 -Iverify/emulator

format: ## format the C, CUDA and Python sources
	clang-format -i $(CODE)
	$(VENV)/bin/ruff format .
