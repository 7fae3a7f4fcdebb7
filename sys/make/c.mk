# The C compiler and its real flags.

# $(call ask,question,command…) and $(call flags_for,question,compiler,flags): see the two scripts.
ask = $(shell sh sys/make/compiler.sh $1 $(foreach n,2 3 4 5,$(call quote,$(strip $($n)))))
flags_for = $(shell sh sys/make/flags.sh $1 $(call quote,$2) $(call quote,$3))
# $(call try,feature,compile[,link,libraries]): empty if a tiny program builds, and else the cause.
try = $(shell sh sys/make/try.sh $1 $(call quote,$2) $(if $3,$(call quote,$3 $(LINK_FLAGS)) \
  $(call quote,$(USER_LIBRARIES) $4) $(call quote,$(C_LINKER) $(LINK_FLAGS)) $(call quote,$(USER_LIBRARIES))))

CFLAGS ?= -O3

FAST_MATH := $(shell sh sys/make/fast-math.sh $(call quote,$(CC) $(MPICC) $(CLINK) $(NVCC) $(HIPCC) \
  $(CPPFLAGS) $(CFLAGS) $(C_INC) $(CMPI_INC) $(AVX512_FLAGS) $(AVX2_FLAGS) $(CLINKFLAGS) $(LDFLAGS) $(C_LIB) \
  $(CMPI_LIB) $(LDLIBS) $(NVCCFLAGS) $(NVCC_PREPEND_FLAGS) $(NVCC_APPEND_FLAGS) $(HIPCCFLAGS)))
$(if $(FAST_MATH),$(error '$(FAST_MATH)' asks for fast-math, which changes the arithmetic and can hide NaN from the verification; use -O3))

# A prefix, such as a profiler's, is taken off each of the three commands, and put before every
# compile and the link.
prefix_of = $(if $(word 2,$1),$(call ask,prefix,$1))
without_prefix = $(wordlist $(words x $(call prefix_of,$1)),$(words $1),$1)
PREFIX_COMMAND := $(or $(call prefix_of,$(MPICC)),$(call prefix_of,$(CLINK)),$(call prefix_of,$(CC)))
$(foreach name,CLINK CC,$(if $(filter-out $(PREFIX_COMMAND),$(call prefix_of,$($(name)))),\
  $(warning using the prefix '$(PREFIX_COMMAND)' everywhere, and not that of $(name)='$($(name))')))
