"""Unlike runs are never mixed, and what a report says of them is true."""

import csv
import json
import os
import random
import shutil

import pytest
from made_up_studies import CONTROL, round_trips, write_case
from programs import edited
from study_helpers import (
    ROOT,
    SP_STUDY,
    around,
    read_csv,
    report,
    sp_study,
    succeed,
    write_records,
    write_study,
)

from sp_study.analyse.findings import gather
from sp_study.analyse.series import scaling_sweeps, size_sweeps


def machine(**facts):
    return {"machine": {"host": "here", "cpu": "Some CPU"} | facts}


def on_hosts(*hosts, **place):
    return {"ranks": len(hosts), "placement": [{"host": host} | place for host in hosts]}


def on_gpus(*gpus):
    places = [{"host": "here", "gpu_id": gpu} for gpu in gpus]
    return {"backend": "cuda", "ranks": len(gpus), "placement": places}


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("one", "other", "column", "label"),
    [
        (on_hosts(*"aaaa"), on_hosts(*"abcd"), "hosts", "4 hosts"),
        (on_gpus(*"aa"), on_gpus(*"ab"), "gpus", "2 GPUs"),
        (
            {"ranks": 4} | machine(mpi="Open MPI"),
            {"ranks": 4} | machine(mpi="MPICH"),
            "mpi",
            "MPICH",
        ),
        ({}, {"case": {"colour": "red"}}, "other_options", "colour red"),
        ({"case": {"blas": "a"}}, {"case": {"blas": "b"}}, "other_options", "blas b"),
        ({"case": {"shape": [1]}}, {"case": {"shape": [2]}}, "other_options", "shape [2]"),
    ],
)
def test_unlike_runs_are_neither_pooled_nor_on_one_curve(tmp_path, one, other, column, label):
    for side in (16, 24):
        write_records(tmp_path, around(2.0), side=side, **one)
        write_records(tmp_path, around(1.0), side=side, **other)
    text, rows = report(tmp_path)
    assert [row["n"] for row in rows] == ["7"] * 4
    assert len({row[column] for row in rows}) == 2
    assert label in text and all("mixed" in row["notes"] for row in rows)
    (sweep,) = size_sweeps(gather([tmp_path]).samples)
    times = {label in c.label: {s.time.median for s in c.samples} for c in sweep.curves}
    assert times == {False: {2.0}, True: {1.0}}


def test_a_label_names_the_instruction_set_that_changed_the_layout(tmp_path):
    for isa, layout in ("avx2", "bundles"), ("avx512", "structs"):
        case = {"layout": layout, "isa": isa}
        write_records(tmp_path, around(1.0), transpose="fused", case=case, **machine(isa=isa))
    labels = {sample.label for sample in gather([tmp_path]).samples}
    assert labels == {"fused, avx2", "fused, structs, avx512"}


def test_what_has_no_effect_on_one_rank_parts_no_runs_there_and_breaks_no_curve(tmp_path):
    for library in ("Open MPI", "MPICH"):
        write_records(tmp_path, around(4.0), **machine(mpi=library))
        write_records(tmp_path, around(2.0), **machine(mpi=library), **on_hosts(*"aa"))
        write_records(tmp_path, around(1.0), **machine(mpi=library), **on_hosts(*"aabb"))
    (sweep,) = scaling_sweeps(gather([tmp_path]).samples)
    assert {curve.label: [s.time.n for s in curve.samples] for curve in sweep.curves} == {
        "none, interface, MPICH": [14, 7, 7],
        "none, interface, Open MPI": [14, 7, 7],
    }


def test_a_count_of_ranks_on_two_counts_of_hosts_makes_two_scaling_curves(tmp_path):
    for time, hosts in [(8.0, "a"), (5.0, "aa"), (3.0, "aaaa"), (2.0, "abcd")]:
        write_records(tmp_path, around(time), **on_hosts(*hosts))
    (sweep,) = scaling_sweeps(gather([tmp_path]).samples)
    assert {curve.label: [s.time.median for s in curve.samples] for curve in sweep.curves} == {
        "none, interface, 1 host": [8, 5, 3],
        "none, interface, 4 hosts": [8, 2],
    }


def test_the_mix_of_one_instruction_set_is_not_set_against_the_control_of_another(tmp_path):
    mix = round_trips(x=1.5)
    write_case(tmp_path, "none", CONTROL, **machine(isa="avx2"))
    write_case(tmp_path, "none", CONTROL, scale=3, **machine(isa="baseline"))
    write_case(tmp_path, "tiled,none,none", mix, tile=8, **machine(isa="avx2"))
    write_case(
        tmp_path, "tiled", round_trips(x=1.5, y=2, z=2), tile=8, scale=3, **machine(isa="baseline")
    )
    text = words(report(tmp_path)[0])
    assert "Measured, it is 1.06 times" in text and "That mix was not run" in text
    assert "Measured, it is 3" not in text


