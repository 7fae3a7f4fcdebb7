# Turns the user's variables into the class, the tools and their real flags.

quote = '$(subst ','\'',$1)'
comma := ,
# $(call one_of,NAME,value,choices)
one_of = $(or $(if $(word 2,$2),,$(filter $3,$2)),$(error $1='$2' is not one of: $3))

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

STRATEGIES := $(shell grep -o 'ROW([[:alnum:]_]*)' sp/methods.c | sed 's/ROW(//; s/)//')
DEFAULT_STRATEGY := $(call one_of,TRANSPOSE,$(or $(TRANSPOSE),fused),$(STRATEGIES))

# As in NPB, a relative BINDIR starts from sp/.
BINDIR ?= ../bin
BIN := $(patsubst sp/../%,%,$(if $(filter /%,$(BINDIR)),,sp/)$(strip $(BINDIR)))
$(if $(word 2,$(BIN)),$(error BINDIR='$(BINDIR)' holds a blank, which make cannot build into))

# $(call optional,NAME,tool,what to set): the tool, or nothing if NAME=0 or it is absent.
optional = $(if $(filter 0,$(call one_of,$1,$(or $($1),auto),auto 1 0)),,$(or $2,$(if $(filter 1,$($1)),$(error $1=1, but $3))))
found = $(if $(shell command -v $(firstword $1)),$1)

# --- C
CFLAGS ?= -O3
ifneq ($(filter -ffast-math -Ofast -funsafe-math-optimizations -ffinite-math-only %use_fast_math,$(CFLAGS) $(CLINKFLAGS) $(NVCCFLAGS)),)
  $(error fast-math changes the arithmetic and hides NaN from the verification; use -O3)
endif
CC_VERSION := $(shell $(CC) --version 2>/dev/null | head -n 1)
$(if $(call found,$(CC))$(filter help setup clean veryclean,$(or $(MAKECMDGOALS),help)),,$(error CC='$(CC)' was not found))
# By default GCC copies the kernels' structs of vectors through memory, at twice the run time.
SCALARISE := --param=sra-max-scalarization-size-Ospeed=2048
SCALARISE_IF_GCC := $(shell $(CC) -Werror $(SCALARISE) -fsyntax-only -x c /dev/null 2>/dev/null && echo $(SCALARISE))
C_FLAGS := -std=c11 -Wall -Wextra $(CFLAGS) -fopenmp -fno-math-errno -ffp-contract=fast -D_GNU_SOURCE $(SCALARISE_IF_GCC)
C_INCLUDES := $(strip -I. $(C_INC))

ISAS := $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),avx512 avx2) baseline
AVX512_FLAGS ?= -mavx512f -mfma
AVX2_FLAGS ?= -mavx2 -mfma
isa_flags_avx512 = $(AVX512_FLAGS)
isa_flags_avx2 = $(AVX2_FLAGS)

# --- MPI
MPICC ?= mpicc
WORKING_MPICC = $(shell echo | $(MPICC) $(CMPI_INC) -include mpi.h -E -x c - >/dev/null 2>&1 && echo yes)
MPI_COMPILER := $(call optional,MPI,$(if $(WORKING_MPICC),$(MPICC)),'$(MPICC)' cannot compile mpi.h; set MPICC)
# Open MPI's wrapper is told to use the same compiler, and so the same OpenMP library.
MPI_CC := $(if $(MPI_COMPILER),OMPI_CC=$(call quote,$(CC)) $(MPI_COMPILER))

