# Builds the program.
#
# Each set of flags has a folder of its own, named by their checksum, and whatever depends on the
# class lies in a subfolder for it. Files are written under a private name and then renamed. So
# changed flags rebuild, and any number of makes may run at once.

C_DIR := $(BUILD)/c-$(call checksum,$(PREFIX_COMMAND) $(C_COMPILER) $(CC_VERSION) $(C_FLAGS) $(C_INCLUDES) $(USED_PROFILES))
MPI_DIR := $(C_DIR)/mpi-$(call checksum,$(MPI_CC) $(CMPI_INC) $(foreach word,$(filter-out -%,$(MPI_WRAPPER)),$(call path_of,$(word))))
BLAS_DIR := $(C_DIR)/blas-$(if $(WITH_OPENBLAS),$(call checksum,$(BLAS_INC)))
CUDA_DIR := $(BUILD)/cuda-$(call checksum,$(GPU_COMPILER) $(NVCC_VERSION) $(CUDA_FLAGS))
PLAN_DIR := $(C_DIR)/$(LETTER)$(if $(WITH_HIP),-hip)
NCCL_DIR := $(CUDA_DIR)/nccl-$(if $(WITH_NCCL),$(call checksum,$(NCCL_INC)))
$(foreach isa,$(ISAS),$(eval isa_dir_$(isa) := $(C_DIR)/$(isa)-$(call checksum,$(isa_flags_$(isa)))))

# Before 4.3, make lists files in the order of the disk.
sources = $(sort $(wildcard $1))
CLASS_SOURCES := sp/cuda/plan.c sp/cuda/variants.c $(call sources,sp/cuda/variants/*.cu)
C_SOURCES := $(filter-out common/team_%.c,$(call sources,common/*.c)) $(call sources,verify/*.c) \
  $(filter-out sp/cuda/% sp/cpu/blas.c,$(call sources,sp/*.c sp/*/*.c)) \
  $(if $(MPI_CC),,common/team_alone.c) $(if $(CUDA_COMPILER),,sp/cuda/absent.c) $(TEST_SOURCES)
