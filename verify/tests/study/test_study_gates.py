"""`compare` and `hosts` exit with 0 only if everything was there, was judged, and has passed."""

import json
import random

import pytest
from programs import binary
from study_helpers import around, made_up_record, sp_study, write_records, write_study

NODES = [f"n{number}" for number in range(8)]
NOISES = {
    "quiet": lambda rng: rng.lognormvariate(0, 0.01),
    "usual": lambda rng: rng.lognormvariate(0, 0.05),
    "skewed": lambda rng: 1 + rng.expovariate(20),
    "outliers": lambda rng: rng.lognormvariate(0, 0.03) * (1.5 if rng.random() < 0.05 else 1),
}


def on(host, machine="big", **facts):
    stamp = {"name": "s", "machine": machine, "binary_sha256": "1"}
    return {"machine": {"host": host, "cpu": "Some CPU"} | facts, "study": stamp}


def write_fleet(folder, nodes=NODES, machine="big", **odd):
    """`odd` gives some nodes their own times."""
    for node in nodes:
        write_records(folder, odd.get(node, around(1.0, 6)), **on(node, machine))


def status(tmp_path, *command):
    result = sp_study(*command, "--json", tmp_path / "verdicts.json")
    assert json.loads((tmp_path / "verdicts.json").read_text())["passed"] == (result.status == 0)
    assert result.out.splitlines()[-1].startswith("Not passed" if result.status else "Passed")
    return result.status


def compare(tmp_path, *options):
    return status(tmp_path, "compare", tmp_path / "old", tmp_path / "new", *options)


@pytest.mark.parametrize("nodes", [NODES[:1], NODES])
@pytest.mark.parametrize(
    "times",
    [
        around(5.0, 5),
        [0.9, *around(5.0, 5)],
        [0.9, 0.9, *around(5.0, 4)],
        [0.9, *around(1.3, 5)],
        [3.0, 3.1, *around(1.0, 4)],
        [3.0, 3.1, *around(1.0, 5)],
        [*around(1.9, 3), *around(1.0, 3)],
    ],
)
def test_a_slowdown_that_is_not_proven_does_not_pass(tmp_path, nodes, times):
    write_fleet(tmp_path / "old", nodes)
    write_fleet(tmp_path / "new", nodes, n0=times)
    assert compare(tmp_path) == compare(tmp_path, "--threshold=5") == 1
    assert len(nodes) == 1 or status(tmp_path, "hosts", tmp_path / "new") == 1


@pytest.mark.parametrize("new", [around(1.6, 6), [3.5, 3.6, *around(1.0, 4)]])
def test_noise_in_the_old_runs_hides_no_slowdown(tmp_path, new):
    write_records(tmp_path / "old", [*around(1.0, 4), 1.7, 1.7])
    write_records(tmp_path / "new", new)
    assert compare(tmp_path, "--threshold=5") == 1


@pytest.mark.parametrize("spoiled", [1, 7])
def test_damaged_records_do_not_pass(tmp_path, spoiled):
    for side in "old", "new":
        write_fleet(tmp_path / side)
        for node in NODES[:2]:
            write_records(tmp_path / side / node, around(1.0), transpose="naive", **on(node))
    for path in sorted(tmp_path.glob("new/n0/*.json"))[:spoiled]:
        path.write_text(path.read_text()[:50])
    assert compare(tmp_path) == status(tmp_path, "hosts", tmp_path / "new") == 1


def test_a_file_that_never_was_a_record_is_no_fault(tmp_path):
    for side in "old", "new":
        write_fleet(tmp_path / side)
    (tmp_path / "new/notes.json").write_text("{}")
    assert compare(tmp_path) == status(tmp_path, "hosts", tmp_path / "new") == 0


@pytest.mark.parametrize("side", ["old", "new"])
def test_a_case_on_one_side_does_not_pass(tmp_path, side):
    write_records(tmp_path / "old", around(1.0))
    write_records(tmp_path / "new", around(1.0))
    write_records(tmp_path / side, around(1.0), transpose="naive")
    assert compare(tmp_path) == 1


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [(NODES[:5], 1), ([*NODES[:5], "a", "b", "c"], 1), (list("abcde"), 1), (list("abcdefgh"), 0)],
)
def test_hosts_that_have_vanished_do_not_pass(tmp_path, nodes, expected):
    write_fleet(tmp_path / "old")
    write_fleet(tmp_path / "new", nodes)
    assert compare(tmp_path) == expected


