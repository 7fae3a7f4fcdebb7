"""Which samples may be ranked, and what a reader must be told about them."""

import re
from collections.abc import Callable
from math import isclose

from sp_study.analyse.samples import Sample, grouped
from sp_study.records.record import Place, Record

# NPB's own tolerance; the floor is for residuals that have converged to rounding noise.
RELATIVE_TOLERANCE = 1e-8
ABSOLUTE_TOLERANCE = 1e-12
COMPONENTS = 5

OWN_SOLVER = "own solver"
NORMS_AGREE = "no reference, norms agree"
UNCHECKED = "no reference, unchecked"
FUSED_DIFFERS = "fused has its own solver and resident layout"
NO_REFERENCE = "NPB has no reference for this problem"
SINGLE_PASSED = "single precision, checked"
SINGLE_UNCHECKED = "single precision, unchecked"
NOT_NPB = "single precision is no NPB result"
SLOW_HOST = "slow host"
SAME_TILES = "tile covers grid"
WRONG = "wrong"
EMULATED = "it ran under the CUDA emulator, so its time is no GPU's"
# What changes a time besides the strategy.
CONDITIONS: dict[str, Callable[[Sample], str]] = {
    "builds": lambda sample: sample.build,
    "instruction sets": lambda sample: sample.variant.isa,
    "launchers": lambda sample: sample.launcher,
    "OpenMP settings": lambda sample: sample.binding,
}
MARKS = {
    OWN_SOLVER: f"{FUSED_DIFFERS}; the other strategies share theirs, so only they differ in "
    "layout alone",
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
    "built with -O0": "compiled without optimisation, which is many times slower",
    SAME_TILES: "tiles as large as the grid do the same work, so such cases of one strategy are "
    "identical",
    **{
        f"mixed {what}": f"ranked with cases of other {what}, so a speed-up is not the "
        "strategy's alone"
        for what in CONDITIONS
    },
}


def scrutinise(samples: list[Sample]) -> None:
    for sample in samples:
        sample.marks = _marks(sample)
        if failed := sum(record.has_failed for record in sample.records):
            sample.rejection = f"{failed} of {len(sample.records)} runs failed verification"
        elif any(record.is_emulated for record in sample.records):
            sample.rejection = EMULATED
    covering = grouped(filter(_tile_covers_grid, samples), lambda sample: sample.but_for_tile)
    for sample in (sample for same in covering.values() if len(same) > 1 for sample in same):
        sample.marks.append(SAME_TILES)
    unverified = [s for s in samples if not s.rejection and _rests_on_norms(s)]
    for same_problem in grouped(unverified, lambda sample: sample.setting.problem).values():
        _cross_check(same_problem)
    own = [sample for sample in samples if not sample.rejection and not sample.variant.imported]
    for rivals in grouped(own, lambda sample: sample.setting).values():
        mixed = [f"mixed {what}" for what in differences(rivals)]
        for sample in rivals:
            sample.marks += mixed


def differences(samples: list[Sample]) -> list[str]:
    return [what for what, value in CONDITIONS.items() if len(set(map(value, samples))) > 1]


def norms_differ(one: Sample, other: Sample) -> bool:
    """For two accepted samples of a problem that has no reference."""
    checkable = all(r.norms for r in one.records + other.records) and _rests_on_norms(one)
    return checkable and not _all_agree(one, other.records[0])


def _rests_on_norms(sample: Sample) -> bool:
    """In single precision they agree too loosely to tell, and the benchmark checks itself."""
    verified = all(record.verification == "successful" for record in sample.records)
    return not verified and not sample.setting.is_single


def _marks(sample: Sample) -> list[str]:
    variant, timed = sample.variant, sample.timed
    passed = all(record.single_check and record.single_check.passed for record in sample.records)
    applies = {
        "simulated": sample.setting.platform.is_simulated,
        SINGLE_PASSED if passed else SINGLE_UNCHECKED: sample.setting.is_single,
        OWN_SOLVER: variant.name == "fused" and not variant.imported,
        "imported": variant.imported,
        "with timers": timed[0].with_timers,
        "one process": any(len(record.seconds) > 1 for record in timed),
        "shared GPU": any(map(_shares_a_gpu, timed)),
        "shared cores": any(_shares_cores(record) for record in timed if not record.simulated),
        "CPU quota": any(record.cpu_quota for record in timed),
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
    """A CPU's tile counts numbers. On a GPU each tile is a kernel of its own, whatever the grid."""
    setting = sample.setting
    longest_line = COMPONENTS * (max(setting.problem.grid) - 2)
    return not setting.platform.is_gpu and sample.variant.tile >= max(longest_line, 1)


def _shares_a_gpu(record: Record) -> bool:
    gpus = [(place.host, place.gpu_id) for place in record.placement if place.gpu_id]
    return len(set(gpus)) < len(gpus)


def _shares_cores(record: Record) -> bool:
    """Records without the benchmark's own word can show only more threads than logical CPUs."""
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


def _cross_check(samples: list[Sample]) -> None:
    """Keep the cases whose norms a majority shares. Without a majority, nobody is right."""
    checkable = [sample for sample in samples if all(r.norms for r in sample.records)]
    camps: list[list[Sample]] = []
    for sample in checkable:
        if not _all_agree(sample, sample.records[0]):
            sample.rejection = "no reference, and its runs' norms differ from each other"
        elif camp := next((c for c in camps if _all_agree(sample, c[0].records[0])), None):
            camp.append(sample)
        else:
            camps.append([sample])
    voters = sum(map(len, camps))
    for camp in camps:
        if 2 * len(camp) <= voters:
            for sample in camp:
                sample.rejection = "no reference, and its norms differ from those of other cases"
    for sample in samples:
        checked = voters > 1 and sample in checkable
        sample.marks.append(NORMS_AGREE if checked else UNCHECKED)


def _all_agree(sample: Sample, other: Record) -> bool:
    return all(
        isclose(mine, theirs, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        for record in sample.records
        for mine, theirs in zip(_norms(record), _norms(other), strict=True)
    )


def _norms(record: Record) -> list[float]:
    values = record.norms.residual + record.norms.error if record.norms else []
    return [value for value in values if value is not None]
