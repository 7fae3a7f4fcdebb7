"""The operations of each phase, and the arithmetic peak."""

import functools
import re
import subprocess

import pytest
from programs import ROOT, binary, caches, run

GRID, POINTS, Z_LINES = "9x10x18", 7 * 8 * 16, 7 * 8
CPU_STENCIL = "RIGHT_SIDE_KEPT DERIVED DERIVED"


@functools.cache
def stated():
    header = (ROOT / "sp/formulas/flops.h").read_text()
    return {name: int(count) for name, count in re.findall(r"(\w+)_FLOPS = (\d+)", header)}


def total(names):
    return sum(stated()[name] for name in names.split())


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
    assert counted == stated()
    # By hand: each of three matrices takes 8 to factor, and each of five waves takes 4. The two
    # sound waves' matrices take 2 more each, the diagonal takes 2, and the split into waves 2.
    assert counted["ELIMINATION"] == 3 * 8 + 5 * 4 + 2 * 2 + 2 + 2


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("name", ["none", "chained"])
def test_the_common_solver_does_the_same_work_with_or_without_copies(backend, name):
    solve = POINTS * total("COLUMN ELIMINATION SUBSTITUTION")
    stencil = CPU_STENCIL if backend == "cpu" else "RIGHT_SIDE"
    assert planned("--backend", backend, "--transpose", name) == {
        "rhs": POINTS * total(f"{stencil} SOUND_SPEED"),
        **dict.fromkeys(["x-solve", "y-solve", "z-solve"], solve),
        "update": POINTS * total("UPDATE"),
    }


@pytest.mark.parametrize(("kibibytes", "for_y"), [(1, "COEFFICIENTS"), (9999, "")])
def test_fused_derives_its_coefficients_and_keeps_what_it_can(pretend, kibibytes, for_y):
    solve = total("COLUMN ELIMINATION SUBSTITUTION")
    assert planned("--backend", "cpu", OMP_NUM_THREADS=1, **pretend(caches(kibibytes))) == {
        "rhs+x+y": POINTS * (total(f"{CPU_STENCIL} SOUND_SPEED {for_y}") + 2 * solve),
        "z+update": POINTS * (total("COEFFICIENTS UPDATE_KEPT") + solve),
    }
    first_pass = planned("--backend", "cuda")["rhs+x"]
    assert first_pass == POINTS * (total("RIGHT_SIDE SOUND_SPEED") + solve)


@pytest.mark.parametrize(("ranks", "eliminations"), [(2, 1), (4, 2)])
def test_a_pipeline_counts_each_elimination_that_it_does(ranks, eliminations):
    flops = planned("--backend", "cpu", "--exchange", "pipeline", "--ranks", f"1x{ranks}")
    each = eliminations * total("COEFFICIENTS COLUMN ELIMINATION")
    expected = POINTS * (each + total("SUBSTITUTION UPDATE_KEPT")) + 2 * Z_LINES * total("MEETING")
    assert flops["z-eliminate"] + flops["z-substitute"] == expected


def test_the_interface_exchange_counts_its_ends_and_cuts():
    flops = planned("--backend", "cpu", "--exchange", "interface", "--ranks", "1x4")
    piece, ends, ends_of_inner_pieces = POINTS // 4, 6, 4
    assert flops["z-interface"] == 3 * Z_LINES * total("CUT")
    assert flops["z-condense"] == ends_of_inner_pieces * piece * total("SPIKES") + ends * (
        piece * total("COEFFICIENTS COLUMN ELIMINATION") + Z_LINES * total("RELATION")
    )


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_a_run_has_the_flops_of_all_steps_and_ranks_and_names_each_roof(backend):
    options = ["--backend", backend, "--grid", GRID, "--transpose", "tiled", "--ranks", "1x2"]
    outcome = run(binary("emulated"), *options, "--steps", 3, "--repeat", 2, "--timers", ranks=2)
    phases = [phase for phase in outcome.record["phases"] if phase["flops"]]
    one_step = planned(*options)
    assert {p["name"]: p["flops"] / 3 for p in phases} == one_step
    peak = outcome.record["peak_gflop_per_s"]
    for phase in phases:
        memory_roof = phase["copy_gb_per_s"] * phase["flops"] / phase["bytes"]
        share = 100e-9 * phase["flops"] / phase["seconds"] / min(memory_roof, peak)
        row = re.search(rf"^   {re.escape(phase['name'])} .* (\S+)%   (\w+)$", outcome.out, re.M)
        assert float(row[1]) == pytest.approx(share, abs=0.06, rel=1e-4)
        assert row[2] == ("memory" if memory_roof < peak else "arithmetic")


def test_the_peak_is_measured_only_with_timers():
    assert run(binary("bare")).record["peak_gflop_per_s"] is None
