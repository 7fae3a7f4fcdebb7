"""What a report tells its reader: layouts, the runs still needed, energy, and one screen."""

import os
import pty
import subprocess
import termios
from contextlib import suppress

import numpy as np
import pytest
from made_up_studies import CONTROL, round_trips, write_case, write_crossing
from study_helpers import SP_STUDY, around, read_csv, report, sp_study, write_records

from sp_study.analyse.more_runs import runs_to_part
from sp_study.analyse.stats import FASTER, estimate, verdict

PLANAR = {"case": {"layout": "planar"}}


def words(folder, *options):
    return " ".join(report(folder, options=options)[0].split())


def test_each_case_is_set_against_none_in_its_own_layout(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "naive", round_trips(x=1, y=1, z=1))
    write_case(tmp_path, "naive", round_trips(x=1, y=1, z=1), scale=0.5, **PLANAR)
    assert "no break-even for naive, planar: the runs of none have other layouts" in words(tmp_path)

    write_case(tmp_path, "none", CONTROL | {"x-solve": 1.5}, scale=0.5, **PLANAR)
    text = words(tmp_path)
    rows = [row for row in read_csv(tmp_path / "report/break-even.csv") if row["direction"] == "x"]
    assert {(row["layout"], row["baseline"]): float(row["net_seconds"]) for row in rows} == {
        ("structs", "none"): pytest.approx(1),
        ("planar", "none, planar"): pytest.approx(-0.25),
    }
    assert "Transposes pay for x on class S with structs (other verdicts: 5 against)." in text
    assert "class S structs pays +12%" in text and "class S planar does not pay -7%" in text
    assert "best mix is naive,none,none, 10.0 ms a step ahead of none." in text
    assert "with planar, the phases predict that the best mix is none." in text
    assert "the faster layout is planar, 2.44 times (95% interval 2." in text


def test_a_layout_wins_neither_by_fused_nor_by_another_build_nor_by_chance(tmp_path):
    write_records(tmp_path, around(2.0))
    write_records(tmp_path, around(0.5), transpose="fused")
    write_records(tmp_path, around(1.0), build={"commit": "def"}, **PLANAR)
    assert "faster layout" not in words(tmp_path)
    write_records(tmp_path, around(1.96), **PLANAR)
    text = words(tmp_path)
    assert "the faster layout is undecided: planar is 1.02 times" in text
    assert (
        "the intervals of the times overlap, and about 60 more repetitions would decide it" in text
    )


def test_the_baseline_is_the_faster_none_unless_a_layout_is_named(tmp_path):
    write_records(tmp_path, around(2.0))
    write_records(tmp_path, around(1.0), **PLANAR)
    assert "against none, planar." in words(tmp_path)
    assert "against none." in words(tmp_path, "--baseline", "none, structs")


