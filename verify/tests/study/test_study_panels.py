"""Figures of several grids and layouts: their cache marks, columns, panels and captions."""

import matplotlib
import pytest
from made_up_studies import CONTROL, round_trips, write_case
from study_helpers import sp_study, write_records

from sp_study.analyse.caches import crossings
from sp_study.analyse.findings import gather
from sp_study.analyse.ranking import rank
from sp_study.analyse.series import gain_sweeps, size_sweeps
from sp_study.write.figures.bandwidth import draw_bandwidth
from sp_study.write.figures.curves import draw_throughput
from sp_study.write.figures.directions import draw_break_even
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.sheet import style_for

MIB = 2**20
MACHINE = {
    "host": "here",
    "cache_bytes": {"L1d": 49152, "L2": MIB, "L3": 32 * MIB},
    "gpu": {"name": "A GPU", "l2_cache_bytes": 50 * MIB},
}


def write_sizes(folder, ranks=1, **changes):
    """The arrays have 128 bytes a point, so a MiB holds 8,192 points."""
    for side in (32, 128):
        held = 128 * side**3 / ranks
        write_records(
            folder, [1.0], side=side, ranks=ranks, memory_bytes=held, machine=MACHINE, **changes
        )
    (sweep,) = size_sweeps(gather([folder]).samples)
    return sweep


def places(hosts, **facts):
    return {"ranks": len(hosts), "placement": [{"host": host, **facts} for host in hosts]}


@pytest.mark.parametrize(
    ("changes", "mebibytes"),
    [
        ({}, {"L2": 1, "L3": 32}),
        ({"threads": 4}, {"L2": 4, "L3": 32}),
        (places("a", threads=4, cores=2) | {"threads": 4}, {"L2": 2, "L3": 32}),
        (places("aa", cpus="0-7", cores=8), {"L2": 2, "L3": 32}),
        (places("aabb"), {"L2": 4, "L3": 64}),
        (places("ab", gpu=0) | {"backend": "cuda"}, {"L2": 100}),
        (places("aa", gpu=0) | {"backend": "cuda"}, {"L2": 50}),
        ({"simulated": True}, {}),
    ],
)
def test_a_cache_is_outgrown_where_the_arrays_fill_all_that_the_run_has(
    tmp_path, changes, mebibytes
):
    found = crossings(write_sizes(tmp_path, **changes).curves)
    assert {cache.name: cache.first / 8192 for cache in found} == pytest.approx(mebibytes)


def test_a_cache_is_marked_where_it_is_outgrown_or_at_the_nearer_edge(tmp_path):
    axes = draw_throughput(write_sizes(tmp_path), FigureOptions()).axes
    assert {text.get_text(): text.xy[0] for text in axes.texts} == pytest.approx(
        {"\N{LEFTWARDS ARROW}L2\n1 MiB": axes.get_xlim()[0], "L3\n32 MiB": 64**3}
    )


@pytest.fixture(scope="module")
def layouts(tmp_path_factory):
    """Tiles save 2 in x with structs and 0.5 in the planar layout, and cost 1 in both."""
    folder = tmp_path_factory.mktemp("layouts")
    for side in (16, 24):
        size = {"side": side, "scale": (side - 2) ** 3 / 1e4, "timer_runs": 1}
        write_case(folder, "fused", {"rhs+x+y": 3.0, "z+update": 1.0}, **size)
        for layout, solve in [("structs", 3.0), ("planar", 1.5)]:
            cases = {"none": CONTROL | {"x-solve": solve}, "naive": round_trips(x=1, y=1, z=1)}
            for name, phases in (cases | {"naive,none,none": round_trips(x=1)}).items():
                case = {"transpose": name, "layout": layout}
                write_case(folder, name, phases, case=case, **size)
    return folder


def test_each_layout_has_a_column_and_its_own_break_even(layouts):
    def heights(axes):
        return {line.get_label(): line.get_ydata()[0] for line in axes.lines}

    samples = gather([layouts]).samples
    rankings, paper = rank(samples, None), FigureOptions(paper=True)
    (gains,) = gain_sweeps([gain for ranking in rankings for gain in ranking.gains])
    (sizes,) = size_sweeps(samples)
    with matplotlib.rc_context(style_for(paper)):
        sheets = [draw_break_even(gains, paper), draw_throughput(sizes, paper)]
        nets = {axes.get_title("left"): heights(axes)["naive"] for axes in sheets[0].panels[:2]}
        assert nets == pytest.approx({"x, structs": 1000, "x, planar": -500})
        assert [heights(axes)["fused"] for axes in sheets[1].panels] == pytest.approx([0.25] * 2)
        shares = draw_bandwidth(rankings[0], paper)
        # Fused moves 4 GB in 3 s and in 1 s, and a copy takes 0.2 s.
        assert [text.get_text() for text in shares.axes.texts[:2]] == ["7", "20"]
        for sheet in [*sheets, shares]:
            sheet.settle()
            used = sheet.figure.get_tightbbox()
            assert 0 <= used.x0 < used.x1 <= sheet.figure.get_figwidth()


def test_the_page_has_each_kind_once_and_each_caveat_once(tmp_path):
    for side in (16, 24):
        write_records(tmp_path, [1.0] * side, side=side)
    assert sp_study("report", tmp_path, "--paper").status == 0
    page = (tmp_path / "report/index.html").read_text()
    figures = page[page.index('id="figures"') : page.rindex("</figure>")]
    captions = (tmp_path / "report/figures/captions.txt").read_text()
    files = [path.name for path in tmp_path.glob("report/figures/*.pdf")]
    assert (figures.count("<figure"), figures.count('"panels"'), len(files)) == (2, 1, 3)
    assert "(a) Median and 95% interval, n = 16. (b) Median and 95% interval, n = 24." in figures
    for text in (figures, captions):
        assert text.count("NPB has no reference") == text.count("Some CPU on here") == 1
        assert all(file in text for file in files)
