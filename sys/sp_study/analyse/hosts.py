"""Compares each host, and each GPU in it, with the others that ran the same case."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

from sp_study.analyse.checks import EMULATED, SLOW_HOST, WRONG, checked
from sp_study.analyse.samples import Sample, differences, grouped
from sp_study.analyse.slowness import (
    ERRATIC,
    FALSE_ALARMS,
    WITHIN_NOISE,
    chance_of,
    chance_of_all,
    is_erratic,
    is_suspect,
    typical_of_others,
)
from sp_study.analyse.stats import UNDECIDED
from sp_study.factors import OF_THE_HOST, nouns
from sp_study.records.record import Place, Record
from sp_study.text_tables import listed, significant

SLOW, FINE, NOT_COMPARED, INCOMPLETE = "slow", "fine", "not compared", "incomplete"
PASSING = [WITHIN_NOISE, FINE]
WORST_FIRST = [WRONG, SLOW, ERRATIC, UNDECIDED, NOT_COMPARED, INCOMPLETE, *PASSING]


class Unit(NamedTuple):
    """The hosts and GPUs of one run. They are judged together, since the run has only one time."""

    hosts: tuple[str, ...]
    gpus: tuple[str, ...]


@dataclass(eq=False)
class HostResult:
    """The runs of one case on one unit."""

    unit: Unit
    sample: Sample
    verdict: str = NOT_COMPARED
    typical: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.sample.time.median / self.typical if self.typical else None

    @property
    def host(self) -> str:
        return "+".join(self.unit.hosts)

    @cached_property
    def gpu(self) -> str:
        places = self.sample.records[0].placement if self.unit.gpus else []
        return "+".join(dict.fromkeys(map(_gpu_name, places)))

    @property
    def name(self) -> str:
        return f"{self.host} {self.gpu}".strip()


def judge_hosts(samples: list[Sample], threshold: float) -> list[list[HostResult]]:
    """Returns, for each case, every unit's result with its verdict. The threshold is in percent."""
    cases = list(grouped(_split(samples), _case).values())
    contests = [[s for s in case if not s.sample.rejection] for case in cases]
    contests = [rivals for rivals in contests if len(rivals) > 1]
    # The allowed rate of false alarms is divided among all comparisons (Bonferroni's correction).
    level = FALSE_ALARMS / max(sum(map(len, contests)), 1)
    for rivals in contests:
        _judge(rivals, 1 + threshold / 100, level)
    _judge_whole_units(contests, 1 + threshold / 100)
    for rivals in contests:
        _judge_the_rest(rivals, 1 + threshold / 100)
    for host_result in (host_result for case in cases for host_result in case):
        if host_result.sample.rejection not in (None, EMULATED):
            host_result.verdict = WRONG
    return cases


def worst(host_results: list[HostResult]) -> HostResult:
    return min(host_results, key=lambda s: (WORST_FIRST.index(s.verdict), -(s.ratio or 0)))


def by_unit(cases: list[list[HostResult]]) -> list[list[HostResult]]:
    units = grouped((host_result for case in cases for host_result in case), lambda s: s.unit)
    return [units[unit] for unit in sorted(units, key=_natural_order)]


def cases_lacking(cases: list[list[HostResult]]) -> dict[Unit, list[Sample]]:
    """Returns, for each unit, the cases that most units of its hardware have run and it has not.

    Two hosts that have both lost cores would otherwise be compared only with each other, and pass.
    """

    def hardware(case: list[HostResult]) -> Hashable:
        unit, platform = case[0].unit, case[0].sample.experiment.platform
        return platform.cpu, platform.gpu, len(unit.hosts), len(unit.gpus)

    lacking: dict[Unit, list[Sample]] = {}
    for alike in grouped(cases, hardware).values():
        having = [{host_result.unit for host_result in case} for case in alike]
        units = set[Unit]().union(*having)
        for case, own in zip(alike, having, strict=True):
            if len(own) >= min(len(units) / 2, max(map(len, having))):
                for unit in units - own:
                    lacking.setdefault(unit, []).append(case[0].sample)
    return lacking


def far_ahead(host_results: list[HostResult], threshold: float) -> bool:
    """Whether the typical time is slow against this unit's on every case.

    If so, most of the other hosts may be at fault.
    """
    limit = 1 + threshold / 100
    return all(
        s.typical and s.sample.time.has_interval and limit * s.sample.time.high < s.typical
        for s in host_results
    )


