# MPI, if a program can be linked with it. MPI_CC is empty without.

MPI_CC :=
ifneq ($(call wanted,MPI),)
  MPI_WRAPPER := $(call usable,$(call ask,for_c,$(or $(GIVEN_MPICC),$(CC_AS_MPICC),mpicc)))
  ifneq ($(call found,$(MPI_WRAPPER)),)
    # The wrapper is told to use the same compiler, and so the same OpenMP library.
    MPI_CC := $(foreach name,$(call ask,wrapper_variable,$(MPI_WRAPPER)),$(name)=$(call quote,$(C_COMPILER)) )$(strip $(PREFIX_COMMAND) $(MPI_WRAPPER))
    MPI_FAULT := $(call try,mpi,$(MPI_CC) $(C_FLAGS) $(C_INCLUDES) $(CMPI_INC),$(MPI_CC),$(CMPI_LIB))
    ifneq ($(MPI_FAULT),)
      $(call go_without,MPI,'$(MPI_WRAPPER)' cannot build an MPI program with these settings ($(MPI_FAULT)); set MPICC)
      MPI_CC :=
    endif
  else ifneq ($(GIVEN_MPICC)$(filter 1,$(MPI)),)
    $(call go_without,MPI,'$(MPICC)' was not found; set MPICC)
  endif
endif

MPI_LIBRARIES := $(if $(MPI_CC),$(CMPI_LIB))
LINKER := $(or $(MPI_CC),$(C_LINKER))

info_mpi = $(if $(MPI_CC),$(MPI_WRAPPER),none)
