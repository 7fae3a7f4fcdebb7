"""The net gain against grid size, and the cost against tile size.

Each direction has a row of panels, and each layout a column.
"""

from collections.abc import Callable

from matplotlib.axes import Axes

from sp_study.analyse.break_even import Gain, sharing_notes, shortage, transpose_costs
from sp_study.analyse.samples import Sample
from sp_study.analyse.series import Curve, DirectionSweep, by_layout, in_layout
from sp_study.analyse.stats import estimate
from sp_study.write.figures.cache_marks import cache_notes, mark_caches, room_for_names
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.lines import (
    CurveStyles,
    Point,
    grid_axis,
    join_row,
    marked_axis,
    point_at,
)
from sp_study.write.figures.sheet import Sheet, new_sheet, timer_note
from sp_study.write.figures.style import INK
from sp_study.write.figures.words import CUT_SHORT, Caveat, Words
from sp_study.write.tables import milliseconds_a_step

BREAK_EVEN = (
    "The solve time saved against none in the same layout, less the cost of the transposes. "
    "They pay in the grey area, above zero."
)
TILES = "The time of each direction's transposes against the side of a tile; less is better."
BEST_GAIN = Caveat("A break-even curve has the tile or case with the fastest runs at each size.")


def draw_break_even(sweep: DirectionSweep, figure_options: FigureOptions) -> Sheet:
    def net_gain(sample: Sample, axis: str) -> Point:
        return _net_gain(sweep.gains[sample, axis])

    drawn = [(s, axis) for axis, curves in sweep.panels.items() for c in curves for s in c.samples]
    low, high, is_cut = _view([net_gain(*case) for case in drawn])
    lack = shortage(list(sweep.gains.values()))
    notes = [f"For an interval, a case {lack}." if lack else timer_note(sweep.samples)]
    notes += ([CUT_SHORT] if is_cut else []) + (
        [BEST_GAIN] if any(curve.thinned for curve in sweep.curves) else []
    )
    words = Words(f"Break-even: {sweep.title}", BREAK_EVEN, [*notes, *cache_notes(sweep.curves)])
    sheet, columns = _plot(sweep, figure_options, words, "net gain, ns a\npoint and step", net_gain)
    problems = [sample.experiment.problem for sample in sweep.samples]
    for curves, panels in columns:
        grid_axis(panels[-1], problems, figure_options, len(columns))
        mark_caches(panels, curves)
    high = room_for_names(low, high, sweep.curves)
    for axes in sheet.panels:
        axes.set_ylim(low, high)
        axes.axhspan(0, high, color="#f0f0f0", zorder=0)
        axes.axhline(0, color=INK, linewidth=0.8)
    sheet.panels[len(columns) - 1].set_title("grey: pays", loc="right", color="#444444")
    return sheet


def _view(points: list[Point]) -> tuple[float, float, bool]:
    """Returns the y limits, with room on both sides of zero, and whether they cut an error bar.

    Long error bars are cut so that one slow run does not flatten the curves.
    """
    values = [0, *(point.y for point in points)]
    ends = [0, *(end for point in points for end in (point.low, point.high))]
    span = (max(values) - min(values)) or 1
    low, high = max(min(ends), min(values) - span / 2), min(max(ends), max(values) + span / 2)
    is_cut = (low, high) != (min(ends), max(ends))
    return low - span / 10, max(high + span / 10, span / 4), is_cut


def _net_gain(gain: Gain) -> Point:
    problem = gain.sample.experiment.problem
    return point_at(problem.points, gain.net, 1e9 / problem.steps / problem.interior_points)


def draw_tiles(sweep: DirectionSweep, figure_options: FigureOptions) -> Sheet:
    words = Words(
        f"Transposes against tile size: {sweep.title}", TILES, [timer_note(sweep.samples)]
    )
    sheet, columns = _plot(sweep, figure_options, words, "ms a step", _cost)
    tiles = {sample.tile: str(sample.tile) for sample in sweep.samples}
    for _, panels in columns:
        marked_axis(panels[-1], tiles, figure_options, len(columns))
        panels[-1].set_xlabel("tile")
    highest = max(axes.dataLim.y1 for axes in sheet.panels)
    for axes in sheet.panels:
        axes.set_ylim(0, 1.08 * highest)
    return sheet


def _cost(sample: Sample, axis: str) -> Point:
    cost = estimate(transpose_costs(sample, axis))
    return Point(sample.tile, *(milliseconds_a_step(sample, s) for s in cost.with_ends))


def _plot(
    sweep: DirectionSweep,
    figure_options: FigureOptions,
    words: Words,
    unit: str,
    point: Callable[[Sample, str], Point],
) -> tuple[Sheet, list[tuple[list[Curve], list[Axes]]]]:
    """Draws the curves, and returns the sheet with each column's curves and panels."""
    layouts = by_layout(sweep.curves)
    curve_styles = CurveStyles([curve for own in layouts.values() for curve in own])
    sharing = map(Caveat, sharing_notes(sweep.samples))
    words = words._replace(notes=[*words.notes, *curve_styles.notes, *sharing])
    rows, count = len(sweep.panels), len(layouts)
    height = 0.5 + rows * (1.1 if figure_options.paper else 1.55)
    sheet = new_sheet(
        figure_options, words, sweep.samples, height, curve_styles.key(), [1] * rows, count
    )
    for number, (axis, curves) in enumerate(sweep.panels.items()):
        row = sheet.panels[number * count : (number + 1) * count]
        join_row(row)
        row[0].set_ylabel(unit)
        for axes, layout in zip(row, layouts, strict=True):
            axes.set_title(f"{axis}, {layout}" if layout else f"{axis} direction")
            axes.grid()
            for curve in in_layout(curves, layout):
                curve_styles.draw(sheet, axes, curve.label, [point(s, axis) for s in curve.samples])
    return sheet, [(own, sheet.panels[n::count]) for n, own in enumerate(layouts.values())]
