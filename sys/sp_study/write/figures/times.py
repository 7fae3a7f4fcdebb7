"""Time for each strategy, with intervals."""

from matplotlib.axes import Axes

from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import Sample
from sp_study.analyse.stats import UNDECIDED
from sp_study.text_tables import significant
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.sheet import (
    Sheet,
    label_rows,
    new_sheet,
    row_name,
    rows_height,
    spread_note,
)
from sp_study.write.figures.style import INK, colours
from sp_study.write.figures.words import Caveat, Words
from sp_study.write.tables import interval_text, withheld_sentences

MOST_BARS = 24
EXPLANATION = "The time of a whole run, and its speed-up."
OVERLAP = Caveat("A time is undecided unless its interval lies apart from the baseline's.")


def draw_times(ranking: Ranking, figure_options: FigureOptions) -> Sheet:
    samples, notes = figure_options.rows(ranking.samples, MOST_BARS)
    notes += [ranking.fallback or f"The baseline is {ranking.baseline.label}."]
    notes += [spread_note([sample.time.n for sample in samples])]
    notes += [OVERLAP] if any(ranking.duels[s].verdict == UNDECIDED for s in samples) else []
    notes += map(Caveat, withheld_sentences([ranking.duels[sample] for sample in samples]))
    names = [row_name(figure_options, sample) for sample in samples]
    words = Words(f"SP time: {ranking.title}", EXPLANATION, notes)
    sheet = new_sheet(
        figure_options,
        words,
        samples,
        rows_height(figure_options, names, 0.3 if figure_options.paper else 0.36),
    )
    draw_bars(sheet.axes, samples, names, [_remark(ranking, sample) for sample in samples])
    return sheet


def draw_bars(axes: Axes, samples: list[Sample], names: list[str], remarks: list[str]) -> None:
    for row, (sample, colour) in enumerate(colours(samples).items()):
        time = sample.time
        reach = [[time.median - time.low], [time.high - time.median]]
        axes.barh(row, time.median, height=0.66, color=colour)
        axes.errorbar(time.median, row, xerr=reach, color=INK, capsize=3, linewidth=1)
    label_rows(axes, names, remarks)
    axes.set_xlabel("seconds (less is better)")


def _remark(ranking: Ranking, sample: Sample) -> str:
    seconds = f"{significant(sample.time.median, 3)} s"
    verdict = ranking.duels[sample].verdict
    if sample is ranking.baseline or ranking.duels[sample].withheld:
        return f"{seconds}, {verdict}" if len(ranking.samples) > 1 else seconds
    ratio = ranking.duels[sample].speed_up
    spread = f" ({interval_text(ratio)})" if ratio.interval else ""
    first_line = f"{seconds}, {verdict}" if verdict == UNDECIDED else seconds
    return f"{first_line}\n{significant(ratio.value, 3)}\N{MULTIPLICATION SIGN}{spread}"
