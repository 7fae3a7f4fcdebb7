"""The planar layout, under every strategy that shares the one solver."""

import random

import pytest
from programs import EXCHANGES, IS_X86, OFF_CLASS, assert_checked, binary, problem, run

STRATEGIES = ["none", "naive", "tiled", "chained", "blas", "tiled,none,none", "blas,naive,tiled"]
PLANAR = ["--layout", "planar"]
both_backends = pytest.mark.parametrize("backend", ["cpu", "cuda"])


@both_backends
@pytest.mark.parametrize("name", STRATEGIES)
def test_it_matches_the_reference_solver(backend, name):
    chance = random.Random(backend + name)
    for _ in range(3):
        grid = "x".join(str(chance.randint(6, longest)) for longest in (36, 19, 12))
        options = ["--backend", backend, "--grid", grid, "--steps", 2, "--dt", 0.001, "--tile", 8]
        outcome = run(binary("emulated"), "--transpose", name, *PLANAR, *options, "--check")
        assert_checked(outcome)
        assert outcome.record["layout"] == "planar"


@pytest.mark.parametrize("isa", ["baseline", "auto"] + ["avx2"] * IS_X86)
@pytest.mark.parametrize("name", ["none", "tiled", "blas"])
def test_the_optimised_kernels_on_a_grid_whose_copies_are_streamed(name, isa):
    case = OFF_CLASS["near-64"]
    options = ["--backend", "cpu", "--transpose", name, "--isa", isa, *problem(case)]
    run(binary("harness"), *options, *PLANAR, OMP_NUM_THREADS=2).assert_norms(case)


@both_backends
@pytest.mark.parametrize("exchange", EXCHANGES)
def test_it_runs_on_ranks(backend, exchange):
    case = OFF_CLASS["one-step"]
    options = ["--backend", backend, "--exchange", exchange, "--ranks", "2x2", *problem(case)]
    run(binary("emulated"), "--transpose", "tiled", *PLANAR, *options, ranks=4).assert_norms(case)


def test_it_changes_the_memory_and_not_the_phases():
    structs, planar = (
        run(binary("bare"), "--dry-run", "--transpose", "tiled", "--layout", layout).record
        for layout in ("structs", "planar")
    )
    assert structs["step_phases"] == planar["step_phases"]
    assert structs["memory_bytes"] != planar["memory_bytes"]


def test_the_report_says_which_layout_ran():
    shared = run(binary("bare"), "--transpose", "none", *PLANAR).out
    assert "Layout:     planar" in shared and "arrays of structs" not in shared
    assert "Layout:     planar" in run(binary("bare"), *PLANAR).out
    assert "Layout:     bundles\n" in run(binary("bare"), "--isa", "baseline").out
    on_gpu = run(binary("bare"), "--backend", "cuda", "--dry-run", *PLANAR)
    assert "Layout:     planar" in on_gpu.out and on_gpu.record["layout"] == "planar"
    run(binary("bare"), "--layout", "soa").assert_refused(2, "structs, planar")