def test_a_study_that_two_jobs_shared_is_no_fleet(tmp_path):
    write_fleet(tmp_path / "old", ["a", "b"], a=around(1.0, 3), b=around(1.001, 3))
    write_fleet(tmp_path / "new", ["c"])
    assert compare(tmp_path) == status(tmp_path, "compare", tmp_path / "new", tmp_path / "old") == 0


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(("changes", "facts"), [({"threads": 2}, {}), ({}, {"isa": "baseline"})])
def test_nodes_that_ran_something_else_do_not_pass(tmp_path, count, changes, facts):
    write_fleet(tmp_path / "old")
    write_fleet(tmp_path / "new", NODES[count:])
    for node in NODES[:count]:
        write_records(tmp_path / "new", around(2.0, 6), **changes, **on(node, **facts))
    assert compare(tmp_path) == status(tmp_path, "hosts", tmp_path / "new") == 1


def test_a_cluster_with_two_kinds_of_node_passes(tmp_path):
    write_fleet(tmp_path / "new")
    for node in "ab":
        write_records(tmp_path / "new", around(2.0, 6), threads=2, **on(node, cpu="Older CPU"))
    assert status(tmp_path, "hosts", tmp_path / "new") == 0


def test_a_node_whose_runs_were_all_contended_is_not_judged(tmp_path):
    write_fleet(tmp_path / "old")
    write_fleet(tmp_path / "new", NODES[1:])
    write_records(tmp_path / "new", around(1.0, 6), contended=True, **on("n0"))
    assert compare(tmp_path) == status(tmp_path, "hosts", tmp_path / "new") == 1


def test_crowded_old_runs_are_no_yardstick(tmp_path):
    write_records(tmp_path / "old", around(2.0), threads_share_cores=True)
    write_records(tmp_path / "new", around(1.5))
    assert compare(tmp_path) == 1


@pytest.mark.parametrize(("time", "expected"), [(1.05, 0), (1.3, 1)])
def test_a_delivered_machine_is_held_to_the_vendors_records(tmp_path, time, expected):
    write_records(tmp_path / "old", around(1.0), **on("theirs", "vendor", cpu="Early sample"))
    write_fleet(tmp_path / "new", n3=around(time, 6))
    assert sp_study("compare", tmp_path / "old", tmp_path / "new").status == 2
    assert compare(tmp_path, "--across-machines") == expected


def passes(tmp_path, noise, fleets):
    """How many of so many equal fleets pass `hosts`, `compare` and `compare --across-machines`."""
    rng, counts = random.Random(0), [0, 0, 0]
    old, new, vendor = packs = [tmp_path / f"{name}.jsonl" for name in ("old", "new", "vendor")]
    for _ in range(fleets):
        speeds = {node: rng.uniform(1, 1.02) for node in NODES}
        for pack in packs:
            machine = "vendor" if pack is vendor else "big"
            runs = [(speeds[node] * noise(rng), on(node, machine)) for node in NODES * 6]
            pack.write_text("\n".join(json.dumps(made_up_record(t, **at)) for t, at in runs))
        gates = ["hosts", new], ["compare", old, new], ["compare", vendor, new, "--across-machines"]
        counts = [n + (sp_study(*gate).status == 0) for n, gate in zip(counts, gates, strict=True)]
    return counts


@pytest.mark.parametrize("noise", NOISES)
def test_equal_fleets_pass_19_times_in_20(tmp_path, noise):
    assert min(passes(tmp_path, NOISES[noise], 20)) >= 19


def test_no_gpu_job_is_queued_for_a_binary_without_gpu_code(tmp_path, out):
    study = write_study(tmp_path, {"backends": ["auto"]}, {"gpus_per_node": 1})
    options = ["--out", out, "--bindir", binary("bare").parent, "--scheduler=slurm"]
    result = sp_study("submit", study, *options)
    assert (result.status, "was built without nvcc" in result.err) == (2, True)
    assert not list(out.glob("jobs/*.sh"))
