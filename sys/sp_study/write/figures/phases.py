"""Stacked bars that set the transposes against the solves."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sp_study.analyse.break_even import directions_served
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import PhaseCost, Sample
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.sheet import (
    Sheet,
    label_rows,
    new_sheet,
    row_name,
    rows_height,
    timer_note,
)
from sp_study.write.figures.style import INK, KINDS, colours, fill, ink_on, kind_legend
from sp_study.write.figures.words import CUT_SHORT, Words

MOST_BARS = 16
# The axis ends by this multiple of the longest bar, so that one slow run cannot squeeze the bars.
MOST_OVERHANG = 1.15
THICKNESS = 0.46
LABEL_SIZE = 7
EXPLANATION = "The phases of a run, each with its spread below it. Letters mark the directions."


def draw_phases(ranking: Ranking, figure_options: FigureOptions) -> Sheet:
    samples, notes = figure_options.rows([s for s in ranking.samples if s.phases], MOST_BARS)
    stacks = [(left, phase) for sample in samples for left, phase in _stacked(sample)]
    reach = max(left + phase.time.high for left, phase in stacks)
    edge = MOST_OVERHANG * max(left + phase.seconds for left, phase in stacks)
    notes += [CUT_SHORT] if reach > edge else []
    words = Words(
        f"Where the time goes: {ranking.title}", EXPLANATION, [*notes, timer_note(samples)]
    )
    kinds = {phase.kind for _, phase in stacks}
    key = [*kind_legend(kinds), Line2D([], [], color=INK, linewidth=0.9, label="spread")]
    names = [row_name(figure_options, sample) for sample in samples]
    sheet = new_sheet(
        figure_options,
        words,
        samples,
        rows_height(figure_options, names, 0.38 if figure_options.paper else 0.46),
        key,
    )
    axes, shades = sheet.axes, colours(samples)
    for row, sample in enumerate(samples):
        _stack(axes, row, sample, shades[sample])
    axes.set_xlim(0, 1.01 * min(reach, edge) or 1)
    label_rows(axes, names, [] if figure_options.paper else [_shares(sample) for sample in samples])
    axes.set_xlabel("seconds")
    sheet.settle()
    inches = axes.get_position().width * figure_options.width
    letter = (
        figure_options.inches(LABEL_SIZE / figure_options.font_size) * axes.get_xlim()[1] / inches
    )
    for row, sample in enumerate(samples):
        _name_phases(axes, row, sample, shades[sample], letter)
    return sheet


def _stacked(sample: Sample) -> Iterator[tuple[float, PhaseCost]]:
    left = 0.0
    for phase in sorted(sample.phases, key=lambda phase: list(KINDS).index(phase.kind)):
        yield left, phase
        left += phase.seconds


def _stack(axes: Axes, row: int, sample: Sample, colour: str) -> None:
    spreads = []
    for number, (left, phase) in enumerate(_stacked(sample)):
        axes.barh(row, phase.seconds, THICKNESS, left, **fill(phase.kind, colour))
        # The lines of neighbouring phases alternate between two heights, so that they do not merge.
        level = row + THICKNESS / 2 + 0.06 * (1 + number % 2)
        spreads.append((level, left + phase.time.low, left + phase.time.high))
    levels, lows, highs = zip(*spreads, strict=True)
    axes.hlines(levels, lows, highs, color=INK, linewidth=0.9, capstyle="projecting")


def _name_phases(axes: Axes, row: int, sample: Sample, colour: str, letter: float) -> None:
    """Labels the phases of one bar.

    `letter` is a letter's width on the axis, in seconds. If a solve is too short to hold its label,
    the label goes above it.
    """
    free_from = 0.0
    for left, phase in _stacked(sample):
        middle, served = left + phase.seconds / 2, "".join(directions_served(phase.name))
        is_solve = phase.name == f"{served}-solve"
        short_name = served if phase.kind == "transpose" else ""
        names = [served] if is_solve else [phase.name, short_name]
        fitting = [name for name in names if name and letter * (len(name) + 0.4) < phase.seconds]
        if fitting:
            plain = phase.kind == "compute"
            box = None if plain else {"facecolor": "white", "pad": 0.6, "linewidth": 0}
            ink = ink_on(colour) if plain else INK
            axes.text(
                middle, row, fitting[0], size=LABEL_SIZE, ha="center", va="center", c=ink, bbox=box
            )
        elif is_solve:
            middle = max(middle, free_from)
            free_from = middle + 1.2 * letter
            axes.text(
                middle, row - THICKNESS / 2, served, size=LABEL_SIZE, ha="center", va="bottom"
            )


def _shares(sample: Sample) -> str:
    total = sum(phase.seconds for phase in sample.phases)
    spent = {k: sum(p.seconds for p in sample.phases if p.kind == k) for k in list(KINDS)[1:]}
    shares = [f"{kind}s {seconds / total:.0%}" for kind, seconds in spent.items() if seconds]
    return "\n".join(shares) or "no transpose phase"
