"""The real .cu sources, run on the CPU, with the emulator's checks of races, bounds and order."""

import csv
import itertools
import math
import re

import pytest
from cuda_cases import GROUP_CLASSES, SIZED_GROUPS, SMALL_CASES, path_of, thin_arguments
from programs import CLASSES, OFF_CLASS, assert_checked, binary, problem, run

both_orders = pytest.mark.parametrize("reverse", [0, 1])
QUICK = ["--grid", 8, "--steps", 1]
NO_GROUP = {"EMULATED_SHARED_BYTES": 1}
OWN_TABLE = ["sh", "-c", 'EMULATED_TRAFFIC=$0/$OMPI_COMM_WORLD_RANK exec "$@"']


def run_cuda(*arguments, **environment):
    return run(binary("emulated"), "--backend", "cuda", *arguments, **environment)


def assert_same_norms(outcome, other):
    assert outcome.status == other.status == 0, outcome.err + other.err
    for kind, norms in other.record["norms"].items():
        assert outcome.record["norms"][kind] == pytest.approx(norms, rel=1e-11)


@both_orders
def test_off_class_cases(strategy, reverse):
    for name, tile in zip(SMALL_CASES, (32, 16, 8), strict=True):
        arguments = ["--transpose", strategy, "--tile", tile, *problem(OFF_CLASS[name])]
        run_cuda(*arguments, EMULATED_REVERSE=reverse).assert_norms(OFF_CLASS[name])


def test_several_tiles_and_lines_a_thread(strategy):
    assert_checked(
        run_cuda(
            "--transpose", strategy, "--grid", "37x35x6", "--steps", 1, "--dt", 0.001, "--check"
        )
    )


@both_orders
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("letter", GROUP_CLASSES)
def test_each_class_s_own_kernels(letter, axis, reverse):
    outcome = run(
        binary("emulated", letter), *thin_arguments(letter, axis), EMULATED_REVERSE=reverse
    )
    assert_checked(outcome)
    assert re.search(r"on chip, \d+ chunks", path_of(outcome, axis))


@pytest.mark.parametrize(
    ("length", "path"), [(34, "8 chunks of 4 rows"), (35, "tiles of 16 x 40 rows")]
)
def test_the_longest_line_of_the_class_s_tile(length, path):
    outcome = run(binary("emulated"), *thin_arguments("W", 1, length))
    assert_checked(outcome)
    assert path in path_of(outcome, 1)


@pytest.mark.parametrize(
    ("letter", "length", "kib", "tile", "axis"),
    [(*case, "xyz".index(axis)) for *case, axes in SIZED_GROUPS for axis in axes],
)
def test_tiles_sized_at_run_time(letter, length, kib, tile, axis):
    """They are the same in every class's binary."""
    outcome = run(
        binary("emulated"),
        *thin_arguments(letter, axis, length, steps=1),
        EMULATED_SHARED_BYTES=kib << 10,
        EMULATED_REVERSE=(length + axis) % 2,
    )
    assert_checked(outcome)
    assert f"on chip, tiles of {tile} rows" in path_of(outcome, axis)


@pytest.mark.parametrize("axis", range(3))
def test_lines_that_shared_memory_cannot_hold_take_the_general_path(axis):
    arguments = thin_arguments("B", axis, steps=1)
    outcome = run(binary("emulated"), *arguments, EMULATED_SHARED_BYTES=7 << 10)
    assert_checked(outcome)
    assert "general path" in path_of(outcome, axis)


@pytest.mark.parametrize(
    ("letter", "ranks"), [("C", "2x4"), ("D", "3x5"), ("E", "2x4"), ("E", "1x1"), ("F", "1x1")]
)
def test_a_plan_names_the_path_of_every_direction(letter, ranks):
    arguments = [*problem(CLASSES[letter]), "--backend", "cuda", "--ranks", ranks, "--dry-run"]
    plan = run(binary("bare"), *arguments).record
    assert plan["kernels"].count("(on chip") == 3
    if (letter, ranks) == ("E", "1x1"):
        assert plan["memory_bytes"] < 131e9
    elif ranks != "1x1":
        pencils = run(binary("bare"), *arguments, "--exchange", "alltoall").record
        assert pencils["kernels"].count("alltoall (general path)") == 2


@pytest.mark.parametrize(
    ("grid", "ranks", "shared_bytes", "paths"),
    [
        ("7x9x8", "3x2", 99 << 10, {"on chip"}),  # pieces of two and three rows
        ("7x66x6", "3x1", 99 << 10, {"on chip"}),  # a last chunk of one row, or of two
        ("6x7x184", "1x3", 99 << 10, {"on chip"}),  # seven chunks, and six full ones
        ("6x7x184", "1x3", 5000, {"general path"}),  # but on chip in the last rank
        ("7x24x25", "2x2", 1, {"general path"}),
    ],
)
def test_cut_directions(grid, ranks, shared_bytes, paths):
    arguments = ["--grid", grid, "--steps", 2, "--dt", 0.001]
    counts = [int(count) for count in ranks.split("x")]
    outcome = run_cuda(
        *arguments,
        *("--ranks", ranks),
        ranks=math.prod(counts),
        EMULATED_SHARED_BYTES=shared_bytes,
        EMULATED_REVERSE=counts[0] % 2,
    )
    assert_same_norms(outcome, run(binary("emulated"), "--backend", "cpu", *arguments))
    assert set(re.findall(r"interface \((.*?)\)", outcome.record["kernels"])) == paths


