"""Tables that cross the rankings: a study's builds, and several machines."""

from sp_study.analyse.builds import against_first
from sp_study.analyse.choice import best_tiles, place_in_order
from sp_study.analyse.ranking import Ranking, across_machines
from sp_study.analyse.samples import grouped
from sp_study.text_tables import significant
from sp_study.write.tables import (
    INTERVAL,
    Table,
    caveat_sentences,
    interval_text,
    time_cells,
)

TIMES = ["n", "median s", INTERVAL, "Mop/s"]
MACHINES_DIFFER = "Each strategy has its fastest tile. No verdict is given across machines."


def side_by_side(rankings: list[Ranking]) -> list[Table]:
    builds = (_builds_table(ranking) for ranking in rankings)
    return [*filter(None, builds), *map(_machines_table, across_machines(rankings))]


def _builds_table(ranking: Ranking) -> Table | None:
    contenders = list(against_first(ranking.samples))
    if not contenders:
        return None
    rows = [
        [s.label, *time_cells(s), significant(ratio.value, 3), interval_text(ratio), verdict]
        for s, _, ratio, verdict in contenders
    ]
    samples = [contender.sample for contender in contenders]
    return Table(
        f"Builds: {ranking.full_title}",
        ["case", *TIMES, "speed-up", INTERVAL, "verdict"],
        rows,
        range(1, 7),
        [
            "Each build is set against the study's first on the same case.",
            *caveat_sentences(samples, without=("mixed builds",)),
        ],
    )


def _machines_table(rankings: list[Ranking]) -> Table:
    samples = [sample for ranking in rankings for sample in best_tiles(ranking.samples)]
    strategies = grouped(sorted(samples, key=place_in_order), lambda sample: sample.name)
    rows = [
        [f"{s.setting.platform.title}, {s.setting.workers}", s.label, *time_cells(s)]
        for same in strategies.values()
        for s in sorted(same, key=lambda sample: sample.time.median)
    ]
    title = f"Machines: {rankings[0].setting.problem_title}"
    notes = [MACHINES_DIFFER, *caveat_sentences(samples)]
    return Table(title, ["machine", "case", *TIMES], rows, range(2, 6), notes)