$(if $(or $(findstring scorep-mpi,$(MPICC) $(CLINK) $(CC)),$(findstring tau_cc,$(MPICC) $(CLINK) $(CC))),\
  $(warning a profiler's wrapper of one word reaches only the file that calls MPI; see docs/profilers.md))
GIVEN_MPICC := $(call without_prefix,$(MPICC))
MPICC ?= mpicc
GIVEN_CC := $(call without_prefix,$(CC))
GIVEN_CLINK := $(call without_prefix,$(CLINK))

# C_COMMAND is what the user means to compile with. NPB's users may name a C++ compiler for that,
# and may name it in MPICC alone.
$(if $(call found,$(GIVEN_CC)),,$(error CC='$(CC)' was not found))
C_COMMAND := $(call ask,for_c,$(GIVEN_CC))
ifeq ($(FOR_SIMGRID),)
  GIVEN_WRAPPER := $(call ask,for_c,$(GIVEN_MPICC))
  DEFAULT_WRAPPER := $(if $(call wanted,MPI),mpicc)
  C_COMMAND := $(call ask,meant,$(C_COMMAND),$(firstword $(origin CC)),$(GIVEN_WRAPPER),$(DEFAULT_WRAPPER))
endif

# If that is an MPI wrapper, the compiler behind it is used, and the wrapper serves as MPICC. A
# wrapper that was told to call itself would start itself without end.
C_COMPILER := $(or $(call ask,unwrapped,$(C_COMMAND)),$(error CC='$(CC)' calls no C compiler that is installed))
CC_AS_MPICC := $(if $(filter-out $(C_COMPILER),$(C_COMMAND)),$(C_COMMAND))

# NPB's users also share one set of flags between Fortran, C++ and C.
NOT_C11 := -std=c++% -std=gnu++% -std=%89 -std=%90 -std=%99 -ansi -std=f% -std=legacy \
  -fallow-argument-mismatch -fallow-invalid-boz -ffixed-form -ffixed-line-length% -ffree-form -ffree-line-length%
UNUSED_FLAGS := $(filter $(NOT_C11),$(CC) $(CPPFLAGS) $(CFLAGS))
C_COMPILER := $(filter-out $(NOT_C11),$(C_COMPILER))
UNUSED_FLAGS += $(call flags_for,unused,$(C_COMPILER),$(filter-out $(NOT_C11),$(CPPFLAGS) $(CFLAGS)))
$(if $(strip $(UNUSED_FLAGS)),$(warning leaving out $(sort $(UNUSED_FLAGS)), of no use to this compiler for C11))

OPENMP := $(call flags_for,openmp,$(filter-out $(UNUSED_FLAGS) -fopenmp,$(C_COMPILER)))
LEFT_OUT := $(NOT_C11) $(UNUSED_FLAGS) $(filter-out $(OPENMP),-fopenmp)
usable = $(filter-out $(LEFT_OUT),$1)
C_COMPILER := $(call usable,$(C_COMPILER))
CC_VERSION := $(shell $(C_COMPILER) --version 2>/dev/null | head -n 1)

LEVEL := $(filter -O% --optimize%,$(subst -Xlinker ,-Xlinker,$(C_COMPILER) $(CPPFLAGS) $(CFLAGS)))
USER_CFLAGS := $(call usable,$(if $(LEVEL),,-O3) $(CFLAGS))
USER_CPPFLAGS := $(call usable,$(CPPFLAGS) $(if $(SINGLE),-DSINGLE_PRECISION))

KEEP_ORDER := $(call flags_for,keep_order,$(C_COMPILER),$(USER_CFLAGS))
C_FLAGS := $(strip -std=c11 -Wall -Wextra $(USER_CPPFLAGS) $(USER_CFLAGS) $(OPENMP) $(KEEP_ORDER) -fno-math-errno \
  -ffp-contract=fast -D_GNU_SOURCE $(call flags_for,of_this_compiler,$(C_COMPILER),$(USER_CFLAGS)))
C_INCLUDES := $(strip -I. $(C_INC))
COMPILE_C := $(strip $(PREFIX_COMMAND) $(C_COMPILER) $(C_FLAGS) $(C_INCLUDES))

C_FAULT := $(call try,c,$(COMPILE_C))
$(if $(and $(C_FAULT),$(PREFIX_COMMAND)),$(error '$(PREFIX_COMMAND) $(C_COMPILER)' cannot compile C11 with OpenMP ($(C_FAULT))))
$(if $(C_FAULT),$(error CC='$(CC)' with CFLAGS='$(CFLAGS)' cannot compile C11 with OpenMP ($(C_FAULT)); set CC to gcc or clang, and CFLAGS to flags that it takes))

ISAS := $(if $(filter x86_64%,$(shell $(C_COMPILER) -dumpmachine 2>/dev/null)),avx512 avx2) baseline
# Each set is also capped: a -march, the user's or a wrapper's, would make them all the widest.
AVX512_FLAGS ?= -mavx512f -mfma
AVX2_FLAGS ?= -mavx2 -mfma -mno-avx512f
isa_flags_avx512 = $(AVX512_FLAGS)
isa_flags_avx2 = $(AVX2_FLAGS)
isa_flags_baseline = $(if $(filter avx2,$(ISAS)),-mno-avx)

C_LINKER := $(strip $(PREFIX_COMMAND) $(call ask,linker,$(C_COMPILER),$(GIVEN_CLINK),$(GIVEN_CC),$(GIVEN_MPICC)))
LINK_FLAGS := $(call usable,$(or $(CLINKFLAGS),$(USER_CFLAGS)) $(LDFLAGS) $(OPENMP) $(KEEP_ORDER))
USER_LIBRARIES := $(C_LIB) $(LDLIBS)

info_compiler = $(CC_VERSION)
info_flags = $(C_FLAGS)
info_kernels = $(ISAS)