@pytest.mark.parametrize(
    ("slow", "cause"),
    [
        ({"build": {"commit": "abc", "cflags": "-O1"}}, "builds"),
        ({"study": {"name": "s", "binary_sha256": "1"}}, "builds"),
        (machine(isa="baseline"), "instruction sets"),
        ({"case": {"colour": "red"}}, "other options"),
    ],
)
def test_only_a_control_that_is_alike_serves(tmp_path, slow, cause):
    write_case(tmp_path, "none", CONTROL, scale=3, **slow)
    write_case(tmp_path, "tiled", round_trips(x=3, y=1, z=1), tile=8)
    text = words(report(tmp_path)[0])
    assert f"no break-even for tiled, tile 8: the runs of none have other {cause}" in text
    assert not (tmp_path / "report/break-even.csv").exists()
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "none", CONTROL, scale=0.5, **machine(isa="avx512"))
    assert "no break-even" not in report(tmp_path)[0]
    rows = read_csv(tmp_path / "report/break-even.csv")
    assert [float(row["saved_seconds"]) for row in rows] == pytest.approx([2, 0.5, 0.25])


def test_a_users_route_has_rows_and_joins_the_best_mix(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "mine", round_trips(x=1, y=1, z=1), routes=["mine"] * 3, tile=16)
    text = words(report(tmp_path)[0])
    assert "the best mix is mine,none,none with tile 16" in text
    assert len(read_csv(tmp_path / "report/break-even.csv")) == 3


def test_the_opening_names_the_variant_that_won_and_every_tile_that_tied(tmp_path):
    for side, marching, tiled in [(16, 1.0, 4.0), (24, 4.0, 1.0), (32, 4.0, 1.0)]:
        gpu = {"side": side, "backend": "cuda"}
        write_records(tmp_path, around(2.0), transpose="fused", **gpu)
        write_records(tmp_path, around(marching), transpose="fused", variant="marching", **gpu)
        for tile, factor in [(8, 1.01), (16, 1), (32, 1.5)]:
            write_records(tmp_path, around(tiled * factor), transpose="tiled", tile=tile, **gpu)
    text = words(report(tmp_path)[0])
    assert "On 32x32x32 the fastest is tiled, tile 8 or 16:" in text
    assert "; on 16x16x16 the fastest is fused, variant marching (" in text


def test_the_opening_says_where_a_build_is_wrong(tmp_path):
    for index, (build, time) in enumerate([("old", 2.0), ("new", 1.0)]):
        stamp = {"name": "s", "binary_sha256": build, "build": build, "build_index": index}
        write_records(tmp_path, around(time), study=stamp)
        verdict = "unsuccessful" if build == "new" else "successful"
        write_records(tmp_path, around(time), study=stamp, transpose="naive", verification=verdict)
    text = words(report(tmp_path)[0])
    assert text.startswith("Wrong results: Build new gave wrong results on 1 case")
    assert "build new is faster on 1 case and wrong on 1 case" in text


@pytest.mark.parametrize(
    "wrong",
    [
        [("tiled", 8), ("tiled", 16), ("tiled", 32)],
        [("tiled", 8), ("tiled,none,none", 8)],
        [("tiled,none,none", 8), ("none,tiled,none", 8), ("none,none,tiled", 8)],
    ],
)
def test_the_cases_of_one_wrong_strategy_outvote_nobody(tmp_path, wrong):
    norms = {"residual": [0.6] * 5, "error": [0.25] * 5}
    for name, tile in wrong:
        write_records(tmp_path, around(1.0), side=20, transpose=name, tile=tile, norms=norms)
    for name in ("none", "fused"):
        write_records(tmp_path, around(2.0), side=20, transpose=name)
    assert {row["strategy"] for row in report(tmp_path)[1]} == {"none", "fused"}


def test_without_a_majority_nobody_is_called_wrong(tmp_path):
    for name, norm in [("none", 0.5), ("tiled", 0.6)]:
        norms = {"residual": [norm] * 5, "error": [0.25] * 5}
        write_records(tmp_path, [1.0], side=20, transpose=name, norms=norms)
    text = words(report(tmp_path)[0])
    assert "no telling which are right" in text and "wrong results on" not in text


