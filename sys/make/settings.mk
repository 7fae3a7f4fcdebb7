# Turns the user's variables into the class, the strategy and the tools.

quote = '$(subst ','\'',$1)'
comma := ,
# So that the binary starts without LD_LIBRARY_PATH.
run_path = $(addprefix -Wl$(comma)-rpath$(comma),$(abspath $1))
checksum = $(firstword $(shell printf %s $(call quote,$1) | cksum))
# Before 4.3, make starts a shell only for a line with one of its special characters.
path_of = $(shell command -v $1;)
found = $(if $1,$(if $(call path_of,$(firstword $1)),$1))
# $(call one_of,NAME,value,choices)
one_of = $(or $(if $(word 2,$2),,$(filter $3,$2)),$(error $1='$2' is not one of: $3))
# $(call from_user,NAME): its value on the command line or in make.def. The environment's may be
# meant for another program.
from_user = $(if $(filter command file,$(origin $1)),$(strip $($1)))

# Checks for misspelt variables in the top-level make only, before these files define their own.
ifeq ($(MAKELEVEL),0)
  GIVEN_NAMES := $(foreach name,$(.VARIABLES),$(if $(filter command file,$(origin $(name))),$(name)))
  $(shell awk -v names=$(call quote,$(GIVEN_NAMES)) -f sys/make/near-misses.awk $(wildcard config/make.def) </dev/null >&2)
  $(if $(filter-out 0,$(M5_ANNOTATION)),$(warning M5_ANNOTATION does nothing here; docs/profilers.md shows how to get the same calls))
endif

# Parallel by default, except beside a goal that others must not race with.
ifeq ($(MAKELEVEL)$(filter clean veryclean setup,$(MAKECMDGOALS)),0)
  MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN | awk '{ print ($$1 > 8 ? 8 : $$1) }')
else ifneq ($(filter clean veryclean setup,$(MAKECMDGOALS)),)
  .NOTPARALLEL:
endif

CLASS_TABLE := verify/npb-classes.csv
CLASSES := $(shell sed '1d; s/,.*//' $(CLASS_TABLE))
LETTER := $(call one_of,CLASS,$(shell printf %s $(call quote,$(or $(CLASS),A)) | sed '/^.$$/y/swabcdef/SWABCDEF/'),$(CLASSES))
CLASS_POINTS := $(shell awk -F, '$$1 == "$(LETTER)" { print $$2 }' $(CLASS_TABLE))
RANKS_IN_NAME := $(if $(NPROCS),$(shell printf %s $(call quote,$(strip $(NPROCS))) | grep -xE '[0-9]+'))
$(if $(strip $(NPROCS)),$(if $(RANKS_IN_NAME),,$(warning NPROCS='$(NPROCS)' is not a number, and is ignored)))

SINGLE := $(filter single,$(call one_of,PRECISION,$(or $(PRECISION),double),double single))

# $(call is_on,NAME). In the environment, the name may mean a library for another program.
is_on = $(filter 1,$(if $(filter environment,$(origin $1)),$($1),$(call one_of,$1,$(or $($1),0),0 1)))
WITH_BLAS := $(call is_on,BLAS)
WITH_NCCL := $(call is_on,NCCL)
WITH_HIP := $(call is_on,HIP)

# SimGrid loads the program as a shared library, and simulates CPUs alone.
FOR_SIMGRID := $(if $(call from_user,SIMULATED),$(call is_on,SIMULATED))
ifneq ($(FOR_SIMGRID),)
  override MPICC := $(or $(SMPICC),smpicc)
  $(if $(call found,$(MPICC)),,$(error '$(MPICC)' was not found; install SimGrid (Debian's libsimgrid-dev), or set SMPICC))
  override CPPFLAGS += -DSIMULATED -fPIC
  override MPI := 1
  override CUDA := 0
  override CMPI_INC :=
  override CMPI_LIB :=
  WITH_NCCL :=
  WITH_HIP :=
endif

PLATFORM_FLAGS := $(if $(WITH_HIP),-DFOR_HIP)
NVIDIA_PARTS := $(strip $(foreach name,CUDA BLAS NCCL,$(if $(filter 1,$($(name))),$(name)=1)))
$(if $(WITH_HIP),$(if $(NVIDIA_PARTS),$(error HIP=1 cannot go with $(NVIDIA_PARTS), for NVIDIA's GPUs alone; build each in a BINDIR of its own)))

STRATEGIES := $(shell grep -o 'ROW([[:alnum:]_]*)' sp/methods.c | sed 's/ROW(//; s/)//')
DEFAULT_STRATEGY := $(strip $(or $(TRANSPOSE),fused))
TRANSPOSES := $(filter $(shell sed -n 's/.*ON_ONE_ROUTE(\([[:alnum:]_]*\)).*/\1/p' sp/strategies/*.c),$(STRATEGIES))
MIXES := $(foreach x,$(TRANSPOSES),$(foreach y,$(TRANSPOSES),$(addprefix $x$(comma)$y$(comma),$(TRANSPOSES))))
ifneq ($(word 2,$(DEFAULT_STRATEGY))$(filter-out $(STRATEGIES) $(TRANSPOSES) $(MIXES),$(DEFAULT_STRATEGY)),)
  $(error TRANSPOSE='$(TRANSPOSE)' is not one of: $(STRATEGIES); nor X,Y,Z with each one of: $(TRANSPOSES))
endif
$(if $(findstring blas,$(DEFAULT_STRATEGY)),$(if $(WITH_BLAS),,$(error TRANSPOSE=$(DEFAULT_STRATEGY) needs BLAS=1)))

# As in NPB, a relative BINDIR starts from sp/.
BINDIR ?= ../bin
BIN := $(patsubst sp/../%,%,$(if $(filter /%,$(BINDIR)),,sp/)$(strip $(BINDIR)))
$(if $(word 2,$(BIN)),$(error BINDIR='$(BINDIR)' holds a blank, which make cannot build into))
BUILD ?= build

# $(call wanted,NAME): empty if NAME=0.
wanted = $(filter-out 0,$(call one_of,$1,$(or $($1),auto),auto 1 0))
# $(call go_without,NAME,why): stops if NAME=1.
go_without = $(if $(filter 1,$($1)),$(error $1=1, but $2),$(warning this build has no $1 ($1=0 silences this): $2))

OTHER_BENCHMARKS := bt cg dc dt ep ft is lu mg ua bt-mz lu-mz sp-mz \
  BT CG DC DT EP FT IS LU MG UA BT-MZ LU-MZ SP-MZ

# Trying the tools takes time, and these goals call none of them.
TOOLLESS_GOALS := $(OTHER_BENCHMARKS) help clean veryclean setup suite simulate compare measure results test test-gpu format lint-layers lint-format lint-scripts
ifneq ($(filter-out $(TOOLLESS_GOALS),$(MAKECMDGOALS)),)
  include sys/make/c.mk sys/make/mpi.mk sys/make/cuda.mk sys/make/blas.mk sys/make/nccl.mk sys/make/profiles.mk
endif

INFO_ROWS := class program strategy compiler flags kernels mpi cuda hip blas nccl
info_class = $(LETTER), $(CLASS_POINTS) points a side
info_program = $(PROGRAMS)
info_strategy = $(DEFAULT_STRATEGY) by default, of $(filter-out $(if $(WITH_BLAS),,blas),$(STRATEGIES))