def _natural_order(unit: Unit) -> tuple[str, Unit]:
    """Returns a sort key that puts n2 before n10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), " ".join(unit.hosts)), unit


def set_apart_by(host_result: HostResult, cases: list[list[HostResult]]) -> list[str]:
    """Names the factors in which this case differs from the most similar case of another unit.

    The difference may reveal a fault, such as a host that has lost cores.
    """

    def gap(other: HostResult) -> list[str]:
        unlike = differences([host_result.sample, other.sample])
        names = nouns(factor for factor in unlike if factor not in OF_THE_HOST)
        return names if _has_timers(host_result) == _has_timers(other) else [*names, "timers"]

    others = (case[0] for case in cases if any(s.unit != host_result.unit for s in case))
    return min(map(gap, others), key=len, default=[])


def by_pooled_sample(cases: list[list[HostResult]]) -> dict[Hashable, list[HostResult]]:
    return grouped((s for case in cases for s in case), lambda s: s.sample.but_for())


def with_slow_hosts_marked(samples: list[Sample], cases: list[list[HostResult]]) -> list[Sample]:
    parts = by_pooled_sample(cases)
    hiding = {
        k for k, same in parts.items() if len(same) > 1 and any(s.verdict == SLOW for s in same)
    }
    return [
        replace(s, marks=(*s.marks, SLOW_HOST)) if s.but_for() in hiding else s for s in samples
    ]


def warn_of_pooling(cases: list[list[HostResult]]) -> list[str]:
    """Names the slow and the wrong hosts that a pooled sample hides."""
    warnings = []
    for parts in by_pooled_sample(cases).values():
        odd = [_in_short(s) for s in parts if s.verdict in (SLOW, ERRATIC, WRONG)]
        if odd and len(parts) > 1:
            warnings.append(
                f"{parts[0].sample.full_title} pools {len(parts)} hosts or GPUs: {listed(odd)}; "
                "see sp-study hosts"
            )
    return warnings


def _in_short(host_result: HostResult) -> str:
    ratio = f" ({significant(host_result.ratio, 3)} times the time)" if host_result.ratio else ""
    return f"{host_result.name} is {host_result.verdict}{ratio}"


def _gpu_name(place: Place) -> str:
    """A scheduler may give every job's GPU the number 0, so the start of its UUID follows."""
    number = "" if place.gpu is None else f" {place.gpu}"
    return f"GPU{number} ({place.gpu_id[:8]})" if place.gpu_id else f"GPU{number}"


def _unit(record: Record) -> Unit:
    return Unit(record.all_hosts, tuple(record.gpus))


def _split(samples: list[Sample]) -> list[HostResult]:
    """Splits the samples by unit.

    Each part is checked by itself, so that one unit's wrong result does not reject the others.
    """
    parts = [
        replace(sample, records=tuple(records))
        for sample in samples
        for records in grouped(sample.records, _unit).values()
    ]
    parts = samples if len(parts) == len(samples) else checked(parts)
    return [HostResult(_unit(part.records[0]), part) for part in parts]


def _has_timers(host_result: HostResult) -> bool:
    return host_result.sample.timed[0].with_timers


def _case(host_result: HostResult) -> Hashable:
    return host_result.sample.but_for(*OF_THE_HOST), _has_timers(host_result)


def _judge_whole_units(contests: list[list[HostResult]], limit: float) -> None:
    """Calls a unit's undecided cases slow if all its cases together show that it is slow.

    With few runs, no single case may be enough to show that.
    """
    rivals_of = {host_result: rivals for rivals in contests for host_result in rivals}
    units = grouped((s for s in rivals_of if s.ratio), lambda host_result: host_result.unit)
    for host_results in units.values():
        undecided = [
            host_result for host_result in host_results if host_result.verdict == UNDECIDED
        ]
        if (
            not undecided
            or len(host_results) < 2
            or median(s.ratio or 0 for s in host_results) <= limit
        ):
            continue
        chances = [
            chance_of(host_result.sample.times, usual)
            for host_result in host_results
            if (
                usual := _usual_times(
                    [s for s in rivals_of[host_result] if s.unit != host_result.unit]
                )
            )
        ]
        if chance_of_all(chances) <= FALSE_ALARMS / len(units):
            for host_result in undecided:
                host_result.verdict = SLOW


def _usual_times(rivals: list[HostResult]) -> list[float]:
    return sorted(time for s in rivals if s.verdict == FINE for time in s.sample.times)


def _judge(rivals: list[HostResult], limit: float, level: float) -> None:
    # A unit may have results from several binaries. They are not compared with each other.
    units = list(grouped(rivals, lambda host_result: host_result.unit).values())
    if len(units) < 2:
        return
    medians = [median(time for s in same for time in s.sample.times) for same in units]
    for same, typical in zip(units, typical_of_others(medians), strict=True):
        for host_result in same:
            host_result.typical = typical
            host_result.verdict = (
                UNDECIDED if host_result.sample.time.median > limit * typical else FINE
            )
    usual = _usual_times(rivals)
    for host_result in rivals:
        if host_result.verdict == UNDECIDED and chance_of(host_result.sample.times, usual) <= level:
            host_result.verdict = SLOW


def _judge_the_rest(rivals: list[HostResult], limit: float) -> None:
    """Decides whether each result that is not proven slow has shown enough to pass."""
    usual = _usual_times(rivals)
    for host_result in rivals:
        sample, is_contended = host_result.sample, host_result.sample.timed[0].contended
        if host_result.verdict == NOT_COMPARED or (
            host_result.verdict == SLOW and not is_contended
        ):
            continue
        if not sample.has_enough_runs:
            host_result.verdict = UNDECIDED
        elif is_erratic(sample.times, usual, limit):
            host_result.verdict = ERRATIC
        elif host_result.verdict == UNDECIDED and not is_suspect(sample.times, usual, limit):
            host_result.verdict = WITHIN_NOISE
