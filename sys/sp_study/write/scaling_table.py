"""Speed-up and parallel efficiency, as tables and as scaling.csv."""

from collections.abc import Iterator

from sp_study.analyse.ranking import Ranking
from sp_study.analyse.scaling import Scaled, scaling_of
from sp_study.analyse.series import Curve, Sweep, scaling_sweeps
from sp_study.text_tables import significant
from sp_study.write.csv_files import Row, case_cells, interval_cells, time_cells, write_csv
from sp_study.write.report_folder import ReportFolder
from sp_study.write.tables import INTERVAL, Table, caveat_sentences, interval_text

COLUMNS = ["n", "median s", "speed-up", INTERVAL, "efficiency", INTERVAL]
AGAINST_FIRST = "Speed-up and efficiency are against each case's first row."
EQUAL_WORK = "They compare interior points a second, and so equal work."


def scaling_tables(rankings: list[Ranking]) -> list[Table]:
    return list(map(_table, _sweeps(rankings)))


def write_scaling_csv(rankings: list[Ranking], folder: ReportFolder) -> None:
    rows = [row for s in _sweeps(rankings) for curve in s.curves for row in _csv_rows(s, curve)]
    write_csv(folder, "scaling.csv", rows)


def _sweeps(rankings: list[Ranking]) -> Iterator[Sweep]:
    return scaling_sweeps([sample for ranking in rankings for sample in ranking.samples])


def _table(sweep: Sweep) -> Table:
    points = [(c.label, point) for c in sweep.curves for point in scaling_of(c, sweep.axis)]
    header = ["case", sweep.axis, *(["interior points"] if sweep.weak else []), *COLUMNS]
    return Table(
        f"{sweep.scaling_title}; {sweep.samples[0].experiment.platform.title}",
        header,
        [[label, *_cells(point, sweep.weak)] for label, point in points],
        [AGAINST_FIRST, *([EQUAL_WORK] if sweep.weak else [])],
        caveat_sentences(sweep.samples),
        ["; ".join(point.sample.marks) for _, point in points],
    )


def _cells(point: Scaled, is_weak: bool) -> list[str]:
    time = point.sample.time
    work = [str(point.sample.experiment.problem.interior_points)] if is_weak else []
    cells = [str(point.workers), *work, str(time.n), significant(time.median)]
    for ratio in (point.speed_up, point.efficiency):
        cells += [significant(ratio.value, 3), interval_text(ratio)]
    return cells


def _csv_rows(sweep: Sweep, curve: Curve) -> Iterator[Row]:
    points = scaling_of(curve, sweep.axis)
    for point in points:
        yield {
            "scaling": "weak" if sweep.weak else "strong",
            "sweep": sweep.title,
            "curve": curve.label,
            "over": sweep.axis,
            "workers": point.workers,
            "baseline_workers": points[0].workers,
            "interior_points": point.sample.experiment.problem.interior_points,
            **time_cells(point.sample),
            "speed_up": point.speed_up.value,
            **interval_cells("speed_up_{}", point.speed_up),
            "efficiency": point.efficiency.value,
            **interval_cells("efficiency_{}", point.efficiency),
            "notes": "; ".join(point.sample.marks),
            **case_cells(point.sample),
        }
