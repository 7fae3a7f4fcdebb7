"""The energy of a case's repetitions. Joules of different scopes are never pooled."""

from typing import NamedTuple

from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.stats import Estimate, estimate
from sp_study.records.record import Record

UNKNOWN_SCOPE = "an unknown scope"


class Energy(NamedTuple):
    sample: Sample
    scope: str
    joules: Estimate


def joules_of(record: Record) -> list[float | None]:
    """Returns each repetition's joules, or None if they are missing or the counter stood still."""
    if record.joules is None or len(record.joules) != len(record.seconds):
        return [None] * len(record.seconds)
    return [joules or None for joules in record.joules]


def energies(sample: Sample) -> list[Energy]:
    """Returns the energy of the case's timed runs, separately for each scope of measurement."""
    measured = (record for record in sample.timed if any(joules_of(record)))
    return [
        Energy(sample, scope, estimate([j for record in same for j in joules_of(record) if j]))
        for scope, same in grouped(measured, lambda r: r.energy_scope or UNKNOWN_SCOPE).items()
    ]


def mop_per_joule(sample: Sample, joules: float | None) -> float | None:
    """Uses NPB's nominal count of operations, as Mop/s does."""
    operations = sample.experiment.problem.million_operations
    return operations / joules if joules and operations > 0 else None
