"""The roofline, and below it each phase's share of its own roof."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sp_study.analyse.ranking import Ranking
from sp_study.analyse.roofline import Roof, roofs_of
from sp_study.analyse.samples import Sample, grouped
from sp_study.factors import LAYOUT
from sp_study.text_tables import significant, wrapped_name
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.lines import log_ticks
from sp_study.write.figures.sheet import Sheet, label_rows, new_sheet, rows_height, timer_note
from sp_study.write.figures.style import INK, MARKERS, colours
from sp_study.write.figures.words import Caveat, Words

MOST_CASES = 16
BAND = "#cfcfcf"
EXPLANATION = (
    "The arithmetic phases under the measured roofs, and each one's share of its lower roof."
)
OWN_ROOFS = Caveat(
    "A phase's memory roof is a copy of as many bytes, which may stay in a cache, so the "
    "roofline's band spans the roofs of all its phases. Transposes have no flops to draw."
)


def drawn_roofs(sample: Sample) -> list[Roof]:
    return [roof for roof in roofs_of(sample) if roof.flops and roof.bytes]


def draw_roofline(ranking: Ranking, figure_options: FigureOptions) -> Sheet:
    samples, notes = figure_options.rows([s for s in ranking.samples if drawn_roofs(s)], MOST_CASES)
    roofs = {sample: drawn_roofs(sample) for sample in samples}
    every = [roof for own in roofs.values() for roof in own]
    phases = grouped(every, lambda roof: roof.phase)
    markers = dict(zip(phases, cycle(MARKERS), strict=False))
    key = [
        Line2D([], [], label=f"{phase}: {_roof_names(same)}", **_mark(markers[phase], "#555555"))
        for phase, same in phases.items()
    ]
    notes += [timer_note(samples), OWN_ROOFS]
    words = Words(f"Roofline: {ranking.title}", EXPLANATION, notes)
    names = [
        "\n".join(wrapped_name(sample.label, 17 if figure_options.paper else 34))
        for sample in samples
    ]
    heights = [2.1 if figure_options.paper else 3.2, rows_height(figure_options, names, 0.26) - 0.1]
    band = Patch(color=BAND, label="roofs")
    ratios = [height - 0.4 for height in heights]
    sheet = new_sheet(
        figure_options, words, samples, sum(heights), [*key, band], ratios, share_x=False
    )
    above, below = sheet.panels
    for row, (sample, colour) in enumerate(colours(samples).items()):
        for number, roof in enumerate(roofs[sample]):
            level = row + 0.6 * ((number + 0.5) / len(roofs[sample]) - 0.5)
            mark = _mark(
                markers[roof.phase], colour, is_hollow=sample.layout not in (None, LAYOUT.default)
            )
            above.plot(roof.flops_a_byte, roof.gflop_per_s, **mark)
            below.plot(100 * roof.share, level, **mark)
            ends = [
                100 * roof.share * roof.time.median / t for t in (roof.time.high, roof.time.low)
            ]
            below.plot(ends, [level, level], color=colour, linewidth=0.7)
    _draw_roofs(above, every)
    label_rows(below, names, [])
    below.axvline(100, color=INK, linewidth=0.8, linestyle="--")
    below.set_xlim(0, 105 * max(1, *(roof.share for roof in every)))
    below.set_xlabel("percent of the lower roof")
    return sheet


def _roof_names(roofs: list[Roof]) -> str:
    name, *others = {roof.name for roof in roofs}
    return "either roof" if others else name


def _mark(marker: str, colour: str, is_hollow: bool = False) -> dict[str, Any]:
    face = "none" if is_hollow else colour
    return {"marker": marker, "color": colour, "mfc": face, "ms": 4.5, "mew": 0.8, "ls": "none"}


def _draw_roofs(axes: Axes, roofs: list[Roof]) -> None:
    copies = sorted(roof.copy_gb_per_s for roof in roofs)
    peaks = sorted(roof.peak_gflop_per_s for roof in roofs)
    ridges = [peaks[0] / copies[0], peaks[-1] / copies[-1]]
    places = [*ridges, *(roof.flops_a_byte for roof in roofs)]
    xs = np.array(sorted([min(places) / 1.6, *ridges, max(places) * 2]))
    low, high = (np.minimum(copies[end] * xs, peaks[end]) for end in (0, -1))
    axes.fill_between(xs, low, high, color=BAND, linewidth=0, zorder=1)
    for edge in (low, high):
        axes.plot(xs, edge, color=INK, linewidth=0.7, zorder=1.5)
    rates = [roof.gflop_per_s for roof in roofs]
    axes.set(xscale="log", yscale="log", xlabel="flops a byte", ylabel="Gflop/s")
    axes.set(xlim=(xs[0], xs[-1]), ylim=(min(low[0], *rates) / 1.4, 1.3 * max(peaks[-1], *rates)))
    log_ticks(axes.xaxis)
    log_ticks(axes.yaxis)
    axes.grid()
    axes.set_title(f"copy {_span(copies)} GB/s, peak {_span(peaks)} Gflop/s", loc="right", size=7)


def _span(ordered: list[float]) -> str:
    return " to ".join(dict.fromkeys(significant(ordered[end], 3) for end in (0, -1)))
