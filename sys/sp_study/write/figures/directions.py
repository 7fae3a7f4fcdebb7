"""The net gain against grid size, and the cost against tile size.

Each direction has a row of panels, and each layout a column.
"""

from collections.abc import Callable

from sp_study.analyse.break_even import sharing_notes, shortage, transpose_costs
from sp_study.analyse.samples import Sample
from sp_study.analyse.series import Sweep
from sp_study.analyse.stats import estimate
from sp_study.write.figures.cache_marks import cache_notes, room_for_names
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.lines import CurvePlot, Point, point_at
from sp_study.write.figures.sheet import Sheet, timer_note
from sp_study.write.figures.style import INK
from sp_study.write.figures.words import CUT_SHORT, Caveat, Words
from sp_study.write.tables import milliseconds_a_step

BREAK_EVEN = (
    "The solve time saved against none in the same layout, less the cost of the transposes. "
    "They pay in the grey area, above zero."
)
TILES = "The time of each direction's transposes against the side of a tile; less is better."
BEST_GAIN = Caveat("A break-even curve has the tile or case with the fastest runs at each size.")


def draw_break_even(sweep: Sweep, figure_options: FigureOptions) -> Sheet:
    def net_gain(sample: Sample, axis: str) -> Point:
        problem = sample.experiment.problem
        to_unit = 1e9 / problem.steps / problem.interior_points
        return point_at(problem.points, sweep.gains[sample, axis].net, to_unit)

    low, high, is_cut = _view([net_gain(s, c.direction) for c in sweep.curves for s in c.samples])
    lack = shortage(list(sweep.gains.values()))
    notes = [f"For an interval, a case {lack}." if lack else timer_note(sweep.samples)]
    notes += [CUT_SHORT] if is_cut else []
    notes += [BEST_GAIN] if any(curve.thinned for curve in sweep.curves) else []
    words = Words(f"Break-even: {sweep.title}", BREAK_EVEN, [*notes, *cache_notes(sweep.curves)])
    plot = _plot(sweep, figure_options, words, "net gain, ns a\npoint and step", net_gain)
    plot.mark_grids()
    high = room_for_names(low, high, sweep.curves)
    for axes in plot.sheet.panels:
        axes.set_ylim(low, high)
        axes.axhspan(0, high, color="#f0f0f0", zorder=0)
        axes.axhline(0, color=INK, linewidth=0.8)
    plot.sheet.panels[len(plot.columns) - 1].set_title("grey: pays", loc="right", color="#444444")
    return plot.sheet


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


def draw_tiles(sweep: Sweep, figure_options: FigureOptions) -> Sheet:
    title = f"Transposes against tile size: {sweep.title}"
    words = Words(title, TILES, [timer_note(sweep.samples)])
    plot = _plot(sweep, figure_options, words, "ms a step", _cost)
    plot.mark_x_axis("tile", {sample.tile: str(sample.tile) for sample in sweep.samples})
    highest = max(axes.dataLim.y1 for axes in plot.sheet.panels)
    for axes in plot.sheet.panels:
        axes.set_ylim(0, 1.08 * highest)
    return plot.sheet


def _cost(sample: Sample, axis: str) -> Point:
    cost = estimate(transpose_costs(sample, axis))
    return Point(sample.tile, *(milliseconds_a_step(sample, s) for s in cost.with_ends))


def _plot(
    sweep: Sweep,
    figure_options: FigureOptions,
    words: Words,
    unit: str,
    point: Callable[[Sample, str], Point],
) -> CurvePlot:
    words = words._replace(notes=[*words.notes, *map(Caveat, sharing_notes(sweep.samples))])
    directions = sorted({curve.direction for curve in sweep.curves})
    # In inches. The rows share the room for the one x axis, which is drawn below the last.
    height = (1.1 if figure_options.paper else 1.55) + 0.5 / len(directions)
    plot = CurvePlot(sweep, figure_options, words, [height] * len(directions))
    for layout, (curves, panels) in plot.columns.items():
        for axes, axis in zip(panels, directions, strict=True):
            axes.set_title(f"{axis}, {layout}" if layout else f"{axis} direction")
            for curve in (curve for curve in curves if curve.direction == axis):
                plot.draw(axes, curve.label, [point(sample, axis) for sample in curve.samples])
    for axes in plot.sheet.panels[:: len(plot.columns)]:
        axes.set_ylabel(unit)
    return plot
