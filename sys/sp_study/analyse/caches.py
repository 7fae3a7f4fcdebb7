"""The grid sizes at which a run's arrays outgrow each cache."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.series import Curve
from sp_study.records.record import Place, Record

# L1 is left out, since no grid fits in it.
LEVELS = ("L2", "L3", "L4")


class Cache(NamedTuple):
    name: str
    bytes: float
    # The number of such caches in use on one host or GPU, and the number of ranks that share them.
    copies: int
    ranks: int


class Crossing(NamedTuple):
    """The range of grid sizes, in points, at which the curves' arrays outgrow one cache.

    It is a range because the strategies need different amounts of memory.
    """

    name: str
    bytes: float
    first: float
    last: float


def crossings(curves: list[Curve]) -> list[Crossing]:
    found = [pair for curve in curves for pair in _crossings(curve.samples)]
    sizes = grouped(found, lambda pair: (pair[0].name, pair[0].copies * pair[0].bytes))
    return [
        Crossing(*cache, min(points for _, points in same), max(points for _, points in same))
        for cache, same in sorted(sizes.items())
    ]


def _crossings(smallest_first: list[Sample]) -> Iterator[tuple[Cache, float]]:
    """Yields each cache with the number of grid points at which the arrays fill it.

    The bytes per point are interpolated, since halos and padding add more on a small grid.
    """
    known = [(s.experiment.problem.points, s.records[0]) for s in smallest_first]
    sizes = sorted((r.memory_bytes, points) for points, r in known if r.memory_bytes)
    if not sizes:
        return
    held, points = np.array(sizes).T
    for cache in _caches(known[-1][1]):
        room = cache.bytes * cache.copies / cache.ranks
        yield cache, float(room * np.interp(np.log(room), np.log(held), points / held))


def _caches(record: Record) -> list[Cache]:
    """Returns the caches of rank 0's host or GPU. A simulated cluster has none."""
    places = record.placement or [Place(host="", threads=record.threads)] * record.ranks
    here = [place for place in places if place.host == places[0].host]
    if record.simulated:
        return []
    if record.backend != "cpu":
        size = _size(record.machine.gpu, "l2_cache_bytes")
        sharing = Counter(place.gpu_id or place.gpu for place in here).most_common(1)[0][1]
        return [Cache("L2", size, 1, sharing)] if size else []
    listed = getattr(record.machine, "cache_bytes", None)
    sizes = {name: size for name in LEVELS if (size := _size(listed, name))}
    # A core has its own L2, unless that is the last level.
    return [
        Cache(name, size, _cores(here) if name == "L2" and len(sizes) > 1 else 1, len(here))
        for name, size in sizes.items()
    ]


def _size(facts: object, key: str) -> float:
    size = facts.get(key) if isinstance(facts, dict) else None
    return size if isinstance(size, int | float) and 0 < size < 1e30 else 0


def _cores(places: list[Place]) -> int:
    """Counts the cores in use. Ranks that may run on the same CPUs share their cores."""
    alike = grouped(places, lambda place: place.cpus).values()
    threads = [(sum(place.threads for place in same), same[0].cores) for same in alike]
    return max(int(sum(min(count, cores or count) for count, cores in threads)), 1)
