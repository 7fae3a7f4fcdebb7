# The published results: each results/NAME.jsonl holds the records of results/NAME.toml.

PUBLISHED := $(patsubst results/%.jsonl,%,$(wildcard results/*.jsonl results/first-release/*.jsonl))

# Options of a study's report.
report_headline := --baseline 'NASA blocked'
report_simulated := --baseline 'NASA MPI'
report_first-release/transposes := --baseline 'NASA OpenMP'
report_first-release/avx512 := --baseline 'NASA OpenMP'
report_first-release/blocked := --baseline 'NASA blocked'

.PHONY: results $(PUBLISHED:%=results-%)
results: $(PUBLISHED:%=results-%) ## redraw the reports of the published records in results/local/published/

$(PUBLISHED:%=results-%): results-%: bin/sp-study
	bin/sp-study report results/$*.jsonl --out results/local/published/$* --figures 99 $(report_$*)
