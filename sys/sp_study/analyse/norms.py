"""Checks cases against each other's norms, on a problem for which NPB has no reference."""

from collections import Counter
from collections.abc import Hashable, Iterator
from fractions import Fraction
from math import isclose

from sp_study.analyse.samples import Sample, grouped
from sp_study.factors import OF_THE_HOST
from sp_study.records.record import Record

# NPB's own tolerance; the floor is for residuals that have converged to rounding noise.
RELATIVE_TOLERANCE = 1e-8
ABSOLUTE_TOLERANCE = 1e-12

OUTVOTED = "no reference, and its norms differ from those of other cases"
DISPUTED = f"{OUTVOTED}, among which no majority agrees"

# Samples whose norms agree.
Camp = list[Sample]


def rests_on_norms(sample: Sample) -> bool:
    """Whether the sample can be checked only against the norms of other cases.

    This excludes single precision, whose norms are too coarse and which has its own check.
    """
    verified = all(record.verification == "successful" for record in sample.records)
    return not verified and not sample.experiment.is_single


def norms_differ(one: Sample, other: Sample) -> bool:
    """Whether the norms of two accepted samples differ, on a problem without a reference."""
    checkable = all(r.norms for r in one.records + other.records) and rests_on_norms(one)
    return checkable and not _all_agree(one, other.records[0])


def cross_check(samples: list[Sample]) -> Iterator[tuple[Sample, bool, str | None]]:
    """Yields each sample, whether other code has given the same norms, and its rejection.

    Samples that disagree with the majority are rejected. If there is no majority, all are.
    """
    checkable = [sample for sample in samples if all(r.norms for r in sample.records)]
    rejections = {
        sample: "no reference, and its runs' norms differ from each other"
        for sample in checkable
        if not _all_agree(sample, sample.records[0])
    }
    # Among the hosts that ran one case, the code is the same, so a minority has a faulty host.
    steady = [sample for sample in checkable if sample not in rejections]
    for hosts in grouped(steady, lambda sample: sample.but_for(*OF_THE_HOST)).values():
        most = max(_camps(hosts), key=len)
        if 2 * len(most) > len(hosts):
            rejections |= dict.fromkeys(set(hosts) - set(most), OUTVOTED)
    camps = _camps([sample for sample in steady if sample not in rejections])
    winner = _majority(camps)
    for camp in (camp for camp in camps if camp is not winner):
        rejections |= dict.fromkeys(camp, OUTVOTED if winner else DISPUTED)
    is_vouched_for = len({_code(sample) for sample in winner}) > 1
    for sample in samples:
        yield sample, is_vouched_for and sample in winner, rejections.get(sample)


def _camps(samples: list[Sample]) -> list[Camp]:
    camps: list[Camp] = []
    for sample in samples:
        if camp := next((c for c in camps if _all_agree(sample, c[0].records[0])), None):
            camp.append(sample)
        else:
            camps.append([sample])
    return camps


def _majority(camps: list[Camp]) -> Camp:
    """Each solver has one vote, which it divides among the camps that it appears in.

    However many cases share a solver, one fault in their common code could spoil them all.
    """
    solvers = [{_solver(sample) for sample in camp} for camp in camps]
    appearances = Counter(solver for own in solvers for solver in own)
    votes = [sum(Fraction(1, appearances[solver]) for solver in own) for own in solvers]
    return next((c for c, own in zip(camps, votes, strict=True) if 2 * own > len(appearances)), [])


def _solver(sample: Sample) -> str | None:
    return sample.name if sample.is_imported or sample.has_own_solver else None


def _code(sample: Sample) -> Hashable:
    """The strategies that transpose share their copies, which `none` does not use."""
    return _solver(sample), sample.is_control


def _all_agree(sample: Sample, other: Record) -> bool:
    return all(
        isclose(mine, theirs, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        for record in sample.records
        for mine, theirs in zip(_norms(record), _norms(other), strict=True)
    )


def _norms(record: Record) -> list[float]:
    values = record.norms.residual + record.norms.error if record.norms else []
    return [value for value in values if value is not None]
