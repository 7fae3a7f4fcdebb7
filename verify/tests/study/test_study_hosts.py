"""Fleets of invented hosts, whose slow and wrong ones are known."""

import json
import random
import re

import pytest
from study_helpers import DATA, around, made_up_record, read_csv, report, sp_study, write_records

from sp_study.analyse.findings import gather
from sp_study.analyse.hosts import judge_hosts
from sp_study.analyse.pooling import pool
from sp_study.records.record import parse_record
from sp_study.run.folder import open_folder
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.fleet import draw_hosts

CLUSTER = {"name": "s", "machine": "big", "binary_sha256": "1"}
NOISES = {
    "quiet": lambda rng: rng.lognormvariate(0, 0.01),
    "noisy": lambda rng: rng.lognormvariate(0, 0.15),
    "skewed": lambda rng: 1 + rng.expovariate(10),
    "bursts": lambda rng: rng.lognormvariate(0, 0.03) * (2 if rng.random() < 0.15 else 1),
}


def write_host(folder, host, time, n=6, facts=(), **changes):
    machine = {"host": host, "cpu": "Some CPU", **dict(facts)}
    write_records(folder, around(time, n), **{"machine": machine, "study": CLUSTER} | changes)


def write_fleet(folder, odd_time, **changes):
    for number in range(8):
        write_host(folder, f"n{number}", odd_time if number == 3 else 1.0, **changes)


def verdicts(result):
    rows = [re.split(r"\s{2,}", line) for line in result.out.split("\n\n")[0].splitlines()[2:]]
    return {row[0]: row[-1] for row in rows if row[-1] != "fine"}


@pytest.mark.parametrize("study", [CLUSTER, None])
@pytest.mark.parametrize(
    ("time", "options", "expected"),
    [
        (1.3, [], {"n3": "slow"}),
        (1.02, [], {}),
        (1.3, ["--threshold", "40"], {}),
        (1.07, ["--threshold", "2.5%"], {"n3": "slow"}),
    ],
)
def test_one_of_eight_is_named_if_it_is_past_the_threshold(
    tmp_path, study, time, options, expected
):
    write_fleet(tmp_path, time, study=study)
    result = sp_study("hosts", tmp_path, *options)
    assert (verdicts(result), result.status) == (expected, int(bool(expected)))


@pytest.mark.parametrize("text", ["-1", "nan", "inf", "2,5", ""])
def test_a_threshold_must_be_a_percentage(tmp_path, text):
    result = sp_study("hosts", tmp_path, f"--threshold={text}")
    assert (result.status, "is not a percentage" in result.err) == (2, True)


def simulated(rng, speeds, noise):
    """The hosts called slow, from six runs each."""
    record = parse_record(made_up_record(1.0, study=CLUSTER))
    records = [
        record.model_copy(
            update={
                "seconds": [speed * noise(rng) for _ in range(6)],
                "machine": record.machine.model_copy(update={"host": str(number)}),
            }
        )
        for number, speed in enumerate(speeds)
    ]
    (case,) = judge_hosts(pool(records), 10)
    return {int(host_result.host) for host_result in case if host_result.verdict == "slow"}


def false_alarms(hosts, fleets, noise):
    rng = random.Random(hosts)
    speeds = ([rng.uniform(1, 1.02) for _ in range(hosts)] for _ in range(fleets))
    return sum(bool(simulated(rng, fleet, noise)) for fleet in speeds)


def detections(fleets, noise):
    """Of one host in eight that takes 30% longer than it would if it were sound."""
    rng = random.Random(0)
    speeds = ([rng.uniform(1, 1.02) * own for own in [1.3] + [1] * 7] for _ in range(fleets))
    return sum(0 in simulated(rng, fleet, noise) for fleet in speeds)


@pytest.mark.parametrize(
    ("noise", "least"), [("quiet", 40), ("noisy", 20), ("skewed", 36), ("bursts", 20)]
)
def test_one_slow_host_of_eight_is_mostly_found(noise, least):
    assert detections(40, NOISES[noise]) >= least


