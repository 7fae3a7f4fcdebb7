"""Each kernel's bandwidth against the copy bandwidth measured in the same runs."""

import textwrap
from math import nan

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import Sample, grouped
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.sheet import Sheet, new_sheet, timer_note
from sp_study.write.figures.style import INK, colours, fill, kind_legend
from sp_study.write.figures.words import Words

MOST_PANELS, MOST_IN_A_COLUMN = 12, 6
EXPLANATION = "Each kernel's bytes over its time. The dashed line is a copy of as many bytes."
SHARES = "Each kernel's median bandwidth, in percent of a copy of as many bytes."


def draw_bandwidth(ranking: Ranking, figure_options: FigureOptions) -> Sheet:
    samples, notes = figure_options.rows(
        [s for s in ranking.samples if s.has_bandwidth], MOST_PANELS
    )
    title = f"Kernel bandwidth: {ranking.title}"
    if figure_options.panel or (figure_options.paper and len(samples) > MOST_IN_A_COLUMN):
        return _draw_shares(samples, Words(title, SHARES, notes), figure_options)
    words = Words(title, EXPLANATION, [*notes, timer_note(samples)])
    kinds = {phase.kind for sample in samples for phase in sample.phases if phase.gb_per_s}
    key = [*kind_legend(kinds), Line2D([], [], linestyle="--", color=INK, label="copy")]
    columns = min(len(samples), 2 if figure_options.paper else 3)
    bars = [sum(bool(phase.gb_per_s) for phase in sample.phases) for sample in samples]
    rows = [max(bars[first : first + columns]) for first in range(0, len(samples), columns)]
    height = 0.55 + (sum(rows) + 4 * len(rows)) * 1.15 * figure_options.font_size / 72
    sheet = new_sheet(figure_options, words, samples, height, key, rows, columns)
    letters = int(figure_options.width / columns / figure_options.inches(1)) - 9
    for number, (sample, colour) in enumerate(colours(samples).items()):
        axes = sheet.panels[number]
        _draw_kernels(axes, sample, colour)
        axes.set_ylim(rows[number // columns] - 0.4, -0.6)
        axes.set_title(textwrap.fill(sample.label, letters))
    for axes in sheet.panels[len(samples) :]:
        axes.remove()
    for axes in sheet.panels[(len(rows) - 1) * columns : len(samples)]:
        axes.set_xlabel("GB/s")
    return sheet


def _draw_kernels(axes: Axes, sample: Sample, colour: str) -> None:
    kernels = [(phase, phase.gb_per_s) for phase in sample.phases if phase.gb_per_s]
    for row, (phase, rate) in enumerate(kernels):
        axes.barh(row, rate, 0.85, **fill(phase.kind, colour))
        if phase.time.low:
            ends = [rate * phase.seconds / seconds for seconds in (phase.time.high, phase.time.low)]
            axes.plot(ends, [row, row], color=INK, linewidth=0.8)
    copies = [phase.copy_gb_per_s or nan for phase, _ in kernels for _ in (0, 1)]
    edges = [row + side for row in range(len(kernels)) for side in (-0.5, 0.5)]
    axes.plot(copies, edges, "--", color=INK, lw=1.1)
    axes.set_yticks(range(len(kernels)), [phase.name for phase, _ in kernels])
    axes.tick_params(left=False, labelbottom=True)
    axes.grid(axis="x")


def _draw_shares(samples: list[Sample], words: Words, figure_options: FigureOptions) -> Sheet:
    """Draws the shares as a heat map, for when a panel for each case would not fit."""
    shares = [{p.name: p.of_copy for p in sample.phases if p.of_copy} for sample in samples]
    kinds = grouped((p for s in samples for p in s.phases if p.of_copy), lambda phase: phase.kind)
    names = list(dict.fromkeys(phase.name for same in kinds.values() for phase in same))
    labels = [textwrap.shorten(sample.label, 32, placeholder="...") for sample in samples]
    height = 0.35 + 0.135 * len(names) + 0.85 * figure_options.inches(max(map(len, labels)))
    sheet = new_sheet(figure_options, words, samples, height)
    cells = [[own.get(name, nan) for own in shares] for name in names]
    axes = sheet.axes
    edges = ([n - 0.5 for n in range(len(side) + 1)] for side in (samples, names))
    axes.pcolormesh(*edges, cells, cmap="Blues", vmin=0, vmax=1.2)
    for column, own in enumerate(shares):
        for name, share in own.items():
            ink = "white" if share > 0.75 else INK
            place = (column, names.index(name))
            axes.text(
                *place,
                f"{100 * share:.0f}",
                size=7,
                ha="center",
                va="center",
                c=ink,
                in_layout=False,
            )
    axes.set_xticks(range(len(samples)), labels, rotation=90)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(-0.5, len(samples) - 0.5), ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.set_title("percent of a copy", loc="right")
    return sheet
