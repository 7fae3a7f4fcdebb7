# With BLAS=1, the libraries of the `blas` transposes: OpenBLAS, and cuBLAS beside nvcc. A build with
# CUDA can do without OpenBLAS.

openblas = $(shell pkg-config $1 openblas 2>/dev/null)

NAMED_OPENBLAS := $(call from_user,BLAS_INC)$(call from_user,BLAS_LIB)
BLAS_INC ?= $(call openblas,--cflags)
BLAS_LIB ?= $(or $(call openblas,--libs),-lopenblas) $(call run_path,$(patsubst -L%,%,$(call openblas,--libs-only-L)))

BLAS_LIBRARIES :=
WITH_OPENBLAS :=
ifneq ($(WITH_BLAS),)
  BLAS_FAULT := $(call try,blas,$(COMPILE_C) $(BLAS_INC),$(LINKER),$(BLAS_LIB))
  NO_OPENBLAS := OpenBLAS cannot be used ($(BLAS_FAULT)); install it, or set BLAS_INC and BLAS_LIB
  ifeq ($(BLAS_FAULT),)
    WITH_OPENBLAS := 1
    BLAS_LIBRARIES := $(strip $(BLAS_LIB))
  else ifneq ($(if $(CUDA_COMPILER),$(NAMED_OPENBLAS),needed),)
    $(error BLAS=1, but $(NO_OPENBLAS))
  else
    $(warning this build has blas on the GPU alone: $(NO_OPENBLAS))
  endif

  # The emulator has a stand-in for cuBLAS. NVIDIA's wheel has the library under its full name only.
  ifneq ($(if $(EMULATE_CUDA),,$(CUDA_COMPILER)),)
    CUBLAS_FILE := $(notdir $(firstword $(wildcard $(CUDA_FOLDERS:=/libcublas.so) $(CUDA_FOLDERS:=/libcublas.so.*))))
    CUBLAS := $(if $(filter libcublas.so.%,$(CUBLAS_FILE)),-l:$(CUBLAS_FILE),-lcublas) $(call run_path,$(CUDA_FOLDERS))
    CUBLAS_FAULT := $(call try_nvcc,cublas,$(CUBLAS) $(CUDA_LIBRARIES))
    $(if $(CUBLAS_FAULT),$(error BLAS=1, but cuBLAS cannot be used ($(CUBLAS_FAULT)); install it, or set CUDA=0))
    BLAS_LIBRARIES += $(CUBLAS)
  endif
endif

info_blas = $(or $(BLAS_LIBRARIES),none)
