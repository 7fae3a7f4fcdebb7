# CUDA, if nvcc can build a program that links. CUDA_COMPILER is empty without. HIP and the
# emulator set the same variables.

# $(call try_nvcc,feature,libraries[,flags]): as `try`, for one architecture. Even that takes seconds, so a
# success is kept for as long as the tools and flags stay.
try_nvcc = $(call unless_marked,$(BUILD)/tried/$1-$(call checksum,$(NVCC_IDENTITY) $(TRIAL_NVCC) $(LINKER) $(LINK_FLAGS) $(USER_LIBRARIES) $2$3),$1,$2,$3)
unless_marked = $(if $(wildcard $1),,$(or $(call try,$2,$(TRIAL_NVCC) $4,$(LINKER),$3),$(shell mkdir -p $(dir $1) && touch $1)))
GPU_COMPILER = $(if $(PREFIX_COMMAND),$(PREFIX_COMMAND) $(call without_prefix,$(CUDA_COMPILER)),$(CUDA_COMPILER))
TRIAL_NVCC = $(GPU_COMPILER) $(filter-out -gencode=%,$(CUDA_FLAGS)) $(firstword $(filter -gencode=%,$(CUDA_FLAGS)))
ask_nvcc = $(shell { $(CUDA_COMPILER) $1; } 2>&1 | sed -n $2)

CUDA_COMPILER :=
CUDA_FAULT :=
ifdef EMULATE_CUDA
  include sys/make/emulator.mk
else ifneq ($(WITH_HIP),)
  include sys/make/hip.mk
else ifneq ($(call wanted,CUDA),)
  TOOLKITS := $(CUDA_HOME) $(CUDA_PATH) /usr/local/cuda /opt/cuda
  CUDA_COMPILER := $(call found,$(or $(NVCC),$(call found,nvcc),$(firstword $(wildcard $(TOOLKITS:=/bin/nvcc)))))
  NVCC_VERSION := $(if $(CUDA_COMPILER),$(call ask_nvcc,--version,'s/.*release .*$(comma) V//p'))
  ifeq ($(CUDA_COMPILER),)
    CUDA_FAULT := $(if $(NVCC)$(filter 1,$(CUDA)),'$(or $(NVCC),nvcc)' was not found; set NVCC)
  else ifneq ($(filter 9.% 10.% $(foreach minor,0 1 2 3 4 5 6,11.$(minor).%),$(NVCC_VERSION)),)
    # The kernels use __grid_constant__, which also needs sm_70.
    CUDA_FAULT := nvcc $(NVCC_VERSION) is older than 11.7; set NVCC
  else
    GPU_CODES := $(shell sh sys/make/cuda-archs.sh $(call quote,$(CUDA_COMPILER)) $(call quote,$(CUDA_ARCH)))
    $(if $(filter fault:,$(GPU_CODES)),$(error CUDA_ARCH='$(CUDA_ARCH)' with nvcc $(NVCC_VERSION): $(filter-out fault:,$(GPU_CODES))))
    MAIN_CODES := $(or $(filter sm_%,$(GPU_CODES)),$(GPU_CODES))
    ARCHS := $(patsubst compute_%,%,$(MAIN_CODES:sm_%=%))
    NVCCFLAGS ?= -O3
    CUDA_FLAGS := $(strip -std=c++17 $(if $(USER_CPPFLAGS),-forward-unknown-to-host-compiler $(filter-out -O%,$(USER_CPPFLAGS))) \
      $(if $(filter -O% --optimize%,$(NVCCFLAGS)),,-O3) $(NVCCFLAGS) \
      $(foreach code,$(GPU_CODES),-gencode=arch=$(code:sm_%=compute_%),code=$(code)))

    # In NVIDIA's wheels, nvcc names lib64 and the folder is lib.
    CUDA_FOLDERS := $(patsubst -L%,%,$(subst ",,$(call ask_nvcc,--dryrun -c -x cu /dev/null,'s/^.. LIBRARIES=//p')))
    CUDA_FOLDERS := $(foreach folder,$(filter-out %/stubs,$(CUDA_FOLDERS)),$(firstword $(wildcard $(folder) $(folder:64=))))
    CUDA_LIBRARIES := $(addprefix -L,$(CUDA_FOLDERS)) -lcudart_static -lstdc++ -ldl -lrt -lpthread

    NVCC_IDENTITY := $(NVCC_VERSION) $(NVCC_CCBIN) $(NVCC_PREPEND_FLAGS) $(NVCC_APPEND_FLAGS) \
      $(shell for tool in $(firstword $(CUDA_COMPILER)) gcc g++; do stat -Lc '%n %s %y' "$$(command -v $$tool)"; done 2>&1)
    NVCC_FAULT := $(call try_nvcc,cuda,$(CUDA_LIBRARIES))
    CUDA_FAULT := $(if $(NVCC_FAULT),'$(CUDA_COMPILER)' cannot build a CUDA program with these settings ($(NVCC_FAULT)); \
      set NVCC$(comma) or its host compiler with -ccbin in NVCCFLAGS)
  endif
endif

$(if $(CUDA_FAULT),$(call go_without,CUDA,$(CUDA_FAULT)))
ifneq ($(if $(CUDA_COMPILER),$(CUDA_FAULT),absent),)
  $(foreach name,CUDA_COMPILER NVCC_VERSION ARCHS CUDA_FLAGS CUDA_FOLDERS CUDA_LIBRARIES,$(eval $(name) :=))
endif

if_cuda = $(if $(WITH_HIP),,$(if $(CUDA_COMPILER),$1))
if_hip = $(if $(WITH_HIP),$1)
info_cuda = $(or $(call if_cuda,$(CUDA_COMPILER) $(NVCC_VERSION)$(comma) for $(or $(MAIN_CODES),sm_$(ARCHS))),none)
info_hip = $(or $(call if_hip,$(CUDA_COMPILER) $(NVCC_VERSION)$(comma) for $(ARCHS)),none)
