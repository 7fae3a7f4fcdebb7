"""Throughput against problem size, and scaling with its ideal lines. A layout has a column."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sp_study.analyse.samples import Sample
from sp_study.analyse.scaling import Scaled, scaling_of
from sp_study.analyse.series import Curve, Sweep, by_layout, position
from sp_study.write.figures.cache_marks import cache_notes, mark_caches, room_for_names
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.lines import (
    CurveStyles,
    Point,
    grid_axis,
    join_row,
    log_ticks,
    marked_axis,
    point_at,
)
from sp_study.write.figures.sheet import Sheet, new_sheet, spread_note
from sp_study.write.figures.words import THINNED, Words

THROUGHPUT = "Interior points times steps, over the time of a run; more is better."
SCALING = "Time, speed-up and parallel efficiency, against each curve's first point."
EQUAL_WORK = "The ratios and the ideal time allow for each worker's interior points."

# A column's curves, and its panels from the top.
Column = tuple[list[Curve], list[Axes]]


def draw_throughput(sweep: Sweep, figure_options: FigureOptions) -> Sheet:
    """Plots point-steps a second, since NPB's operation count is wrong for non-cubic grids."""
    title = f"Throughput against problem size: {sweep.title}"
    words = Words(title, THROUGHPUT, [*cache_notes(sweep.curves)])
    sheet, curve_styles, columns = _sheet(
        sweep, figure_options, words, [2.4 if figure_options.paper else 3.6]
    )
    for curves, (axes,) in columns:
        for curve in curves:
            curve_styles.draw(sheet, axes, curve.label, list(map(_throughput, curve.samples)))
    for curves, (axes,) in columns:
        grid_axis(
            axes,
            (sample.experiment.problem for sample in sweep.samples),
            figure_options,
            len(columns),
        )
        mark_caches([axes], curves)
    highest = 1.08 * max(axes.dataLim.y1 for axes in sheet.panels)
    sheet.axes.set_ylim(0, room_for_names(0.6 * highest, highest, sweep.curves))
    sheet.axes.set_ylabel("million interior point-steps a second")
    return sheet


def _throughput(sample: Sample) -> Point:
    problem = sample.experiment.problem
    work = problem.interior_points * problem.steps
    return Point(problem.points, *(work / seconds / 1e6 for seconds in sample.time.with_ends))


def draw_scaling(sweep: Sweep, figure_options: FigureOptions) -> Sheet:
    words = Words(sweep.scaling_title, SCALING, ([EQUAL_WORK] if sweep.weak else []))
    key = [Line2D([], [], linestyle=":", color="#444444", label="ideal")]
    heights = [1.5, 1.2, 1.2] if figure_options.paper else [2.2, 1.7, 1.7]
    sheet, curve_styles, columns = _sheet(sweep, figure_options, words, heights, key)
    counts = {(n := position(sample, sweep.axis)): str(n) for sample in sweep.samples}
    for curves, panels in columns:
        for curve in (curve for curve in curves if curve.label in curve_styles.styles):
            points = scaling_of(curve, sweep.axis)
            colour = curve_styles.styles[curve.label]["color"]
            for axes, (measured, ideal) in zip(panels, _scaled(points), strict=True):
                curve_styles.draw(sheet, axes, curve.label, measured)
                axes.plot([point.x for point in measured], ideal, ":", linewidth=1.1, color=colour)
        marked_axis(panels[-1], counts, figure_options, len(columns))
        panels[-1].set_xlabel(sweep.axis)
    names = {"seconds": not sweep.weak, "speed-up": True, "efficiency": False}
    for axes, (name, is_logarithmic) in zip(columns[0][1], names.items(), strict=True):
        axes.set_ylabel(name)
        if is_logarithmic:
            axes.set_yscale("log")
            log_ticks(axes.yaxis)
        else:
            axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    return sheet


def _scaled(points: list[Scaled]) -> list[tuple[list[Point], list[float]]]:
    """The measured and the ideal time, speed-up and efficiency."""
    first, growth = points[0].sample.time.median, [p.workers / points[0].workers for p in points]
    times = [Point(p.workers, *p.sample.time.with_ends) for p in points]
    return [
        (times, [first * p.load for p in points]),
        ([point_at(p.workers, p.speed_up) for p in points], growth),
        ([point_at(p.workers, p.efficiency) for p in points], [1] * len(points)),
    ]


def _sheet(
    sweep: Sweep,
    figure_options: FigureOptions,
    words: Words,
    heights: list[float],
    key: Sequence[Line2D] = (),
) -> tuple[Sheet, CurveStyles, list[Column]]:
    layouts = by_layout(sweep.curves)
    curve_styles, count = (
        CurveStyles([curve for own in layouts.values() for curve in own]),
        len(layouts),
    )
    notes = [
        *words.notes,
        spread_note([sample.time.n for sample in sweep.samples]),
        *curve_styles.notes,
    ]
    words = words._replace(
        notes=notes + ([THINNED] if any(c.thinned for c in sweep.curves) else [])
    )
    key = [*curve_styles.key(), *key]
    sheet = new_sheet(figure_options, words, sweep.samples, sum(heights), key, heights, count)
    for first in range(0, len(sheet.panels), count):
        join_row(sheet.panels[first : first + count])
    for axes in sheet.panels:
        axes.grid()
    for axes, layout in zip(sheet.panels, layouts, strict=False):
        axes.set_title(layout)
    return (
        sheet,
        curve_styles,
        [(own, sheet.panels[n::count]) for n, own in enumerate(layouts.values())],
    )
