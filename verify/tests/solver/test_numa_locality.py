"""Memory lies near the thread that uses it. harness/pages.c counts that without NUMA hardware."""

import re

import pytest
from programs import binary, mutant_of, run

# Each array of this grid has as many pages of 128 KiB as one of class C has huge pages.
PAGES = {"small": 4096, "huge": 128 << 10}


def local_shares(*arguments, pages="small", program=None):
    """The share of each phase's accesses that is local, on 8 domains of 2 threads."""
    problem = ["--isa", "baseline", "--grid", 66, "--steps", 1, "--dt", 0.001]
    machine = {"OMP_NUM_THREADS": 16, "THREADS_IN_DOMAIN": 2, "PAGE_BYTES": PAGES[pages]}
    outcome = run(program or binary("pages"), *problem, *arguments, record=False, **machine)
    assert outcome.status == 0, outcome.err
    return {
        name: float(share) for name, share in re.findall(r"^local (\S+) (\S+)", outcome.out, re.M)
    }


@pytest.mark.parametrize(
    ("name", "layout", "exempt"),
    [
        ("fused", "auto", ["z+update"]),
        ("fused", "planar", ["z+update"]),
        ("none", "structs", ["z-solve"]),
        ("none", "planar", ["z-solve"]),
        ("tiled", "planar", []),
        ("chained", "structs", []),
        ("blocked", "structs", []),
    ],
)
def test_most_accesses_are_local_in_all_but_transposes_and_a_z_solve_in_place(name, layout, exempt):
    shares = local_shares("--transpose", name, "--layout", layout, pages="huge")
    judged = {
        phase: share for phase, share in shares.items() if not re.search("-(in|out|to)", phase)
    }
    assert len(judged) == (2 if name == "fused" else 5)
    assert [phase for phase, share in judged.items() if share < 0.6] == exempt, shares


def test_flat_slices_would_not_do(tmp_path):
    parts = "is_in_parts ? array->component : size"
    flat = mutant_of("pages", tmp_path, "sp/solver/memory.c", parts, "size + 0 * is_in_parts")
    assert local_shares("--transpose", "none", "--layout", "planar", program=flat)["rhs"] < 0.4
