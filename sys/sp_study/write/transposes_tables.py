"""The strategies' transposes against a baseline's: in full for one grid, and in short for all."""

from collections.abc import Iterator

from sp_study.analyse.bootstrap import Comparison
from sp_study.analyse.break_even import nearest, sharing_notes
from sp_study.analyse.choice import place_in_order
from sp_study.analyse.fairness import Duel
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import AXES, Sample, grouped
from sp_study.analyse.stats import UNDECIDED
from sp_study.analyse.transposes import TransposeCost
from sp_study.factors import OF_THE_TILE
from sp_study.text_tables import listed, significant
from sp_study.write.tables import (
    INTERVAL,
    STRICTER,
    Table,
    caveat_sentences,
    interval_text,
    problem_names,
    step_ms,
    withheld_sentences,
)

HEADER = ["case", "direction", "n", "in ms", "out ms", "both ms", "speed-up", INTERVAL, "verdict"]
WHOLE_RUN = "whole run"
# So many columns of figures fit a column of a paper.
MOST_GRIDS = 5


def transposes_table(ranking: Ranking) -> Table | None:
    costs = sorted(ranking.transposes, key=lambda cost: (cost.axis, place_in_order(cost.sample)))
    if not costs:
        return None
    baselines = listed([*dict.fromkeys(cost.baseline.label for cost in costs)])
    samples = [*dict.fromkeys(s for cost in costs for s in (cost.sample, cost.baseline))]
    legend = (
        "Milliseconds a step, from the medians of n runs with timers. The speed-up is that of a "
        f"direction's transposes, in and out together, against those of {baselines}."
    )
    notes = [legend, STRICTER, *sharing_notes(samples), *withheld_sentences(costs)]
    title = f"Cost of the transposes: {ranking.full_title}"
    return Table(title, HEADER, list(map(_row, costs)), notes, caveat_sentences(samples))


def _row(cost: TransposeCost) -> list[str]:
    seconds = cost.in_seconds, cost.out_seconds, cost.seconds
    return [
        cost.sample.label,
        cost.axis,
        str(cost.timer_runs),
        *(step_ms(cost.sample, own) for own in seconds),
        significant(cost.speed_up.value, 3),
        interval_text(cost.speed_up),
        cost.verdict,
    ]


def strategies_tables(sizes: list[Ranking]) -> Iterator[Table]:
    """Yields the table of strategies against grids, in parts if there are too many grids."""
    sizes = [ranking for ranking in sizes if ranking.transposes]
    for first in range(0, len(sizes), MOST_GRIDS):
        yield _strategies_table(sizes[first : first + MOST_GRIDS])


def _strategies_table(sizes: list[Ranking]) -> Table:
    cells: dict[tuple[str, str], dict[Ranking, str]] = {}
    shown: list[Duel | TransposeCost] = []
    samples = [(sample, ranking) for ranking in sizes for sample in ranking.best_tiles]
    for sample, ranking in sorted(samples, key=lambda pair: place_in_order(pair[0])):
        used = [s for s in ranking.samples if any(c.baseline is s for c in ranking.transposes)]
        duel = Duel(sample, nearest(sample, used) or used[0])
        costs = [cost for cost in ranking.transposes if cost.sample is sample]
        rows: dict[str, Duel | TransposeCost] = {cost.axis: cost for cost in costs}
        for row, own in (rows | {WHOLE_RUN: duel}).items() if duel.baseline is not sample else ():
            cells.setdefault((_name(sample), row), {})[ranking] = _cell(own.speed_up, own.verdict)
            shown.append(own)
    baselines = listed([*dict.fromkeys(_name(own.baseline) for own in shown)])
    legend = (
        f"Speed-ups against {baselines}: of each direction's transposes, and of a "
        f"{WHOLE_RUN}. Each strategy has its best tile. A question mark means that the 95% "
        "intervals of the two times overlap, or that the runs are too few for them."
    )
    order = [*AXES, WHOLE_RUN]
    keys = [
        key
        for same in grouped(cells, lambda key: key[0]).values()
        for key in sorted(same, key=lambda key: order.index(key[1]))
    ]
    return Table(
        f"Strategies against grids: {sizes[0].experiment.title_but_for_problem}",
        ["case", "direction", *_headings(sizes)],
        [[*key, *(cells[key].get(ranking, "") for ranking in sizes)] for key in keys],
        [legend, *sharing_notes(sample for sample, _ in samples), *withheld_sentences(shown)],
        caveat_sentences([sample for sample, _ in samples]),
    )


def _name(sample: Sample) -> str:
    """The label without the tile and the block, whose best values depend on the grid."""
    sizes = {factor.words(sample.levels[factor]) for factor in OF_THE_TILE}
    return ", ".join(part for part in sample.label.split(", ") if part not in sizes)


def _cell(speed_up: Comparison, verdict: str) -> str:
    return (significant(speed_up.value, 3) or verdict) + "?" * (verdict == UNDECIDED)


def _headings(sizes: list[Ranking]) -> list[str]:
    names = problem_names(sizes).values()
    cubes = {f"{n}x{n}x{n}": f"{n}³" for n, _, _ in (r.experiment.problem.grid for r in sizes)}
    return [
        cubes.get(name, name.replace("x", " x ") if name[0].isdigit() else name) for name in names
    ]
