"""What a report says, built once. The terminal, Markdown, LaTeX and the page only set it out."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from sp_study.analyse.break_even import Gain
from sp_study.analyse.checks import NORMS_AGREE, OWN_SOLVER, SAME_TILES
from sp_study.analyse.findings import Findings
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import grouped
from sp_study.write import tables
from sp_study.write.answer import Answer, answers, wrong_results
from sp_study.write.scaling_table import scaling_tables
from sp_study.write.side_by_side import layouts_table, side_by_side
from sp_study.write.tables import Table, energy_table, phases_table, roofline_table, times_table
from sp_study.write.transposes_tables import strategies_tables, transposes_table
from sp_study.write.verdicts import break_even_notes

WRONG_RESULTS, WARNINGS = "Wrong results", "Warnings"
HARMLESS_MARKS = (NORMS_AGREE, OWN_SOLVER, SAME_TILES, "imported")


class Results(NamedTuple):
    """The tables of one ranking. The web page shows every gain, and a paper only the best."""

    times: Table
    gains: Table | None
    best_gains: Table | None
    transposes: Table | None
    phases: list[Table]


@dataclass(frozen=True)
class Sections:
    wrong: list[str]
    answers: list[Answer]
    # The sentences of each kind of warning, by their heading.
    caveats: dict[str, list[str]]
    # Why a baseline is not the one that was asked for. The tables' notes say so too.
    fallbacks: list[str]
    side_by_side: list[Table]
    results: list[Results]
    gains_over_problems: list[Table]
    strategies_over_problems: list[Table]
    energy: list[Table]
    # What the marks in the tables mean.
    legend: dict[str, str]
    scaling: list[Table]

    def with_caveats(self, more: dict[str, list[str]]) -> "Sections":
        return replace(self, caveats=self.caveats | more)


def sections_of(findings: Findings, rankings: list[Ranking]) -> Sections:
    results = {ranking: _results(ranking) for ranking in rankings}
    by_size = sorted(rankings, key=lambda ranking: ranking.experiment.problem.points)
    groups = [*grouped(by_size, lambda ranking: ranking.experiment.but_for_problem).values()]
    weighed = ([(r, table) for r in sizes if (table := results[r].best_gains)] for sizes in groups)
    ranked = [sample for ranking in rankings for sample in ranking.samples]
    warnings = tables.caveat_sentences(ranked, without=HARMLESS_MARKS)
    return Sections(
        [*wrong_results(findings.samples)],
        answers(groups, findings.samples),
        {WARNINGS: warnings} if warnings else {},
        [*dict.fromkeys(ranking.fallback for ranking in rankings if ranking.fallback)],
        [*side_by_side(rankings), *filter(None, map(layouts_table, groups))],
        [*results.values()],
        [_gains_over_problems(sizes) for sizes in weighed if sizes],
        [table for sizes in groups for table in strategies_tables(sizes)],
        [*filter(None, map(energy_table, groups))],
        tables.marks_in_use(rankings),
        scaling_tables(rankings),
    )


def _results(ranking: Ranking) -> Results:
    profiled = (sample for sample in ranking.samples if sample.phases)
    phases = [table for s in profiled for table in (phases_table(s), roofline_table(s)) if table]
    gains = _gains_table(ranking, ranking.gains, [])
    best = _gains_table(ranking, ranking.best_gains, [tables.GAIN_LEGEND])
    return Results(times_table(ranking), gains, best, transposes_table(ranking), phases)


def _gains_table(ranking: Ranking, gains: list[Gain], legend: list[str]) -> Table | None:
    if not gains:
        return None
    return Table(
        f"Break-even: {ranking.full_title}",
        tables.GAIN_HEADER,
        tables.gain_rows(gains),
        [*legend, *break_even_notes(ranking, gains)],
        _gain_caveats(gains),
    )


def _gain_caveats(gains: list[Gain]) -> list[str]:
    cases = (sample for gain in gains for sample in (gain.sample, gain.control))
    return tables.caveat_sentences(list(dict.fromkeys(cases)))


def _gains_over_problems(sizes: list[tuple[Ranking, Table]]) -> Table:
    return Table(
        f"Break-even: {sizes[0][0].experiment.title_but_for_problem}",
        ["problem", *tables.GAIN_HEADER],
        [[ranking.experiment.problem.name, *row] for ranking, table in sizes for row in table.rows],
        list(dict.fromkeys(note for _, table in sizes for note in table.notes)),
        _gain_caveats([gain for ranking, _ in sizes for gain in ranking.best_gains]),
    )
