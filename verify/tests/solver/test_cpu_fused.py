"""`fused` on the CPU: each resident layout, a plane at a time and in slabs."""

import random

import pytest
from programs import EXCHANGES, IS_X86, OFF_CLASS, assert_checked, binary, caches, problem, run

LAYOUTS = [[], ["--layout", "structs"], ["--layout", "planar"]]
KIBIBYTES = {"planes": 999_999, "slabs": 1}
# The sanitized builds make their widest kernels from baseline code.
ISAS = ["baseline"] + ["avx2", "avx512"] * IS_X86
each_layout = pytest.mark.parametrize("layout", LAYOUTS, ids=["fastest", "structs", "planar"])


def y_path(outcome):
    return outcome.record["paths"][1]["path"]


@pytest.fixture
def run_in(pretend):
    def run_path(path, build, *arguments, **environment):
        machine = pretend(caches(KIBIBYTES[path]))
        outcome = run(binary(build), "--backend", "cpu", *arguments, **machine, **environment)
        assert outcome.record and y_path(outcome) == path, outcome.out + outcome.err
        return outcome

    return run_path


@each_layout
@pytest.mark.parametrize("path", KIBIBYTES)
@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize("build", ["emulated", "single"])
def test_random_grids_match_the_reference_solver(run_in, build, isa, path, layout):
    chance = random.Random(f"{build} {isa} {path} {layout}")
    for threads, planes in [(1, chance.randint(4, 7)), (2, chance.randint(16, 19))]:
        grid = f"{chance.randint(6, 37)}x{chance.randint(6, 21)}x{planes + 2}"
        options = ["--isa", isa, "--grid", grid, "--steps", 2, "--dt", 0.001, "--check", *layout]
        assert_checked(run_in(path, build, *options, OMP_NUM_THREADS=threads))


@each_layout
@pytest.mark.parametrize("isa", ["baseline", "auto"])
def test_neither_the_cache_nor_the_threads_change_a_bit_of_streamed_results(run_in, isa, layout):
    """Three threads share two of the planes, and take each other's."""
    case = OFF_CLASS["near-64"]
    outcomes = [
        run_in(path, "product", "--isa", isa, *problem(case), *layout, OMP_NUM_THREADS=threads)
        for path in KIBIBYTES
        for threads in (1, 3)
    ]
    outcomes[0].assert_norms(case)
    assert all(outcome.record["norms"] == outcomes[0].record["norms"] for outcome in outcomes)


@pytest.mark.parametrize("layout", ["structs", "planar"])
@pytest.mark.parametrize("exchange", EXCHANGES)
@pytest.mark.parametrize("ranks", ["1x3", "2x2"])
def test_each_layout_runs_on_ranks(ranks, exchange, layout):
    options = ["--backend", "cpu", "--exchange", exchange, "--ranks", ranks, "--layout", layout]
    options += ["--grid", "15x13x23", "--steps", 2, "--dt", 0.001, "--check"]
    assert_checked(run(binary("emulated"), *options, ranks=3 if ranks == "1x3" else 4))


@pytest.mark.parametrize(
    ("side", "threads", "mebibytes", "shared_by", "path"),
    [
        (102, 2, 8, "0-1", "planes"),
        (162, 2, 8, "0-1", "slabs"),
        (162, 2, 32, "0-63", "planes"),  # the other CPUs are idle
        (102, 10, 16, "0-3", "planes"),
        (102, 10, 16, "0-7", "slabs"),
        (162, 16, 1024, "0-15", "slabs"),  # the eliminated rows would take too much memory
        (64, 48, 1024, "0-47", "slabs"),  # most planes are shared
    ],
)
def test_the_threads_share_of_the_cache_decides(pretend, side, threads, mebibytes, shared_by, path):
    machine = pretend(caches(1024 * mebibytes, shared_by))
    plan = run(binary("bare"), "--dry-run", "--grid", side, OMP_NUM_THREADS=threads, **machine)
    assert y_path(plan) == path
    assert f"y: fused ({'a plane at a time' if path == 'planes' else 'in slabs'})" in plan.out


@each_layout
@pytest.mark.parametrize(("threads", "most"), [(1, 129), (4, 130), (16, 129), (128, 139)])
def test_class_c_needs_little_more_than_its_three_fields(pretend, threads, most, layout):
    machine = pretend(caches(9_999_999))
    options = ["--dry-run", "--grid", 162, *layout]
    plan = run(binary("bare"), *options, OMP_NUM_THREADS=threads, **machine).record
    assert 120 < plan["memory_bytes"] / 162**3 < most + (3 if "planar" in layout else 2)


def test_the_widest_vectors_take_structs_and_the_others_bundles():
    layouts = {
        isa: run(binary("emulated"), "--backend", "cpu", "--isa", isa, "--dry-run").record["layout"]
        for isa in ISAS
    }
    assert layouts == {isa: "structs" if isa == "avx512" else "bundles" for isa in ISAS}
