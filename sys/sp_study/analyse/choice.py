"""Which cases a figure or a summary shows, and in what order."""

from sp_study.analyse.samples import Sample, grouped
from sp_study.errors import StudyError, unknown
from sp_study.factors import OF_THE_TILE

EVERY_CASE = "all"
# A report needs no binary, and a strategy must keep its place, colour and line from paper to paper.
FIRST_STRATEGIES = ["fused", "none", "naive", "tiled", "chained", "blas", "blocked"]


def place_in_order(sample: Sample) -> tuple[bool, int, bool, str, int, str]:
    """Returns a sort key that ignores the times, so that rows keep one order for all problems."""
    name, known = sample.name, FIRST_STRATEGIES
    place = known.index(name) if name in known else len(known)
    return sample.is_imported, place, "," in name, name, sample.tile, sample.label


def best_tiles(fastest_first: list[Sample]) -> list[Sample]:
    """Keeps, of each strategy's tiles and blocks, the one whose whole runs are the fastest."""
    return [same[0] for same in grouped(fastest_first, lambda s: s.but_for(*OF_THE_TILE)).values()]


def named(samples: list[Sample], names: list[str]) -> list[Sample]:
    return [s for s in samples if {EVERY_CASE, *s.names} & set(names)]


def refuse_unknown_cases(samples: list[Sample], names: list[str]) -> None:
    valid = {EVERY_CASE} | {name for s in samples for name in s.names}
    for name in names:
        if name not in valid:
            raise StudyError(unknown("case", name, map(repr, sorted(valid))))
