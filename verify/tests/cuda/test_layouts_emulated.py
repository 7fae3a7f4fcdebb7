"""Structs and planar on the GPU, under the emulator's checks of races, bounds and order."""

import csv
import random

import pytest
from cuda_cases import LAYOUTS, SIZED_GROUPS, path_of, thin_arguments
from programs import CLASSES, EXCHANGES, OFF_CLASS, assert_checked, binary, problem, run

each_layout = pytest.mark.parametrize("layout", LAYOUTS)
each_build = pytest.mark.parametrize(
    ("build", "backend", "letter"),
    [("emulated", "cuda", "S"), ("single", "cuda", "S"), ("emulated-hip", "hip", "A")],
)
H100 = {"EMULATED_MULTIPROCESSORS": 132}


@each_build
@each_layout
@pytest.mark.parametrize("name", ["fused", "none"])
def test_random_grids(build, backend, letter, layout, name):
    """Their rows end anywhere in a segment, and their lines anywhere in a warp."""
    chance = random.Random(build + layout + name)
    for reverse, longest in enumerate([(40, 9, 9), (13, 37, 8), (21, 8, 13)]):
        grid = "x".join(str(chance.randint(6, side)) for side in longest)
        outcome = run(
            binary(build, letter),
            *("--backend", backend, "--transpose", name, "--layout", layout, "--grid", grid),
            *("--steps", 1, "--dt", 0.001, "--check"),
            EMULATED_REVERSE=reverse % 2,
        )
        assert_checked(outcome)
        assert outcome.record["layout"] == layout
        assert outcome.record["kernels"].count("on chip") == (3 if name == "fused" else 0)


@each_layout
@pytest.mark.parametrize(
    ("build", "backend", "letter"),
    [
        *(("emulated", "cuda", letter) for letter in "SBCD"),
        ("single", "cuda", "S"),
        ("emulated-hip", "hip", "B"),
    ],
)
def test_the_class_s_own_kernels(build, backend, letter, layout):
    for axis in range(3):
        arguments = [*thin_arguments(letter, axis, steps=1, backend=backend), "--layout", layout]
        outcome = run(binary(build, letter), *arguments, EMULATED_REVERSE=axis % 2)
        assert_checked(outcome)
        assert "chunks" in path_of(outcome, axis)


@each_layout
@pytest.mark.parametrize(("letter", "length", "kib", "tile", "axes"), SIZED_GROUPS[:-2])
def test_sized_groups(letter, length, kib, tile, axes, layout):
    for axis in map("xyz".index, axes[:2]):
        arguments = [*thin_arguments(letter, axis, length, steps=1), "--layout", layout]
        outcome = run(
            binary("emulated"), *arguments, EMULATED_SHARED_BYTES=kib << 10, EMULATED_REVERSE=axis
        )
        assert_checked(outcome)
        assert f"tiles of {tile} rows" in path_of(outcome, axis)


@each_layout
def test_lines_that_shared_memory_cannot_hold(layout):
    arguments = [*thin_arguments("S", 0), "--layout", layout]
    outcome = run(binary("emulated"), *arguments, EMULATED_SHARED_BYTES=1)
    assert_checked(outcome)
    assert outcome.record["kernels"].count("general path") == 3


@each_layout
@pytest.mark.parametrize("exchange", EXCHANGES)
def test_ranks(layout, exchange):
    case = OFF_CLASS["one-step"]
    options = ["--backend", "cuda", "--exchange", exchange, "--ranks", "2x2", "--layout", layout]
    outcome = run(binary("emulated"), *options, *problem(case), ranks=4)
    outcome.assert_norms(case)
    assert outcome.record["kernels"].count("on chip") == (3 if exchange == "interface" else 1)


