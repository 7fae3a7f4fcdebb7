"""The logs here are made up, in the formats that the programs print."""

import json

import pytest
from study_helpers import around, report, sp_study, write_records

NASA = "(NPB3.4-OMP) - SP Benchmark"
THREADS = {"Total threads": 2, "Avail threads": 2}


def log(banner=NASA, workers=THREADS, norm=" 0.2500000000000E-01", note="", **changes):
    """Class W is 14,174.35 million operations, so 10,000 Mop/s means 1.417435 s."""
    summary = {
        "Class": "W",
        "Size": "36x  36x  36",
        "Iterations": 400,
        "Time in seconds": "1.42",
        **workers,
        "Mop/s total": "10000.00",
        "Operation type": "floating point",
        "Verification": "SUCCESSFUL",
        "Version": "3.4.4",
        "Compile date": "16 Apr 2025",
    } | changes
    norms = "".join(f"          {m:2}{norm}\n" for m in range(1, 6))
    return (
        f"\n\n NAS Parallel Benchmarks {banner}\n\n Iterations:  400    dt:    0.0020000\n"
        f" Comparison of RMS-norms of residual\n{norms}"
        f" Comparison of RMS-norms of solution error\n{norms}{note}\n\n SP Benchmark Completed.\n"
        + "".join(f" {label:16}= {value:>24}\n" for label, value in summary.items())
        + "\n Compile options:\n    FFLAGS       = -O3 -DX=1\n    FLINKFLAGS   = (none)\n"
    )


def imported(tmp_path, content, *options):
    path = tmp_path / "peer.log"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    result = sp_study("import", path, "--out", tmp_path / "out", *options)
    return result, [json.loads(p.read_text()) for p in sorted(tmp_path.glob("out/*.json"))]


def npb_gpu():
    text = log("4.1 CUDA C++ version - SP Benchmark", {}, norm=" 2.5000000000000E-02")
    text = text.replace("Class    ", "class_npb").replace("Completed.", "Completed")
    return text + "\n Hardware:\n    GPU device   = NVIDIA H200\n Júnior\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (log(), ("NPB3.4-OMP", "cpu", 1, 2)),
        (
            log("3.4 -- SP Benchmark", {"Total processes": 4, "Active processes": 4}),
            ("NPB 3.4 MPI", "cpu", 4, 1),
        ),
        (npb_gpu(), ("NPB 4.1 CUDA C++ version", "cuda", 1, 1)),
        (log("(NPB3.3-SER-C) - SP Benchmark", {}), ("NPB3.3-SER-C", "cpu", 1, 1)),
        (
            log("(NPB3.3.1-CUDA) - SP Benchmark", {}, **{"Time in seconds": "1.4174"}),
            ("NPB3.3.1-CUDA", "cuda", 1, 1),
        ),
    ],
    ids=["nasa-omp", "nasa-mpi", "npb-gpu", "snu-serial", "snu-cuda"],
)
def test_each_programs_report_becomes_a_record(tmp_path, text, expected):
    result, (record,) = imported(tmp_path, text)
    assert result.status == 0
    assert (record["program"], record["backend"], record["ranks"], record["threads"]) == expected
    assert (record["class"], record["grid"], record["dt"]) == ("W", [36, 36, 36], 0.0015)
    assert record["seconds"] == [pytest.approx(1.417435, abs=1e-6)]
    assert record["norms"] == {"residual": [0.025] * 5, "error": [0.025] * 5}
    assert record["build"]["FFLAGS"] == "-O3 -DX=1"
    assert str(tmp_path) not in json.dumps(record)


@pytest.mark.parametrize(
    "saved",
    [
        log().replace("\n", "\r\n").encode("utf-8-sig"),
        log().replace("  ", "\t"),
        log().replace("\n", "  \n\n"),
        "job 7 started on n\xe9ud 3\n".encode("latin-1") + log().encode() + b"Version = 9\n",
    ],
    ids=["windows", "tabs", "blanks", "job-output"],
)
def test_a_log_as_people_save_it_is_the_same_run(tmp_path, saved):
    _, clean = imported(tmp_path, log())
    result, both = imported(tmp_path, saved)
    assert (result.status, both) == (0, clean)


def test_a_log_cut_anywhere_is_named_and_skipped(tmp_path):
    whole = log()
    for length in range(0, whole.index("FLINKFLAGS"), 13):
        if whole.index("16 Apr") < length < whole.index("Compile options") + 15:
            continue  # The summary is complete, and a log may end with it.
        result, records = imported(tmp_path, whole[:length])
        assert (result.status, records) == (1, []), whole[:length]
        assert "peer.log" in result.err
        assert "truncated" in result.err


def test_reports_appended_to_one_log_survive_a_truncated_one(tmp_path):
    second = log(**{"Mop/s total": "10001.00"})
    result, records = imported(tmp_path, log() + log()[:900] + second + log())
    assert (result.status, len(records)) == (1, 2)
    assert "peer.log, report 2: " in result.err
    assert "counted once" in result.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (log().replace("SP B", "BT B"), "BT, not of SP"),
        (log(**{"Time in seconds": "1.24"}), "do not fit each other"),
        (log(**{"Time in seconds": "1,42"}), "'1,42'"),
        (log(Class="A"), "not class A's"),
        (log("(NPB3.3-OCL) - SP Benchmark", {}), "--backend"),
        (log(note="An independent implementation"), "--json"),
        (log().encode("utf-16"), "UTF-8"),
    ],
    ids=range(7),
)
def test_a_doubtful_log_is_refused_with_the_cause(tmp_path, text, words):
    result, records = imported(tmp_path, text)
    assert (result.status, records) == (1, [])
    assert words in result.err


@pytest.mark.parametrize(
    ("changes", "verification"),
    [
        ({}, "unsuccessful"),
        ({"Class": "U"}, "not-performed"),
        ({"Class": "U", "norm": "-0.1234567890123-100"}, "not-performed"),
        ({"Class": "U", "norm": "                 NaN"}, "unsuccessful"),
    ],
)
def test_unsuccessful_means_no_reference_only_for_finite_class_u(tmp_path, changes, verification):
    _, (record,) = imported(tmp_path, log(Verification="UNSUCCESSFUL", **changes))
    assert record["verification"] == verification
    assert (record["mops"] is None) == (verification == "unsuccessful")


def test_a_peer_is_ranked_with_us_only_on_a_named_machine(tmp_path):
    class_w = {"class": "W", "grid": [36] * 3, "steps": 400, "threads": 2}
    write_records(tmp_path / "ours", around(0.35435876), **class_w)
    logs = "".join(log(**{"Mop/s total": f"{10000 + k}.00"}) for k in range(-3, 4))
    places = tmp_path / "ours", tmp_path / "out"

    imported(tmp_path, logs, "--label", "NASA")
    _, rows = report(*places, options=["--baseline", "NASA"])
    assert [row["verdict"] for row in rows] == ["baseline", "baseline"]

    imported(tmp_path, logs, "--label", "NASA", "--machine", "here")
    _, (ours, peer) = report(*places, options=["--baseline", "NASA"])
    assert (ours["baseline"], ours["verdict"], peer["n"]) == ("NASA", "faster", "7")
    assert float(ours["speed_up"]) == pytest.approx(4.0)


def test_unnamed_machines_of_two_imports_are_not_pooled(tmp_path):
    imported(tmp_path, log())
    imported(tmp_path, log(**{"Mop/s total": "10001.00"}))
    assert [row["n"] for row in report(tmp_path / "out")[1]] == ["1", "1"]
