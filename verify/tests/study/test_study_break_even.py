"""The study's question: which transposes pay."""

import pytest
from made_up_studies import CHAINED, CONTROL, round_trips, write_case, write_crossing
from study_helpers import ROOT, around, load_study, read_csv, report, write_records


def answer(folder):
    """The report's words on one line, and the rows of break-even.csv by strategy and direction."""
    text, _ = report(folder)
    file = folder / "report/break-even.csv"
    rows = read_csv(file) if file.exists() else []
    return " ".join(text.split()), {(row["strategy"], row["direction"]): row for row in rows}


def seconds(row, *names):
    return pytest.approx([float(row[f"{name}_seconds"]) for name in names])


def test_each_direction_has_its_saving_cost_and_verdict(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "tiled", round_trips(x=1.25, y=0.5, z=1), tile=8)
    write_case(tmp_path, "fused", {"rhs+x": 1.0, "y-solve": 0.5, "z+update": 1.0})
    text, rows = answer(tmp_path)
    x, y, z = rows.values()
    assert [x["verdict"], y["verdict"], z["verdict"]] == ["pays", "undecided", "does not pay"]
    assert seconds(x, "saved", "cost", "net") == [2, 1.25, 0.75]
    assert seconds(z, "saved", "cost", "net") == [0.25, 1, -0.75]
    assert 0.6 < float(x["low_seconds"]) < 0.7 < 0.8 < float(x["high_seconds"]) < 0.9
    opening = text[: text.index("median s")]
    assert "the fastest is fused: 3.30 times (95% interval 3.1" in opening
    assert "Transposes pay for x on class S (other verdicts: 1 against and 1 undecided)." in opening
    # Of the control's 8.25 seconds.
    assert "class S pays +9% tiled undecided +0.0% tiled does not pay -9% tiled" in opening
    assert "Even 1000 more timer runs might not decide the undecided cell." in opening


def test_shared_copies_are_charged_once_by_halves_and_lend_to_no_mix(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "chained", CHAINED, tile=8)
    text, rows = answer(tmp_path)
    assert [float(row["cost_seconds"]) for row in rows.values()] == pytest.approx([0.7, 0.5, 0.55])
    assert "charged half to each direction" in text
    assert "best mix" not in text


def test_too_few_timer_runs_decide_nothing_and_say_how_many_would(tmp_path):
    write_case(tmp_path, "none", CONTROL, timer_runs=5)
    write_case(tmp_path, "naive", round_trips(x=0.1))
    text, rows = answer(tmp_path)
    row = rows["naive", "x"]
    assert (row["verdict"], row["low_seconds"], row["n"]) == ("undecided", "", "5")
    assert "needs 6 timer runs, has 5" in text


def test_without_a_timed_control_the_report_says_what_it_needs(tmp_path):
    write_records(tmp_path, around(1.0))
    write_case(tmp_path, "naive", round_trips(x=1))
    text, rows = answer(tmp_path)
    assert rows == {}
    assert "needs 6 timer runs of none" in text


def test_the_shipped_studies_of_transposes_have_enough_timer_runs():
    for name in ("quick", "compare", "transposes"):
        assert load_study(ROOT / f"config/studies/{name}.toml").timer_runs >= 6


def test_a_cut_direction_is_the_exchanges_and_the_control_has_the_same_exchange(tmp_path):
    ranks = {"ranks": 2, "local_axes": ["x", "y"], "exchange": "alltoall"}
    messages = {"halo-pack": 0.5, "z-pack": 0.5}
    write_case(tmp_path, "none", CONTROL, scale=0.1, **ranks | {"exchange": "interface"})
    write_case(tmp_path, "none", CONTROL | messages, **ranks)
    write_case(tmp_path, "naive", round_trips(x=1, y=1) | messages, **ranks)
    text, rows = answer(tmp_path)
    assert list(rows) == [("naive", "x"), ("naive", "y")]
    assert seconds(rows["naive", "x"], "saved", "cost") == [2, 1]
    assert "class S pays +11% naive does not pay -5% naive cut between ranks" in text


def test_a_copy_that_names_no_direction_is_never_free(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "mine", round_trips(x=1) | {"gather-all": 5.0})
    assert answer(tmp_path)[1] == {}


def test_the_best_mix_is_called_measured_only_if_it_ran(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "blas", round_trips(x=1.5, y=0.25, z=1))
    write_case(tmp_path, "tiled", round_trips(x=1, y=1, z=1), tile=4)
    write_case(tmp_path, "tiled", round_trips(x=1.25, y=0.2, z=2), tile=8)
    write_case(tmp_path, "tiled,blas,none", round_trips(x=1.25, y=0.25), tile=8)
    prediction = "best mix is tiled,blas,none with tile 4, 12.5 ms a step ahead of none."
    assert f"{prediction} That mix was not run." in answer(tmp_path)[0]

    write_case(tmp_path, "tiled,blas,none", round_trips(x=1, y=0.25), tile=4)
    assert f"{prediction} Measured, it is 1.18 times (95% interval" in answer(tmp_path)[0]


def test_the_opening_says_from_what_size_a_direction_pays(tmp_path):
    write_crossing(tmp_path)
    text, _ = answer(tmp_path)
    assert "Transposes pay for x from 32x32x32 up to 48x48x48 (other verdicts: 9 against" in text
    for row in ("16x16x16 does not pay -6%", "24x24x24 undecided +0.0%", "48x48x48 pays +12%"):
        assert f"{row} tiled,none,none does not pay -6% tiled does not pay -9% tiled" in text


@pytest.mark.parametrize(("backend", "marked"), [("cpu", {"50", "64"}), ("cuda", set())])
def test_tiles_that_hold_the_whole_grid_are_called_identical(tmp_path, backend, marked):
    for tile in (10, 49, 50, 64):
        write_records(tmp_path, around(1.0), transpose="tiled", tile=tile, backend=backend)
    assert {row["tile"] for row in report(tmp_path)[1] if "covers grid" in row["notes"]} == marked


def test_a_direction_does_not_pay_by_the_sharing_of_copies_alone(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "naive", round_trips(x=3, y=1, z=1))
    write_case(tmp_path, "chained", CHAINED | {"x-in": 3, "x-to-y": 0.1, "y-to-z": 0.1}, tile=8)
    text, rows = answer(tmp_path)
    assert rows["chained", "y"]["verdict"] == "pays"
    assert "Transposes do not pay in any direction that was tried alone." in text
    assert "the directions of chained, tile 8 together lose 7.00 ms a step" in text


def test_a_mix_is_undecided_where_the_cases_of_one_method_disagree(tmp_path):
    write_case(tmp_path, "none", CONTROL)
    write_case(tmp_path, "blas", round_trips(x=1, y=0.25, z=1))
    write_case(tmp_path, "none,blas,none", round_trips(y=1))
    assert "ahead of none, with y undecided" in answer(tmp_path)[0]
