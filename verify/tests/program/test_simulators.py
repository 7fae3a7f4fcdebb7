"""Machines that withhold facts, as simulators do, and the calls that mark the regions."""

import re
import subprocess

import pytest
from programs import binary, run

PRINTER = """
#include <omp.h>
#include <stdio.h>
void sp_region_begin(const char *name) { printf("@begin %s %d\\n", name, omp_get_level()); }
void sp_region_end(const char *name) { printf("@end %s %d\\n", name, omp_get_level()); }
"""


@pytest.fixture
def printer(preload, tmp_path):
    command = ["cc", "-shared", "-fPIC", "-fopenmp", "-xc", "-", "-o", tmp_path / "printer.so"]
    subprocess.run(command, input=PRINTER, text=True, check=True)
    return preload | {"LD_PRELOAD": tmp_path / "printer.so", "OMP_NUM_THREADS": 2}


@pytest.mark.parametrize(
    ("build", "name", "phases"),
    [
        ("bare", "fused", ["rhs+x+y", "z+update"]),
        ("bare", "none", ["rhs", "x-solve", "y-solve", "z-solve", "update"]),
        ("bare", "blocked", ["rhs", "x-blocks", "y-blocks", "z-blocks", "update"]),
        ("emulated", "fused", ["rhs+x", "y-solve", "z+update"]),
    ],
)
def test_the_regions_are_the_timed_steps_and_their_phases(printer, build, name, phases):
    arguments = ["--transpose", name, "--grid", 8, "--steps", 2, "--repeat", 2, "--check"]
    outcome = run(binary(build), *arguments, **printer)
    step = [f"{edge} {phase} 0" for phase in phases for edge in ("begin", "end")]
    repetition = ["begin steps 0", *step, *step, "end steps 0"]
    assert re.findall(r"^@(.*)", outcome.out, re.M) == 2 * repetition
    assert outcome.record["regions"] and "a library is told of each region" in outcome.out


def test_without_a_library_nothing_is_said_of_regions():
    outcome = run(binary("bare"))
    assert not outcome.record["regions"] and "region" not in outcome.out


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("answer", ["ignored", "refused"])
def test_unknown_cores_stop_nothing_and_raise_no_warning(preload, answer, ranks):
    settings = preload | {"PRETEND_AFFINITY": answer, "OMP_NUM_THREADS": 2}
    outcome = run(binary("product"), "--steps", 1, ranks=ranks, **settings)
    assert outcome.status == 0 and "cores unknown, 2 threads" in outcome.out
    assert "WARNING" not in outcome.out and "NOTE" not in outcome.out
    place = outcome.record["placement"][0]
    assert (place["cpus"], place["cores"], place["bound"]) == (None, None, None)
    assert not outcome.record["threads_share_cores"]


def test_no_figure_rests_on_a_few_ticks_of_the_clock(preload):
    coarse = preload | {"PRETEND_RESOLUTION": 0.1}
    outcome = run(binary("bare"), "--steps", 1, "--timers", "--repeat", 2, **coarse)
    assert outcome.status == 0 and not re.search(r"\b(nan|inf)\b", outcome.out)
    assert outcome.summary("Mop/s total") == "n/a" and "too short for this clock" in outcome.out
    assert re.search(r"z\+update .*\( +n/a\) .* n/a +n/a$", outcome.out, re.M)
    record = outcome.record
    assert record["clock_tick"] == pytest.approx(0.1)
    assert record["mops"] is record["copy_gb_per_s"] is record["peak_gflop_per_s"] is None
    run(binary("bare"), "--tune", **coarse).assert_refused(3, "finer clock")


def test_a_fine_clock_gives_every_figure():
    outcome = run(binary("bare"), "--timers")
    assert "n/a" not in outcome.out and outcome.record["clock_tick"] < 1e-5
