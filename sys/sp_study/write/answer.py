"""The findings in plain sentences: the fastest case, the transposes that pay, the best mix."""

from collections.abc import Iterator

from sp_study.analyse.bootstrap import speed_up
from sp_study.analyse.break_even import (
    DOES_NOT_PAY,
    PAYS,
    Gain,
    is_separable,
    obstacle,
    sharing_notes,
    shortage,
    without_control,
)
from sp_study.analyse.builds import against_first
from sp_study.analyse.choice import best_tiles
from sp_study.analyse.mixes import Mix
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import AXES, Sample, grouped
from sp_study.analyse.scrutiny import DISPUTED, EMULATED, NORMS_AGREE, WRONG
from sp_study.analyse.stats import FASTER, FEWEST_FOR_INTERVAL, UNDECIDED, verdict
from sp_study.factors import TILE
from sp_study.text_tables import counted, listed, significant
from sp_study.write.tables import caveat_sentences, interval_text, step_ms

MOST_GROUPS = 4
PLURALS = {PAYS: "pay", DOES_NOT_PAY: "do not pay", UNDECIDED: "are undecided"}


def opening(rankings: list[Ranking], samples: list[Sample]) -> dict[str, list[str]]:
    """A few sentences for each machine and count of workers, the fullest comparisons first."""
    wrong = [sample for sample in samples if sample.rejection not in (None, EMULATED, DISPUTED)]
    disputed = [sample for sample in samples if sample.rejection == DISPUTED]
    answers = {"Wrong results": [*_wrong(wrong, disputed)]} if wrong or disputed else {}
    contests = sorted(
        (ranking for ranking in rankings if len(ranking.samples) > 1),
        key=lambda ranking: ranking.setting.problem.points,
    )
    if not contests:
        reason = "No problem has two cases to compare." if rankings else "No case can be ranked."
        return answers | {"Summary": [reason]}
    groups = sorted(
        grouped(contests, lambda ranking: ranking.setting.but_for_problem).values(),
        key=lambda group: -sum(len(ranking.samples) for ranking in group),
    )
    for group in groups[:MOST_GROUPS]:
        heading = f"{group[0].setting.platform.title}, {group[0].setting.workers}"
        answers.setdefault(heading, []).extend(
            [*_builds(group, wrong), *_fastest(group), *_transposes(group)]
        )
    if rest := len(groups[MOST_GROUPS:]):
        answers["Also"] = [f"The tables have {counted(rest, 'more setting')}."]
    return answers


def break_even_notes(ranking: Ranking) -> list[str]:
    return [*_gain_notes(ranking.gains), *map(_mix_sentence, ranking.mixes)]


def _contenders(ranking: Ranking) -> list[Sample]:
    """Strategies, unless the study has tiles of one strategy alone."""
    strategies = best_tiles(ranking.samples)
    return strategies if len(strategies) > 1 else ranking.samples


def _winner(ranking: Ranking) -> Sample | None:
    first, *others = _contenders(ranking)
    return first if all(verdict(first.time, s.time) == FASTER for s in others) else None


def _wrong(wrong: list[Sample], disputed: list[Sample]) -> Iterator[str]:
    """These come first: whatever else a report says of a build, it gave these too."""
    for build, same in grouped(wrong, lambda sample: sample.records[0].build_name).items():
        who = f"Build {build} gave" if build else "There are"
        yield f"{who} wrong results on {counted(len(same), 'case')}, such as {same[0].case_title}."
    for problem in dict.fromkeys(sample.setting.problem.name for sample in disputed):
        yield f"On {problem} the cases' norms disagree, and there is no telling which are right."
    yield "These cases are not ranked, and are listed below."


def _with_tied_tiles(sample: Sample, ranking: Ranking, contenders: list[Sample]) -> str:
    """Its label, with every tile that is not proven slower, unless tiles are the contenders."""
    others = (s for s in ranking.samples if s not in contenders)
    tiles = [s for s in others if s.but_for(TILE) == sample.but_for(TILE)]
    tied = [sample, *(s for s in tiles if verdict(sample.time, s.time) != FASTER)]
    either = " or ".join(map(str, sorted(s.tile for s in tied)))
    return sample.label.replace(TILE.words(sample.tile), TILE.words(either), 1)


def _winners_label(ranking: Ranking) -> str:
    winner = _winner(ranking)
    return _with_tied_tiles(winner, ranking, _contenders(ranking)) if winner else ""


def _builds(group: list[Ranking], wrong: list[Sample]) -> Iterator[str]:
    every = (c for r in group for c in against_first(r.samples) if c.sample is not c.first)
    pairs = grouped(every, lambda c: (c.sample.build_name, c.first.build_name))
    for (name, first), cases in pairs.items():
        verdicts = grouped(cases, lambda contender: contender.verdict)
        counts = [f"{word} on {counted(len(same), 'case')}" for word, same in verdicts.items()]
        here = (s for s in wrong if s.setting.but_for_problem == group[0].setting.but_for_problem)
        if failed := sum(sample.records[0].build_name == name for sample in here):
            counts.append(f"{WRONG} on {counted(failed, 'case')}")
        yield f"Against build {first}, build {name} is {listed(counts)}."


