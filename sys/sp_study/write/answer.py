"""The findings in plain sentences: whether transposes pay, the faster layout, the fastest case."""

from collections.abc import Iterator
from typing import NamedTuple

from sp_study.analyse.builds import against_first
from sp_study.analyse.checks import EMULATED, FUSED_DIFFERS, OWN_SOLVER, WRONG
from sp_study.analyse.fairness import Duel, first_withheld
from sp_study.analyse.norms import DISPUTED
from sp_study.analyse.ranking import Ranking, layout_contest, what_would_part
from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.stats import FASTER, UNDECIDED
from sp_study.factors import TILE
from sp_study.text_tables import counted, listed
from sp_study.write.tables import Table, times_as_fast, withheld_sentences
from sp_study.write.verdicts import Verdicts

MOST_GROUPS = 4


class Answer(NamedTuple):
    heading: str
    sentences: list[str]
    table: Table | None = None


def answers(groups: list[list[Ranking]], samples: list[Sample]) -> list[Answer]:
    """Returns an answer for each machine and count of workers, those with the most cases first."""
    contests = [[ranking for ranking in sizes if len(ranking.samples) > 1] for sizes in groups]
    contests = sorted(filter(None, contests), key=lambda g: -sum(len(r.samples) for r in g))
    if not contests:
        reason = "No problem has two cases to compare." if groups else "No case can be ranked."
        return [Answer("Summary", [reason])]
    found = [_answer(group, _wrong(samples)) for group in contests[:MOST_GROUPS]]
    if rest := len(contests[MOST_GROUPS:]):
        found.append(Answer("Also", [f"The tables have {counted(rest, 'more setting')}."]))
    return found


def wrong_results(samples: list[Sample]) -> Iterator[str]:
    """Yields a sentence for each build that gave wrong results, and one for disputed norms."""
    wrong = _wrong(samples)
    disputed = [sample for sample in samples if sample.rejection == DISPUTED]
    for build, same in grouped(wrong, lambda sample: sample.records[0].build_name).items():
        who = f"Build {build} gave" if build else "There are"
        yield f"{who} wrong results on {counted(len(same), 'case')}, such as {same[0].case_title}."
    if disputed:
        problems = listed([*dict.fromkeys(sample.experiment.problem.name for sample in disputed)])
        yield f"On {problems} the cases' norms disagree, and there is no telling which are right."


def _wrong(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.rejection not in (None, EMULATED, DISPUTED)]


def _answer(group: list[Ranking], wrong: list[Sample]) -> Answer:
    experiment, verdicts = group[0].experiment, Verdicts(group)
    layouts = [*_layouts(group, of_fused=False), *_layouts(group, of_fused=True)]
    sentences = [*_builds(group, wrong), *verdicts.sentences(), *layouts, _fastest(group)]
    return Answer(f"{experiment.platform.title}, {experiment.workers}", sentences, verdicts.table())


def _contenders(ranking: Ranking) -> list[Sample]:
    """Returns each strategy with its best tile or, if there is only one strategy, all its cases."""
    return ranking.best_tiles if len(ranking.best_tiles) > 1 else ranking.samples


def _winner(ranking: Ranking) -> Sample | None:
    first, *others = _contenders(ranking)
    return first if all(Duel(first, s).verdict == FASTER for s in others) else None


def _with_tied_tiles(sample: Sample, ranking: Ranking, contenders: list[Sample]) -> str:
    """Returns the sample's label with each tile that is not proven slower, as in "tile 16 or 32".

    Tiles that are contenders themselves are not added.
    """
    others = (s for s in ranking.samples if s not in contenders)
    tiles = [s for s in others if s.but_for(TILE) == sample.but_for(TILE)]
    tied = [sample, *(s for s in tiles if Duel(sample, s).verdict != FASTER)]
    either = " or ".join(map(str, sorted(s.tile for s in tied)))
    return sample.label.replace(TILE.words(sample.tile), TILE.words(either), 1)


def _winners_label(ranking: Ranking) -> str:
    winner = _winner(ranking)
    return _with_tied_tiles(winner, ranking, _contenders(ranking)) if winner else ""


def _builds(group: list[Ranking], wrong: list[Sample]) -> Iterator[str]:
    every = (d for r in group for d in against_first(r.samples) if d.subject is not d.baseline)
    pairs = grouped(every, lambda d: (d.subject.build_name, d.baseline.build_name))
    for (name, first), cases in pairs.items():
        verdicts = grouped(cases, lambda duel: duel.verdict)
        counts = [f"{word} on {counted(len(same), 'case')}" for word, same in verdicts.items()]
        here = (
            s for s in wrong if s.experiment.but_for_problem == group[0].experiment.but_for_problem
        )
        if failed := sum(sample.records[0].build_name == name for sample in here):
            counts.append(f"{WRONG} on {counted(failed, 'case')}")
        yield f"Against build {first}, build {name} is {listed(counts)}."
        yield from withheld_sentences(cases)


def _layouts(group: list[Ranking], of_fused: bool) -> Iterator[str]:
    contests = list(filter(None, (layout_contest(r.samples, of_fused) for r in group)))
    layout = "layout of fused" if of_fused else "layout"
    for leader, rival in contests:
        if reason := first_withheld(leader, [rival]):
            yield f"On {leader.experiment.problem.name} the faster {layout} is withheld: {reason}."
    if not (contests := [contest for contest in contests if not Duel(*contest).withheld]):
        return
    decided = [contest for contest in contests if contest.winner]
    leader, rival = (decided or contests)[-1]
    lead = f"{times_as_fast(leader, rival)} as {rival.layout}"
    if not decided:
        yield (
            f"On {leader.experiment.problem.name} the faster {layout} is undecided: "
            f"{leader.layout} is {lead}, but {what_would_part(leader, [rival])}."
        )
        return
    grids = {
        winner: listed([contest[0].experiment.problem.name for contest in same])
        for winner, same in grouped(contests, lambda contest: contest.winner).items()
    }
    text = f"On {grids.pop(leader.layout)} the faster {layout} is {leader.layout}, {lead}"
    if sum(contest.winner == leader.layout for contest in decided) > 1:
        text += " on the last of them"
    others = [f"on {names} it is {winner or UNDECIDED}" for winner, names in grids.items()]
    yield "; ".join([text, *others]) + "."


def _fastest(group: list[Ranking]) -> str:
    *smaller, largest = group
    first, *others = _contenders(largest)
    if reason := first_withheld(first, [*others, largest.baseline]):
        return f"On {largest.experiment.problem.name} no case is called the fastest: {reason}."
    lead = f"{times_as_fast(first, others[0])} as the next, {others[0].label}"
    if largest.baseline not in (first, others[0]):
        lead += f", and {times_as_fast(first, largest.baseline)} as {largest.baseline.label}"
    # A bare "none" would read as "no case".
    who = "the strategy " if first.is_control else ""
    text = f"On {largest.experiment.problem.name} "
    if winner := _winners_label(largest):
        text += f"the fastest is {who}{winner}: {lead}"
    else:
        text += f"{who}{first.label} leads, {lead}, but that is undecided: "
        text += what_would_part(first, others)
    for label, same in grouped(smaller, _winners_label).items():
        if label not in ("", winner):
            text += (
                f"; on {listed([r.experiment.problem.name for r in same])} the fastest is {label}"
            )
    has_own_solver = any(OWN_SOLVER in sample.marks for sample in (first, others[0]))
    return f"{text} ({FUSED_DIFFERS})." if has_own_solver else f"{text}."
