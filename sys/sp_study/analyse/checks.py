"""Which samples may be ranked, and what a reader must be told about them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import isclose

from sp_study.analyse.drift import drifts
from sp_study.analyse.samples import Sample, differences, grouped
from sp_study.factors import CONDITION, TILE, in_role, plural_nouns
from sp_study.records.record import Place, Record

# NPB's own tolerance; the floor is for residuals that have converged to rounding noise.
RELATIVE_TOLERANCE = 1e-8
ABSOLUTE_TOLERANCE = 1e-12
COMPONENTS = 5

OWN_SOLVER = "own solver"
NORMS_AGREE = "no reference, norms agree"
UNCHECKED = "no reference, unchecked"
FUSED_DIFFERS = "fused has its own solver"
NO_REFERENCE = "NPB has no reference for this problem"
SINGLE_PASSED = "single precision, checked"
SINGLE_UNCHECKED = "single precision, unchecked"
NOT_NPB = "single precision is no NPB result"
SLOW_HOST = "slow host"
DRIFT = "drift"
SAME_TILES = "tile covers grid"
WRONG = "wrong"
OUTVOTED = "no reference, and its norms differ from those of other cases"
DISPUTED = f"{OUTVOTED}, among which no majority agrees"
EMULATED = "it ran under the CUDA emulator, so its time is no GPU's"
MARKS = {
    OWN_SOLVER: f"{FUSED_DIFFERS}; the other strategies share theirs, so only they differ in "
    "layouts and transposes alone",
    "simulated": "the time is that of a simulated cluster, and was not measured",
    "imported": "another program, read from its log",
    NORMS_AGREE: f"{NO_REFERENCE}; the norms agree with those of the other cases",
    UNCHECKED: f"{NO_REFERENCE}, and no other case has norms to check against",
    SINGLE_PASSED: f"{NOT_NPB}; it passed the benchmark's own looser check",
    SINGLE_UNCHECKED: f"{NOT_NPB}, and the benchmark could not check it",
    "with timers": "timed with the timers of its phases on, which adds to the time",
    "one process": "some repetitions share a process (--repeat), so they are not independent",
    SLOW_HOST: "it pools the runs of a slow host or GPU with the others'; see hosts.csv",
    "shared GPU": "several ranks ran on one GPU",
    "shared cores": "some threads had to share a physical core",
    "CPU quota": "a cgroup allowed fewer CPUs than there were threads",
    "contended": "other work took the cores for part of the time, so the time is too long",
    DRIFT: "the times drift with the dates of the runs, so the interval is not to be trusted",
    "built with -O0": "compiled without optimisation, which is many times slower",
    SAME_TILES: "tiles as large as the grid do the same work, so such cases of one strategy are "
    "identical",
    **{
        f"mixed {what}": f"ranked with cases of other {what}, so a speed-up is not the "
        "strategy's alone"
        for what in plural_nouns(in_role(CONDITION))
    },
}


def checked(samples: list[Sample]) -> list[Sample]:
    """Returns the samples with their marks and, for those that may not be ranked, the reason."""
    marks, rejections = {s: _marks(s) for s in samples}, {s: _own_fault(s) for s in samples}
    covering = grouped(filter(_tile_covers_grid, samples), lambda sample: sample.but_for(TILE))
    for sample in (sample for same in covering.values() if len(same) > 1 for sample in same):
        marks[sample].append(SAME_TILES)
    unverified = [s for s in samples if not rejections[s] and _rests_on_norms(s)]
    for same_problem in grouped(unverified, lambda sample: sample.experiment.problem).values():
        for sample, mark, rejection in _cross_check(same_problem):
            marks[sample].append(mark)
            rejections[sample] = rejection
    own = [sample for sample in samples if not rejections[sample] and not sample.is_imported]
    for rivals in grouped(own, lambda sample: sample.experiment).values():
        mixed = [f"mixed {what}" for what in plural_nouns(differences(rivals, in_role(CONDITION)))]
        for sample in rivals:
            marks[sample] += mixed
    return [replace(s, marks=tuple(marks[s]), rejection=rejections[s]) for s in samples]


def _own_fault(sample: Sample) -> str | None:
    if failed := sum(record.has_failed for record in sample.records):
        return f"{failed} of {len(sample.records)} runs failed verification"
    return EMULATED if any(record.is_emulated for record in sample.records) else None


def norms_differ(one: Sample, other: Sample) -> bool:
    """Whether the norms of two accepted samples differ, on a problem without a reference."""
    checkable = all(r.norms for r in one.records + other.records) and _rests_on_norms(one)
    return checkable and not _all_agree(one, other.records[0])


def _rests_on_norms(sample: Sample) -> bool:
    """Whether the sample can be checked only against the norms of other cases.

    This excludes single precision, whose norms are too coarse and which has its own check.
    """
    verified = all(record.verification == "successful" for record in sample.records)
    return not verified and not sample.experiment.is_single


def _marks(sample: Sample) -> list[str]:
    timed = sample.timed
    passed = all(record.single_check and record.single_check.passed for record in sample.records)
    applies = {
        "simulated": sample.experiment.platform.is_simulated,
        SINGLE_PASSED if passed else SINGLE_UNCHECKED: sample.experiment.is_single,
        OWN_SOLVER: sample.has_own_solver,
        "imported": sample.is_imported,
        "with timers": timed[0].with_timers,
        "one process": any(len(record.seconds) > 1 for record in timed),
        "shared GPU": any(map(_shares_a_gpu, timed)),
        "shared cores": any(_shares_cores(record) for record in timed if not record.simulated),
        "CPU quota": any(record.cpu_quota for record in timed),
        "contended": any(record.contended for record in timed),
        DRIFT: drifts(timed),
        "built with -O0": _is_unoptimised(timed[0]),
    }
    notes = dict.fromkeys(note for record in sample.records for note in record.notes)
    return [*(mark for mark, true in applies.items() if true), *notes]


def _is_unoptimised(record: Record) -> bool:
    if "optimised" in record.build:
        return not record.build["optimised"]
    flags = next((record.build[k] for k in ("cflags", "FFLAGS", "CFLAGS") if k in record.build), "")
    levels = re.findall(r"(?<!\S)-O(\w*)", str(flags))
    # Another program's log may cut its flags short, and its compiler may optimise unasked.
    return levels[-1] == "0" if levels else bool(flags) and not record.program


def _tile_covers_grid(sample: Sample) -> bool:
    """Whether a CPU case's tile is so large that any larger one would do the same work.

    A tile's side counts numbers, not points. On a GPU every tile size has a different kernel.
    """
    experiment = sample.experiment
    longest_line = COMPONENTS * (max(experiment.problem.grid) - 2)
    return not experiment.platform.is_gpu and sample.tile >= max(longest_line, 1)


def _shares_a_gpu(record: Record) -> bool:
    gpus = [(place.host, place.gpu_id) for place in record.placement if place.gpu_id]
    return len(set(gpus)) < len(gpus)


def _shares_cores(record: Record) -> bool:
    """Whether the record says that threads shared cores, or a host had more threads than CPUs."""
    hosts = grouped(record.placement, lambda place: place.host).values()
    return record.backend == "cpu" and (
        record.threads_share_cores
        or any(
            0 < len(set().union(*map(_cores, places))) < sum(place.threads for place in places)
            for places in hosts
        )
    )


def _cores(place: Place) -> set[int]:
    spans = re.findall(r"(\d{1,5})(?:-(\d{1,5}))?", place.cpus or "")
    return {core for first, last in spans for core in range(int(first), int(last or first) + 1)}


def _cross_check(samples: list[Sample]) -> Iterator[tuple[Sample, str, str | None]]:
    """Compares the samples' norms, and yields each sample with its mark and its rejection.

    Samples that disagree with the majority are rejected. If there is no majority, all are.
    """
    checkable = [sample for sample in samples if all(r.norms for r in sample.records)]
    camps: list[list[Sample]] = []
    rejections = {}
    for sample in checkable:
        if not _all_agree(sample, sample.records[0]):
            rejections[sample] = "no reference, and its runs' norms differ from each other"
        elif camp := next((c for c in camps if _all_agree(sample, c[0].records[0])), None):
            camp.append(sample)
        else:
            camps.append([sample])
    votes = _votes([sample for camp in camps for sample in camp])
    losing = [
        camp for camp in camps if 2 * sum(map(votes.__getitem__, camp)) <= sum(votes.values())
    ]
    for camp in losing:
        rejections |= dict.fromkeys(camp, DISPUTED if losing == camps else OUTVOTED)
    for sample in samples:
        is_checked = len(votes) > 1 and sample in checkable
        yield sample, NORMS_AGREE if is_checked else UNCHECKED, rejections.get(sample)


def _votes(samples: list[Sample]) -> dict[Sample, Fraction]:
    """Returns each sample's weight in the vote on which norms are right.

    A fault in a strategy shows in all its cases, so they share one vote. Mixes repeat the faults of
    their routes, so all mixes share one vote too. A mix has no vote if each of its routes also ran
    as a strategy.
    """
    names = {sample.name for sample in samples}
    mixes = {sample for sample in samples if "," in sample.name and sample.routes}
    voters = {
        s: "mixes" if s in mixes else s.name
        for s in samples
        if not (s in mixes and names.issuperset(s.routes))
    }
    cases = Counter(voters.values())
    return {s: Fraction(1, cases[voters[s]]) if s in voters else Fraction(0) for s in samples}


def _all_agree(sample: Sample, other: Record) -> bool:
    return all(
        isclose(mine, theirs, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        for record in sample.records
        for mine, theirs in zip(_norms(record), _norms(other), strict=True)
    )


def _norms(record: Record) -> list[float]:
    values = record.norms.residual + record.norms.error if record.norms else []
    return [value for value in values if value is not None]
