import re

import pytest
from study_helpers import around, made_up_phases, sp_study, write_records


def compare(tmp_path, times, side=12, **changes):
    write_records(tmp_path / "old", around(2.0), side=side)
    write_records(tmp_path / "new", times, side=side, build={"commit": "new"}, **changes)
    return sp_study("compare", tmp_path / "old", tmp_path / "new")


@pytest.mark.parametrize(
    ("times", "ending", "status"),
    [
        (around(1.0), ["2.00", "faster"], 0),
        (around(4.0), ["0.500", "slower"], 1),
        (around(2.1), ["the", "noise"], 0),
    ],
)
def test_a_slowdown_fails_and_noise_does_not(tmp_path, times, ending, status):
    result = compare(tmp_path, times)
    (row,) = (line for line in result.out.splitlines() if line.startswith("class S"))
    assert (row.split()[-2:], result.status) == (ending, status)


@pytest.mark.parametrize(
    "changes",
    [
        {"verification": "unsuccessful"},
        {"side": 20, "norms": {"residual": [0.6] * 5, "error": [0.25] * 5}},
    ],
)
def test_fast_but_wrong_fails(tmp_path, changes):
    result = compare(tmp_path, around(0.1), **changes)
    assert result.status == 1
    assert "0 faster, 0 slower, 0 undecided, 1 wrong" in result.out
    assert "20.0" not in result.out


def test_a_speed_up_has_its_interval(tmp_path):
    assert re.search(r"1\.9\d to 2\.0\d +2\.00 +faster", compare(tmp_path, around(1.0)).out)


def test_timers_on_one_side_decide_nothing(tmp_path):
    result = compare(tmp_path, around(4.0), phases=made_up_phases(3.0, 1.0))
    assert result.status == 1
    assert "only one side ran with timers" in result.out


def test_another_machine_is_not_compared(tmp_path):
    result = compare(tmp_path, around(1.0), machine={"host": "there"})
    assert result.status == 2
    assert "compared only with --across-machines" in result.err


def test_another_case_is_not_compared(tmp_path):
    assert "needs the same problem" in compare(tmp_path, around(1.0), threads=2).err


def test_several_builds_are_matched_by_name(tmp_path):
    for index, name in enumerate("ab"):
        stamp = {"name": "s", "binary_sha256": name, "build": name, "build_index": index}
        write_records(tmp_path / "new", around(1.0), study=stamp)
    write_records(tmp_path / "old", around(1.0))
    refusal = sp_study("compare", tmp_path / "old", tmp_path / "new").err
    assert "builds a and b); where a study has several builds, they are matched by name" in refusal
    assert "2 within the noise" in sp_study("compare", tmp_path / "new", tmp_path / "new").out


def test_a_case_on_one_side_is_listed(tmp_path):
    write_records(tmp_path / "old", around(2.0), transpose="naive")
    assert "old: class S, 1 thread: naive" in compare(tmp_path, around(2.0)).out


def test_a_side_with_two_builds_is_refused(tmp_path):
    write_records(tmp_path / "new", around(1.0))
    assert "several builds" in compare(tmp_path, around(2.0)).err


def test_too_few_repetitions_are_named_as_the_cause(tmp_path):
    result = compare(tmp_path, around(8.0, n=5))
    assert result.status == 1
    assert "0.250 undecided: needs 6 undisturbed repetitions" in " ".join(result.out.split())


def test_other_openmp_settings_are_pointed_out(tmp_path):
    stamp = {"name": "s", "binary_sha256": "1", "openmp": {"OMP_PROC_BIND": "true"}}
    assert "different OpenMP settings" in compare(tmp_path, around(1.0), study=stamp).out


@pytest.mark.parametrize(("threshold", "status"), [("0", 1), ("9.9", 1), ("10.1", 0)])
def test_a_change_below_the_threshold_is_no_slowdown(tmp_path, threshold, status):
    compare(tmp_path, around(2.2))
    result = sp_study("compare", tmp_path / "old", tmp_path / "new", "--threshold", threshold)
    assert result.status == status
    assert ("1 within the threshold" in result.out) == (status == 0)


def test_each_side_has_its_commit_and_flags(tmp_path):
    text = compare(tmp_path, around(1.0)).out
    assert "Old: commit abc; -O3\nNew: commit new\n" in text
    assert "identical" not in text and "[[build]]" not in text


def test_flags_are_shown_as_recorded(tmp_path):
    flags = "-O3 [avx2: -mavx2] [baseline: -mno-avx]"
    write_records(tmp_path, around(1.0), build={"commit": "abc", "cflags": flags})
    assert f"New: commit abc; {flags}\n" in sp_study("compare", tmp_path, tmp_path).out


def test_a_binary_against_itself_under_load_is_pointed_out(tmp_path):
    for side, time, load, copy in [("old", 1.0, 0.2, 20.0), ("new", 1.5, 3.0, 12.0)]:
        stamp, machine = {"name": "s", "binary_sha256": "1"}, {"host": "here", "load": load}
        write_records(
            tmp_path / side, around(time), study=stamp, machine=machine, copy_gb_per_s=copy
        )
    text = sp_study("compare", tmp_path / "old", tmp_path / "new").out
    assert "The binaries are identical in 1 of 1 case" in text
    assert "The load differed in 1 of 1 case: new 3.00 against 0.200" in text
    assert "The copy bandwidth differed in 1 of 1 case: new 12.0 against 20.0 GB/s" in text
    assert "[[build]]" in text