def test_tuned_runs_are_one_case_whatever_they_chose(tmp_path):
    tuned = {"transpose": "tiled", "tuning": {"candidates": [{"tile": 8}, {"tile": 16}]}}
    for side, time in [("old", 1.0), ("new", 5.0)]:
        write_records(tmp_path / side, around(time, 4), tile=8, **tuned)
        write_records(tmp_path / side, around(time, 2), tile=16, **tuned)
    (row,) = report(tmp_path / "old")[1]
    assert (row["baseline"], row["n"], row["tile"]) == ("tiled, tuned", "6", "")
    runs = read_csv(tmp_path / "old/report/runs.csv")
    assert [run["tile"] for run in runs] == ["8"] * 4 + ["16"] * 2
    assert not compared(tmp_path)[1]["passed"]


def write_fleet(folder, slowness, cases=("none",), runs=6):
    stamp = {"name": "s", "machine": "lab", "binary_sha256": "1"}
    for host, factor in slowness.items():
        for name in cases:
            changes = {"transpose": name, "study": stamp, **machine(host=host)}
            write_records(folder, around(factor, runs), **changes)


def test_a_hosts_cases_together_show_that_it_is_slow(tmp_path):
    write_fleet(tmp_path / "in", {"a": 1, "b": 10}, ["none", "fused", "naive", "tiled", "chained"])
    result = sp_study("hosts", tmp_path / "in", "--json", tmp_path / "hosts.json")
    assert (result.status, "b is slow in 5 of 5 cases" in result.out) == (1, True)
    data = json.loads((tmp_path / "hosts.json").read_text())
    assert data["passed"] is False
    assert [(host["host"], host["verdict"]) for host in data["hosts"]] == [
        ("a", "fine"),
        ("b", "slow"),
    ]
    assert [case["ratio"] for case in data["hosts"][1]["cases"]] == pytest.approx([10] * 5)


def compared(tmp_path, *options):
    out = tmp_path / "verdicts.json"
    result = sp_study("compare", tmp_path / "old", tmp_path / "new", "--json", out, *options)
    data = json.loads(out.read_text())
    assert data["passed"] == (result.status == 0)
    return words(result.out), data


@pytest.mark.parametrize("is_complete", [True, False])
def test_compare_finds_the_one_host_that_got_slower(tmp_path, is_complete):
    hosts = {f"n{n}": 1.0 for n in range(8)}
    write_fleet(tmp_path / "old", hosts | ({} if is_complete else {"gone": 1.0}))
    write_fleet(tmp_path / "new", hosts | {"n5": 1.6})
    text, data = compared(tmp_path)
    assert [case["host"] for case in data["cases"] if case["verdict"] == "slower"] == ["n5"]
    assert [case["host"] for case in data["cases"]] == [None, *hosts]
    assert "none, on n5" in text and not data["passed"]


def test_among_many_hosts_a_narrow_gap_is_no_slowdown(tmp_path):
    hosts = {f"n{n}": random.Random(n).uniform(1, 2) for n in range(20)}
    write_fleet(tmp_path / "old", hosts)
    write_fleet(tmp_path / "new", hosts | {"n3": 1.06 * hosts["n3"], "n4": 1.6 * hosts["n4"]})
    verdicts = {case["host"]: case for case in compared(tmp_path)[1]["cases"]}
    assert "among so many hosts" in verdicts["n3"]["reason"]
    assert [host for host, case in verdicts.items() if case["verdict"] == "slower"] == ["n4"]


def test_verdicts_replace_only_verdicts_and_do_not_outlive_a_failure(tmp_path):
    write_records(tmp_path / "old", around(1.0))
    write_records(tmp_path / "new", around(1.0))
    record = tmp_path / "old/0.json"
    before = record.read_text()
    for path in (record, tmp_path):
        assert sp_study("compare", tmp_path / "old", tmp_path / "new", "--json", path).status == 2
    assert record.read_text() == before
    assert compared(tmp_path)[1]["passed"] and compared(tmp_path)[1]["passed"]
    assert sp_study("hosts", tmp_path / "old", "--json", tmp_path / "verdicts.json").status == 2
    assert not (tmp_path / "verdicts.json").exists()


SINGLE = {"precision": "single", "verification": "not-performed"}


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ({"cpu_quota": 0.5}, {}, "old runs. All cases: a cgroup allowed fewer CPUs"),
        ({}, {"seconds": [1.0, 1.01]}, "new runs. All cases: some repetitions share a process"),
        (SINGLE | {"single_check": {"passed": True}}, SINGLE, "could not check it"),
        ({"contended": True}, {}, "old runs. All cases: other work took the cores"),
    ],
)
def test_compare_gives_the_warnings_of_a_report(tmp_path, old, new, warning):
    write_records(tmp_path / "old", around(2.0), **old)
    for number in range(7):
        write_records(tmp_path / "new", [1.0], date=str(number))
    for file in (tmp_path / "new").iterdir():
        file.write_text(json.dumps(json.loads(file.read_text()) | new))
    text, data = compared(tmp_path)
    assert warning in text and warning in " ".join(data["remarks"])


