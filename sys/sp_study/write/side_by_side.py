"""Tables that cross the rankings: a study's builds, its layouts, and several machines."""

from itertools import product

from sp_study.analyse.builds import against_first
from sp_study.analyse.choice import place_in_order
from sp_study.analyse.fairness import Duel
from sp_study.analyse.ranking import Ranking, across_machines, layout_contest
from sp_study.analyse.samples import grouped
from sp_study.factors import LAYOUT
from sp_study.write.tables import (
    INTERVAL,
    STRICTER,
    TIME_HEADER,
    Table,
    caveat_sentences,
    duel_cells,
    problem_names,
    time_cells,
    withheld_sentences,
)

TIMES = ["n", "median s", INTERVAL, "Mop/s"]
MACHINES_DIFFER = "Each strategy has its fastest tile. No verdict is given across machines."


def side_by_side(rankings: list[Ranking]) -> list[Table]:
    builds = (_builds_table(ranking) for ranking in rankings)
    return [*filter(None, builds), *map(_machines_table, across_machines(rankings))]


def _builds_table(ranking: Ranking) -> Table | None:
    duels = list(against_first(ranking.samples))
    if not duels:
        return None
    rows = [[d.subject.label, *time_cells(d.subject), *duel_cells(d)] for d in duels]
    samples = [duel.subject for duel in duels]
    return Table(
        f"Builds: {ranking.full_title}",
        TIME_HEADER,
        rows,
        [
            "Each build is set against the study's first on the same case.",
            *withheld_sentences(duels),
            *caveat_sentences(samples, without=("mixed builds",)),
        ],
    )


def layouts_table(sizes: list[Ranking]) -> Table | None:
    duels = []
    rows, names = [], problem_names(sizes)
    for ranking, of_fused in product(sizes, (False, True)):
        if contest := layout_contest(ranking.samples, of_fused):
            usual, other = sorted(contest, key=lambda sample: sample.layout != LAYOUT.default)
            for duel in Duel(usual, usual), Duel(other, usual):
                times = time_cells(duel.subject)[:-1]
                rows.append([names[ranking], duel.subject.label, *times, *duel_cells(duel)])
                duels.append(duel)
    if not rows:
        return None
    return Table(
        f"Layouts: {sizes[0].experiment.title_but_for_problem}",
        ["problem", "case", *TIMES[:-1], "speed-up", INTERVAL, "verdict"],
        rows,
        [
            f"Each layout has its fastest case, and {LAYOUT.default} is the baseline. "
            "fused is set only against itself.",
            *withheld_sentences(duels),
            STRICTER,
        ],
        caveat_sentences([duel.subject for duel in duels]),
    )


def _machines_table(rankings: list[Ranking]) -> Table:
    samples = [sample for ranking in rankings for sample in ranking.best_tiles]
    strategies = grouped(sorted(samples, key=place_in_order), lambda sample: sample.name)
    rows = [
        [f"{s.experiment.platform.title}, {s.experiment.workers}", s.label, *time_cells(s)]
        for same in strategies.values()
        for s in sorted(same, key=lambda sample: sample.time.median)
    ]
    title = f"Machines: {rankings[0].experiment.problem_title}"
    notes = [MACHINES_DIFFER, *caveat_sentences(samples)]
    return Table(title, ["machine", "case", *TIMES], rows, notes)
