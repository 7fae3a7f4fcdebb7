"""Hosts against each other, and machines side by side."""

import textwrap

from sp_study.analyse.checks import WRONG
from sp_study.analyse.hosts import SLOW, HostResult, by_unit, worst
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.stats import UNDECIDED
from sp_study.text_tables import listed, significant
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.sheet import (
    Sheet,
    label_rows,
    new_sheet,
    row_name,
    rows_height,
    spread_note,
)
from sp_study.write.figures.style import COLOURS, INK
from sp_study.write.figures.times import MOST_BARS, draw_bars
from sp_study.write.figures.words import Words, first_of

HOSTS = "Each host's or GPU's time over the median of the others', on its worst case."
MACHINES = "The time of a whole run of each machine's case with the lowest median."
SHADES = {WRONG: COLOURS["chained"], SLOW: COLOURS["naive"], UNDECIDED: COLOURS["none"]}


def draw_hosts(cases: list[list[HostResult]], figure_options: FigureOptions) -> Sheet:
    compared = [[host_result for host_result in case if host_result.ratio] for case in cases]
    everyone = sorted(map(worst, by_unit(compared)), key=lambda own: -(own.ratio or 0))
    shown, left_out = first_of(everyone, MOST_BARS, "slowest")
    samples = [host_result.sample for host_result in shown]
    notes = [spread_note([sample.time.n for sample in samples]), *left_out]
    # A wrong run has no time, but its host may have one on another case.
    wrong = {s.unit: s.name for s in map(worst, by_unit(cases)) if s.verdict == WRONG}
    notes += [f"Wrong results: {listed(list(wrong.values()))}."] if wrong else []
    notes += ["hosts.csv has every case."]
    verdicts = {s: WRONG if s.unit in wrong else s.verdict for s in shown}
    names = [_wrapped(figure_options, host_result.name) for host_result in shown]
    words = Words(
        f"Hosts: {samples[0].experiment.qualified('each against the others')}", HOSTS, notes
    )
    sheet = new_sheet(figure_options, words, samples, rows_height(figure_options, names, 0.22))
    for row, host_result in enumerate(shown):
        ratio, low, high = (
            t / (host_result.typical or 1) for t in host_result.sample.time.with_ends
        )
        sheet.axes.barh(row, ratio, height=0.66, color=SHADES.get(verdicts[host_result], "#bbbbbb"))
        sheet.axes.plot([low, high], [row, row], color=INK, linewidth=1)
    sheet.axes.axvline(1, color=INK, linewidth=0.8, linestyle="--")
    remarks = [f"{significant(s.ratio or 0, 3)}, {verdicts[s]}" for s in shown]
    label_rows(sheet.axes, names, remarks)
    sheet.axes.set_xlabel("time over the others' (less is better)")
    return sheet


def draw_machines(rankings: list[Ranking], figure_options: FigureOptions) -> Sheet:
    fastest = [s for ranking in rankings for s in figure_options.chosen(ranking.samples)[:1]]
    fastest.sort(key=lambda sample: sample.time.median)
    samples, left_out = first_of(fastest, MOST_BARS, "fastest")
    notes = [spread_note([sample.time.n for sample in samples]), *left_out]
    names = [
        _wrapped(figure_options, f"{s.experiment.platform.title}, {s.experiment.workers}")
        for s in samples
    ]
    remarks = [f"{significant(s.time.median, 3)} s\n{row_name(figure_options, s)}" for s in samples]
    height = max(rows_height(figure_options, texts, 0.36) for texts in (names, remarks))
    words = Words(f"Machines: {samples[0].experiment.problem_title}", MACHINES, notes)
    sheet = new_sheet(figure_options, words, samples, height)
    draw_bars(sheet.axes, samples, names, remarks)
    return sheet


def _wrapped(figure_options: FigureOptions, name: str) -> str:
    return textwrap.fill(name, 16 if figure_options.paper else 30, max_lines=4)
