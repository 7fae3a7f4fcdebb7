import json
import os
from html.parser import HTMLParser

import pytest
from study_helpers import (
    SP_STUDY,
    around,
    made_up_phases,
    made_up_record,
    read_csv,
    report,
    sp_study,
    succeed,
    write_records,
)

OTHER_NORMS = {"residual": [0.5] * 5, "error": [0.25] * 4 + [0.2500001]}


def column(rows, name):
    return {row["strategy"]: row[name] for row in rows}


def test_speed_ups_name_their_baseline(tmp_path):
    write_records(tmp_path, around(4.0))
    write_records(tmp_path, around(2.0), transpose="tiled", tile=16)
    write_records(tmp_path, around(1.0), transpose="fused")
    text, rows = report(tmp_path)
    assert column(rows, "speed_up") == {"fused": "4.0", "tiled": "2.0", "none": "1.0"}
    assert "against none.\nFastest: fused." in text
    assert "fused has its own solver" in text
    assert "0.9700 to 1.030" in text
    assert float(column(rows, "mops")["fused"]) == pytest.approx(96.67, abs=0.01)

    text, rows = report(tmp_path, options=["--baseline", "tiled"])
    assert column(rows, "verdict") == {"fused": "faster", "tiled": "baseline", "none": "slower"}
    assert "against tiled, tile 16." in text


def test_an_unknown_baseline_lists_the_known_ones(tmp_path):
    write_records(tmp_path, [1.0])
    result = sp_study("report", tmp_path, "--baseline", "nasa")
    assert result.status == 2
    assert "unknown baseline 'nasa'; choose from 'none'" in result.err


def test_of_several_tiles_the_fastest_is_the_baseline(tmp_path):
    write_records(tmp_path, around(9.0), transpose="tiled", tile=8)
    write_records(tmp_path, around(2.0), transpose="tiled", tile=16)
    _, rows = report(tmp_path, options=["--baseline", "tiled"])
    assert {row["baseline"] for row in rows} == {"tiled, tile 16"}


@pytest.mark.parametrize(
    ("times", "words"),
    [(around(1.05), "overlaps"), (around(9.0, n=5), "none; range 8.820 to 9.180")],
)
def test_no_winner_is_named_without_separate_intervals(tmp_path, times, words):
    write_records(tmp_path, times)
    write_records(tmp_path, around(1.0), transpose="fused")
    text, rows = report(tmp_path)
    assert column(rows, "verdict")["fused"] == "undecided"
    assert words in text
    assert "The fastest is undecided" in text
    assert "Fastest" not in text


def test_one_failed_verification_keeps_a_case_out_of_the_ranking(tmp_path):
    write_records(tmp_path, around(2.0))
    write_records(tmp_path, around(1.0), transpose="naive")
    write_records(tmp_path, [1.0], transpose="naive", verification="unsuccessful")
    text, rows = report(tmp_path)
    assert list(column(rows, "n")) == ["none"]
    assert "1 of 8 runs failed verification" in text
    runs = read_csv(tmp_path / "report/runs.csv")
    assert len(runs) == 15
    assert column(runs, "in_median") == {"none": "True", "naive": "False"}


def test_without_a_reference_the_majority_of_norms_is_ranked_and_marked(tmp_path):
    write_records(tmp_path, around(3.0), side=20)
    write_records(tmp_path, around(2.0), side=20, transpose="fused")
    write_records(tmp_path, around(1.0), side=20, transpose="naive", norms=OTHER_NORMS)
    text, rows = report(tmp_path)
    agree = "no reference, norms agree"
    assert column(rows, "notes") == {"fused": f"own solver; {agree}", "none": agree}
    assert "naive (20x20x20" in text
    assert "norms differ" in text


@pytest.mark.parametrize("second", ["none", "naive"])
def test_without_a_majority_of_norms_nothing_is_ranked(tmp_path, second):
    write_records(tmp_path, around(3.0), side=20)
    write_records(tmp_path, around(1.0), side=20, transpose=second, norms=OTHER_NORMS)
    text, rows = report(tmp_path)
    assert rows == []
    assert "norms differ" in text


def test_a_lone_case_without_a_reference_is_called_unchecked(tmp_path):
    write_records(tmp_path, around(3.0), side=20)
    assert report(tmp_path)[1][0]["notes"] == "no reference, unchecked"