@pytest.mark.parametrize(("hosts", "fleets", "most"), [(8, 50, 6), (100, 5, 1), (1000, 1, 0)])
def test_sound_fleets_seldom_raise_an_alarm(hosts, fleets, most):
    assert sum(false_alarms(hosts, fleets, noise) for noise in NOISES.values()) <= most


@pytest.mark.parametrize(("hosts", "slow", "fleets"), [(8, 1, 30), (8, 3, 10), (1000, 100, 1)])
def test_hosts_that_are_30_percent_slower_are_found_through_noise(hosts, slow, fleets):
    rng, speeds = random.Random(1), [1.3] * slow + [1.0] * (hosts - slow)
    for _ in range(fleets):
        assert simulated(rng, speeds, lambda rng: rng.lognormvariate(0, 0.04)) == set(range(slow))


@pytest.mark.parametrize(("sound_time", "is_remarked"), [(0.4, True), (0.95, False)])
def test_a_fleet_that_is_mostly_slow_does_not_pass(tmp_path, sound_time, is_remarked):
    for number in range(8):
        write_host(tmp_path, f"n{number}", sound_time if number < 3 else 1.0)
    result = sp_study("hosts", tmp_path)
    assert (verdicts(result), result.status) == ({}, int(is_remarked))
    assert ("Most hosts are slow beside n0, n1 and n2." in result.out) == is_remarked


def test_a_single_run_proves_nothing(tmp_path):
    write_fleet(tmp_path, 3.0, n=1)
    result = sp_study("hosts", tmp_path)
    assert ([*verdicts(result).values()], result.status) == (["undecided"] * 8, 1)
    assert "n3 is undecided in 1 of 1 case: it needs 6 runs" in result.out


@pytest.mark.parametrize(
    ("side", "fault"),
    [
        (12, {"verification": "unsuccessful"}),
        (20, {"norms": {"residual": [0.6] * 5, "error": [0.25] * 5}}),
    ],
)
def test_a_wrong_host_is_named_and_the_rest_are_cleared(tmp_path, side, fault):
    write_fleet(tmp_path, 1.0, side=side)
    write_host(tmp_path, "n5", 1.0, n=1, side=side, **fault)
    result = sp_study("hosts", tmp_path)
    assert (verdicts(result), result.status) == ({"n5": "wrong"}, 1)
    assert re.search(r"pools 8 hosts or GPUs: host-\w+ is wrong", report(tmp_path)[0])


def test_a_slow_gpu_is_told_from_its_neighbours_and_its_throttling_shown(tmp_path):
    for host in "ab":
        for gpu in range(2):
            slow = (host, gpu) == ("b", 1)
            state = {"sm_clock_mhz": 900 if slow else 1400, "throttling": ["power cap"] * slow}
            place = {"host": host, "gpu": gpu, "gpu_id": f"{host}{gpu}" * 16, "gpu_state": state}
            write_host(tmp_path, host, 1.5 if slow else 1.0, backend="cuda", placement=[place])
    result = sp_study("hosts", tmp_path)
    assert verdicts(result) == {"b GPU 1 (b1b1b1b1)": "slow"}
    assert "GPU clock 900 against 1400 MHz; GPU throttling power cap against none." in result.out


def test_what_differs_on_a_slow_host_is_said(tmp_path):
    usual = {"governor": "performance", "kernel": "6.1", "load": 0.1, "memory_bytes": 2**36}
    write_fleet(tmp_path, 1.0, facts=usual)
    write_host(tmp_path, "odd", 2.0, facts=usual | {"governor": "powersave", "load": 7.0})
    signs = "It differs in: load 7.00 against 0.100; governor powersave against performance."
    assert signs in sp_study("hosts", tmp_path).out


