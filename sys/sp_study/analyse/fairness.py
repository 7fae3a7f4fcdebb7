"""Which runs of two cases may be set against each other, and the verdict that they give."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import NamedTuple

from sp_study.analyse.bootstrap import Comparison, speed_up
from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.stats import FEWEST_FOR_INTERVAL, estimate, verdict
from sp_study.records.record import Record

WITHHELD = "withheld"
NO_COMPARISON = Comparison(nan, None)
CONTENDED = "other work took the cores in too many runs"
# What two runs must share, and what is said if too few do.
CIRCUMSTANCES: dict[str, Callable[[Record], Hashable]] = {
    "too few runs of the two cases were on the same hosts": lambda record: record.all_hosts,
    "only one of the two cases was crowded": lambda record: record.is_crowded,
    "only one of the two cases was throttled": lambda record: record.is_throttled,
}


class FairRuns(NamedTuple):
    subject: list[Record]
    baseline: list[Record]
    # Why too few are left for a verdict, or "" if that is not so.
    withheld: str


def fair_runs(subject: Sequence[Record], baseline: Sequence[Record]) -> FairRuns:
    """Leaves out the contended runs, and those without a counterpart in the same circumstances."""
    sides = [[run for run in side if not run.contended] for side in (subject, baseline)]
    if _lost_too_many(sides, [subject, baseline]):
        return FairRuns([], [], CONTENDED)
    # Another program's log says nothing of its circumstances.
    is_known = not any(run.program for side in sides for run in side)
    shared = []
    for reason, circumstance in CIRCUMSTANCES.items() if is_known else ():
        shared.append(circumstance)
        matched = _matched(sides, shared)
        if _lost_too_many(matched, sides):
            return FairRuns([], [], reason)
        sides = matched
    return FairRuns(sides[0], sides[1], "")


def _matched(
    sides: list[list[Record]], shared: list[Callable[[Record], Hashable]]
) -> list[list[Record]]:
    """With several kinds of run, each side keeps equally many of a kind.

    Otherwise one case could have most of its runs on a slow host, and the other on a fast one.
    """
    one, other = (grouped(side, lambda run: tuple(read(run) for read in shared)) for side in sides)
    kinds = [kind for kind in one if kind in other]
    most = {k: min(len(one[k]), len(other[k])) if len(kinds) > 1 else None for k in kinds}
    return [[run for kind in kinds for run in side[kind][: most[kind]]] for side in (one, other)]


def _lost_too_many(left: Sequence[Sequence[Record]], before: Sequence[Sequence[Record]]) -> bool:
    return any(
        len(now) < len(was) and len(_times(now)) < FEWEST_FOR_INTERVAL
        for now, was in zip(left, before, strict=True)
    )


def _times(runs: Sequence[Record]) -> list[float]:
    return [seconds for run in runs for seconds in run.seconds]


@dataclass(frozen=True)
class Duel:
    """The time of one case against another's."""

    subject: Sample
    baseline: Sample

    @cached_property
    def _runs(self) -> FairRuns:
        return fair_runs(self.subject.all_timed, self.baseline.all_timed)

    @property
    def withheld(self) -> str:
        return "" if self.subject is self.baseline else self._runs.withheld

    @property
    def verdict(self) -> str:
        if self.subject is self.baseline:
            return "baseline"
        if self.withheld:
            return WITHHELD
        return verdict(estimate(_times(self._runs.subject)), estimate(_times(self._runs.baseline)))

    @cached_property
    def speed_up(self) -> Comparison:
        if self.subject is self.baseline:
            return Comparison(1.0, None)
        if self.withheld:
            return NO_COMPARISON
        return speed_up(_times(self._runs.baseline), _times(self._runs.subject))


def first_withheld(leader: Sample, others: Sequence[Sample]) -> str:
    """Says why the leader cannot be set against one of the others, or returns "" if it can."""
    duels = (Duel(leader, other) for other in others)
    duel = next((duel for duel in duels if duel.withheld), None)
    return f"for {leader.label} against {duel.baseline.label}, {duel.withheld}" if duel else ""