def test_a_cut_direction_reads_its_piece_only_twice(tmp_path):
    lines, rows = 4 * 4, 20
    arguments = ["--grid", f"6x6x{3 * rows + 2}", "--steps", 1, "--dt", 0.001, "--ranks", "1x3"]
    assert run_cuda(*arguments, ranks=3, before=[*OWN_TABLE, tmp_path]).status == 0
    launches = csv.DictReader((tmp_path / "1").read_text().splitlines())
    moved = sum(
        int(row["distinct_bytes"]) for row in launches if row["phase"] in ("z-condense", "z+update")
    )
    # Each end adds a relation and its own unknowns, and a point of the halo to both passes.
    assert moved == 8 * lines * (25 * rows + 2 * (34 + 10 + 2 * 5))


def test_thread_order_changes_no_bit():
    forward, reverse = (run_cuda(*QUICK, EMULATED_REVERSE=n).record["norms"] for n in (0, 1))
    assert forward == reverse


def test_every_phase_is_a_range_with_one_kernel_and_no_wait(strategy, tmp_path):
    trace = tmp_path / "trace"
    arguments = ["--transpose", strategy, "--grid", 8, "--steps", 2]
    outcome = run_cuda(*arguments, "--timers", EMULATED_TRACE=trace)
    declared = [phase["name"] for phase in run_cuda(*arguments, "--dry-run").record["step_phases"]]
    # The library takes the right-hand side and each of the three coefficients as a matrix.
    launches = {name: 4 if strategy == "blas" and name.endswith("-in") else 1 for name in declared}
    phases = [(f"push {name}", *["launch"] * launches[name], "pop") for name in declared * 2]
    expected = [line for phase in phases for line in phase]
    lines = [line.strip() for line in trace.read_text().splitlines()]
    start = lines.index(expected[0])
    assert lines[start - 1 : start + len(expected) + 1] == ["wait", *expected, "wait"]
    assert [phase["name"] for phase in outcome.record["phases"]] == declared


def test_the_device_is_synchronised_at_both_ends_without_timers(tmp_path):
    run_cuda(*QUICK, EMULATED_TRACE=tmp_path / "trace")
    kinds = [line.split()[0] for line in (tmp_path / "trace").read_text().splitlines()]
    start = kinds.index("push")
    assert kinds[start - 1 : start + 10] == ["wait", *["push", "launch", "pop"] * 3, "wait"]


def test_every_launch_is_checked():
    for launch in itertools.count(1):
        outcome = run_cuda(*QUICK, EMULATED_FAILING_LAUNCH=launch)
        if outcome.status == 0:
            break
        assert outcome.status == 3 and "launch failure" in outcome.err
        assert outcome.record is None and "Mop/s" not in outcome.out
    assert launch > 4  # the set-up, the warm-up, the step and the norms each launch a kernel


def test_auto_takes_a_gpu_and_says_why():
    with_gpu = run(binary("emulated"), *QUICK)
    assert "Back end:   cuda (auto: found a GPU)" in with_gpu.out
    assert with_gpu.record["machine"]["gpu"]["compute_capability"] == "8.9"
    without = run(binary("emulated"), *QUICK, EMULATED_GPUS=0)
    assert "Back end:   cpu (auto: no usable GPU: no CUDA-capable device" in without.out


def test_refusals():
    run_cuda(EMULATED_GPUS=0).assert_refused(3, "--backend cuda", "no usable GPU")
    run_cuda(EMULATED_NO_IMAGE=1).assert_refused(3, "'90'", "sm_89", "make sp CLASS=S CUDA_ARCH=89")
    run_cuda("--grid", 100, EMULATED_FREE_BYTES=10**8).assert_refused(
        3, "on GPU 0", "100 MB is available"
    )
    run_cuda("--transpose", "tiled", "--tile", 64).assert_refused(2, "'64'", "8, 16, 32 ")


def line_solver_blocks(table, phase):
    launches = csv.DictReader(table.read_text().splitlines())
    return [
        int(row["blocks"]) for row in launches if (row["phase"], row["threads"]) == (phase, "64")
    ]


@pytest.mark.parametrize(("multiprocessors", "blocks"), [(132, 68 * 68 // 64 + 1), (2, 15)])
def test_the_general_path_takes_all_the_lines_that_the_gpu_holds(multiprocessors, blocks, tmp_path):
    table = tmp_path / "launches"
    arguments = ["--grid", "70x70x6", "--steps", 1, "--dt", 0.001, "--check"]
    assert_checked(
        run_cuda(
            *arguments, EMULATED_TRAFFIC=table, EMULATED_MULTIPROCESSORS=multiprocessors, **NO_GROUP
        )
    )
    assert line_solver_blocks(table, "z+update") == [blocks]


def test_between_ranks_the_general_path_solves_x_in_one_launch(tmp_path):
    arguments = ["--grid", "40x20x20", "--steps", 1, "--dt", 0.001]
    outcome = run_cuda(
        *arguments, "--ranks", "2x2", ranks=4, before=[*OWN_TABLE, tmp_path], **NO_GROUP
    )
    assert "general" in path_of(outcome, 0)
    assert_same_norms(outcome, run_cuda(*arguments))
    for rank in range(4):
        assert line_solver_blocks(tmp_path / str(rank), "rhs+x") == [2]  # for 9 x 9 lines