CUDA_SOURCES := $(filter-out sp/cuda/nccl.cu $(if $(WITH_BLAS),,sp/cuda/blas.cu),$(call sources,sp/cuda/*.cu)) \
  $(if $(EMULATE_CUDA),$(call sources,verify/emulator/*.cu))

OBJECTS := $(if $(CUDA_COMPILER),$(patsubst %.cu,$(CUDA_DIR)/$(LETTER)/%.o,$(filter %.cu,$(CLASS_SOURCES))) \
    $(CUDA_SOURCES:%.cu=$(CUDA_DIR)/%.o)) \
  $(foreach isa,$(ISAS),$(patsubst %.c,$(isa_dir_$(isa))/%.o,$(call sources,sp/cpu/simd/*.c))) \
  $(C_SOURCES:%.c=$(C_DIR)/%.o) $(patsubst %.c,$(PLAN_DIR)/%.o,$(filter %.c,$(CLASS_SOURCES))) \
  $(if $(MPI_CC),$(MPI_DIR)/common/team_mpi.o) $(if $(WITH_OPENBLAS),$(BLAS_DIR)/sp/cpu/blas.o) \
  $(if $(WITH_NCCL),$(NCCL_DIR)/sp/cuda/nccl.o)
LIBRARIES := $(strip $(USER_LIBRARIES) $(MPI_LIBRARIES) $(BLAS_LIBRARIES) $(NCCL_LIBRARIES) $(CUDA_LIBRARIES) -lm)

SHOW = $(if $(V),,@echo '  $1' &&)
# $(call announce,part) names a part of the program once, as its first file is compiled.
announce = $(if $(findstring <$1>,$(ANNOUNCED)),$(if $(V),,@),$(eval ANNOUNCED += <$1>)$(call SHOW,compiling $1))
# $(call compile,command,part[,output])
compile = $(call announce,$(or $2,the host code)) out=$(or $3,$@.$$$$) && mkdir -p $(@D) $${out%/*} && \
  $1 -MMD -MP -MT $@ -MF $@.$$$$.deps -c $< -o $$out && mv $@.$$$$.deps $(@:.o=.d) && mv $$out $@
# $(call compile_c,command,name of this kind of object[,part])
compile_c = $(call compile,$1,$3,$(call written_as,$2))
COMPILE_CUDA = $(GPU_COMPILER) $(CUDA_FLAGS) -I.

$(C_DIR)/%.o: %.c
	$(call compile_c,$(COMPILE_C) -I$(C_DIR),host)
$(PLAN_DIR)/%.o: %.c
	$(call compile_c,$(COMPILE_C) $(PLATFORM_FLAGS) -DCLASS_POINTS=$(CLASS_POINTS),host)
$(MPI_DIR)/%.o: %.c
	$(call compile_c,$(MPI_CC) $(C_FLAGS) $(C_INCLUDES) $(CMPI_INC),host)
$(BLAS_DIR)/%.o: %.c
	$(call compile_c,$(COMPILE_C) $(BLAS_INC),host)
$(CUDA_DIR)/%.o: %.cu
	$(call compile,$(COMPILE_CUDA),the GPU kernels)
$(NCCL_DIR)/%.o: %.cu
	$(call compile,$(COMPILE_CUDA) $(NCCL_INC),the GPU kernels)
$(CUDA_DIR)/$(LETTER)/%.o: %.cu
	$(call compile,$(COMPILE_CUDA) -DCLASS_POINTS=$(CLASS_POINTS),the GPU kernels of class $(LETTER))

define isa_rule
$(isa_dir_$1)/%.o: %.c
	$$(call compile_c,$$(COMPILE_C) -Wno-psabi $(isa_flags_$1) -DISA=$1,$1,the CPU kernels for $1)
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rule,$(isa))))

# Otherwise a program that is not position-independent would never see a preloaded library.
$(C_DIR)/common/regions.o: COMPILE_C += -fPIC

$(C_DIR)/verify/verifier.o: $(C_DIR)/npb_classes.inc
$(C_DIR)/npb_classes.inc: $(CLASS_TABLE)
	@mkdir -p $(@D) && sed '1d; s/.*/NPB_CLASS(&)/' $< > $@.$$$$ && mv $@.$$$$ $@

# `git archive` writes its commit into that file.
ARCHIVED_COMMIT := $(shell grep -oE '^[0-9a-f]{12}' sys/make/archived-commit)
OWN_COMMIT := $(or $(if $(wildcard .git),$(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null)),$(ARCHIVED_COMMIT))
TOLD_COMMIT :=
ifneq ($(call from_user,COMMIT),)
  TOLD_COMMIT := $(shell printf %s $(call quote,$(strip $(COMMIT))) | LC_ALL=C grep -xE '[0-9a-f]{7,40}(-dirty)?' | sed -E 's/^([0-9a-f]{12})[0-9a-f]*/\1/')
  $(if $(TOLD_COMMIT),,$(error COMMIT='$(COMMIT)' is not a commit's hash: 7 to 40 of 0-9 and a-f, and -dirty if the copy was edited))
  $(if $(filter-out $(TOLD_COMMIT:-dirty=)%,$(OWN_COMMIT)),$(error COMMIT='$(COMMIT)', but this copy knows that it is $(OWN_COMMIT); drop COMMIT))
endif
RECORDED_COMMIT := $(or $(filter %-dirty,$(TOLD_COMMIT)),$(OWN_COMMIT),$(TOLD_COMMIT),unknown)
c_string = "$(subst ",\",$(subst \,\\,$(strip $1)))"
ISA_FLAGS_TEXT := $(foreach isa,$(ISAS),$(if $(isa_flags_$(isa)),[$(isa): $(isa_flags_$(isa))]))
# $(call gpu_compiler_info,name,if_cuda or if_hip)
gpu_compiler_info = .$1 = $(call c_string,$(call $2,$(CUDA_COMPILER))), \
  .$1_version = $(call c_string,$(call $2,$(NVCC_VERSION))), .$1_flags = $(call c_string,$(call $2,$(CUDA_FLAGS)))
BUILD_INFO := const BuildInfo build_info = { .date = __DATE__, \
  .class_name = "$(LETTER)", .transpose = "$(DEFAULT_STRATEGY)", .commit = "$(RECORDED_COMMIT)", \
  .cc = $(call c_string,$(PREFIX_COMMAND) $(C_COMPILER)), .cc_version = $(call c_string,$(CC_VERSION)), \
  .cflags = $(call c_string,$(C_FLAGS) $(ISA_FLAGS_TEXT)), .includes = $(call c_string,$(C_INCLUDES)), \
  .linker = $(call c_string,$(LINKER)), .link_flags = $(call c_string,$(LINK_FLAGS)), \
  .libraries = $(call c_string,$(LIBRARIES)), $(call gpu_compiler_info,nvcc,if_cuda), $(call gpu_compiler_info,hipcc,if_hip), \
  .cuda_arch = "$(ARCHS)" };

# The program's own references to a library of regions are weak, and a linker drops a library for those.
ifneq ($(and $(strip $(USER_LIBRARIES)),$(LINKER)),)
  ifeq ($(shell sh sys/make/try.sh regions $(call quote,$(COMPILE_C)) $(call quote,$(LINKER) $(LINK_FLAGS)) $(call quote,$(USER_LIBRARIES)) true),)
    BUILD_INFO += void sp_region_begin(const char *), (*kept_region_begin)(const char *) = sp_region_begin;
  endif
endif

LINKED := $(BUILD)/linked/sp.$(LETTER).$(call checksum,$(BUILD_INFO) $(OBJECTS))
# The user's own objects and archives, such as those with the calls of the regions, may change too.
USER_ARCHIVES := $(foreach folder,$(patsubst -L%,%,$(filter -L%,$(USER_LIBRARIES))),$(patsubst -l%,$(folder)/lib%.a,$(filter -l%,$(USER_LIBRARIES))))
$(LINKED): $(OBJECTS) $(wildcard $(filter %.o %.a,$(USER_LIBRARIES)) $(USER_ARCHIVES))
	$(call SHOW,linking class $(LETTER)) mkdir -p $(@D) && printf '%s\n' $(call quote,$(BUILD_INFO)) >$@.$$$$.c && \
	  $(filter-out $(PROFILE_FLAGS),$(COMPILE_C)) -include sp/build_info.h -c $@.$$$$.c -o $@.$$$$.o && \
	  $(LINKER) $(LINK_FLAGS) $(OBJECTS) $@.$$$$.o $(LIBRARIES) -o $@.$$$$ && rm $@.$$$$.[co] && mv $@.$$$$ $@

# By content, not by date: going back to earlier flags selects an older file.
STEM := $(BIN)/$(if $(FOR_SIMGRID),simulated/)sp.$(LETTER).$(SINGLE:=.)
PROGRAM := $(STEM)x
# NPB 3.3 has the number of ranks in the name.
PROGRAMS := $(addprefix $(STEM),x $(RANKS_IN_NAME))
.PHONY: always
$(PROGRAMS): $(LINKED) always
	@cmp -s $< $@ || { mkdir -p $(@D) && cp $< $@.$$$$ && mv $@.$$$$ $@ && echo '  $@'; }

# A study reads this list of the files that went into the program.
$(BIN)/inputs.txt: $(LINKED) always
	@mkdir -p $(@D) && { echo $(filter-out %.d,$(MAKEFILE_LIST)) $(CLASS_TABLE); cat $(OBJECTS:.o=.d); } >$@

-include $(OBJECTS:.o=.d)
