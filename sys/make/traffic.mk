# `make traffic`: counts from an emulated build, and registers from the real compiler if there is one.

TRAFFIC_BIN := $(abspath $(BUILD))/traffic
TRAFFIC_ARCH := $(or $(if $(CUDA_ARCH),,$(filter 90,$(ARCHS))),$(firstword $(ARCHS)))
PTXAS_LOGS := $(if $(EMULATE_CUDA),,$(if $(CUDA_COMPILER),\
  $(patsubst %.cu,$(CUDA_DIR)/$(LETTER)/%.ptxas,$(filter %.cu,$(CLASS_SOURCES) $(CUDA_SOURCES)))))

$(CUDA_DIR)/$(LETTER)/%.ptxas: %.cu $(wildcard common/*.h sp/*.h sp/*/*.h sp/cuda/*.cuh)
	$(call SHOW,$< (registers)) mkdir -p $(@D) && $(filter-out -gencode=%,$(COMPILE_CUDA)) -DCLASS_POINTS=$(CLASS_POINTS) \
	  -arch=sm_$(TRAFFIC_ARCH) -cubin -Xptxas -v $< -o /dev/null 2>$@.$$$$ && mv $@.$$$$ $@ || { cat $@.$$$$; false; }

.PHONY: traffic traffic-binary traffic-table
traffic: ## count each CUDA phase's memory traffic, without a GPU [CLASS=C] [ARGS='…']
	+@$(MAKE) --no-print-directory traffic-table CLASS=$(if $(CLASS),$(LETTER),C)

traffic-binary:
	+@$(MAKE) --no-print-directory sp EMULATE_CUDA=1 BINDIR=$(TRAFFIC_BIN)

traffic-table: traffic-binary $(PTXAS_LOGS)
	@$(call python,10,make traffic); $$python verify/emulator/traffic.py $(TRAFFIC_BIN)/$(notdir $(PROGRAM)) $(PTXAS_LOGS) -- $(ARGS)
