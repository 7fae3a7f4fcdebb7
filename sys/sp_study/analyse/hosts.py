"""Each host, and each GPU in it, against the others on the same case."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.scrutiny import EMULATED, SLOW_HOST, WRONG, scrutinise
from sp_study.analyse.slowness import FALSE_ALARMS, chance_of, typical_of_others
from sp_study.analyse.stats import UNDECIDED
from sp_study.records.record import Place, Record
from sp_study.text_tables import listed, significant

SLOW, FINE, NOT_COMPARED = "slow", "fine", "not compared"
WORST_FIRST = [WRONG, SLOW, UNDECIDED, FINE, NOT_COMPARED]


class Unit(NamedTuple):
    """What a run occupied. One time cannot tell its hosts or GPUs apart."""

    hosts: tuple[str, ...]
    gpus: tuple[str, ...]


@dataclass(eq=False)
class Standing:
    """The runs of one case on one unit, and the pooled sample that they are part of."""

    unit: Unit
    sample: Sample
    pooled: Sample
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


def judge_hosts(samples: list[Sample], threshold: float) -> list[list[Standing]]:
    """The standings of each case. The threshold is in percent."""
    cases = list(grouped(_split(samples), lambda s: tuple(_case(s).values())).values())
    contests = [[s for s in case if not s.sample.rejection] for case in cases]
    contests = [rivals for rivals in contests if len(rivals) > 1]
    # Every comparison is one more chance of a false alarm, so they share the allowance.
    level = FALSE_ALARMS / max(sum(map(len, contests)), 1)
    for rivals in contests:
        _judge(rivals, 1 + threshold / 100, level)
    for standing in (standing for case in cases for standing in case):
        if standing.sample.rejection not in (None, EMULATED):
            standing.verdict = WRONG
    return cases


def worst(standings: list[Standing]) -> Standing:
    return min(standings, key=lambda s: (WORST_FIRST.index(s.verdict), -(s.ratio or 0)))


def by_unit(cases: list[list[Standing]]) -> list[list[Standing]]:
    units = grouped((standing for case in cases for standing in case), lambda s: s.unit)
    return [units[unit] for unit in sorted(units, key=_as_people_count)]


def far_ahead(standings: list[Standing], threshold: float) -> bool:
    """Whether the others are slow beside this unit, on every case. Most hosts may be at fault."""
    limit = 1 + threshold / 100
    return all(
        s.typical and s.sample.time.has_interval and limit * s.sample.time.high < s.typical
        for s in standings
    )


def _as_people_count(unit: Unit) -> tuple[str, Unit]:
    """n2 comes before n10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), " ".join(unit.hosts)), unit


def set_apart_by(standing: Standing, cases: list[list[Standing]]) -> list[str]:
    """What keeps it from the most alike case of another unit. A fault can, such as lost cores."""
    own = _case(standing)
    others = (case[0] for case in cases if any(s.unit != standing.unit for s in case))
    gaps = (
        [name for name, value in _case(other).items() if value != own[name]] for other in others
    )
    return min(gaps, key=len, default=[])


def warn_of_pooling(cases: list[list[Standing]]) -> list[str]:
    """Marks each pooled sample that hides a slow host, and names the slow and the wrong ones."""
    standings = (standing for case in cases for standing in case)
    warnings = []
    for pooled, parts in grouped(standings, lambda standing: standing.pooled).items():
        odd = [_in_short(s) for s in parts if s.verdict in (SLOW, WRONG)]
        if odd and len(parts) > 1:
            pooled.marks += [SLOW_HOST] * any(s.verdict == SLOW for s in parts)
            warnings.append(
                f"{pooled.full_title} pools {len(parts)} hosts or GPUs: {listed(odd)}; "
                "see sp-study hosts"
            )
    return warnings


def _in_short(standing: Standing) -> str:
    ratio = f" ({significant(standing.ratio, 3)} times the time)" if standing.ratio else ""
    return f"{standing.name} is {standing.verdict}{ratio}"


def _gpu_name(place: Place) -> str:
    """A scheduler may give every job's GPU the number 0, so the start of its UUID follows."""
    number = "" if place.gpu is None else f" {place.gpu}"
    return f"GPU{number} ({place.gpu_id[:8]})" if place.gpu_id else f"GPU{number}"


def _unit(record: Record) -> Unit:
    hosts = sorted({place.host for place in record.placement})
    gpus = {
        place.gpu_id or f"{place.host} {place.gpu}"
        for place in record.placement
        if record.backend != "cpu" and (place.gpu_id or place.gpu is not None)
    }
    return Unit(tuple(hosts) if len(hosts) > 1 else (record.machine.host,), tuple(sorted(gpus)))


def _split(samples: list[Sample]) -> list[Standing]:
    """Scrutinised apart, so that one host's wrong result does not count against the rest."""
    standings = [
        Standing(unit, replace(sample, records=records, marks=[], rejection=None), sample)
        for sample in samples
        for unit, records in grouped(sample.records, _unit).items()
    ]
    if len(standings) == len(samples):
        return [replace(standing, sample=standing.pooled) for standing in standings]
    scrutinise([standing.sample for standing in standings])
    return standings


def _case(standing: Standing) -> dict[str, Hashable]:
    """Hosts that each ran a study are machines of their own, and may each have compiled."""
    s, unit, setting = standing.sample, standing.unit, standing.sample.setting
    return {
        "back end": setting.platform.backend,
        "simulated network": standing.sample.records[0].simulated_network,
        "CPU model": setting.platform.cpu,
        "GPU model": setting.platform.gpu,
        "problem": setting.problem,
        "precision": setting.precision,
        "ranks": setting.ranks,
        "threads": (setting.threads, setting.uneven_threads),
        "instruction set": s.variant.isa,
        "strategy or options": s.variant._replace(isa=""),
        "build": s.source,
        "launcher": s.launcher,
        "OpenMP variables": s.binding,
        "BLAS library": s.blas,
        "timers": s.timed[0].with_timers,
        "count of hosts or GPUs": (len(unit.hosts), len(unit.gpus)),
    }


def _judge(rivals: list[Standing], limit: float, level: float) -> None:
    # A host that ran twice, with a binary of another day, is not its own rival.
    units = list(grouped(rivals, lambda standing: standing.unit).values())
    if len(units) < 2:
        return
    medians = [median(time for s in same for time in s.sample.times) for same in units]
    for same, typical in zip(units, typical_of_others(medians), strict=True):
        for standing in same:
            standing.typical = typical
            standing.verdict = UNDECIDED if standing.sample.time.median > limit * typical else FINE
    usual = sorted(time for s in rivals if s.verdict == FINE for time in s.sample.times)
    for standing in rivals:
        if standing.verdict == UNDECIDED and chance_of(standing.sample.times, usual) <= level:
            standing.verdict = SLOW
