"""What each strategy's transposes cost in each direction, against those of a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from sp_study.analyse.bootstrap import Comparison, speed_up
from sp_study.analyse.break_even import nearest, run_cost, transpose_costs, unlike_factors
from sp_study.analyse.fairness import NO_COMPARISON, WITHHELD, fair_runs
from sp_study.analyse.samples import AXES, Sample
from sp_study.analyse.stats import estimate, verdict
from sp_study.records.record import Record

USUAL_BASELINE = "tiled"


@dataclass(frozen=True)
class TransposeCost:
    """The times are the medians of a whole run's seconds."""

    sample: Sample
    baseline: Sample
    axis: str
    timer_runs: int
    seconds: float
    in_seconds: float
    out_seconds: float
    baseline_seconds: float
    speed_up: Comparison
    verdict: str
    withheld: str


def transposes_among(rivals: list[Sample], wanted: str | None) -> Iterator[TransposeCost]:
    """The baseline is the wanted case if that transposes. The rivals are sorted by time."""
    transposing = [s for s in rivals if any(transpose_costs(s, axis) for axis in AXES)]
    named = [sample for sample in transposing if wanted in sample.names]
    baselines = named or [sample for sample in transposing if sample.name == USUAL_BASELINE]
    for sample in transposing:
        baseline = nearest(sample, baselines)
        if baseline and baseline is not sample and not unlike_factors(sample, baseline):
            yield from _costs(sample, baseline)


def _costs(sample: Sample, baseline: Sample) -> Iterator[TransposeCost]:
    fair = fair_runs(sample.all_profiled, baseline.all_profiled)
    runs = fair.subject or sample.profiled
    for axis in AXES:
        own, other = (
            [run_cost(r, axis) for r in side] for side in (runs, fair.baseline or baseline.profiled)
        )
        if axis not in sample.local_axes or not all(own + other):
            continue
        yield TransposeCost(
            sample,
            baseline,
            axis,
            timer_runs=min(len(own), len(other)),
            seconds=median(own),
            in_seconds=median(run_cost(run, axis) - _outward(run, axis) for run in runs),
            out_seconds=median(_outward(run, axis) for run in runs),
            baseline_seconds=median(other),
            speed_up=NO_COMPARISON if fair.withheld else speed_up(other, own),
            verdict=WITHHELD if fair.withheld else verdict(estimate(own), estimate(other)),
            withheld=fair.withheld,
        )


def _outward(run: Record, axis: str) -> float:
    """Returns the cost of the transposes after the direction's solve."""
    return run_cost(run, axis, only=(f"{axis}-out", f"{axis}-to-"))
