# The one entry point. `make help` lists the targets; docs/building.md has the variables.

ifneq ($(filter 3.% 4.0% 4.1 4.1.%,$(MAKE_VERSION)),)
  $(error this is GNU Make $(MAKE_VERSION), and the build needs 4.2 or later)
endif

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.SUFFIXES:

# Make would read such a file as one comment.
ifneq ($(shell tr '\0' '\r' 2>/dev/null <config/make.def | LC_ALL=C grep -a "$$(printf '\r')."),)
  $(error config/make.def has bare CR line ends, or is UTF-16; save it as UTF-8 with LF line ends)
endif
-include config/make.def
include sys/make/settings.mk
include sys/make/program.mk
include sys/make/study.mk
include sys/make/results.mk
include sys/make/checks.mk
-include $(wildcard sys/make/measure.mk sys/make/traffic.mk)

.PHONY: help info sp SP run simulate suite install clean veryclean

help: ## list the targets
	@echo 'NAS SP, classes $(CLASSES). For example: make run, or make sp CLASS=C'
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
	  awk -F'|' '{ printf "  make %-10s %s\n", $$1, $$2 }'

sp: $(PROGRAMS) ## build bin/sp.CLASS.x [CLASS=A] [TRANSPOSE=fused] [CUDA=auto] [MPI=auto] [BLAS=0] [NCCL=0]
SP: sp

run: $(PROGRAM) ## build and run, on a GPU if there is one [CLASS=A] [ARGS='…']
	$(call quote,$(PROGRAM)) $(ARGS)

SIMULATED_CLASS := $(if $(CLASS),$(LETTER),B)
simulate: ## build and run on a simulated cluster [CLASS=B] [RANKS=64] [PLATFORM=config/cluster.xml] [ARGS='…']
	+@$(MAKE) --no-print-directory sp SIMULATED=1 CLASS=$(SIMULATED_CLASS)
	sys/simulate.sh $(call quote,$(or $(call from_user,PLATFORM),config/cluster.xml)) \
	  $(call quote,$(or $(RANKS),64)) $(call quote,$(BIN)/simulated/sp.$(SIMULATED_CLASS).$(SINGLE:=.)x) $(ARGS)

.PHONY: $(OTHER_BENCHMARKS)
$(OTHER_BENCHMARKS):
	$(error this project holds SP alone, and $@ is another of NPB's benchmarks; try: make sp CLASS=$(LETTER))

suite: ## build every sp line of a file [SFILE=config/suite.def]
	+@sh sys/suite.sh $(call quote,$(or $(call from_user,SFILE),config/suite.def)) $(MAKE) --no-print-directory

info: ## show what was detected and will be built
	@printf '%-10s %s\n' $(foreach row,$(INFO_ROWS),$(row) $(call quote,$(info_$(row))))

BINARIES = $$(ls -d $(BIN)/sp.?.* 2>/dev/null | grep -E '/sp\..\.(single\.)?(x|[0-9]+)$$')
PREFIX ?= /usr/local
install: $(if $(CLASS)$(if $(wildcard $(BIN)/sp.?.*x),,none yet),$(PROGRAMS)) ## copy the binaries built so far to PREFIX/bin [CLASS=…] [DESTDIR=…]
	install -d $(call quote,$(DESTDIR)$(PREFIX)/bin)
	install -m 755 $(BINARIES) $(call quote,$(DESTDIR)$(PREFIX)/bin)

# NPB's users clean between the two halves of a profile-guided build.
clean: ## remove build/, and keep the binaries and any profiles
	rm -rf $(if $(wildcard build/profiles),$(filter-out build/profiles,$(wildcard build/*)),build)

veryclean: clean ## also remove the binaries, the virtual environment and config/*.def
	rm -rf build $(BINARIES) $(BIN)/simulated/sp.?.* bin/sp-study $(VENV) config/make.def config/suite.def
