"""`make test-quick`: the build that `make run` makes, as a user would run it."""

import csv
import shutil
import subprocess

import pytest
from programs import (
    CLASSES,
    ENVIRONMENT,
    EXCHANGES,
    OFF_CLASS,
    ROOT,
    assert_checked,
    binary,
    problem,
    run,
)

STRATEGIES = ["fused", "none", "naive", "tiled", "chained", "blocked", "tiled,none,none"]
STUDY = """
repetitions = 1
timer_runs = 6
[matrix]
grids = [10, 12]
steps = 3
threads = [1]
strategies = ["none", "tiled"]
"""


def test_class_s_has_nasas_norms():
    outcome = run(binary("default"))
    outcome.assert_norms(CLASSES["S"], 1e-8)
    assert outcome.summary("Verification") == "SUCCESSFUL"


@pytest.mark.parametrize("layout", ["structs", "planar"])
@pytest.mark.parametrize("name", STRATEGIES)
def test_each_strategy_solves_a_grid_that_is_no_cube(name, layout):
    case = OFF_CLASS["two-steps"]
    options = ["--transpose", name, "--layout", layout, "--check", *problem(case)]
    run(binary("default"), *options).assert_norms(case)


@pytest.fixture(scope="module")
def open_mpi():
    library = run(binary("default"), "--dry-run").record["machine"]["mpi"] or ""
    if not library.startswith("Open MPI") or not shutil.which("mpirun"):
        pytest.skip("this test starts its ranks with Open MPI")


# The larger grid has enough batches for the pipeline to use its slots again.
@pytest.mark.parametrize("grid", ["13x8x10", "66x66x26"])
@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_rank_between_two_others_agrees_with_the_reference(exchange, grid, open_mpi):
    options = ["--backend", "cpu", "--exchange", exchange, "--ranks", "1x3", "--check"]
    options += ["--grid", grid, "--steps", 1, "--dt", 0.001]
    assert_checked(run(binary("default"), *options, ranks=3, OMP_NUM_THREADS=1))


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_four_ranks_give_the_same_norms(exchange, open_mpi):
    case = OFF_CLASS["one-step"]
    options = ["--backend", "cpu", "--exchange", exchange, "--ranks", "2x2", *problem(case)]
    run(binary("default"), *options, ranks=4).assert_norms(case)


def test_a_study_gives_a_break_even_for_each_direction(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    bindir = binary("default").parent
    for words in (["run", "study.toml", "--out", "out", "--bindir", bindir], ["report", "out"]):
        # Beside other tests, only some runs would find a free core to bind to.
        unbound = ENVIRONMENT | {"OMP_PROC_BIND": "false"}
        subprocess.run([ROOT / "bin/sp-study", *words], cwd=tmp_path, env=unbound, check=True)
    with (tmp_path / "out/report/break-even.csv").open() as file:
        assert [row["direction"] for row in csv.DictReader(file)] == 2 * ["x", "y", "z"]
    assert list(tmp_path.glob("out/report/figures/break-even*.png"))