@pytest.mark.parametrize(
    ("old", "new", "was"),
    [
        ({"transpose": "tiled", "tile": 32}, {"tile": 128}, "(was tile 32)"),
        (
            {"ranks": 4, "rank_grid": [2, 2]},
            {"exchange": "pipeline", "rank_grid": [1, 4]},
            "(was interface, 2x2)",
        ),
    ],
)
def test_compare_follows_a_case_whose_default_has_changed(tmp_path, old, new, was):
    write_records(tmp_path / "old", around(1.0), **old)
    write_records(tmp_path / "new", around(5.0), **old | new)
    text, data = compared(tmp_path)
    assert [(c["verdict"], c["speed_up"]) for c in data["cases"]] == [("slower", 0.2)]
    assert was in text and "only in" not in text


@pytest.mark.parametrize(
    ("threshold", "verdict"), [(5, "within the threshold"), (1, "within the noise")]
)
def test_an_interval_inside_the_threshold_is_decided(tmp_path, threshold, verdict):
    write_records(tmp_path / "old", around(1.0))
    write_records(tmp_path / "new", around(1.008))
    _, data = compared(tmp_path, "--threshold", threshold)
    assert [case["verdict"] for case in data["cases"]] == [verdict]


@pytest.mark.parametrize(
    ("nights", "drifts"), [(range(10), True), ([3, 9, 0, 6, 5, 1, 8, 2, 7, 4], False)]
)
def test_a_trend_from_night_to_night_is_noted_and_drawn(tmp_path, nights, drifts):
    for number, night in enumerate(nights):
        write_records(tmp_path, [1.03**number], date=f"2026-03-{10 + night}T02:00:00Z")
    write_records(tmp_path, [1.1], date="some day\ud800")
    write_records(tmp_path, [1.0], date="0001-01-01T00:00:00Z")
    assert sp_study("report", tmp_path).status == 0
    (row,) = read_csv(tmp_path / "report/summary.csv")
    assert (row["notes"] == "drift") == drifts
    assert (tmp_path / "report/figures/drift-class-S-1-thread.png").exists() == drifts


@pytest.mark.parametrize("text", ["a\r=1+1", "\r=1+1", "a\u2028=1+1", " =1+1", "a\r\n=1+1"])
def test_no_text_splits_a_row_or_starts_a_formula(tmp_path, text):
    write_records(tmp_path, [1.0], **machine(host=text))
    report(tmp_path)
    for file in tmp_path.glob("report/*.csv"):
        with file.open(newline="") as stream:
            header, row = csv.reader(stream)
        assert len(row) == len(header)
        assert not [cell for cell in row if cell.lstrip().startswith("=")]


ROW = """    Factor("colour", METHOD, "colour", "{}", "colour", "grey", study_key="colours"),
]

PARTING"""


# Each line goes before the given text. A variable of the environment stands in for the field.
COLOUR = 'getenv("COLOUR") ? getenv("COLOUR") : "grey"'
C_LINES = [
    ("sp/run/options.c", '{"--help", NULL', '{"--colour", "NAME", "a colour"},'),
    (
        "sp/run/options.c",
        'if (is(name, "--isa"))',
        'if (is(name, "--colour")) setenv("COLOUR", value, 1);',
    ),
    ("sp/report/record_case.c", "#include <stdio.h>", "#include <stdlib.h>\n"),
    (
        "sp/report/record_case.c",
        'json_string(json, "isa"',
        f'json_string(json, "colour", {COLOUR});',
    ),
]


def test_the_manual_s_recipe_for_a_new_option(tmp_path):
    program = edited("bare", tmp_path, [(file, at, line + at, 0) for file, at, line in C_LINES])
    package = shutil.copytree(ROOT / "sys", tmp_path / "sys") / "sp_study/factors.py"
    package.write_text(package.read_text().replace("]\n\nPARTING", ROW))
    site = {"bindir": str(program.parent)}
    study = write_study(tmp_path, {"colours": ["grey", "red"]}, site, repetitions=2)
    patched = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "sys")}}
    succeed([*SP_STUDY, "run", study, "--out", tmp_path / "out"], **patched)
    assert "none, red" in succeed([*SP_STUDY, "report", tmp_path / "out", "--figures=0"], **patched)
    rows = read_csv(tmp_path / "out/report/summary.csv")
    assert sorted((list(row)[-1], row["colour"], row["n"]) for row in rows) == [
        ("colour", "grey", "2"),
        ("colour", "red", "2"),
    ]
    # Without the row, the tool still keeps the two apart.
    _, rows = report(tmp_path / "out")
    assert sorted(row["other_options"] for row in rows) == ["colour grey", "colour red"]
