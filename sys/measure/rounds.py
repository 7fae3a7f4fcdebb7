"""Cases take turns, so that all meet the same drift. This decides on which class, and how often."""

from __future__ import annotations

from collections.abc import Iterable
from random import Random

from measure.bench import Bench, Case

REPETITIONS = 6  # the fewest that give a median a 95% interval


def sweep(bench: Bench, cases: list[Case], aims: Iterable[int] = (REPETITIONS, 1)) -> None:
    """A round on a small class shows what the cases cost. Then, for each aim, they move on to the
    largest class on which that many rounds fit. A later sweep of the same cases goes on from there.
    """
    letters = [x for x in bench.options.classes if bench.fused(x) in bench.timings]
    # Class S tells little of the others' cost. A larger class is no place to meet a slow case.
    letters = [x for x in letters if x != "S"] if "W" in letters else ["S"]
    group = bench.reached.get(tuple(cases))
    if not group:
        group = [case.on(letters[0]) for case in cases]
        begin(bench, group)
    for rounds in aims:
        while larger := _largest(bench, group, letters, rounds):
            group = larger
            begin(bench, group)
        complete(bench, [group])
    bench.reached[tuple(cases)] = group


def begin(bench: Bench, group: list[Case]) -> None:
    bench.groups.append(group)
    _take_turns(bench, group)


def once(bench: Bench, group: list[Case]) -> None:
    """As `begin`, but spares the cases that another step has timed."""
    bench.groups.append(group)
    _take_turns(bench, [case for case in group if case not in bench.timings])


def complete(bench: Bench, groups: Iterable[list[Case]]) -> None:
    """Repeats each group for which the time will reach an interval, the cheapest first."""
    wanted = 1 if bench.program.is_emulated else REPETITIONS

    def timed(group: list[Case]) -> list[Case]:
        return [case for case in _sound(bench, group) if case in bench.timings]

    def missing(group: list[Case]) -> int:
        return max([0, *(wanted - len(bench.timings[case]) for case in timed(group))])

    def cost(group: list[Case]) -> float:
        return missing(group) * _round_seconds(bench, timed(group))

    for group in sorted(groups, key=cost):
        if bench.journal.fits(cost(group)):
            for _ in range(missing(group)):
                if bench.journal.fits(_round_seconds(bench, timed(group))):
                    _take_turns(bench, timed(group), shuffled=True)


def _largest(bench: Bench, group: list[Case], letters: list[str], rounds: int) -> list[Case]:
    """The group on the largest further class on which that many rounds fit, if there is one."""
    sound = _sound(bench, group)
    if not sound or any(case not in bench.timings for case in sound):
        return []
    for letter in reversed(letters[letters.index(group[0].letter) + 1 :]):
        larger = [case.on(letter) for case in sound]
        if bench.journal.fits(rounds * _round_seconds(bench, larger)):
            return larger
    return []


def _take_turns(bench: Bench, group: list[Case], shuffled: bool = False) -> None:
    cases = _sound(bench, group)
    if shuffled:  # so that no case always follows the same other
        Random(len(bench.journal.entries)).shuffle(cases)
    for case in cases:
        bench.time(case)


def _sound(bench: Bench, group: list[Case]) -> list[Case]:
    return [case for case in group if case not in bench.broken]


def _round_seconds(bench: Bench, cases: list[Case]) -> float:
    return sum(map(bench.estimate, cases))
