"""A panel for each direction: the net gain against grid size, and the cost against tile size."""

from matplotlib.axes import Axes

from sp_study.analyse.break_even import Gain, sharing_notes, shortage, transpose_costs
from sp_study.analyse.samples import Sample
from sp_study.analyse.series import DirectionSweep
from sp_study.analyse.stats import estimate
from sp_study.write.figures.lines import Pens, Point, grid_axis, marked_axis
from sp_study.write.figures.sheet import CUT_SHORT, Sheet, Words, new_sheet, timer_note
from sp_study.write.figures.style import INK
from sp_study.write.figures.wishes import Wishes
from sp_study.write.tables import milliseconds_a_step

BREAK_EVEN = (
    "For each direction, the solve time saved against none, less the cost of the transposes, in "
    "nanoseconds for an interior point and step. Transposes pay above the zero line, and break "
    "even where a curve crosses it."
)
TILES = "The time of each direction's transposes against the side of a tile; less is better."
THINNED = "Where a curve has several tiles or other cases at one size, the best is drawn."


def draw_break_even(sweep: DirectionSweep, wishes: Wishes) -> Sheet:
    points = {
        (axis, curve.label): [_net_gain(sweep.gains[sample, axis]) for sample in curve.samples]
        for axis, curves in sweep.panels.items()
        for curve in curves
    }
    low, high, is_cut = _view([point for curve in points.values() for point in curve])
    lack = shortage(list(sweep.gains.values()))
    notes = [f"For an interval, a case {lack}." if lack else timer_note(sweep.samples)]
    notes += [CUT_SHORT] * is_cut + [THINNED] * any(curve.thinned for curve in sweep.curves)
    words = Words(f"Break-even: {sweep.title}", BREAK_EVEN, notes)
    sheet, pens = _sheet(sweep, wishes, words, "net gain, ns a\npoint and step")
    panels = dict(zip(sweep.panels, sheet.panels, strict=True))
    for (axis, label), curve in points.items():
        pens.draw(sheet, panels[axis], label, curve)
    grid_axis(sheet.panels[-1], (sample.setting.problem for sample in sweep.samples), wishes)
    for axes in sheet.panels:
        _mark_zero(axes, low, high)
    return sheet


def _view(points: list[Point]) -> tuple[float, float, bool]:
    """The limits, with room on both sides of zero, and whether they cut an error bar.

    One slow run must not flatten the curves.
    """
    values = [0, *(point.y for point in points)]
    ends = [0, *(end for point in points for end in (point.low, point.high))]
    span = (max(values) - min(values)) or 1
    low, high = max(min(ends), min(values) - span / 2), min(max(ends), max(values) + span / 2)
    is_cut = (low, high) != (min(ends), max(ends))
    return low - span / 10, max(high + span / 10, span / 4), is_cut


def _net_gain(gain: Gain) -> Point:
    problem, net = gain.sample.setting.problem, gain.net
    seconds = (net.value, *(net.interval or (net.value, net.value)))
    return Point(
        problem.points, *(1e9 * s / problem.steps / problem.interior_points for s in seconds)
    )


def _mark_zero(axes: Axes, low: float, high: float) -> None:
    axes.set_ylim(low, high)
    axes.axhspan(0, high, color="#f0f0f0", zorder=0)
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.set_title("shaded: pays", loc="right", color="#444444")


def draw_tiles(sweep: DirectionSweep, wishes: Wishes) -> Sheet:
    words = Words(
        f"Transposes against tile size: {sweep.title}", TILES, [timer_note(sweep.samples)]
    )
    sheet, pens = _sheet(sweep, wishes, words, "ms a step")
    for axes, (axis, curves) in zip(sheet.panels, sweep.panels.items(), strict=True):
        for curve in curves:
            pens.draw(sheet, axes, curve.label, [_cost(s, axis) for s in curve.samples])
    tiles = {sample.tile: str(sample.tile) for sample in sweep.samples}
    marked_axis(sheet.panels[-1], tiles, wishes)
    sheet.panels[-1].set_xlabel("tile")
    highest = max(axes.dataLim.y1 for axes in sheet.panels)
    for axes in sheet.panels:
        axes.set_ylim(0, 1.08 * highest)
    return sheet


def _cost(sample: Sample, axis: str) -> Point:
    cost = estimate(transpose_costs(sample, axis))
    return Point(sample.tile, *(milliseconds_a_step(sample, s) for s in cost.with_ends))


def _sheet(sweep: DirectionSweep, wishes: Wishes, words: Words, unit: str) -> tuple[Sheet, Pens]:
    pens, rows = Pens(sweep.curves), len(sweep.panels)
    words = words._replace(notes=[*words.notes, *pens.notes, *sharing_notes(sweep.samples)])
    height = 0.5 + rows * (1.1 if wishes.paper else 1.55)
    sheet = new_sheet(wishes, words, sweep.samples, height, pens.key(), [1] * rows)
    for axes, axis in zip(sheet.panels, sweep.panels, strict=True):
        axes.set_title(f"{axis} direction")
        axes.set_ylabel(unit)
        axes.grid()
    return sheet, pens
