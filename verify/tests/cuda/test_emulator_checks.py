"""The emulator's checks can fail: each test plants one fault in a copy of the sources."""

import functools
import re

import pytest
from programs import OFF_CLASS, ROOT, binary, mutant_of, problem, run, strategies

REFUSED = 99
BARRIER = "__syncthreads();"
BARRIERS = [
    (str(path.relative_to(ROOT)), n)
    for path in sorted(ROOT.glob("sp/cuda/**/*.cu*"))
    for n in range(path.read_text().count(BARRIER))
]


@pytest.fixture
def mutant(tmp_path):
    return functools.partial(mutant_of, "emulated", tmp_path)


def assert_reported(outcome, words):
    assert outcome.status == REFUSED and re.search(f"^emulator: .*{words}", outcome.err, re.M)
    assert outcome.record is None


def test_the_barriers_are_found():
    assert {("sp/cuda/line_group.cuh", 1), ("sp/cuda/block_shape.cuh", 1)} < set(BARRIERS)


@pytest.mark.parametrize(("name", "occurrence"), BARRIERS)
def test_every_barrier_is_missed(name, occurrence, mutant):
    program = mutant(name, BARRIER, "", occurrence)
    methods = [*(["--transpose", name] for name in strategies()), ["--variant", "prefetching"]]
    for reverse in (0, 1):
        outcomes = (
            run(program, *method, "--steps", 1, "--grid", grid, EMULATED_REVERSE=reverse)
            for grid in ("36x12x12", "12")  # in the first, x takes a sized line group
            for method in methods
        )
        failed = next(outcome for outcome in outcomes if outcome.status)
        assert_reported(failed, "races in .* by another thread, with no barrier")


@pytest.mark.parametrize(
    ("old", "new", "occurrence", "words"),
    [
        ("await_copies();", "", 0, "meets a copy that its thread has not waited for"),
        ("await_copies();", "", 1, "meets a copy that its thread has not waited for"),
        ("nth < groups;", "nth + gridDim.x < groups;", 0, "ended with a copy"),
        ("offsets.pairs, 2)", "offsets.pairs + 1, 2)", 0, "is not aligned"),
    ],
)
def test_a_faulty_asynchronous_copy(old, new, occurrence, words, mutant):
    program = mutant("sp/cuda/variants/prefetching.cu", old, new, occurrence)
    assert_reported(run(program, "--variant", "prefetching", "--steps", 1), words)


def test_a_race_between_blocks_that_changes_no_result_here(mutant):
    program = mutant("sp/cuda/matrix_lines.cu", "job.scratch + slot + own", "job.scratch + own")
    outcome = run(program, "--transpose", "none", "--steps", 1)
    assert_reported(outcome, "races in device memory .* by another block")
    command = re.search(r"addr2line .* 0x\w+", outcome.err)[0].replace("PROGRAM", str(program))
    assert "sp/cuda/matrix_lines.cu" in run(*command.split(), record=False).out


def test_an_access_past_shared_memory(mutant):
    program = mutant("sp/cuda/copy.cu", "* T::NUMBERS", "* T::ROW")
    outcome = run(program, "--transpose", "tiled", "--steps", 1)
    assert_reported(outcome, "is outside shared and device memory")


def test_a_missing_wait_gives_a_wrong_answer(mutant):
    program = mutant("sp/solver/messages.c", "solver->backend.runtime->finish();", "{}")
    case = OFF_CLASS["two-steps"]
    for buffers in ("--stage-buffers", "--direct-buffers"):
        arguments = [*problem(case), buffers]
        run(binary("emulated"), *arguments, ranks=2, EMULATED_CUDA_AWARE=1).assert_norms(case)
        outcome = run(program, *arguments, ranks=2, EMULATED_CUDA_AWARE=1)
        assert outcome.status == 1 and outcome.summary("Verification") == "UNSUCCESSFUL"


def test_the_host_cannot_read_device_memory_even_if_mpi_can(mutant):
    program = mutant("verify/check.c", ": copy, piece,", ": solver->state, piece,")
    outcome = run(program, "--check", "--steps", 1, EMULATED_CUDA_AWARE=1)
    assert_reported(outcome, "the host touched device memory")


def test_only_a_cuda_aware_mpi_takes_device_memory():
    outcome = run(binary("emulated"), "--direct-buffers", "--steps", 1, ranks=2)
    assert_reported(outcome, "MPI was given device memory")


@pytest.mark.parametrize("event", ["stream, may_start", "nullptr, has_finished"])
def test_nccl_s_stream_must_be_tied_at_both_ends(event, mutant):
    program = mutant("sp/cuda/nccl.cu", f"CHECK(cudaStreamWaitEvent({event}, 0));", "")
    arguments = [*problem(OFF_CLASS["two-steps"]), "--messages", "nccl"]
    outcome = run(program, *arguments, ranks=2, EMULATED_GPUS=2)
    assert "UNSUCCESSFUL" in outcome.out or "changed while it was under way" in outcome.err
