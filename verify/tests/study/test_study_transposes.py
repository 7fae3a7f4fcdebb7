"""Whether one strategy's transposes are better than another's, and the tables for a paper."""

import re

import pytest
from made_up_studies import CONTROL, round_trips, write_case
from study_helpers import around, read_csv, records_in, report, sp_study, write_records, write_study


def write_rivals(folder, sides=(16, 24), **mine):
    for side in sides:
        write_case(folder, "none", CONTROL, side=side)
        write_case(folder, "tiled", round_trips(x=1, y=1, z=1), tile=8, side=side)
        write_case(folder, "tiled", round_trips(x=2, y=2, z=2), tile=16, side=side)
        write_case(folder, "blas", round_trips(x=0.5, y=2, z=1), side=side, **mine)


def paper_table(folder, name):
    (path,) = folder.glob(f"report/table-{name}*.tex")
    return path.read_text()


@pytest.mark.parametrize(
    ("options", "strategy", "baseline", "expected"),
    [
        ([], "blas", "tiled, tile 8", [(2, "faster"), (0.5, "slower"), (1, "undecided")]),
        (["--baseline=blas"], "tiled", "blas", [(0.5, "slower"), (2, "faster"), (1, "undecided")]),
    ],
)
def test_each_directions_cost_is_set_against_the_baselines(
    tmp_path, options, strategy, baseline, expected
):
    write_rivals(tmp_path, sides=[16])
    report(tmp_path, options=options)
    rows = [r for r in read_csv(tmp_path / "report/transposes.csv") if r["strategy"] == strategy]
    rows = [row for row in rows if row["tile"] != "16"]
    assert [(r["direction"], r["baseline"]) for r in rows] == [(a, baseline) for a in "xyz"]
    for row, (ratio, verdict) in zip(rows, expected, strict=True):
        assert (float(row["speed_up"]), row["verdict"]) == (pytest.approx(ratio), verdict)
        assert float(row["speed_up_low"]) < ratio < float(row["speed_up_high"])
        assert float(row["in_seconds"]) == pytest.approx(1.5 * float(row["out_seconds"]))
    assert "Cost of the transposes" in (tmp_path / "report/index.html").read_text()


def test_unfair_runs_give_no_ratio(tmp_path):
    write_rivals(tmp_path, contended=True)
    report(tmp_path)
    rows = [r for r in read_csv(tmp_path / "report/transposes.csv") if r["strategy"] == "blas"]
    assert {(row["verdict"], row["speed_up"]) for row in rows} == {("withheld", "")}


def test_a_paper_gets_one_table_of_strategies_against_grids(tmp_path):
    write_rivals(tmp_path)
    report(tmp_path, options=["--paper"])
    table = paper_table(tmp_path, "strategies")
    assert "16³ & 24³" in table and "x & 2.00 & 2.00" in table and "z & 1.00? & 1.00?" in table
    assert r"\slshape none" in table and "tile 16" not in table


def test_the_tile_with_the_fastest_runs_is_the_best_everywhere(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "tiled", round_trips(x=0.5, y=3, z=3), tile=8)
    write_case(tmp_path, "tiled", round_trips(x=1.0, y=1, z=1), tile=16)
    text, _ = report(tmp_path, options=["--paper"])
    assert "pays +12% tiled" in text  # (2 - 1) / 8.25, though tile 8 would gain more along x
    assert "tile 8" not in paper_table(tmp_path, "break-even")


def test_a_cell_has_the_verdict_and_the_figure_of_the_case_that_it_names(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "tiled", round_trips(x=2.5), tile=8)
    write_case(tmp_path, "naive", round_trips(x=4), timer_runs=3)
    assert "undecided -24% naive" in report(tmp_path)[0]


def test_a_papers_tables_give_no_advice(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "tiled", round_trips(x=2.01), tile=8)
    write_case(tmp_path, "tiled", round_trips(x=2.1), tile=16, contended=True)
    write_case(tmp_path, "naive", round_trips(x=2.02))
    advice = r"more (timer run|repetition)|raise its|run it again"
    assert re.search(advice, report(tmp_path, options=["--paper"])[0])
    for table in tmp_path.glob("report/*.tex"):
        assert not re.search(advice, table.read_text()), table
    assert "tile 16" not in paper_table(tmp_path, "break-even")


def test_bound_and_unbound_runs_stay_apart_and_a_wide_rank_is_noted(tmp_path):
    for bound in True, False:
        write_records(
            tmp_path, around(1.0), placement=[{"host": "here", "bound": bound, "numa_domains": 2}]
        )
    text, rows = report(tmp_path)
    assert sorted((row["bound"], row["n"]) for row in rows) == [("False", "7"), ("True", "7")]
    assert "none, unbound" in text and "a rank for each domain" in text


def test_a_study_sweeps_blocks_and_fills_the_node(tmp_path, out, installed, monkeypatch):
    monkeypatch.delenv("OMP_PROC_BIND")
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    matrix = {"strategies": ["blocked", "none"], "blocks": [1, 2], "threads": "all"}
    study = write_study(tmp_path, matrix)
    assert sp_study("run", study, "--out", out, "--bindir", installed).status == 0
    records = records_in(out).values()
    assert sorted(record["case"]["block"] or 0 for record in records) == [0, 1, 2]
    for record in records:
        assert record["threads"] == record["placement"][0]["cores"]
        assert record["study"]["openmp"] == {}


@pytest.mark.parametrize(
    ("matrix", "site"), [({"threads": "All"}, {}), ({"threads": None}, {"exclusive": True})]
)
def test_a_job_that_fills_a_node_takes_it_whole(tmp_path, out, installed, matrix, site):
    study = write_study(tmp_path, matrix | {"ranks": [2]}, site)
    options = ["--out", out, "--bindir", installed, "--scheduler=slurm", "--dry-run"]
    assert sp_study("submit", study, *options).status == 0
    (script,) = (path.read_text() for path in out.glob("jobs/*threadsall*.sh"))
    assert "#SBATCH --exclusive" in script and "cpus-per-task" not in script
    assert "-n 2 --cpu-bind=none" in script


def test_a_launcher_that_needs_a_count_of_threads_still_gets_one(tmp_path, out, installed):
    site = {"exclusive": True, "launcher": "srun -c {threads}", "bindir": str(installed)}
    study = write_study(tmp_path, {"threads": None}, site)
    result = sp_study("submit", study, "--out", out, "--scheduler=slurm", "--dry-run")
    assert result.status == 0 and "one thread a rank; set threads" in result.err