def _fastest(group: list[Ranking]) -> Iterator[str]:
    *smaller, largest = group
    contenders, problem = _contenders(largest), largest.setting.problem.name
    first, second = contenders[:2]
    lead = f"{_times_as_fast(first, second)} as the next, {second.label}"
    quoted = [first, second]
    if largest.baseline not in quoted:
        quoted.append(largest.baseline)
        lead += f", and {_times_as_fast(first, largest.baseline)} as {largest.baseline.label}"
    if _winner(largest):
        yield f"On {problem} the fastest is {_winners_label(largest)}: {lead}."
    else:
        enough = all(sample.time.has_interval for sample in contenders)
        cause = "intervals overlap" if enough else f"that needs {FEWEST_FOR_INTERVAL} repetitions"
        yield f"On {problem} the fastest is undecided ({cause}). {first.label} leads: {lead}."
    winners = grouped(smaller, _winners_label)
    if winners:
        parts = [f"{name or UNDECIDED} on {_problems(same)}" for name, same in winners.items()]
        yield f"On the other problems the fastest is {'; '.join(parts)}."
    if caveats := caveat_sentences(quoted, without=(NORMS_AGREE, "imported")):
        yield " ".join(caveats)


def _times_as_fast(first: Sample, other: Sample) -> str:
    ratio = speed_up(other.times, first.times)
    spread = f"95% interval {interval_text(ratio)}" if ratio.interval else "no interval"
    return f"{significant(ratio.value, 3)} times ({spread}) as fast"


def _problems(rankings: list[Ranking]) -> str:
    return listed(list(dict.fromkeys(ranking.setting.problem.name for ranking in rankings)))


def _transposes(group: list[Ranking]) -> Iterator[str]:
    weighed = [ranking for ranking in group if ranking.gains]
    unmatched = dict.fromkeys(text for r in group for text in without_control(r.samples))
    yield from unmatched
    if not weighed and not unmatched:
        yield from filter(None, [obstacle([s for ranking in group for s in ranking.samples])])
    if not weighed:
        return
    gains = [gain for ranking in weighed for gain in ranking.gains]
    if any(map(is_separable, gains)):
        yield from (_direction(weighed, axis) for axis in AXES)
    yield from _totals(weighed[-1])
    yield from _gain_notes(gains)
    yield from (_mix_sentence(mix) for mix in weighed[-1].mixes[:1])


def _along(ranking: Ranking, axis: str) -> list[Gain]:
    return [gain for gain in ranking.gains if gain.axis == axis and is_separable(gain)]


def _totals(ranking: Ranking) -> Iterator[str]:
    """Of each strategy whose directions cannot be had singly, with its best tile."""
    cases = grouped((g for g in ranking.gains if not is_separable(g)), lambda gain: gain.sample)
    nets = {sample: sum(gain.net.value for gain in gains) for sample, gains in cases.items()}
    for best in best_tiles(sorted(nets, key=nets.__getitem__, reverse=True)):
        control, net = cases[best][0].control, nets[best]
        judged = verdict(best.time, control.time)
        yield (
            f"On {best.setting.problem.name}, the directions of {best.label} together "
            f"{'gain' if net > 0 else 'lose'} {step_ms(best, abs(net))} ms a step. Measured, it is "
            f"{_times_as_fast(best, control)} as {control.label}: {judged}."
        )


def _outcome(gains: list[Gain]) -> str:
    """A direction pays if any of its transposes does, and does not if none of them can."""
    verdicts = {gain.verdict for gain in gains}
    return next(word for word in (PAYS, UNDECIDED, DOES_NOT_PAY) if word in verdicts)


def _direction(rankings: list[Ranking], axis: str) -> str:
    tried = [ranking for ranking in rankings if _along(ranking, axis)]
    if not tried:
        local = any(axis in gain.sample.local_axes for r in rankings for gain in r.gains)
        cause = "no case transposes for it alone" if local else "its lines are cut between ranks"
        return f"There is no verdict for {axis}: {cause}."
    outcomes = grouped(tried, lambda ranking: _outcome(_along(ranking, axis)))
    paying = outcomes.get(PAYS, [])
    parts = {word: f"{PLURALS[word]} on {_problems(same)}" for word, same in outcomes.items()}
    if 1 < len(paying) < len(tried) and paying == tried[-len(paying) :]:
        parts[PAYS] = f"pay from {_problems(paying[:1])} up to {_problems(paying[-1:])}"
    gains = _along((paying or tried)[-1], axis)
    best = max(gains, key=lambda gain: (gain.verdict == _outcome(gains), gain.net.value))
    saved, cost, net = (step_ms(best.sample, s) for s in (best.saved, best.cost, best.net.value))
    spread = f" ({interval_text(best.net, best.sample)})" if best.net.interval else ""
    return (
        f"The {axis} transposes {'; they '.join(parts.values())}. At best on "
        f"{best.sample.setting.problem.name} ({best.sample.label}) they save {saved} ms a step "
        f"and cost {cost}, a net gain of {net}{spread}."
    )


def _gain_notes(gains: list[Gain]) -> Iterator[str]:
    yield from sharing_notes(gain.sample for gain in gains)
    if lack := shortage(gains):
        yield f"A verdict {lack}: finish the study, or raise its timer_runs and run it again."


def _mix_sentence(mix: Mix) -> str:
    control = mix.control
    name = mix.name + (f" with tile {mix.tile}" if mix.tile else "")
    problem = control.setting.problem.name
    text = f"Of the transposes tried on {problem}, the phases predict that the best mix is {name}"
    if mix.gain:
        text += f", {step_ms(control, mix.gain)} ms a step ahead of {control.label}"
    elif control.label != mix.name:
        text += f" ({control.label})"
    if mix.undecided:
        text += f", with {listed(mix.undecided)} undecided"
    if mix.measured is None:
        return f"{text}. That mix was not run."
    if mix.measured is control:
        return f"{text}."
    ratio = _times_as_fast(mix.measured, control)
    judged = verdict(mix.measured.time, control.time)
    return f"{text}. Measured, it is {ratio} as {control.label}: {judged}."
