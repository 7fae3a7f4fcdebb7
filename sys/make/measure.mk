# `make measure`. The work is in sys/measure/ and sys/sp_launch/, which run on the system's Python.

MEASURE_VARIABLES := MINUTES OUT MPIRUN BUILD CUDA CUDA_ARCH HIP HIP_ARCH BLAS NCCL EMULATE_CUDA $(CLASSES:%=PEER_%)
UNKNOWN_PEERS = $(filter-out $(MEASURE_VARIABLES),$(foreach name,$(filter PEER%,$(.VARIABLES)),$\
  $(if $(filter command,$(origin $(name))),$(name))))

# With exec, the signals that make passes on reach Python.
.PHONY: measure
measure: ## check and time this machine, and leave the records [MINUTES=8] [OUT=DIR] [PEER_C=BINARY]
	$(if $(SINGLE),$(error make measure leaves verified records, and PRECISION=single has none; use sp-study))
	$(if $(UNKNOWN_PEERS),$(error $(UNKNOWN_PEERS): name the class of a peer, as in PEER_C=BINARY))
	@$(call python,8,make measure); \
	  PYTHONPATH=sys exec $$python -m measure MAKE=$(call quote,$(MAKE_COMMAND)) $(if $(CLASS),CLASS=$(LETTER)) \
	  $(foreach name,$(MEASURE_VARIABLES),$(name)=$(call quote,$($(name))))