@pytest.mark.parametrize(
    "machine", [{"host": "there", "cpu": "Some CPU"}, {"host": "here", "cpu": "Other CPU"}]
)
def test_machines_are_neither_pooled_nor_ranked_together(tmp_path, machine):
    write_records(tmp_path, around(2.0))
    write_records(tmp_path, around(1.0), machine=machine)
    _, rows = report(tmp_path)
    assert [(row["n"], row["verdict"]) for row in rows] == [("7", "baseline")] * 2


def test_equal_nodes_of_one_cluster_are_one_machine(tmp_path):
    stamp = {"name": "s", "machine": "big", "binary_sha256": "1"}
    for host, cpu in [("n1", "Old"), ("n2", "Old"), ("n3", "New")]:
        write_records(tmp_path, around(1.0, 3), study=stamp, machine={"host": host, "cpu": cpu})
    assert {row["cpu"]: row["n"] for row in report(tmp_path)[1]} == {"Old": "6", "New": "3"}


def test_two_builds_are_two_rows(tmp_path):
    write_records(tmp_path, around(2.0))
    write_records(tmp_path, around(1.0), build={"commit": "def"})
    text, rows = report(tmp_path)
    assert [row["n"] for row in rows] == ["7", "7"]
    assert "none, build abc" in text and "none, build def" in text


def test_two_launchers_are_two_rows(tmp_path):
    for launcher in (None, "numactl -i all"):
        stamp = {"name": "s", "launcher": launcher, "binary_sha256": "1"}
        write_records(tmp_path, around(1.0), study=stamp)
    text, rows = report(tmp_path)
    assert [row["n"] for row in rows] == ["7", "7"]
    assert "none, numactl -i all" in text


def test_runs_with_timers_stay_out_of_the_times(tmp_path):
    write_records(tmp_path, around(1.0))
    write_records(tmp_path, [5.0] * 9, phases=made_up_phases(3.0, 1.0))
    write_records(tmp_path, [5.0], transpose="naive", phases=made_up_phases(3.0, 1.0))
    _, rows = report(tmp_path)
    assert column(rows, "median_seconds") == {"none": "1.0", "naive": "5.0"}
    assert column(rows, "notes") == {"none": "", "naive": "with timers"}


@pytest.mark.parametrize(
    ("changes", "mark"),
    [
        ({"seconds": [1.0, 1.1]}, "one process"),
        ({"placement": [{"host": "a", "cpus": "0-1", "threads": 2}] * 2}, "shared cores"),
        ({"placement": [{"host": h, "cpus": "0,2-3", "threads": 3} for h in "ab"]}, ""),
        ({"threads_share_cores": True}, "shared cores"),
        ({"cpu_quota": 0.5}, "CPU quota"),
        ({"build": {"cflags": "-O3", "optimised": False}}, "built with -O0"),
        ({"build": {"cflags": "-O3 -g -O0"}}, "built with -O0"),
        ({"build": {"cflags": "-std=c11 -DNO-O2"}}, "built with -O0"),
        ({"build": {"cflags": "-O0 -O"}}, ""),
        ({"program": "peer", "build": {"FFLAGS": "-O0"}}, "imported; built with -O0"),
        ({"program": "peer", "build": {"FFLAGS": "-fast"}}, "imported"),
        ({"program": "peer", "timers": True}, "imported; with timers"),
        ({"program": "peer", "notes": ["4 of 5 active"]}, "imported; 4 of 5 active"),
        ({"backend": "cuda", "placement": [{"host": "a", "gpu_id": "7"}] * 2}, "shared GPU"),
        ({"backend": "cuda", "placement": [{"host": "a", "gpu_id": g} for g in "78"]}, ""),
    ],
)
def test_doubtful_conditions_are_marked(tmp_path, changes, mark):
    (tmp_path / "run.json").write_text(json.dumps(made_up_record(1.0) | changes))
    assert report(tmp_path)[1][0]["notes"] == mark


