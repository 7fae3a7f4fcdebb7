# The published results: each results/NAME.jsonl holds the records of results/NAME.toml.

PUBLISHED := $(patsubst results/%.jsonl,%,$(wildcard results/*.jsonl))

# Options of a study's report.
report_headline := --baseline 'NASA blocked'
report_simulated := --baseline 'NASA MPI'

.PHONY: results $(PUBLISHED:%=results-%)
results: $(PUBLISHED:%=results-%) ## redraw the reports of the published records in results/local/published/

$(PUBLISHED:%=results-%): results-%: bin/sp-study
	bin/sp-study report results/$*.jsonl --out results/local/published/$* --figures 99 $(report_$*)
