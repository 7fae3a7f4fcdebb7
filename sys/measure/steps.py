"""The steps, from the most valuable to the least."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from typing import Callable, NamedTuple

from measure import checks, timings
from measure.journal import Command, Failed, NotRun
from measure.measurement import Measurement


class Step(NamedTuple):
    name: str
    share: float  # of the time that is left; what a step does not use goes to those after it
    work: Callable[[Measurement], None]
    needs: str = "binary"  # or "nothing" or "peer"


FIRST_STEPS = [
    Step("machine", 0.1, checks.machine, needs="nothing"),
    Step("build", 1, lambda measurement: measurement.program.build_first(), needs="nothing"),
    Step("copy", 0.1, checks.copy_bandwidth),
]
CPU_STEPS = [
    Step("reference", 0.3, checks.reference),
    Step("fused", 0.4, timings.fused),
    Step("strategies", 0.65, timings.strategies),
    Step("peer", 0.6, timings.peer, needs="peer"),
    Step("fused-again", 0.6, timings.repeat_fused),
    Step("strategies-larger", 0.45, timings.strategies_larger),
    Step("ranks", 0.4, timings.ranks),
    Step("threads", 0.4, timings.threads),
    Step("all-again", 1, timings.repeat_all),
]
# A process may take seconds to open a GPU, and a tenth of that to run class C. So each thing that
# matters most gets one process before anything is repeated. Repetitions within a process would be
# cheaper, but are not independent, and would make the intervals too narrow.
GPU_STEPS = [
    Step("fused", 0.6, timings.fused_first),
    Step("variants", 0.4, timings.variants_once),
    Step("strategies", 0.4, timings.strategies_once),
    Step("peer", 0.5, timings.peer_once, needs="peer"),
    Step("sanitizer", 0.5, checks.memcheck_on_class),
    Step("counters", 0.8, checks.counters),
    Step("reference", 0.8, checks.reference_on_class),
    # The rest run as the time allows. Steps with the same name share a folder.
    Step("variants", 0.7, timings.variants_again),
    Step("strategies", 0.5, timings.strategies_with_timers),
    Step("variants", 0.4, timings.variants_with_timers),
    Step("peer", 0.5, timings.peer_again, needs="peer"),
    Step("variants", 0.4, timings.variants_larger),
    Step("tuning", 0.4, checks.tuning),
    Step("fused", 0.4, timings.fused_small),
    Step("reference", 0.3, checks.reference),
    Step("sanitizer", 0.4, checks.sanitizer),
    Step("ranks", 0.3, timings.ranks),
    Step("nccl", 0.3, timings.nccl),
    Step("fused-again", 0.5, timings.repeat_fused),
    Step("threads", 0.4, timings.threads),
    # This comes late, since an MPI that wrongly claims to be CUDA-aware crashes or hangs.
    Step("direct-buffers", 0.6, timings.direct_buffers),
    Step("all-again", 1, timings.repeat_all),
    Step("fused", 1, timings.fused_huge),
]


def steps(measurement: Measurement) -> Iterator[Step]:
    """Yields the steps. The first ones find the back end, which decides those that follow."""
    yield from FIRST_STEPS
    if measurement.program.plan and measurement.program.backend != "cpu":
        yield from GPU_STEPS
        return
    for name in dict.fromkeys(step.name for step in GPU_STEPS):
        if name not in [step.name for step in CPU_STEPS]:
            yield Step(name, 1, _lack_a_gpu)
    yield from CPU_STEPS


def _lack_a_gpu(_: Measurement) -> None:
    raise NotRun("no GPU is in use")


def perform(step: Step, measurement: Measurement) -> None:
    journal = measurement.journal
    journal.begin(step.name, step.share)
    try:
        if step.needs == "peer" and not measurement.options.peers:
            raise NotRun("no PEER_A, PEER_B or the like was given")
        journal.require(0)
        if step.needs != "nothing" and not measurement.program.plan:
            raise NotRun("there is no binary")
        step.work(measurement)
    except (NotRun, Failed) as problem:
        journal.note("", problem)
    except Exception as error:  # a bug in this package must not prevent the remaining steps
        log = journal.new_log("measure", "traceback")
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(traceback.format_exc())
        journal.note("", Failed(repr(error), Command(["make", "measure"], log)))
