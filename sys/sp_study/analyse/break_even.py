"""Whether the transposes around one direction's solve save more than they cost."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import nan
from statistics import median

from sp_study.analyse.bootstrap import Comparison, net_gain
from sp_study.analyse.fairness import NO_COMPARISON, WITHHELD, fair_runs
from sp_study.analyse.more_runs import runs_to_leave_zero
from sp_study.analyse.samples import AXES, Sample, differences, grouped
from sp_study.analyse.stats import FEWEST_FOR_INTERVAL, UNDECIDED
from sp_study.factors import CONTROL, OF_THE_STRATEGY, Factor, plural_nouns
from sp_study.records.record import Record
from sp_study.text_tables import listed

PAYS, DOES_NOT_PAY = "pays", "does not pay"
SHARED_COPIES = "a copy from one solve's layout to the next is charged half to each direction"
SERVED = re.compile(r"([xyz])-(?:to-([xyz])$)?")


@dataclass(frozen=True)
class Gain:
    """What the transposes of one direction save and cost against the control, in seconds a run."""

    sample: Sample
    control: Sample
    axis: str
    # Why there is no verdict, in which case the figures below are unknown.
    withheld: str = ""
    timer_runs: int = 0
    saved: float = nan
    cost: float = nan
    net: Comparison = NO_COMPARISON
    # The time of the control's whole run.
    whole: float = nan

    @property
    def verdict(self) -> str:
        if self.withheld:
            return WITHHELD
        if self.net.interval and self.net.interval.low > 0:
            return PAYS
        if self.net.interval and self.net.interval.high < 0:
            return DOES_NOT_PAY
        return UNDECIDED

    @property
    def more_runs(self) -> float:
        return runs_to_leave_zero(self.net, self.timer_runs) if self.verdict == UNDECIDED else 0


def shortage(gains: list[Gain]) -> str:
    """Says that there are too few timer runs if any gain lacks them, or else returns ""."""
    fewest = min(
        (gain.timer_runs for gain in gains if not gain.withheld), default=FEWEST_FOR_INTERVAL
    )
    if fewest >= FEWEST_FOR_INTERVAL:
        return ""
    return f"needs {FEWEST_FOR_INTERVAL} timer runs, has {fewest}"


def is_separable(gain: Gain) -> bool:
    """Whether the direction can be judged by itself.

    It cannot if it shares a copy with another, since the split of that cost is arbitrary.
    """
    return not shares_copies(gain.sample)


def gains_among(rivals: list[Sample]) -> list[Gain]:
    return [gain for sample in rivals for gain in _gains(sample, _nearest_control(sample, rivals))]


def obstacle(rivals: list[Sample]) -> str:
    """Says what a study without any gains needs, or returns "" if it tries no transposes."""
    others = [s for s in rivals if not s.is_control and not s.is_imported]
    if all(sample.name == "fused" for sample in others):
        return ""
    return (
        f"Whether transposes pay is unknown: that needs {FEWEST_FOR_INTERVAL} timer runs "
        f"of {CONTROL} and of a strategy that transposes, on the same problem."
    )


def without_control(rivals: list[Sample]) -> Iterator[str]:
    """Yields a sentence for the transposing cases that have no comparable run of the control."""
    transposing = (s for s in rivals if any(transpose_costs(s, axis) for axis in AXES))
    for gap, same in grouped(
        transposing, lambda s: unlike_factors(s, _nearest_control(s, rivals))
    ).items():
        if gap:
            yield (
                f"There is no break-even for {listed([sample.label for sample in same])}: the "
                f"runs of {CONTROL} have other {listed(plural_nouns(gap))}."
            )


def unlike_factors(sample: Sample, control: Sample | None) -> tuple[Factor, ...]:
    """Returns the factors in which the two differ, apart from those that belong to a strategy."""
    differing = differences([sample, control]) if control else []
    return tuple(factor for factor in differing if factor not in OF_THE_STRATEGY)


def nearest(sample: Sample, fastest_first: list[Sample]) -> Sample | None:
    """Returns the fastest of the cases that ran under the most similar conditions."""
    return min(fastest_first, key=lambda other: len(unlike_factors(sample, other)), default=None)


def _nearest_control(sample: Sample, rivals: list[Sample]) -> Sample | None:
    return nearest(sample, [other for other in rivals if other.is_control and other.profiled])


def transpose_costs(sample: Sample, axis: str) -> list[float]:
    """Returns each timer run's seconds in this direction's transposes, or [] if it has none."""
    if axis not in sample.local_axes:
        return []
    costs = [run_cost(record, axis) for record in sample.profiled]
    return costs if any(costs) else []


def directions_served(phase: str) -> list[str]:
    """Returns the directions in a phase's name: x for x-in, and both x and y for x-to-y."""
    match = SERVED.match(phase)
    return [letter for letter in match.groups() if letter] if match else []


def shares_copies(sample: Sample) -> bool:
    return any(len(directions_served(phase.name)) > 1 for phase in sample.phases)


def sharing_notes(samples: Iterable[Sample]) -> list[str]:
    sharing = sorted({sample.name for sample in samples if shares_copies(sample)})
    return [f"In {listed(sharing)}, {SHARED_COPIES}."] if sharing else []


def _gains(sample: Sample, control: Sample | None) -> Iterator[Gain]:
    if not control or sample.is_control or unlike_factors(sample, control):
        return
    if not _all_copies_are_charged(sample, control):
        return
    runs = fair_runs(sample.all_profiled, control.all_profiled)
    for axis in AXES:
        if not (
            transpose_costs(sample, axis)
            and all(_solves(s.profiled, axis) for s in (sample, control))
        ):
            continue
        if runs.withheld:
            yield Gain(sample, control, axis, runs.withheld)
            continue
        before, after = _solves(runs.baseline, axis), _solves(runs.subject, axis)
        costs = [run_cost(record, axis) for record in runs.subject]
        yield Gain(
            sample,
            control,
            axis,
            timer_runs=min(len(before), len(after)),
            saved=median(before) - median(after),
            cost=median(costs),
            net=net_gain(before, list(zip(after, costs, strict=True))),
            whole=median(seconds for record in runs.baseline for seconds in record.seconds),
        )


def _all_copies_are_charged(sample: Sample, control: Sample) -> bool:
    """Whether each transpose phase that the control lacks names a direction.

    A phase that named none would be charged to no direction, which would flatter the strategy.
    """
    common = {phase.name for phase in control.phases}
    copies = [phase.name for phase in sample.phases if phase.kind == "transpose"]
    return all(name in common or directions_served(name) for name in copies)


def _solves(runs: list[Record], axis: str) -> list[float]:
    times = [{p.name: p.seconds for p in r.phases}.get(f"{axis}-solve") for r in runs]
    return [] if None in times else [time or 0.0 for time in times]


def run_cost(record: Record, axis: str, only: tuple[str, ...] = ("",)) -> float:
    """Returns the seconds in a direction's transposes, of those whose names begin in these ways."""
    copies = (p for p in record.phases if p.kind == "transpose" and p.name.startswith(only))
    return sum(phase.seconds * _share(phase.name, axis) for phase in copies)


def _share(phase: str, axis: str) -> float:
    served = directions_served(phase)
    return 1 / len(served) if axis in served else 0