def test_copies_of_a_record_count_once(tmp_path):
    write_records(tmp_path, around(1.0, 3))
    (tmp_path / "copy.json").write_bytes((tmp_path / "0.json").read_bytes())
    text, rows = report(tmp_path, tmp_path)
    assert rows[0]["n"] == "3"
    assert "copy.json: a copy of" in text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (json.dumps(made_up_record(9.0))[:-40], "damaged JSON"),
        ("[]", "not a JSON object"),
        ('{"schema": 2}', "schema 2 is newer than this sp-study reads (1); upgrade"),
        ('{"schema": 1, "dry_run": true}', "a plan from --dry-run"),
        ('{"schema": 1}', "damaged record (class: missing"),
        (json.dumps(made_up_record(float("nan"))), "damaged record (seconds"),
        (json.dumps(made_up_record(-1.0)), "damaged record (seconds"),
        (json.dumps(made_up_record(True)), "damaged record (seconds"),
        (json.dumps(made_up_record(0.0)), "time of zero"),
        (json.dumps(made_up_record(9.0, steps=5)), "not those of class S"),
        (json.dumps(made_up_record(9.0, verification="fine")), "damaged record (verification"),
        (
            json.dumps(made_up_record(9.0, norms={"residual": [None] * 5, "error": [1] * 5})),
            "not finite",
        ),
    ],
)
def test_a_bad_record_is_named_and_the_rest_are_kept(tmp_path, content, words):
    write_records(tmp_path, around(1.0))
    (tmp_path / "bad.json").write_text(content)
    text, rows = report(tmp_path)
    assert rows[0]["n"] == "7"
    assert "bad.json: " in text
    assert words in text


def test_nothing_to_report_is_an_error(tmp_path):
    assert "no usable records" in sp_study("report", tmp_path).err
    assert sp_study("report", tmp_path / "absent").status == 2


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.filterwarnings("ignore:Glyph 27")
def test_users_text_stays_text_everywhere(tmp_path):
    hostile = '=1+1 <script>"$\\frac{$",\x1b[2J'
    stamp = {"name": hostile, "binary_sha256": "1"}
    machine = {"host": hostile, "cpu": hostile}
    write_records(
        tmp_path, [1.0], program=hostile, machine=machine, build={hostile: hostile}, study=stamp
    )
    result = sp_study("report", tmp_path)
    assert result.status == 0
    assert "\x1b" not in result.out
    page = Page(tmp_path / "report/index.html")
    assert "script" not in page.tags
    assert hostile in page.text
    assert {link.split(":")[0] for link in page.links if ":" in link} == {"data"}
    assert read_csv(tmp_path / "report/runs.csv")[0]["program"] == f"'{hostile}"


def test_a_terminal_without_unicode_still_gets_the_report(tmp_path):
    write_records(tmp_path, [1.0], machine={"host": "Zoë"})
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "Zo\\xeb" in succeed([*SP_STUDY, "report", tmp_path, "--figures", 0], env=environment)


def test_the_page_has_the_facts_and_the_phase_rates(tmp_path):
    write_records(tmp_path, [4.0], phases=made_up_phases(2.75, 1.0), copy_gb_per_s=8.0)
    report(tmp_path)
    text = Page(tmp_path / "report/index.html").text
    for cells in [
        ["cpu", "Some CPU"],
        ["cflags", "-O3"],
        ["x-in", "transpose", "1.000", "25.0%", "4.00", "50%"],
        ["halo", "exchange", "0.2500", "6.2%", "\n"],
    ]:
        assert "".join(cells) in text
    assert str(tmp_path.parent) not in text + (tmp_path / "report/runs.csv").read_text()


def test_5000_records_all_count(tmp_path):
    for side in range(20, 70):
        for name in "abcde":
            write_records(tmp_path / f"{side}{name}", around(side, 20), side=side, transpose=name)
    _, rows = report(tmp_path)
    assert [row["n"] for row in rows] == ["20"] * 250


STAMP = {"name": "s", "binary_sha256": "1"}


@pytest.mark.parametrize(
    ("changes", "mark"),
    [
        ({}, ""),
        ({"build": {"commit": "def"}}, "mixed builds"),
        ({"machine": {"host": "here", "cpu": "Some CPU", "isa": "avx2"}}, "mixed instruction sets"),
        ({"study": STAMP | {"launcher": "nice"}}, "mixed launchers"),
        ({"study": STAMP | {"openmp": {"OMP_PLACES": "cores"}}}, "mixed OpenMP settings"),
    ],
)
def test_a_ranking_across_conditions_is_marked(tmp_path, changes, mark):
    write_records(tmp_path, around(2.0), study=STAMP)
    write_records(tmp_path, around(1.0), transpose="tiled", **({"study": STAMP} | changes))
    write_records(tmp_path, around(3.0), program="NASA", build={"FC": "f"})
    assert column(report(tmp_path)[1], "notes") == {"tiled": mark, "none": mark, "": "imported"}


