import pytest
from study_helpers import around, made_up_phases, read_csv, report, sp_study, write_records

from sp_study.analyse.findings import gather
from sp_study.analyse.ranking import rank
from sp_study.analyse.roofline import roofs_of
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.roofline import draw_roofline
from sp_study.write.tables import roofline_table


def phase(name, kind, seconds, gigabytes, gigaflops, copy):
    sizes = {"bytes": gigabytes * 1e9, "flops": gigaflops * 1e9, "copy_gb_per_s": copy}
    return {"name": name, "kind": kind, "calls": 100, "seconds": seconds, **sizes}


# At a peak of 100 Gflop/s. With the solve's copy, rhs would be bound by memory.
PHASES = [
    phase("rhs", "compute", 2, 20, 80, 50),
    phase("x-in", "transpose", 1, 8, 0, 16),
    phase("x-solve", "compute", 4, 10, 5, 10),
    phase("halo", "exchange", 1, 1, 0, None),
]
TIMED = {"phases": PHASES, "copy_gb_per_s": 50, "peak_gflop_per_s": 100}


def test_each_phase_is_set_against_the_lower_of_its_own_roofs(tmp_path):
    write_records(tmp_path, around(8.0), **TIMED)
    (ranking,) = rank(gather([tmp_path]).samples, None)
    assert roofline_table(ranking.samples[0]).rows == [
        ["rhs", "arithmetic", "40.0", "4.00", "40%"],
        ["x-in", "memory", "", "", "50%"],
        ["x-solve", "memory", "1.25", "0.500", "25%"],
    ]
    above, below = draw_roofline(ranking, FigureOptions()).panels
    rhs, solve, low, high = (line.get_xydata() for line in above.lines)
    assert (rhs.tolist(), solve.tolist()) == ([[4, 40]], [[0.5, 1.25]])
    for roof, copy in [(low, 10), (high, 50)]:
        assert roof[:, 1] == pytest.approx([min(copy * x, 100) for x in roof[:, 0]])
    shares = [line.get_xdata()[0] for line in below.lines if len(line.get_xdata()) == 1]
    assert shares == pytest.approx([40, 25])


def test_the_report_has_the_roofs_in_its_page_csv_and_figures(tmp_path):
    write_records(tmp_path, [8.0], **TIMED)
    assert "figures/roofline-class-S-1-thread.png" in sp_study("report", tmp_path).out
    rows = read_csv(tmp_path / "report/phases.csv")
    assert [(row["roof"], row["share_of_roof"]) for row in rows] == [
        ("arithmetic", "0.4"),
        ("memory", "0.5"),
        ("memory", "0.25"),
        ("", ""),
    ]
    assert "<td>rhs</td><td>arithmetic</td>" in (tmp_path / "report/index.html").read_text()


@pytest.mark.parametrize(
    "changes",
    [
        {"phases": made_up_phases(3.0, 1.0)},
        {"peak_gflop_per_s": None},
        {"phases": [phase("rhs", "compute", 0, 20, 80, 50)]},
        {"phases": [phase("rhs", "compute", 2, 20, 80, None)], "copy_gb_per_s": None},
        {"simulated": True, "simulated_network": "a network"},
        {"backend": "cuda", "emulated": True},
        {"verification": "unsuccessful"},
    ],
)
def test_there_is_no_roof_unless_both_were_measured_in_a_real_run(tmp_path, changes):
    write_records(tmp_path, [8.0], **TIMED | changes)
    (sample,) = gather([tmp_path]).samples
    assert roofs_of(sample) == []
    report(tmp_path)
    assert {row["roof"] for row in read_csv(tmp_path / "report/phases.csv")} == {""}
