"""The steps that leave times."""

from __future__ import annotations

from dataclasses import replace

from measure import rounds
from measure.bench import Bench, Case
from measure.checks import strategy_cases, variant_cases
from measure.journal import NO_TIME, Failed, NotRun
from measure.program import FIRST_CLASS
from sp_launch.classes import CLASSES

PILOT_STEPS = 10
SHORT_SECONDS = 15  # a run that is expected to take less needs no pilot
RANK_COUNTS = (2, 4)
NOT_CUDA_AWARE = "MPI says that it is not CUDA-aware"


def fused(bench: Bench) -> None:
    _time_classes(bench, bench.options.classes)


def fused_first(bench: Bench) -> None:
    """Class S needs no further build, so that even the shortest measurement has a time."""
    options = bench.options
    wanted = {FIRST_CLASS, "C", "D", options.named_class, *options.peers}
    _time_classes(bench, [x for x in options.classes if x in wanted])
    if bench.headline_class == FIRST_CLASS:
        fused_small(bench)


def fused_small(bench: Bench) -> None:
    _time_classes(bench, [x for x in bench.options.classes if x in "WAB"])


def fused_huge(bench: Bench) -> None:
    if bench.fused("D") not in bench.timings:
        return
    _time_classes(bench, [x for x in bench.options.classes if x in "EF"])
    repeat_fused(bench)


def _time_classes(bench: Bench, letters: list[str]) -> None:
    """Goes up, as far as the time and the memory reach."""
    letters = [x for x in letters if x not in bench.tried_classes]
    bench.tried_classes.update(letters)
    for n, letter in enumerate(letters):
        case = bench.fused(letter)
        try:
            # An estimate from a smaller class is rough, and one from class S means nothing.
            is_known = any(timed.letter != FIRST_CLASS for timed in bench.timings)
            bench.journal.require(bench.estimate(case) / 3 if is_known else 0)
            bench.program.build(letters[n:])
            if letter in bench.program.checksums:
                bench.time(case, _expected_seconds(bench, case))
                bench.groups.append([case])
        except NotRun as reason:
            bench.journal.note(f"class {', '.join(letters[n:])}", reason)
            return
        except Failed as failure:
            bench.broken[case] = failure
            bench.journal.note(bench.name(case), failure)


def _expected_seconds(bench: Bench, case: Case) -> float:
    """Before a run that may be long, a few steps show how long."""
    rough = bench.estimate(case)
    if case.letter == FIRST_CLASS or (0 < rough < SHORT_SECONDS and bench.journal.fits(rough)):
        return rough
    part = PILOT_STEPS / CLASSES[case.letter].steps
    pilot = bench.try_out(case, "pilot", ["--steps", str(PILOT_STEPS)], part * rough)
    estimate = pilot.overhead + pilot.seconds / (1 if bench.program.is_emulated else part)
    bench.journal.require(estimate)
    return estimate


def variants_once(bench: Bench) -> None:
    rounds.once(bench, variant_cases(bench, bench.headline_class))


def variants_again(bench: Bench) -> None:
    rounds.complete(bench, [variant_cases(bench, bench.headline_class)])


def variants_larger(bench: Bench) -> None:
    if bench.fused("D") in bench.timings:
        rounds.once(bench, variant_cases(bench, "D"))


def variants_with_timers(bench: Bench) -> None:
    rounds.once(bench, _with_timers(variant_cases(bench, bench.headline_class)))


def strategies_once(bench: Bench) -> None:
    rounds.once(bench, strategy_cases(bench, bench.headline_class))


def strategies_with_timers(bench: Bench) -> None:
    rounds.once(bench, _with_timers(strategy_cases(bench, bench.headline_class)))


def strategies(bench: Bench) -> None:
    cases = strategy_cases(bench)
    rounds.sweep(bench, cases + _with_timers(cases), [rounds.REPETITIONS])


def strategies_larger(bench: Bench) -> None:
    cases = strategy_cases(bench)
    rounds.sweep(bench, cases + _with_timers(cases), [1])


def _with_timers(cases: list[Case]) -> list[Case]:
    return [replace(case, timers=True) for case in cases]


def peer_once(bench: Bench) -> None:
    for letter in bench.options.peers:
        ours = bench.fused(letter)
        group = [replace(ours, is_peer=True), ours]
        if ours not in bench.timings:
            bench.journal.note(f"class {letter}", NotRun("fused has no time on this class"))
        elif not bench.journal.fits(sum(map(bench.estimate, group))):
            bench.journal.note(f"class {letter}", NotRun(NO_TIME))
        else:
            rounds.begin(bench, group)


def peer_again(bench: Bench) -> None:
    rounds.complete(bench, [group for group in bench.groups if group[0].is_peer])


def peer(bench: Bench) -> None:
    peer_once(bench)
    peer_again(bench)


def repeat_fused(bench: Bench) -> None:
    rounds.complete(bench, ([bench.fused(letter)] for letter in bench.options.classes))


def repeat_all(bench: Bench) -> None:
    rounds.complete(bench, bench.groups)


def ranks(bench: Bench) -> None:
    _check_and_time(bench, _rank_cases(bench, ()))


def direct_buffers(bench: Bench) -> None:
    if bench.program.backend == "hip":
        raise NotRun("it is not known whether this MPI takes an AMD GPU's memory")
    cases = _rank_cases(bench, ("--direct-buffers",))
    # A plan has the warning, and sends nothing from the GPU.
    question = bench.command(cases[0], bench.journal.new_log("plan", "plan"), ["--dry-run"])
    question.excuses = (NOT_CUDA_AWARE,)
    bench.journal.run(question)
    _check_and_time(bench, cases)


def nccl(bench: Bench) -> None:
    if "nccl" not in bench.program.offered("messages"):
        raise NotRun("this build has no NCCL")
    _check_and_time(bench, _rank_cases(bench, ("--messages", "nccl")))


def _rank_cases(bench: Bench, options: tuple[str, ...]) -> list[Case]:
    if "mpi" not in bench.program.offered("messages"):
        raise NotRun("this build has no MPI")
    launcher = bench.launcher(RANK_COUNTS[0])[0]
    if not bench.journal.shell.find(launcher):
        raise NotRun(f"{launcher} was not found; set MPIRUN")
    alone = bench.fused(FIRST_CLASS)
    return [
        replace(
            alone,
            ranks=count,
            threads=max(alone.threads // count, 1),
            options=("--exchange", exchange, *options),
        )
        for count in RANK_COUNTS
        for exchange in bench.program.offered("exchanges")
    ]


def _check_and_time(bench: Bench, cases: list[Case]) -> None:
    timed = []
    for case in cases:
        with bench.journal.attempt(bench.name(case)):
            bench.try_out(case, "check")
            timed.append(case)
    crowded = {case.ranks for case in timed if case.ranks > bench.cores}
    for count in sorted(crowded):
        bench.journal.note(f"times of {count} ranks", NotRun("there are fewer cores"))
    if timed := [case for case in timed if case.ranks not in crowded]:
        rounds.sweep(bench, timed)


def threads(bench: Bench) -> None:
    counts = sorted({bench.cores, *(2**n for n in range(bench.cores.bit_length()))})
    rounds.sweep(bench, [Case(FIRST_CLASS, "cpu", count) for count in counts])