def test_a_variant_does_not_replace_the_layout_that_was_asked_for():
    options = ["--backend", "cuda", "--dry-run", "--layout", "structs"]
    plan = run(binary("bare"), *options, "--variant", "paired")
    assert (plan.record["layout"], plan.record["variant"]) == ("structs", "plain")
    assert "paired does not apply" in plan.out
    tuning = run(binary("bare"), *options, "--tune").record["tuning"]
    assert [candidate["variant"] for candidate in tuning["candidates"]] == ["plain"]


def test_each_matrix_of_each_line_has_a_thread(tmp_path):
    table = tmp_path / "launches"
    arguments = ["--backend", "cuda", "--transpose", "none", "--grid", "34x34x6", "--steps", 1]
    for multiprocessors, threads in ((132, 3 * 32 * 32), (1, 3 * 160), (4, 3 * 512)):
        outcome = run(
            binary("emulated"),
            *(*arguments, "--dt", 0.001, "--check"),
            EMULATED_TRAFFIC=table,
            EMULATED_MULTIPROCESSORS=multiprocessors,
        )
        assert_checked(outcome)
        launches = csv.DictReader(table.read_text().splitlines())
        (launch,) = (row for row in launches if row["phase"] == "z-solve")
        assert int(launch["blocks"]) * int(launch["threads"]) == threads


def test_a_run_with_too_few_threads_says_so():
    arguments = ["--backend", "cuda", "--transpose", "tiled", "--grid", "12x12x13", "--steps", 1]
    starved = run(binary("emulated"), *arguments, **H100)
    assert "132 multiprocessors: the z solve has 300, and needs about 33792" in starved.out
    assert starved.record["too_few_threads"]
    assert [path["threads"] for path in starved.record["paths"]] == [330, 330, 300]
    filled = run(binary("emulated"), *arguments, EMULATED_MULTIPROCESSORS=1)
    assert "too few threads" not in filled.out and not filled.record["too_few_threads"]
    assert not run(binary("bare")).record["too_few_threads"]


@pytest.mark.parametrize(
    ("name", "letter", "advice"),
    [
        ("tiled", "B", "class"),
        ("tiled", "C", None),
        ("blocked", "C", "--block"),
        ("fused", "S", "class"),
        ("fused", "A", None),
    ],
)
def test_a_plan_says_what_would_fill_the_gpu(name, letter, advice):
    options = ["--backend", "cuda", "--dry-run", "--transpose", name, *problem(CLASSES[letter])]
    plan = run(binary("bare"), *options)
    assert plan.record["too_few_threads"] == bool(advice)
    assert f"a larger {advice} would" in plan.out if advice else "too few" not in plan.out


@pytest.mark.parametrize(
    "options",
    [
        ["--transpose", "tiled"],
        ["--transpose", "fused", "--layout", "structs"],
        ["--exchange", "pipeline", "--ranks", "1x2"],
        ["--exchange", "alltoall", "--ranks", "1x2"],
    ],
)
def test_a_solve_in_device_memory_is_credited_with_what_it_moves(options, tmp_path):
    """The emulator counts the accesses, and knows nothing of the ledger."""
    ranks = 2 if "--ranks" in options else None
    own_table = ["sh", "-c", 'EMULATED_TRAFFIC=$0/${OMPI_COMM_WORLD_RANK:-0} exec "$@"', tmp_path]
    outcome = run(
        binary("emulated"),
        *("--backend", "cuda", "--grid", "10x10x66", "--steps", 1, "--dt", 0.001, "--timers"),
        *options,
        ranks=ranks,
        before=own_table,
        EMULATED_SHARED_BYTES=1,
    )
    tables = [csv.DictReader(path.read_text().splitlines()) for path in tmp_path.iterdir()]
    launches = [launch for table in tables for launch in table]
    solves = [
        phase
        for phase in outcome.record["phases"]
        if phase["name"].endswith(("solve", "eliminate", "substitute", "+update"))
    ]
    assert len(solves) >= 2
    for phase in solves:
        moved = sum(int(row["moved_bytes"]) for row in launches if row["phase"] == phase["name"])
        assert 0.98 * moved <= phase["bytes"] <= moved, phase["name"]
