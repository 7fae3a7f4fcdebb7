"""No verdict rests on runs that met different circumstances."""

import json

import pytest
from made_up_studies import CONTROL, round_trips, write_case
from study_helpers import (
    around,
    made_up_record,
    read_csv,
    records_in,
    report,
    sp_study,
    write_launcher,
    write_records,
    write_study,
)

STAMP = {"name": "s", "machine": "big", "binary_sha256": "1"}
THROTTLED = {"placement": [{"host": "here", "gpu_state": {"throttling": ["thermal"]}}]}
UNFAIR = {
    "other work took the cores": {"contended": True},
    "on the same hosts": {"machine": {"host": "slow-node", "cpu": "Some CPU"}},
    "was crowded": {"threads_share_cores": True},
    "was throttled": {"cpu_quota": 0.5},
    "cases was throttled": THROTTLED,
}


def on(host):
    return {"machine": {"host": host, "cpu": "Some CPU"}, "study": STAMP}


@pytest.mark.parametrize(("reason", "circumstance"), UNFAIR.items())
def test_a_hindered_control_gives_no_verdict_anywhere(tmp_path, reason, circumstance):
    for side in 16, 24:
        write_case(tmp_path, "none", CONTROL, scale=3, side=side, study=STAMP, **circumstance)
        write_case(tmp_path, "tiled", round_trips(x=3, y=1, z=1), side=side, study=STAMP)
    result = sp_study("report", tmp_path, "--paper", "--figures=4")
    opening, folder = " ".join(result.out.split("\n\n")[0].split()), tmp_path / "report"
    assert "There is no verdict on whether transposes pay" in opening and reason in opening
    assert "no case is called the fastest" in opening and "times (" not in opening
    for row in read_csv(folder / "break-even.csv"):
        assert (row["verdict"], row["net_seconds"], reason in row["notes"]) == (
            "withheld",
            "",
            True,
        )
    for row in (r for r in read_csv(folder / "summary.csv") if r["strategy"] == "tiled"):
        assert (row["verdict"], row["speed_up"], reason in row["notes"]) == ("withheld", "", True)
    for table in folder.glob("table-*.tex"):
        assert reason in table.read_text() and "nan" not in table.read_text()
    assert not list(folder.glob("figures/break-even*"))


@pytest.mark.parametrize("circumstance", [*UNFAIR.values()][1:])
def test_cases_that_were_hindered_alike_are_compared(tmp_path, circumstance):
    write_case(tmp_path, "none", CONTROL, study=STAMP, **circumstance)
    write_case(tmp_path, "tiled", round_trips(x=1), study=STAMP, **circumstance)
    assert "Transposes pay for x" in report(tmp_path)[0]


