"""Curves with error bars, and the axes that they lie on."""

from collections.abc import Iterable
from math import log, nan
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from matplotlib.transforms import offset_copy

from sp_study.analyse.bootstrap import Comparison
from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.series import Curve, time_for_a_point
from sp_study.problems import Problem
from sp_study.write.figures.figure_options import FigureOptions, each_strategy_first
from sp_study.write.figures.sheet import Sheet
from sp_study.write.figures.style import MARKERS, line_styles

# Curves are set apart sideways by this many points, so that none hides another's error bars.
STAGGER, WIDEST_STAGGER = 2.0, 9.0


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float


def point_at(x: float, comparison: Comparison, factor: float = 1) -> Point:
    value, interval = comparison
    return Point(x, *(factor * y for y in (value, *(interval or (value, value)))))


def join_row(row: list[Axes]) -> None:
    """Gives the panels of a row one y axis, which only the first one labels."""
    for axes in row[1:]:
        axes.sharey(row[0])
        axes.tick_params(labelleft=False)


class CurveStyles:
    """One line style for each label, the same in every panel of a figure."""

    def __init__(self, curves: list[Curve]) -> None:
        ends: dict[str, Sample] = {}
        for curve in curves:
            ends.setdefault(curve.label, curve.samples[-1])
        preferred = each_strategy_first(sorted(ends.values(), key=time_for_a_point))
        room = sorted(ends, key=lambda label: preferred.index(ends[label]))[: len(MARKERS)]
        labels = [label for label in ends if label in room]
        styles = line_styles([ends[label] for label in labels])
        self.styles: dict[str, dict[str, Any]] = dict(zip(labels, styles, strict=True))
        self.notes = []
        if len(labels) < len(ends):
            self.notes.append(f"{len(labels)} of {len(ends)} curves; --case chooses others.")

    def key(self) -> list[Line2D]:
        return [Line2D([], [], label=label, **style) for label, style in self.styles.items()]

    def draw(self, sheet: Sheet, axes: Axes, label: str, points: list[Point]) -> None:
        if label not in self.styles:
            return
        style, count = self.styles[label], len(self.styles)
        step = min(STAGGER, WIDEST_STAGGER / count)
        shift = step * (list(self.styles).index(label) - (count - 1) / 2)
        moved = offset_copy(axes.transData, sheet.figure, shift, 0, units="points")
        xs, ys, _, _ = zip(*points, strict=True)
        axes.plot(xs, ys, label=label, transform=moved, zorder=3, **style)
        ends = [end for x, _, low, high in points for end in ((x, low), (x, high), (nan, nan))]
        axes.plot(*zip(*ends, strict=True), color=style["color"], linewidth=0.8, transform=moved)
        axes.update_datalim([*zip(xs, ys, strict=True), *ends])
        axes.autoscale_view()


def log_ticks(axis: Axis) -> None:
    """Labels a logarithmic axis with plain numbers. The default labels need TeX, which is off."""
    low, high = axis.get_view_interval()
    fine = (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 4, 5, 6, 8)
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else fine))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(NullLocator())


def grid_axis(
    axes: Axes, problems: Iterable[Problem], figure_options: FigureOptions, columns: int = 1
) -> None:
    """Marks the x axis with the grids that ran, each placed at its number of points."""
    sizes = grouped(sorted(set(problems)), lambda problem: problem.points)
    names = {points: _grid_names(same) for points, same in sizes.items()}
    marked_axis(axes, names, figure_options, columns)
    axes.set_xlabel("grid (NPB class)" if any("(" in name for name in names.values()) else "grid")


def _grid_names(problems: list[Problem]) -> str:
    def name(problem: Problem) -> str:
        cube = f"{problem.grid[0]}\N{SUPERSCRIPT THREE}"
        return cube if len(set(problem.grid)) == 1 else problem.size

    grids = list(dict.fromkeys(map(name, problems)))
    classes = [f"({problem.npb_class})" for problem in problems if problem.npb_class != "U"]
    return "\n".join(
        [*grids[:2], *(["\N{HORIZONTAL ELLIPSIS}"] if len(grids) > 2 else []), *classes]
    )


def marked_axis(
    axes: Axes, names: dict[int, str], figure_options: FigureOptions, columns: int = 1
) -> None:
    """Makes the x axis logarithmic, with a tick at each place and as many names as fit."""
    places = sorted(names)
    axes.set_xscale("log")
    # Room for the curves that are moved sideways.
    axes.margins(x=0.05 * columns)
    span = log(places[-1] / places[0]) or 1
    per_letter = figure_options.inches(1) * span * columns / (0.7 * figure_options.width)
    labels, free_from = [], -float("inf")
    for place in places:
        half = per_letter * (max(map(len, names[place].split("\n"))) + 0.5) / 2
        has_room = log(place) - half >= free_from
        labels.append(names[place] if has_room else "")
        free_from = log(place) + half if has_room else free_from
    axes.set_xticks(places, labels)
    axes.set_xticks([], minor=True)
