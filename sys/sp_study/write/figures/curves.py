"""Throughput against problem size, and scaling with its ideal lines. A layout has a column."""

from matplotlib.lines import Line2D

from sp_study.analyse.samples import Sample
from sp_study.analyse.scaling import Scaled, scaling_of
from sp_study.analyse.series import Sweep, position
from sp_study.write.figures.cache_marks import cache_notes, room_for_names
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.lines import CurvePlot, Point, log_ticks, point_at
from sp_study.write.figures.sheet import Sheet, spread_note
from sp_study.write.figures.words import THINNED, Words

THROUGHPUT = "Interior points times steps, over the time of a run; more is better."
SCALING = "Time, speed-up and parallel efficiency, against each curve's first point."
EQUAL_WORK = "The ratios and the ideal time allow for each worker's interior points."


def draw_throughput(sweep: Sweep, figure_options: FigureOptions) -> Sheet:
    """Plots point-steps a second, since NPB's operation count is wrong for non-cubic grids."""
    title = f"Throughput against problem size: {sweep.title}"
    words = Words(title, THROUGHPUT, [*cache_notes(sweep.curves), *_notes(sweep)])
    plot = CurvePlot(sweep, figure_options, words, [2.4 if figure_options.paper else 3.6])
    for curves, (axes,) in plot.columns.values():
        for curve in curves:
            plot.draw(axes, curve.label, list(map(_throughput, curve.samples)))
    plot.mark_grids()
    sheet = plot.sheet
    highest = 1.08 * max(axes.dataLim.y1 for axes in sheet.panels)
    sheet.axes.set_ylim(0, room_for_names(0.6 * highest, highest, sweep.curves))
    sheet.axes.set_ylabel("million interior point-steps a second")
    return sheet


def _throughput(sample: Sample) -> Point:
    problem = sample.experiment.problem
    work = problem.interior_points * problem.steps
    return Point(problem.points, *(work / seconds / 1e6 for seconds in sample.time.with_ends))


def draw_scaling(sweep: Sweep, figure_options: FigureOptions) -> Sheet:
    notes = [EQUAL_WORK, *_notes(sweep)] if sweep.weak else _notes(sweep)
    words = Words(sweep.scaling_title, SCALING, notes)
    key = [Line2D([], [], linestyle=":", color="#444444", label="ideal")]
    heights = [1.5, 1.2, 1.2] if figure_options.paper else [2.2, 1.7, 1.7]
    plot = CurvePlot(sweep, figure_options, words, heights, key)
    for curves, panels in plot.columns.values():
        for curve in (curve for curve in curves if curve.label in plot.styles):
            points = scaling_of(curve, sweep.axis)
            colour = plot.styles[curve.label]["color"]
            for axes, (measured, ideal) in zip(panels, _scaled(points), strict=True):
                plot.draw(axes, curve.label, measured)
                axes.plot([point.x for point in measured], ideal, ":", linewidth=1.1, color=colour)
    plot.mark_x_axis(sweep.axis, {(n := position(s, sweep.axis)): str(n) for s in sweep.samples})
    names = {"seconds": not sweep.weak, "speed-up": True, "efficiency": False}
    first_column = plot.sheet.panels[:: len(plot.columns)]
    for axes, (name, is_logarithmic) in zip(first_column, names.items(), strict=True):
        axes.set_ylabel(name)
        if is_logarithmic:
            axes.set_yscale("log")
            log_ticks(axes.yaxis)
        else:
            axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    return plot.sheet


def _scaled(points: list[Scaled]) -> list[tuple[list[Point], list[float]]]:
    """The measured and the ideal time, speed-up and efficiency."""
    first, growth = points[0].sample.time.median, [p.workers / points[0].workers for p in points]
    times = [Point(p.workers, *p.sample.time.with_ends) for p in points]
    return [
        (times, [first * p.load for p in points]),
        ([point_at(p.workers, p.speed_up) for p in points], growth),
        ([point_at(p.workers, p.efficiency) for p in points], [1] * len(points)),
    ]


def _notes(sweep: Sweep) -> list[str]:
    thinned = [THINNED] if any(curve.thinned for curve in sweep.curves) else []
    return [spread_note([sample.time.n for sample in sweep.samples]), *thinned]
