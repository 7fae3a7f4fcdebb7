"""What lies around every plot: its size and type, title, key and small print."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy import array_split

from sp_study.analyse.samples import Sample
from sp_study.analyse.stats import FEWEST_FOR_INTERVAL
from sp_study.text_tables import listed, wrapped_name
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.words import Words
from sp_study.write.tables import caveat_sentences

STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "axes.titlepad": 3,
    "axes.formatter.useoffset": False,
    "figure.labelsize": "medium",
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1,
    "hatch.linewidth": 0.7,
    # Publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    # A $ in a user's label is text.
    "text.parse_math": False,
    # One layout serves the PNG and the PDF, so letters must be as wide in both.
    "text.hinting": "none",
}


def style_for(figure_options: FigureOptions) -> dict[Any, Any]:
    return STYLE | {"font.size": figure_options.font_size}


@dataclass(frozen=True)
class Sheet:
    figure: Figure
    panels: list[Axes]
    words: Words
    samples: list[Sample]
    # The inches of key and small print below the plots, and of the small print alone.
    foot: float
    small_print: float

    @property
    def title(self) -> str:
        return self.words.title

    @property
    def axes(self) -> Axes:
        return self.panels[0]

    def settle(self) -> None:
        """Fix the layout, which is most of a figure's cost, so that it is worked out once."""
        if engine := self.figure.get_layout_engine():
            engine.execute(self.figure)
        self.figure.set_layout_engine(None)


def new_sheet(
    figure_options: FigureOptions,
    words: Words,
    samples: list[Sample],
    height: float,
    key: Sequence[Artist] = (),
    rows: Sequence[float] = (1,),
    columns: int = 1,
    share_x: bool = True,
) -> Sheet:
    """Returns an empty figure with its title, key and small print.

    A figure for a paper has neither title nor small print, since its caption holds them.
    """
    notes = " ".join([platform_note(samples), *words.notes, *caveat_sentences(samples)])
    lines = [] if figure_options.paper else textwrap.wrap(notes, 135)
    small_print = 0.125 * len(lines) + 0.08 if lines else 0
    key_columns, key_height = _key_shape(figure_options, key)
    heading = (
        textwrap.wrap(f"{figure_options.panel} {words.subject}", 50) if figure_options.panel else []
    )
    foot, head = small_print + key_height, 0.16 * len(heading) if figure_options.paper else 0.35
    total = head + height + foot
    dpi = 300 if figure_options.paper and not figure_options.panel else 160
    figure = Figure(figsize=(figure_options.width, total), dpi=dpi)
    pad = 0.03 if figure_options.paper else 0.08
    plot_area = (0, foot / total, 1, 1 - foot / total)
    figure.set_layout_engine("constrained", rect=plot_area, h_pad=pad, w_pad=pad)
    if heading:
        figure.suptitle("\n".join(heading), x=0.01, ha="left", size="medium", weight="bold")
    if not figure_options.paper:
        figure.suptitle(textwrap.fill(words.title, 78), x=0.01, ha="left", fontsize=11.5)
        figure.text(0.01, small_print / total, "\n".join(lines), va="top", size=7, color="#444444")
    if key:
        place: dict[str, Any] = {
            "loc": "lower center",
            "bbox_to_anchor": (0.5, small_print / total),
        }
        figure.legend(handles=key, ncols=key_columns, borderaxespad=0, **place)
    grid = figure.subplots(len(rows), columns, sharex=share_x, squeeze=False, height_ratios=rows)
    return Sheet(figure, list(grid.flat), words, samples, foot, small_print)


def platform_note(samples: list[Sample]) -> str:
    return listed(list(dict.fromkeys(sample.experiment.platform.title for sample in samples))) + "."


def _key_shape(figure_options: FigureOptions, key: Sequence[Artist]) -> tuple[int, float]:
    """Returns the key's number of columns and height in inches. It also wraps long labels."""
    if not key:
        return 0, 0
    handle = 6
    labels = [textwrap.wrap(str(entry.get_label()), 44) or [""] for entry in key]
    for entry, label in zip(key, labels, strict=True):
        # A legend leaves out what begins with an underscore.
        entry.set_label((" " if label[0].startswith("_") else "") + "\n".join(label))
    widths = [handle + max(map(len, label)) for label in labels]
    for rows in range(1, len(key) + 1):
        columns = ceil(len(key) / rows)
        if (
            figure_options.inches(sum(map(max, array_split(widths, columns))))
            <= figure_options.width
        ):
            break
    lines = max(map(sum, array_split([0.3 + 1.15 * len(label) for label in labels], columns)))
    return columns, (lines + 0.8) * figure_options.font_size / 72


def spread_note(counts: list[int], runs: str = "") -> str:
    low, high = min(counts), max(counts)
    n = (f"n = {low}" if low == high else f"n = {low} to {high}") + runs
    if low >= FEWEST_FOR_INTERVAL:
        return f"Median and 95% interval, {n}."
    if high < FEWEST_FOR_INTERVAL:
        return f"Median and range, {n} (too few for an interval)."
    return f"Median and 95% interval, {n} (the range where n < {FEWEST_FOR_INTERVAL})."


def timer_note(samples: list[Sample]) -> str:
    return spread_note([len(sample.profiled) for sample in samples], " runs with timers")


def row_name(figure_options: FigureOptions, sample: Sample) -> str:
    return "\n".join(wrapped_name(sample.label, 13 if figure_options.paper else 26))


def label_rows(axes: Axes, names: list[str], remarks: list[str]) -> None:
    """One bar a row, the first on top, with its name to the left and a remark to the right."""
    rows = range(len(names))
    axes.set_yticks(rows, names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    for row, remark in enumerate(remarks):
        axes.annotate(
            remark, (1, row), (4, 0), ("axes fraction", "data"), "offset points", va="center"
        )


def rows_height(figure_options: FigureOptions, names: list[str], least: float) -> float:
    """Returns the height in inches of the rows and the axis below them."""
    lines = max(name.count("\n") + 1 for name in names)
    return 0.55 + len(names) * max(least, (1.2 * lines + 0.4) * figure_options.font_size / 72)
