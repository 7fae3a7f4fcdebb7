"""Which samples may be ranked, and what a reader must be told about them."""

import re
from dataclasses import replace

from sp_study.analyse.drift import drifts
from sp_study.analyse.norms import cross_check, rests_on_norms
from sp_study.analyse.samples import Sample, differences, grouped
from sp_study.factors import CONDITION, TILE, in_role, plural_nouns
from sp_study.records.record import Record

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
EMULATED = "it ran under the CUDA emulator, so its time is no GPU's"
MARKS = {
    OWN_SOLVER: f"{FUSED_DIFFERS}; the other strategies share theirs, so only they differ in "
    "layouts and transposes alone",
    "simulated": "the time is that of a simulated cluster, and was not measured",
    "imported": "another program, read from its log",
    NORMS_AGREE: f"{NO_REFERENCE}; the norms agree with those of the other cases",
    UNCHECKED: f"{NO_REFERENCE}, and no case with other code has norms to check against",
    SINGLE_PASSED: f"{NOT_NPB}; it passed the benchmark's own looser check",
    SINGLE_UNCHECKED: f"{NOT_NPB}, and the benchmark could not check it",
    "with timers": "timed with the timers of its phases on, which adds to the time",
    "profiled": "a library was called around each phase, which adds to the time",
    "one process": "some repetitions share a process (--repeat), so they are not independent",
    SLOW_HOST: "it pools the runs of a slow host or GPU with the others'; see hosts.csv",
    "shared GPU": "several ranks ran on one GPU",
    "too few threads": "a solve had too few threads to fill the GPU, so latency hides what a "
    "layout saves; take a larger class, or for blocked a larger block",
    "shared cores": "some threads had to share a physical core",
    "spans NUMA domains": "a rank's threads were in several NUMA domains, which slows the "
    "transposes and the z solve; a rank for each domain avoids that",
    "CPU quota": "a cgroup allowed fewer CPUs than there were threads",
    "contended": "other work took the cores in some runs, which count towards no verdict",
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
    unverified = [s for s in samples if not rejections[s] and rests_on_norms(s)]
    for same_problem in grouped(unverified, lambda sample: sample.experiment.problem).values():
        for sample, agrees, rejection in cross_check(same_problem):
            marks[sample].append(NORMS_AGREE if agrees else UNCHECKED)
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


def _marks(sample: Sample) -> list[str]:
    timed = sample.timed
    passed = all(record.single_check and record.single_check.passed for record in sample.records)
    applies = {
        "simulated": sample.experiment.platform.is_simulated,
        SINGLE_PASSED if passed else SINGLE_UNCHECKED: sample.experiment.is_single,
        OWN_SOLVER: sample.has_own_solver,
        "imported": sample.is_imported,
        "with timers": timed[0].with_timers,
        "profiled": any(record.regions for record in timed),
        "one process": any(len(record.seconds) > 1 for record in timed),
        "shared GPU": any(record.shares_a_gpu for record in timed),
        "too few threads": any(record.too_few_threads for record in timed),
        "shared cores": any(record.shares_cores for record in timed),
        "spans NUMA domains": any(record.spans_numa_domains for record in timed),
        "CPU quota": any(record.cpu_quota for record in timed),
        "contended": any(record.contended for record in sample.records),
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