def test_runs_across_hosts_are_set_against_runs_across_as_many(tmp_path):
    for hosts, time in [("aa", 1.0), ("ab", 2.0), ("cd", 2.0), ("ef", 3.0)]:
        write_host(tmp_path, hosts[0], time, ranks=2, placement=[{"host": h} for h in hosts])
    assert verdicts(sp_study("hosts", tmp_path)) == {"a": "not compared", "e+f": "slow"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"facts": {"cpu": "Old"}}, "CPU model"),
        ({"facts": {"isa": "avx2"}}, "instruction set"),
        ({"build": {"commit": "z"}}, "build"),
        ({"threads": 2}, "threads"),
        ({"timers": True}, "timers"),
    ],
)
def test_a_host_that_ran_something_else_is_not_compared(tmp_path, changes, cause):
    write_fleet(tmp_path, 1.0)
    write_host(tmp_path, "odd", 3.0, **changes)
    result = sp_study("hosts", tmp_path)
    assert (verdicts(result), result.status) == ({"odd": "not compared"}, 1)
    assert f"the most alike differs in {cause}.\n" in result.out


def test_hosts_are_listed_as_people_count(tmp_path):
    for host in "n10", "n9", "n1":
        write_host(tmp_path, host, 1.0)
    assert re.findall(r"^n\d+", sp_study("hosts", tmp_path).out, re.M) == ["n1", "n9", "n10"]


def test_a_node_without_a_result_is_named(tmp_path):
    manifest = json.loads((DATA / "version-1/study.json").read_text())
    manifest["cases"] = [manifest["cases"][0] | {"node": node} for node in ("n0", "lost")]
    (tmp_path / "study.json").write_text(json.dumps(manifest))
    write_fleet(tmp_path, 1.0)
    heard = next(run for run in open_folder(tmp_path).runs() if run.case.node == "n0")
    heard.stem.parent.mkdir(parents=True)
    (tmp_path / "1.json").rename(heard.record_file)
    assert "no record; no result from lost\n" in sp_study("hosts", tmp_path).out


def test_the_figure_calls_no_host_fine_that_was_wrong_on_another_case(tmp_path):
    write_fleet(tmp_path, 1.0)
    write_host(tmp_path, "n5", 1.0, transpose="naive", verification="unsuccessful")
    sheet = draw_hosts(gather([tmp_path]).hosts, FigureOptions(paper=True))
    remarks = [text.get_text() for text in sheet.axes.texts]
    assert sorted(remarks) == ["1.00, fine"] * 7 + ["1.00, wrong"]
    assert "Wrong results: n5." in sheet.words.own_notes


def test_one_host_is_no_pass():
    result = sp_study("hosts", DATA / "version-1")
    assert (result.status, "nothing to compare" in result.err) == (2, True)


def test_released_records_serve(tmp_path):
    released = json.loads(
        (DATA / "version-1/runs/S-cpu-tiled-tile8-threads1/run-001.json").read_text()
    )
    for host in range(8):
        for run, time in enumerate(around(1.3 if host == 3 else 1.0, 6)):
            changes = {"seconds": [time], "machine": released["machine"] | {"host": f"n{host}"}}
            (tmp_path / f"{host}-{run}.json").write_text(json.dumps(released | changes))
    assert verdicts(sp_study("hosts", tmp_path)) == {"n3": "slow"}


@pytest.mark.parametrize("time", [3.0, 1.02])
def test_a_report_warns_where_a_pooled_row_hides_a_host(tmp_path, time):
    write_fleet(tmp_path / "runs/S-cpu-none-on-each", time)
    text, (row,) = report(tmp_path)
    pages = [(tmp_path / "report" / name).read_text() for name in ("index.html", "summary.md")]
    assert ["n3 is slow (3.00 times" in page for page in [text, *pages]] == [time == 3] * 3
    assert row["notes"] == "slow host" * (time == 3)
    ratios = {row["host"]: float(row["ratio"]) for row in read_csv(tmp_path / "report/hosts.csv")}
    assert ratios == pytest.approx({f"n{n}": time if n == 3 else 1 for n in range(8)})


def test_the_figure_has_the_slowest_host_on_top(tmp_path):
    write_fleet(tmp_path, 3.0)
    axes = draw_hosts(gather([tmp_path]).hosts, FigureOptions()).axes
    assert axes.get_yticklabels()[0].get_text() == "n3"
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([3] + [1] * 7)
    assert "figures/hosts.png" in sp_study("report", tmp_path, "--figures", 1).out
