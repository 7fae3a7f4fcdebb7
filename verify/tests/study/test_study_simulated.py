"""Studies on the simulated cluster, whose times must never meet measured ones."""

import shutil

import pytest
from programs import binary
from study_helpers import (
    ROOT,
    around,
    read_csv,
    records_in,
    report,
    sp_study,
    write_records,
    write_study,
)
from test_study_import import log

from sp_study.analyse.findings import gather
from sp_study.analyse.ranking import across_machines, rank
from sp_study.analyse.series import scaling_sweeps

NETWORK = "25GBps 1us #1"
BANNER = f" SIMULATED network: {NETWORK}\n"
CLASS_W = {"class": "W", "grid": [36] * 3, "steps": 400, "threads": 2}


def simulated(network=NETWORK):
    return {"simulated": True, "simulated_network": network}


def test_a_study_sweeps_ranks_and_exchanges_on_the_platform_beside_it(tmp_path, out):
    shutil.copy(ROOT / "config/cluster.xml", tmp_path / "my cluster.xml")
    matrix = {"ranks": [1, 9], "exchanges": ["interface", "alltoall"], "threads": None}
    site = {"bindir": str(binary("simulated").parents[1]), "simulate": "my cluster.xml"}
    result = sp_study("run", write_study(tmp_path, matrix, site), "--out", out)
    assert result.status == 0, result.err
    assert str(tmp_path) not in str(list(records_in(out).values()))
    _, rows = report(out)
    assert sorted((row["ranks"], row["exchange"], row["simulated"]) for row in rows) == [
        ("1", "", "True"),
        ("9", "alltoall", "True"),
        ("9", "interface", "True"),
    ]
    assert {row["notes"] for row in rows} == {"simulated; no reference, unchecked"}
    measured = write_study(tmp_path, matrix, site | {"simulate": None})
    assert "use a new --out folder" in sp_study("run", measured, "--out", out).err


@pytest.mark.parametrize(
    ("command", "matrix", "site", "words"),
    [
        (["run"], {"threads": [2]}, {}, "one thread"),
        (["run"], {}, {"launcher": "mpirun"}, "drop launcher"),
        (["submit", "--scheduler=slurm", "--dry-run"], {}, {}, "needs no cluster"),
    ],
)
def test_what_a_simulation_cannot_do_is_refused(tmp_path, out, command, matrix, site, words):
    result = sp_study(
        *command, write_study(tmp_path, matrix, site | {"simulate": True}), "--out", out
    )
    assert result.status == 2
    assert words in result.err


def test_measured_runs_and_each_network_are_ranked_apart(tmp_path):
    write_records(tmp_path, around(4.0))
    write_records(tmp_path, around(2.0), **simulated())
    write_records(tmp_path, around(1.0), **simulated("1GBps 9us #2"))
    text, rows = report(tmp_path)
    assert {(r["machine"], r["simulated"], r["median_seconds"], r["verdict"]) for r in rows} == {
        ("here", "False", "4.0", "baseline"),
        (f"here, simulating {NETWORK}", "True", "2.0", "baseline"),
        ("here, simulating 1GBps 9us #2", "True", "1.0", "baseline"),
    }
    columns = list(read_csv(tmp_path / "report/runs.csv")[0])
    assert columns.index("simulated") == columns.index("build_name") + 1  # after the released ones
    assert "class S, SIMULATED, 1 thread" in text
    (side_by_side,) = across_machines(rank(gather([tmp_path]).samples, None))
    assert [ranking.experiment.platform.is_simulated for ranking in side_by_side] == [True, True]


def test_a_scaling_figure_has_one_kind_of_time_and_names_it(tmp_path):
    write_records(tmp_path, [4.0])
    write_records(tmp_path, [2.0], ranks=4, **simulated())
    write_records(tmp_path, [1.0], ranks=16, **simulated())
    (sweep,) = scaling_sweeps(gather([tmp_path]).samples)
    assert "SIMULATED" in sweep.title
    assert [sample.experiment.ranks for sample in sweep.samples] == [4, 16]


def test_neither_compare_nor_hosts_sets_a_simulated_time_against_a_measured_one(tmp_path):
    write_records(tmp_path / "old", around(4.0))
    elsewhere = {"machine": {"host": "there", "cpu": "Some CPU"}}
    write_records(tmp_path / "new", around(2.0), **simulated(), **elsewhere)
    compared = sp_study("compare", tmp_path / "old", tmp_path / "new")
    assert "simulated times are not compared with measured ones" in compared.err
    assert "nothing to compare" in sp_study("hosts", tmp_path).err


@pytest.mark.parametrize(
    ("banner", "rival"),
    [(BANNER, "True"), (f" WARNING: not measured.{BANNER}", "True"), ("", "False")],
)
def test_another_programs_log_is_ranked_with_runs_of_its_own_kind(tmp_path, banner, rival):
    folder = tmp_path / "records"
    write_records(folder, [4.0], **CLASS_W)
    write_records(folder, [2.0], **CLASS_W, **simulated())
    (tmp_path / "peer.log").write_text(banner + log())
    result = sp_study("import", tmp_path / "peer.log", "--machine", "here", "--out", folder)
    assert result.status == 0, result.err
    _, rows = report(folder)
    (peer,) = [row for row in rows if row["program"]]
    assert (peer["simulated"], peer["baseline"]) == (rival, "none")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (log(MPIFC="smpif90"), "unknown network"),
        (BANNER + log() + log(), "its own log"),
        (BANNER + log() + BANNER.replace("#1", "#2") + log(), "its own log"),
    ],
    ids=["plain smpirun", "partly measured", "two networks"],
)
def test_a_log_whose_network_is_in_doubt_is_skipped(tmp_path, content, words):
    (tmp_path / "peer.log").write_text(content)
    result = sp_study("import", tmp_path / "peer.log", "--out", tmp_path / "records")
    assert words in result.err
    assert not list(tmp_path.glob("records/*.json"))
