# With NCCL=1, the library behind --messages nccl.

NCCL_LIBRARIES :=
ifneq ($(WITH_NCCL),)
  $(if $(CUDA_COMPILER),,$(error NCCL=1 needs a build with CUDA; set NVCC))
  $(if $(MPI_CC),,$(error NCCL=1 needs a build with MPI, which starts the ranks; set MPICC))

  ifndef EMULATE_CUDA # the emulator has a stand-in
    # NVIDIA's wheel lies beside the toolkit's, and has the library under its full name only.
    NCCL_FOLDERS := $(or $(NCCL_HOME),$(NCCL_ROOT),$(CUDA_FOLDERS:=/..) $(CUDA_FOLDERS:=/../../nccl))
    NCCL_FILE := $(firstword $(foreach folder,$(NCCL_FOLDERS),$(sort $(wildcard $(folder)/lib*/libnccl.so.2))))
    NCCL_FOLDER := $(abspath $(dir $(NCCL_FILE)))
    NCCL_INC ?= $(addprefix -I,$(abspath $(NCCL_FOLDER:=/../include)))
    NCCL_LIB ?= $(if $(NCCL_FILE),-L$(NCCL_FOLDER) -l:libnccl.so.2 $(call run_path,$(NCCL_FOLDER)),-lnccl)
    NCCL_LIBRARIES := $(strip $(NCCL_LIB))
    NCCL_FAULT := $(call try_nvcc,nccl,$(NCCL_LIBRARIES) $(CUDA_LIBRARIES),$(NCCL_INC))
    $(if $(NCCL_FAULT),$(error NCCL=1, but NCCL cannot be used ($(NCCL_FAULT)); install 2.13 or later, and set NCCL_HOME))
  endif
endif

info_nccl = $(or $(NCCL_LIBRARIES),none)
