"""Differences in the machine's state between two sets of runs, which may explain a slowdown."""

from collections.abc import Callable, Iterator
from math import isclose
from typing import NamedTuple

from sp_study.analyse.stats import median_known
from sp_study.records.record import GpuState, Record
from sp_study.text_tables import listed, significant


class Gauge(NamedTuple):
    """A reading that always varies a little. A change is reported if it exceeds both tolerances."""

    read: Callable[[Record], float | None]
    unit: str
    relative: float
    absolute: float = 0


def _states(record: Record) -> list[GpuState]:
    return [place.gpu_state for place in record.placement if place.gpu_state]


def _lowest_clock(key: str) -> Callable[[Record], float | None]:
    return lambda r: min(filter(None, (getattr(s, key) for s in _states(r))), default=None)


def _gibibytes(record: Record) -> float | None:
    size = getattr(record.machine, "memory_bytes", None)
    return size / 2**30 if isinstance(size, int | float) and 0 < size < 1e30 else None


def _throttling(record: Record) -> str | None:
    known = [state.throttling for state in _states(record) if state.throttling is not None]
    return (" + ".join(sorted(set().union(*known))) or "none") if known else None


def _kinds_of_core(record: Record) -> int | None:
    kinds = getattr(record.machine, "core_kinds", None)
    return len(kinds) if isinstance(kinds, list) and kinds else None


GAUGES = {
    "load": Gauge(lambda record: record.machine.load, "", 0.25, 0.5),
    "copy bandwidth": Gauge(lambda record: record.copy_gb_per_s, " GB/s", 0.05),
    "memory": Gauge(_gibibytes, " GiB", 0.02),
    "GPU clock": Gauge(_lowest_clock("sm_clock_mhz"), " MHz", 0.05),
    "GPU memory clock": Gauge(_lowest_clock("memory_clock_mhz"), " MHz", 0.05),
}
FACTS: dict[str, Callable[[Record], object]] = {
    "governor": lambda record: getattr(record.machine, "governor", None),
    "kernel": lambda record: getattr(record.machine, "kernel", None),
    "NUMA nodes": lambda record: getattr(record.machine, "numa_nodes", None),
    "transparent huge pages": lambda r: getattr(r.machine, "transparent_huge_pages", None),
    "memory policy": lambda record: getattr(record.machine, "memory_policy", None),
    "kinds of core": _kinds_of_core,
    "GPU throttling": _throttling,
}


class Profile(NamedTuple):
    gauges: dict[str, float | None]
    facts: dict[str, list[str]]


def profile(records: list[Record]) -> Profile:
    return Profile(
        {name: median_known(map(gauge.read, records)) for name, gauge in GAUGES.items()},
        {
            name: sorted({str(value) for value in map(read, records) if value is not None})
            for name, read in FACTS.items()
        },
    )


def symptoms(subject: Profile, usual: Profile) -> Iterator[tuple[str, str]]:
    """Yields the name of each difference, and its two values as text."""
    for name, gauge in GAUGES.items():
        mine, theirs = subject.gauges[name], usual.gauges[name]
        if mine is None or theirs is None:
            continue
        if not isclose(mine, theirs, rel_tol=gauge.relative, abs_tol=gauge.absolute):
            yield name, f"{significant(mine, 3)} against {significant(theirs, 3)}{gauge.unit}"
    for name in FACTS:
        own, others = subject.facts[name], usual.facts[name]
        if others and set(own) - set(others):
            yield name, f"{listed(own)} against {listed(others)}"
