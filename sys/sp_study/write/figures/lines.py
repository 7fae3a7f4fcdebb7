"""Curves with error bars, and the axes that they lie on."""

from collections.abc import Sequence
from math import log, nan
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from matplotlib.transforms import offset_copy

from sp_study.analyse.bootstrap import Comparison
from sp_study.analyse.samples import grouped
from sp_study.analyse.series import Curve, Sweep, by_layout, time_for_a_point
from sp_study.problems import Problem
from sp_study.write.figures.cache_marks import mark_caches
from sp_study.write.figures.figure_options import FigureOptions, each_strategy_first
from sp_study.write.figures.sheet import new_sheet
from sp_study.write.figures.style import MARKERS, line_styles
from sp_study.write.figures.words import Words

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


class CurvePlot:
    """A sheet with a column of panels for each layout. A label has one line style in them all."""

    def __init__(
        self,
        sweep: Sweep,
        figure_options: FigureOptions,
        words: Words,
        heights: list[float],
        key: Sequence[Line2D] = (),
    ) -> None:
        self.sweep, self.figure_options = sweep, figure_options
        layouts = by_layout(sweep.curves)
        self.styles, left_out = _styles([curve for own in layouts.values() for curve in own])
        key = [*(Line2D([], [], label=name, **style) for name, style in self.styles.items()), *key]
        words, count = words._replace(notes=words.notes + left_out), len(layouts)
        self.sheet = new_sheet(
            figure_options, words, sweep.samples, sum(heights), key, heights, count
        )
        panels = self.sheet.panels
        # Each layout's curves, and its panels from the top.
        self.columns = {name: (layouts[name], panels[n::count]) for n, name in enumerate(layouts)}
        for number, axes in enumerate(panels):
            axes.grid()
            if number % count:  # a row has one y axis, which only its first panel labels
                axes.sharey(panels[number - number % count])
                axes.tick_params(labelleft=False)
        for axes, layout in zip(panels, layouts, strict=False):
            axes.set_title(layout)

    def draw(self, axes: Axes, label: str, points: list[Point]) -> None:
        if label not in self.styles:
            return
        style, count = self.styles[label], len(self.styles)
        step = min(STAGGER, WIDEST_STAGGER / count)
        shift = step * (list(self.styles).index(label) - (count - 1) / 2)
        moved = offset_copy(axes.transData, self.sheet.figure, shift, 0, units="points")
        xs, ys, _, _ = zip(*points, strict=True)
        axes.plot(xs, ys, label=label, transform=moved, zorder=3, **style)
        ends = [end for x, _, low, high in points for end in ((x, low), (x, high), (nan, nan))]
        axes.plot(*zip(*ends, strict=True), color=style["color"], linewidth=0.8, transform=moved)
        axes.update_datalim([*zip(xs, ys, strict=True), *ends])
        axes.autoscale_view()

    def mark_x_axis(self, title: str, names: dict[int, str]) -> None:
        """Makes the x axis logarithmic, with a tick at each place and as many names as fit."""
        places, count, options = sorted(names), len(self.columns), self.figure_options
        span = log(places[-1] / places[0]) or 1
        per_letter = options.inches(1) * span * count / (0.7 * options.width)
        labels, free_from = [], -float("inf")
        for place in places:
            half = per_letter * (max(map(len, names[place].split("\n"))) + 0.5) / 2
            has_room = log(place) - half >= free_from
            labels.append(names[place] if has_room else "")
            free_from = log(place) + half if has_room else free_from
        for axes in self.sheet.panels[-count:]:
            axes.set(xscale="log", xlabel=title)
            axes.margins(x=0.05 * count)  # room for the curves that are moved sideways
            axes.set_xticks(places, labels)
            axes.set_xticks([], minor=True)

    def mark_grids(self) -> None:
        """Marks the x axis with the caches and the grids, each placed at its number of points."""
        problems = sorted({sample.experiment.problem for sample in self.sweep.samples})
        names = {n: _grid_names(same) for n, same in grouped(problems, lambda p: p.points).items()}
        self.mark_x_axis("grid (NPB class)" if "(" in "".join(names.values()) else "grid", names)
        for curves, panels in self.columns.values():
            mark_caches(panels, curves)


def _styles(curves: list[Curve]) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Returns the line style of each label that there is room for, and a note on any others."""
    ends = {label: own[0].samples[-1] for label, own in grouped(curves, lambda c: c.label).items()}
    preferred = each_strategy_first(sorted(ends.values(), key=time_for_a_point))
    room = sorted(ends, key=lambda label: preferred.index(ends[label]))[: len(MARKERS)]
    labels = [label for label in ends if label in room]
    styles = dict(zip(labels, line_styles([ends[label] for label in labels]), strict=True))
    note = f"{len(labels)} of {len(ends)} curves; --case chooses others."
    return styles, [note] if len(labels) < len(ends) else []


def log_ticks(axis: Axis) -> None:
    """Labels a logarithmic axis with plain numbers. The default labels need TeX, which is off."""
    low, high = axis.get_view_interval()
    fine = (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 4, 5, 6, 8)
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else fine))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(NullLocator())


def _grid_names(problems: list[Problem]) -> str:
    def name(problem: Problem) -> str:
        cube = f"{problem.grid[0]}\N{SUPERSCRIPT THREE}"
        return cube if len(set(problem.grid)) == 1 else problem.size

    grids = list(dict.fromkeys(map(name, problems)))
    classes = [f"({problem.npb_class})" for problem in problems if problem.npb_class != "U"]
    return "\n".join(
        [*grids[:2], *(["\N{HORIZONTAL ELLIPSIS}"] if len(grids) > 2 else []), *classes]
    )
