"""The strategy that goes through the cache a few planes at a time."""

import json

import pytest
from programs import assert_checked, binary, caches, run

PROBLEM = ["--grid", "23x12x15", "--steps", 2, "--dt", 0.001]


@pytest.mark.parametrize("layout", ["structs", "planar"])
@pytest.mark.parametrize(
    ("backend", "threads", "block"),
    [("cpu", 1, 1), ("cpu", 3, 4), ("cpu", 20, 1), ("cpu", 2, 99), ("cuda", 1, 4)],
)
def test_any_block_gives_the_references_result(backend, threads, block, layout):
    options = ["--backend", backend, "--transpose", "blocked", "--block", block, "--layout", layout]
    outcome = run(binary("emulated"), *options, *PROBLEM, "--check", OMP_NUM_THREADS=threads)
    assert_checked(outcome)
    assert outcome.record["case"]["block"] == min(block, 13)


def test_a_plane_that_outgrows_the_cache_is_cut_into_strips(pretend):
    options = ["--backend", "cpu", "--transpose", "blocked,tiled,blocked", "--check", "--timers"]
    outcome = run(binary("emulated"), *options, *PROBLEM, OMP_NUM_THREADS=2, **pretend(caches(8)))
    assert_checked(outcome)
    calls = {phase["name"]: phase["calls"] for phase in outcome.record["phases"]}
    assert calls["z-solve"] == 2 * 10 * 3  # steps, planes and strips


def test_its_phases_have_tileds_bytes_and_flops_and_cover_the_run(tmp_path):
    trace = tmp_path / "trace.json"
    options = ["--timers", "--trace", trace, "--grid", 30, "--steps", 20, "--dt", 0.001]
    tiled, blocked = (
        run(binary("bare"), "--transpose", name, *options, OMP_NUM_THREADS=3).record
        for name in ("tiled", "blocked")
    )
    for key in "name", "kind", "bytes", "flops":
        assert [p[key] for p in blocked["phases"]] == [p[key] for p in tiled["phases"]]
    seconds = [phase["seconds"] for phase in blocked["phases"]]
    assert min(seconds) > 0 and sum(seconds) <= blocked["seconds"][0]
    spans = [e["name"] for e in json.loads(trace.read_text())["traceEvents"] if e["ph"] == "X"]
    assert spans.count("y-in") == spans.count("y-solve") == spans.count("y-out") == 20


@pytest.mark.parametrize(("kibibytes", "planes"), [(64, 1), (512, 4), (2048, 16)])
def test_the_default_block_follows_the_cache(pretend, kibibytes, planes):
    files = caches(kibibytes, shared_by="0")
    files |= {name.replace("size", "level"): "2" for name in files if name.endswith("size")}
    options = ["--transpose", "blocked", "--grid", 34, "--dry-run"]
    assert run(binary("bare"), *options, **pretend(files)).record["case"]["block"] == planes


def test_another_strategy_records_no_block():
    assert run(binary("bare"), "--block", 3, "--dry-run").record["case"]["block"] is None
    run(binary("bare"), "--block", 0).assert_refused(2, "--block")


def test_more_threads_than_planes_all_get_lines():
    options = ["--transpose", "blocked", "--grid", "66x10x6", "--steps", 1, "--dt", 0.001]
    record = run(binary("bare"), *options, "--timers", OMP_NUM_THREADS=16).record
    assert {phase["name"]: phase["calls"] for phase in record["phases"]}["y-solve"] == 16