# --- CUDA
NVCC_CANDIDATE := $(if $(NVCC),$(call found,$(NVCC)),$(or $(call found,nvcc),$(firstword $(wildcard $(addsuffix /bin/nvcc,$(CUDA_HOME) $(CUDA_PATH) /usr/local/cuda /opt/cuda)))))
$(if $(NVCC),$(if $(NVCC_CANDIDATE)$(filter 0,$(CUDA)),,$(error NVCC='$(NVCC)' was not found)))
CUDA_COMPILER := $(call optional,CUDA,$(NVCC_CANDIDATE),nvcc was not found; set NVCC)
NVCC_VERSION := $(if $(CUDA_COMPILER),$(shell $(CUDA_COMPILER) --version | sed -n 's/.*release .*, V//p'))
# The kernels use __grid_constant__.
ifneq ($(filter 9.% 10.% $(foreach minor,0 1 2 3 4 5 6,11.$(minor).%),$(NVCC_VERSION)),)
  $(if $(filter 1,$(CUDA)),$(error CUDA=1, but nvcc $(NVCC_VERSION) is older than 11.7; set NVCC))
  $(warning nvcc $(NVCC_VERSION) is older than 11.7, so this build has no CUDA; set NVCC or CUDA=0)
  CUDA_COMPILER :=
  NVCC_VERSION :=
endif
ifneq ($(CUDA_COMPILER),)
  KNOWN_ARCHS := $(patsubst sm_%,%,$(shell $(CUDA_COMPILER) --list-gpu-code))
  # By default, machine code for the families that are fast in double precision, and PTX that the
  # driver can compile for any other.
  CHOSEN_ARCHS := $(patsubst sm_%,%,$(subst $(comma), ,$(CUDA_ARCH)))
  ARCHS := $(or $(CHOSEN_ARCHS),$(filter $(KNOWN_ARCHS),80 90 100))
  PTX_ARCH := $(or $(lastword $(CHOSEN_ARCHS)),$(firstword $(filter $(KNOWN_ARCHS),70 75 80)))
  $(foreach arch,$(ARCHS),$(if $(call one_of,CUDA_ARCH,$(arch),$(KNOWN_ARCHS)),))
  NVCCFLAGS ?= -O3
  CUDA_FLAGS := -std=c++17 $(NVCCFLAGS) $(foreach arch,$(ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
    -gencode=arch=compute_$(PTX_ARCH),code=compute_$(PTX_ARCH)
  CUDA_FOLDERS := $(shell $(CUDA_COMPILER) --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/^.. LIBRARIES=//p' | tr -d '"')
  CUDA_LIBRARIES := $(filter-out %/stubs,$(CUDA_FOLDERS)) -lcudart_static -lstdc++ -ldl -lrt -lpthread
endif

# Tests only: g++ runs the .cu files on the CPU.
ifdef EMULATE_CUDA
  CUDA_COMPILER := $(CXX)
  NVCC_VERSION := emulated
  ARCHS := 90
  CUDA_FLAGS := -x c++ -std=c++17 -Wall -Wextra -Wno-unknown-pragmas $(CFLAGS) -Iverify/emulator
  CUDA_LIBRARIES := -lstdc++ -Wl,--wrap=team_takes_gpu_buffers
endif

# --- Linking
LINKER := $(or $(MPI_CC),$(CLINK),$(CC))
LINK_FLAGS := $(or $(CLINKFLAGS),$(CFLAGS)) -fopenmp
LIBRARIES := $(strip $(C_LIB) $(if $(MPI_CC),$(CMPI_LIB)) $(CUDA_LIBRARIES) -lm)
COMMIT := $(or $(if $(wildcard .git),$(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null)),unknown)

INFO_ROWS := class program strategy compiler flags kernels mpi cuda
info_class = $(LETTER), $(CLASS_POINTS) points a side
info_program = $(PROGRAM)
info_strategy = $(DEFAULT_STRATEGY) by default, of $(STRATEGIES)
info_compiler = $(CC_VERSION)
info_flags = $(C_FLAGS)
info_kernels = $(ISAS)
info_mpi = $(or $(MPI_COMPILER),none)
info_cuda = $(if $(CUDA_COMPILER),$(CUDA_COMPILER) $(NVCC_VERSION)$(comma) for $(addprefix sm_,$(ARCHS)),none)