def test_bound_and_unbound_runs_are_two_rows(tmp_path):
    for seconds, bind in [(1.0, "true"), (2.0, "false")]:
        write_records(tmp_path, around(seconds), study=STAMP | {"openmp": {"OMP_PROC_BIND": bind}})
    text, rows = report(tmp_path)
    medians = {row["openmp"]: row["median_seconds"] for row in rows}
    assert medians == {"OMP_PROC_BIND=true": "1.0", "OMP_PROC_BIND=false": "2.0"}
    assert "none, OMP_PROC_BIND=false" in text


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"machine": {"host": "Here"}}, "ran on machine 'Here' and these cases on 'here'"),
        ({"threads": 2}, "is not among these cases"),
    ],
)
def test_a_baseline_that_is_not_used_is_explained(tmp_path, changes, cause):
    write_records(tmp_path, around(2.0))
    write_records(tmp_path, around(3.0), program="NASA", **changes)
    text, _ = report(tmp_path, options=["--baseline", "NASA"])
    assert f"NASA {cause}, so the baseline is none." in text
    assert text.count("so the baseline is") == 1


@pytest.mark.parametrize("sign", [{"build": {"nvcc_version": "emulated"}}, {"emulated": True}])
def test_an_emulated_time_is_never_a_gpus(tmp_path, sign):
    write_records(tmp_path, around(1.0), backend="cuda", phases=made_up_phases(1.0, 0.5), **sign)
    result = sp_study("report", tmp_path)
    assert "under the CUDA emulator, so its time is no GPU's" in result.out
    assert not {"figures", "summary.csv"} & {path.name for path in tmp_path.glob("report/*")}
    assert "emulator" in read_csv(tmp_path / "report/runs.csv")[0]["not_ranked"]


def test_uneven_or_unknown_threads_are_ranked_and_scaled_with_no_even_run(tmp_path):
    for counts in [(1, 1), (1, 3)]:
        placement = [{"host": "a", "threads": count} for count in counts]
        write_records(tmp_path, around(1.0), ranks=2, placement=placement)
    write_records(tmp_path, around(1.0), ranks=2, threads=0, program="peer")
    text, rows = report(tmp_path)
    assert {(row["threads"], row["uneven_threads"], row["verdict"]) for row in rows} == {
        ("1", "", "baseline"),
        ("", "1 3", "baseline"),
        ("", "", "baseline"),
    }
    assert "2 ranks of 1 to 3 threads, 4 in all" in text
    assert "2 ranks of unknown threads" in text
    assert "Drew 0 of 3 possible" in text


@pytest.mark.parametrize(
    ("ours", "log", "together"),
    [
        ([0.00123456789], {}, True),
        ([0.00123456789], {"dt_rounding": 5e-9}, False),
        ([0.00123456789, 0.00123461], {}, False),
    ],
)
def test_a_rounded_dt_joins_the_one_problem_that_prints_so(tmp_path, ours, log, together):
    for dt in ours:
        write_records(tmp_path, around(1.0), side=20, dt=dt)
    write_records(tmp_path, around(2.0), side=20, dt=0.0012346, program="peer", **log)
    assert column(report(tmp_path)[1], "baseline")[""] == ("none" if together else "peer")


@pytest.mark.parametrize(
    ("key", "values", "label"),
    [
        ("blas", ["Lib 1", "Lib 2"], "blas, interface, Lib 2"),
        ("staging_bytes", [4096, 0], "blas, interface, direct buffers"),
    ],
)
def test_libraries_and_ways_of_sending_are_not_pooled(tmp_path, key, values, label):
    for value in values:
        changes = {"transpose": "blas", "backend": "cuda", "ranks": 2, key: value}
        write_records(tmp_path, around(1.0), **changes)
    text, rows = report(tmp_path)
    assert [row["n"] for row in rows] == ["7", "7"]
    assert label in text


def test_two_imports_of_one_run_count_once(tmp_path):
    record = made_up_record(1.0, program="peer")
    (tmp_path / "a.json").write_text(json.dumps(record))
    (tmp_path / "b.json").write_text(json.dumps(record | {"timers": False, "notes": []}))
    assert "b.json: a copy of" in report(tmp_path)[0]