def test_contended_timer_runs_withhold_only_the_break_even(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    for path in tmp_path.glob("*.json"):
        record = json.loads(path.read_text())
        path.write_text(json.dumps(record | {"contended": "phases" in record}))
    write_case(tmp_path, "tiled", round_trips(x=1))
    text, rows = report(tmp_path)
    assert "There is no verdict on whether" in text and rows[0]["verdict"] == "faster"


@pytest.mark.parametrize(("quiet_runs", "verdict"), [(6, "slower"), (5, "withheld")])
def test_contended_runs_do_not_count(tmp_path, quiet_runs, verdict):
    write_records(tmp_path, around(1.0, quiet_runs))
    write_records(tmp_path, around(9.0, 9), contended=True)
    write_records(tmp_path, around(2.0), transpose="naive")
    control, naive = report(tmp_path)[1]
    assert (float(control["median_seconds"]), naive["verdict"]) == (pytest.approx(1), verdict)
    runs = read_csv(tmp_path / "report/runs.csv")
    assert sum(run["in_median"] == "True" for run in runs) == quiet_runs + 7


@pytest.mark.parametrize("naive_on_the_slow_host", [0, 1])
def test_each_host_weighs_the_same_on_both_sides(tmp_path, naive_on_the_slow_host):
    write_records(tmp_path, around(1.0, 9), **on("fast"))
    write_records(tmp_path, around(3.0, 20), **on("slow"))
    write_records(tmp_path, around(2.0, 9), transpose="naive", **on("fast"))
    write_records(tmp_path, [6.0] * naive_on_the_slow_host, transpose="naive", **on("slow"))
    (naive,) = (row for row in report(tmp_path)[1] if row["strategy"] == "naive")
    assert (float(naive["speed_up"]), naive["verdict"]) == (pytest.approx(0.5, 0.02), "slower")


def test_no_layout_and_no_build_wins_by_its_host(tmp_path):
    for index, (layout, time, host) in enumerate([("structs", 3, "slow"), ("planar", 1, "fast")]):
        write_records(tmp_path / "a", around(time), case={"layout": layout}, **on(host))
        stamp = STAMP | {"build": host, "build_index": index}
        write_records(tmp_path / "b", around(time), **on(host) | {"study": stamp})
    assert "the faster layout is withheld" in report(tmp_path / "a")[0]
    report(tmp_path / "b")
    verdicts = [row["verdict"] for row in read_csv(tmp_path / "b/report/builds.csv")]
    assert verdicts == ["baseline", "withheld"]


@pytest.mark.parametrize(
    "case", [{"transpose": "tiled"}, {"steps": 5}, {"tile": 8}, {"backend": "cuda"}, {"tune": True}]
)
def test_a_record_that_contradicts_its_case_is_damaged(tmp_path, case):
    write_records(tmp_path, [1.0])
    (tmp_path / "odd.json").write_text(json.dumps(made_up_record(2.0, case=case)))
    text, (row,) = report(tmp_path)
    assert row["n"] == "1" and f"other keys disagree on {next(iter(case))}" in text


@pytest.mark.parametrize(
    ("right", "wrong", "ranked"),
    [
        (["none"], ["tiled", "naive", "chained"], []),
        (["none", "fused"], ["tiled", "naive", "chained"], ["fused", "none"]),
        (["fused"], ["none", "tiled", "naive"], []),
    ],
)
def test_cases_that_share_code_do_not_outvote_the_others(tmp_path, right, wrong, ranked):
    for name in right + wrong:
        norms = {"residual": [0.5 + (name in wrong)] * 5, "error": [0.25] * 5}
        write_records(tmp_path, [1.0], side=20, transpose=name, norms=norms)
    text, rows = report(tmp_path)
    assert sorted(row["strategy"] for row in rows) == ranked
    assert ("no telling which are right" in text) == (not ranked)


def test_two_transposing_strategies_do_not_vouch_for_each_other(tmp_path):
    for name in "tiled", "naive":
        write_records(tmp_path, [1.0], side=20, transpose=name)
    assert {row["notes"] for row in report(tmp_path)[1]} == {"no reference, unchecked"}


def editing(tmp_path, script):
    """A launcher that changes each record with sed."""
    return str(write_launcher(tmp_path / "launch", f'"$@"; sed -i -E "{script}" record.json'))


@pytest.mark.parametrize(("disturbed", "attempts"), [(1, 2), (99, 3)])
def test_a_contended_run_is_tried_again_but_not_for_ever(tmp_path, installed, disturbed, attempts):
    out, count = tmp_path / "out", tmp_path / "count"
    is_disturbed = (
        f"$(echo >>{count}; [ $(wc -l <{count}) -le {disturbed} ] && echo true || echo false)"
    )
    launcher = editing(tmp_path, f"s/(contended.: )[a-z]+/\\1{is_disturbed}/")
    study = write_study(tmp_path, site={"launcher": launcher, "bindir": str(installed)})
    for _ in range(2):
        assert sp_study("run", study, "--out", out).status == 0
        assert len(count.read_text()) == attempts
    assert [record["contended"] for record in records_in(out).values()] == [disturbed > 2]
    assert len(list(out.glob("runs/*/run-001.contended-*"))) == attempts - 1


@pytest.mark.parametrize("first", ["none", "naive"])
def test_a_later_job_on_another_node_still_gives_a_verdict(tmp_path, installed, monkeypatch, first):
    out = tmp_path / "out"
    launcher = editing(
        tmp_path, "s/(host.: .)[a-zA-Z0-9.-]+/\\1$NODE/; s/(contended.: )true/\\1false/"
    )
    for node, names in ("n1", [first]), ("n2", ["none", "naive"]):
        monkeypatch.setenv("NODE", node)
        study = write_study(tmp_path, {"strategies": names}, {"machine": "big"}, repetitions=6)
        options = ["--out", out, "--bindir", installed, "--scheduler=pbs", "--dry-run"]
        (out / "study.json").unlink(missing_ok=True)
        assert sp_study("submit", study, *options).status == 0
        assert sp_study("job", out, "cpu-ranks1-threads1", launcher).status == 0
    assert len(records_in(out)) == 18
    assert "withheld" not in [row["verdict"] for row in report(out)[1]]