def test_older_records_have_structs_unless_their_strategy_had_its_own_layout(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for name in ("none", "tiled,none,none", "chained", "fused"):
        write_records(old, around(1.0), transpose=name)
    layouts = {row["strategy"]: row["layout"] for row in report(old)[1]}
    assert layouts.pop("fused") == "" and set(layouts.values()) == {"structs"}
    write_records(new, around(1.0), case={"layout": "structs"})
    write_records(new, around(3.0), transpose="chained", **PLANAR)
    result = sp_study("compare", old, new)
    assert "0 slower, 0 undecided, 0 wrong, 0 failed, 1 within the noise" in result.out


def test_the_runs_that_are_said_to_decide_mostly_do():
    """Truly 5% apart, with 5% of noise."""
    random, decided = np.random.default_rng(0), []
    for _ in range(300):
        fast, slow = (random.normal(mean, 0.05, 1007) for mean in (1, 1.05))
        if more := runs_to_part(estimate(fast[:7]), estimate(slow[:7])):
            n = 7 + int(min(more, 1000))
            decided.append(verdict(estimate(fast[:n]), estimate(slow[:n])) == FASTER)
    assert len(decided) > 200 and np.mean(decided) > 0.6


@pytest.mark.parametrize(("runs", "fewest"), [(6, 9), (7, 9), (8, 9), (9, 12)])
def test_no_count_is_given_at_which_the_intervals_cannot_shrink(runs, fewest):
    fast = estimate([1.0] * (runs - 2) + [1.51] * 2)
    slow = estimate([1.5] * 2 + [2.0] * (runs - 2))
    assert runs + runs_to_part(fast, slow) == fewest


def test_the_answer_names_the_grids_on_which_a_layout_wins(tmp_path):
    for side, planar in ((16, 1.0), (24, 1.99)):
        problem = {"class": "U", "grid": [side] * 3, "verification": "not-performed"}
        write_records(tmp_path, around(2.0), **problem)
        write_records(tmp_path, around(planar), **problem, **PLANAR)
    text = words(tmp_path)
    assert "On 16x16x16 the faster layout is planar, 2.00 times" in text
    assert "as structs; on 24x24x24 it is undecided." in text


def test_an_undecided_gain_says_how_many_more_timer_runs_would_decide_it(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "naive", round_trips(x=1.95))
    text = words(tmp_path)
    (row,) = read_csv(tmp_path / "report/break-even.csv")
    reach = (0.05 - float(row["low_seconds"])) / 0.05
    more = int(row["more_timer_runs"])
    assert 7 * reach**2 <= 7 + more < 14 * reach**2
    assert f"About {more} more timer runs would decide the undecided cell." in text


def test_energy_is_shown_where_runs_have_it(tmp_path):
    write_records(tmp_path, around(1.0), joules=[None])
    assert "Energy" not in words(tmp_path) + (tmp_path / "report/index.html").read_text()
    for joules in around(50.0):
        write_records(tmp_path, [2.0], transpose="naive", joules=[joules], energy_scope="1 GPU")
    text, (bare, measured) = report(tmp_path)
    assert "class S naive 7 50.00 48.50 to 51.50 1.933" in " ".join(text.split())
    assert list(measured)[-5:-2] == ["joules", "mop_per_joule", "energy_scope"]
    assert float(measured["mop_per_joule"]) == pytest.approx(96.67 / 50, rel=1e-3)
    assert (bare["joules"], bare["mop_per_joule"], measured["energy_scope"]) == ("", "", "1 GPU")
    for page in (text, (tmp_path / "report/index.html").read_text()):
        assert page.count("1 GPU") == 1


def test_joules_of_two_scopes_are_never_pooled(tmp_path):
    write_records(tmp_path, [1.0], joules=[10.0], energy_scope="1 GPU")
    write_records(tmp_path, [1.1], joules=[90.0], energy_scope="2 CPU packages")
    write_records(tmp_path, [1.2], joules=[0.0], energy_scope="1 GPU")
    write_records(tmp_path, [1.3], joules=[5.0, 5.0], energy_scope="1 GPU")
    text, (row,) = report(tmp_path)
    assert (row["n"], row["joules"]) == ("4", "")
    assert row["energy_scope"] == "mixed: 1 GPU | 2 CPU packages"
    assert "cannot be compared. Scope 1 covers 1 GPU. Scope 2 covers 2 CPU packages." in text
    assert [r["joules"] for r in read_csv(tmp_path / "report/runs.csv")] == ["10.0", "90.0", "", ""]


def on_terminal(folder, *options):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    variables = {k: v for k, v in os.environ.items() if k not in ("LINES", "COLUMNS")}
    command = [*SP_STUDY, "report", ".", "--figures=0", *options]
    with subprocess.Popen(command, stdout=terminal, cwd=folder, env=variables) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
            while chunk := stream.read(4096):
                shown += chunk
    assert process.returncode == 0
    return shown.decode().splitlines()


def test_a_terminal_gets_the_answer_and_every_warning_on_one_screen(tmp_path):
    write_crossing(tmp_path, sides=(16, 24))
    for threads in (2, 3, 4, 5, 6):
        write_records(tmp_path, around(2.0), threads=threads, contended=threads == 6)
        write_records(tmp_path, around(1.0), threads=threads, transpose="naive")
    write_records(tmp_path, [1.0], transpose="blas", verification="unsuccessful")
    lines = on_terminal(tmp_path)
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    text = " ".join(" ".join(lines).split())
    assert "24x24x24 undecided +0.0% does not pay -6%" in text
    assert "Some runs of none: other work took the cores" in text
    assert "Wrong results: There are wrong results on 1 case" in text
    assert "Page: report/index.html" in text
    assert "median s" not in text
    whole = report(tmp_path)[0].split("Page:")[0]
    assert "median s" in whole and "\n".join(on_terminal(tmp_path, "--tables")).startswith(whole)


def write_fused(folder, seconds, layout):
    write_records(folder, around(seconds), transpose="fused", case={"layout": layout})


def test_the_layouts_of_fused_are_set_only_against_each_other(tmp_path):
    write_records(tmp_path, around(4.0), **PLANAR)
    write_fused(tmp_path, 0.5, "bundles")
    write_fused(tmp_path, 1.0, "structs")
    assert "faster layout" not in words(tmp_path)
    write_fused(tmp_path, 2.0, "planar")
    assert "the faster layout of fused is structs, 2.00 times" in words(tmp_path)
    text, rows = words(tmp_path), report(tmp_path)[1]
    assert [row["layout"] for row in rows] == ["bundles", "structs", "planar", "planar"]
    assert "the fastest is fused: 2.00 times" in text and "the next, fused, structs" in text


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (None, "bundles", 1),
        (None, "structs", 1),
        ("bundles", "structs", 1),
        ("structs", "planar", 2),
    ],
)
def test_compare_follows_fused_when_it_chooses_another_layout(tmp_path, old, new, status):
    write_fused(tmp_path / "old", 1.0, old)
    write_fused(tmp_path / "new", 2.0, new)
    result = sp_study("compare", tmp_path / "old", tmp_path / "new")
    assert (result.status, "slower" in result.out) == (status, status == 1)
