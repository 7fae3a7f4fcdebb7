"""The operations of each phase, and the arithmetic peak."""

import re
import subprocess

import pytest
from programs import ROOT, binary, caches, run

from sp_study.analyse.roofline import Roof
from sp_study.analyse.stats import estimate

GRID, POINTS, Z_LINES = "9x10x18", 7 * 8 * 16, 7 * 8


def planned(*arguments, **environment):
    plan = run(binary("bare"), "--dry-run", "--grid", GRID, *arguments, **environment).record
    return {phase["name"]: phase["flops"] for phase in plan["step_phases"] if phase["flops"]}


def test_the_stated_counts_are_those_of_the_formulas(tmp_path):
    counter = ["-std=c++17", "-x", "c++", "verify/tests/harness/count_flops.cu", "-x", "none"]
    constants, program = tmp_path / "constants.o", tmp_path / "count"
    for command in (
        ["cc", "-I.", "-c", "sp/problem/constants.c", "-o", constants],
        ["c++", "-I.", *counter, constants, "-o", program],
    ):
        subprocess.run(command, cwd=ROOT, check=True)
    lines = subprocess.check_output([program], text=True).splitlines()
    counted = {name.removesuffix("_FLOPS"): int(count) for name, count in map(str.split, lines)}
    header = (ROOT / "sp/formulas/flops.h").read_text()
    assert counted == {name: int(n) for name, n in re.findall(r"(\w+)_FLOPS = (\d+)", header)}
    # By hand: each of three matrices takes 8 to factor, and each of five waves takes 4. The two
    # sound waves' matrices take 2 more each, the diagonal takes 2, and the split into waves 2.
    assert counted["ELIMINATION"] == 3 * 8 + 5 * 4 + 2 * 2 + 2 + 2


def step_flops(*arguments, **environment):
    return sum(planned(*arguments, **environment).values())


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_common_solver_does_the_same_work_with_or_without_copies(backend):
    control = planned("--backend", backend, "--transpose", "none")
    for strategy in ("tiled", "chained", "blocked"):
        assert planned("--backend", backend, "--transpose", strategy) == control
    assert control["x-solve"] == control["y-solve"] == control["z-solve"]
    # By hand, a row takes 7 to form, 52 to eliminate and 24 to substitute.
    assert control["x-solve"] == 83 * POINTS
    twice_the_points = planned("--backend", backend, "--transpose", "none", "--grid", "16x10x18")
    assert twice_the_points == {name: 2 * flops for name, flops in control.items()}


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_fused_is_credited_with_about_the_work_of_the_common_solver(backend):
    control = step_flops("--backend", backend, "--transpose", "none")
    assert control <= step_flops("--backend", backend) < 1.05 * control


def test_fused_derives_less_when_the_cache_can_keep_its_coefficients(pretend):
    small, large = (
        planned("--backend", "cpu", OMP_NUM_THREADS=1, **pretend(caches(kibibytes)))
        for kibibytes in (1, 9999)
    )
    assert small == large | {"rhs+x+y": large["rhs+x+y"] + 13 * POINTS}


@pytest.mark.parametrize(
    ("options", "a_point"),
    [
        ("--backend cpu --transpose none", {"rhs": 291, "update": 42}),
        ("--backend cuda --transpose none", {"rhs": 339, "update": 42}),
        ("--backend cpu", {"rhs+x+y": 457, "z+update": 128}),
        ("--backend cuda", {"rhs+x": 422}),
    ],
)
def test_the_operations_behind_the_published_rates(pretend, options, a_point):
    flops = planned(*options.split(), OMP_NUM_THREADS=1, **pretend(caches(9999)))
    assert {name: flops[name] / POINTS for name in a_point} == a_point


def on_ranks(exchange, ranks):
    return planned("--backend", "cpu", "--exchange", exchange, "--ranks", f"1x{ranks}")


def test_a_long_pipeline_eliminates_each_row_twice():
    short, long = (on_ranks("pipeline", ranks) for ranks in (2, 4))
    whole_solve = planned("--backend", "cpu")["z+update"]
    assert whole_solve < short["z-eliminate"] + short["z-substitute"] < 1.25 * whole_solve
    again = sum(long.values()) - sum(short.values())
    assert again == 72 * POINTS
    assert short["z-eliminate"] + short["z-substitute"] == 128 * POINTS + 360 * Z_LINES


def test_the_interface_exchange_pays_for_each_cut():
    two, four = (on_ranks("interface", ranks) for ranks in (2, 4))
    assert four["z-interface"] == 3 * two["z-interface"] == 3 * 416 * Z_LINES
    assert four["z-condense"] == 132 * POINTS + 204 * Z_LINES
    # The pieces at the ends of a line are condensed towards one cut, and the others towards two.
    assert 1.5 * two["z-condense"] <= four["z-condense"] < 2 * two["z-condense"]


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_a_run_has_the_flops_of_all_steps_and_ranks_and_names_each_roof(backend):
    options = ["--backend", backend, "--grid", GRID, "--transpose", "tiled", "--ranks", "1x2"]
    outcome = run(binary("emulated"), *options, "--steps", 3, "--repeat", 2, "--timers", ranks=2)
    phases = [phase for phase in outcome.record["phases"] if phase["flops"]]
    one_step = planned(*options)
    assert {p["name"]: p["flops"] / 3 for p in phases} == one_step
    peak = outcome.record["peak_gflop_per_s"]
    for phase in phases:
        row = re.search(rf"^   {re.escape(phase['name'])} .* (\S+)%   (\w+)$", outcome.out, re.M)
        # A study's report, which works from the record, must say what the program printed.
        roof = Roof(
            *(phase[key] for key in ("name", "flops", "bytes")),
            estimate([phase["seconds"]]),
            phase["copy_gb_per_s"],
            peak,
        )
        assert float(row[1]) == pytest.approx(100 * roof.share, abs=0.06, rel=1e-4)
        assert row[2] == roof.name


def test_the_peak_is_measured_only_with_timers():
    assert run(binary("bare")).record["peak_gflop_per_s"] is None
