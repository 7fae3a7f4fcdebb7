"""The steps that time the benchmark."""

from __future__ import annotations

from dataclasses import replace

from measure import rounds
from measure.checks import strategy_cases, variant_cases
from measure.journal import NO_TIME, Failed, NotRun
from measure.measurement import Case, Measurement
from measure.program import FIRST_CLASS
from sp_launch.classes import CLASSES

PILOT_STEPS = 10
SHORT_SECONDS = 15  # a run that is expected to take less needs no pilot
RANK_COUNTS = (2, 4)
NOT_CUDA_AWARE = "MPI says that it is not CUDA-aware"


def fused(measurement: Measurement) -> None:
    _time_classes(measurement, measurement.options.classes)


def fused_first(measurement: Measurement) -> None:
    """Times fused on the most important classes.

    Class S comes first. It is already built, so even the shortest measurement gets one time.
    """
    options = measurement.options
    wanted = {FIRST_CLASS, "C", "D", options.named_class, *options.peers}
    _time_classes(measurement, [x for x in options.classes if x in wanted])
    if measurement.headline_class == FIRST_CLASS:
        fused_small(measurement)


def fused_small(measurement: Measurement) -> None:
    _time_classes(measurement, [x for x in measurement.options.classes if x in "WAB"])


def fused_huge(measurement: Measurement) -> None:
    if measurement.fused("D") not in measurement.timings:
        return
    _time_classes(measurement, [x for x in measurement.options.classes if x in "EF"])
    repeat_fused(measurement)


def _time_classes(measurement: Measurement, letters: list[str]) -> None:
    """Times ever larger classes, for as long as the time and the memory allow."""
    letters = [x for x in letters if x not in measurement.tried_classes]
    measurement.tried_classes.update(letters)
    for n, letter in enumerate(letters):
        case = measurement.fused(letter)
        try:
            # An estimate from a smaller class is rough, and one from class S means nothing.
            is_known = any(timed.letter != FIRST_CLASS for timed in measurement.timings)
            measurement.journal.require(measurement.estimate(case) / 3 if is_known else 0)
            measurement.program.build(letters[n:])
            if letter in measurement.program.checksums:
                measurement.time(case, _expected_seconds(measurement, case))
                measurement.groups.append([case])
        except NotRun as reason:
            measurement.journal.note(f"class {', '.join(letters[n:])}", reason)
            return
        except Failed as failure:
            measurement.broken[case] = failure
            measurement.journal.note(measurement.name(case), failure)


def _expected_seconds(measurement: Measurement, case: Case) -> float:
    """Estimates a run's duration. If it may be long, a pilot run of a few steps is timed first."""
    rough = measurement.estimate(case)
    if case.letter == FIRST_CLASS or (
        0 < rough < SHORT_SECONDS and measurement.journal.fits(rough)
    ):
        return rough
    part = PILOT_STEPS / CLASSES[case.letter].steps
    pilot = measurement.try_out(case, "pilot", ["--steps", str(PILOT_STEPS)], part * rough)
    estimate = pilot.overhead + pilot.seconds / (1 if measurement.program.is_emulated else part)
    measurement.journal.require(estimate)
    return estimate


def variants_once(measurement: Measurement) -> None:
    rounds.once(measurement, variant_cases(measurement, measurement.headline_class))


def variants_again(measurement: Measurement) -> None:
    rounds.complete(measurement, [variant_cases(measurement, measurement.headline_class)])


def variants_larger(measurement: Measurement) -> None:
    if measurement.fused("D") in measurement.timings:
        rounds.once(measurement, variant_cases(measurement, "D"))


def variants_with_timers(measurement: Measurement) -> None:
    rounds.once(measurement, _with_timers(variant_cases(measurement, measurement.headline_class)))


def strategies_once(measurement: Measurement) -> None:
    rounds.once(measurement, strategy_cases(measurement, measurement.headline_class))


def strategies_with_timers(measurement: Measurement) -> None:
    rounds.once(measurement, _with_timers(strategy_cases(measurement, measurement.headline_class)))


