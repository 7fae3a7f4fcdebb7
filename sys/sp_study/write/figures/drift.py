"""Time against date, for the cases whose times drift."""

from datetime import UTC

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D

from sp_study.analyse.checks import DRIFT
from sp_study.analyse.drift import dated_times
from sp_study.analyse.ranking import Ranking
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.sheet import Sheet, new_sheet
from sp_study.write.figures.style import MARKERS, line_styles
from sp_study.write.figures.words import Words, first_of

EXPLANATION = "The time of each run against its date, for the cases whose times follow a trend."


def draw_drift(ranking: Ranking, figure_options: FigureOptions) -> Sheet:
    drifting = [s for s in figure_options.chosen(ranking.samples) if DRIFT in s.marks]
    samples, notes = first_of(drifting, len(MARKERS), "fastest")
    styles = line_styles(samples)
    for style in styles:
        style["linestyle"] = "none"
    key = [Line2D([], [], label=s.label, **style) for s, style in zip(samples, styles, strict=True)]
    words = Words(f"Time against date: {ranking.title}", EXPLANATION, notes)
    sheet = new_sheet(figure_options, words, samples, 2.4 if figure_options.paper else 3.2, key)
    for sample, style in zip(samples, styles, strict=True):
        sheet.axes.plot(*zip(*dated_times(sample.timed), strict=True), **style)
    dates = AutoDateLocator(UTC, minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    sheet.axes.xaxis.set_major_locator(dates)
    sheet.axes.xaxis.set_major_formatter(ConciseDateFormatter(dates, UTC))  # type: ignore[no-untyped-call]
    sheet.axes.set(xlabel="date (UTC)", ylabel="seconds")
    sheet.axes.set_ylim(0, 1.1 * sheet.axes.get_ylim()[1])
    sheet.axes.grid()
    return sheet