def strategies(measurement: Measurement) -> None:
    cases = strategy_cases(measurement)
    rounds.sweep(measurement, cases + _with_timers(cases), [rounds.REPETITIONS])


def strategies_larger(measurement: Measurement) -> None:
    cases = strategy_cases(measurement)
    rounds.sweep(measurement, cases + _with_timers(cases), [1])


def _with_timers(cases: list[Case]) -> list[Case]:
    return [replace(case, timers=True) for case in cases]


def peer_once(measurement: Measurement) -> None:
    for letter in measurement.options.peers:
        ours = measurement.fused(letter)
        group = [replace(ours, is_peer=True), ours]
        if ours not in measurement.timings:
            measurement.journal.note(f"class {letter}", NotRun("fused has no time on this class"))
        elif not measurement.journal.fits(sum(map(measurement.estimate, group))):
            measurement.journal.note(f"class {letter}", NotRun(NO_TIME))
        else:
            rounds.begin(measurement, group)


def peer_again(measurement: Measurement) -> None:
    rounds.complete(measurement, [group for group in measurement.groups if group[0].is_peer])


def peer(measurement: Measurement) -> None:
    peer_once(measurement)
    peer_again(measurement)


def repeat_fused(measurement: Measurement) -> None:
    rounds.complete(
        measurement, ([measurement.fused(letter)] for letter in measurement.options.classes)
    )


def repeat_all(measurement: Measurement) -> None:
    rounds.complete(measurement, measurement.groups)


def ranks(measurement: Measurement) -> None:
    _check_and_time(measurement, _rank_cases(measurement, ()))


def direct_buffers(measurement: Measurement) -> None:
    if measurement.program.backend == "hip":
        raise NotRun("it is not known whether this MPI takes an AMD GPU's memory")
    cases = _rank_cases(measurement, ("--direct-buffers",))
    # A dry run warns if MPI is not CUDA-aware, without sending anything from the GPU.
    question = measurement.command(
        cases[0], measurement.journal.new_log("plan", "plan"), ["--dry-run"]
    )
    question.skip_patterns = (NOT_CUDA_AWARE,)
    measurement.journal.run(question)
    _check_and_time(measurement, cases)


def nccl(measurement: Measurement) -> None:
    if "nccl" not in measurement.program.offered("messages"):
        raise NotRun("this build has no NCCL")
    _check_and_time(measurement, _rank_cases(measurement, ("--messages", "nccl")))


def _rank_cases(measurement: Measurement, options: tuple[str, ...]) -> list[Case]:
    if "mpi" not in measurement.program.offered("messages"):
        raise NotRun("this build has no MPI")
    launcher = measurement.launcher(RANK_COUNTS[0])[0]
    if not measurement.journal.shell.find(launcher):
        raise NotRun(f"{launcher} was not found; set MPIRUN")
    alone = measurement.fused(FIRST_CLASS)
    return [
        replace(
            alone,
            ranks=count,
            threads=max(alone.threads // count, 1),
            options=("--exchange", exchange, *options),
        )
        for count in RANK_COUNTS
        for exchange in measurement.program.offered("exchanges")
    ]


def _check_and_time(measurement: Measurement, cases: list[Case]) -> None:
    timed = []
    for case in cases:
        with measurement.journal.attempt(measurement.name(case)):
            measurement.try_out(case, "check")
            timed.append(case)
    crowded = {case.ranks for case in timed if case.ranks > measurement.cores}
    for count in sorted(crowded):
        measurement.journal.note(f"times of {count} ranks", NotRun("there are fewer cores"))
    if timed := [case for case in timed if case.ranks not in crowded]:
        rounds.sweep(measurement, timed)


def threads(measurement: Measurement) -> None:
    counts = sorted({measurement.cores, *(2**n for n in range(measurement.cores.bit_length()))})
    rounds.sweep(measurement, [Case(FIRST_CLASS, "cpu", count) for count in counts])
