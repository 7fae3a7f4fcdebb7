"""Decides on which class a group of cases is timed, and how often.

A round runs each case of the group once, so that any drift in the machine affects all alike.
"""

from __future__ import annotations

from collections.abc import Iterable
from random import Random

from measure.measurement import Case, Measurement

REPETITIONS = 6  # the fewest runs whose median has a 95% interval


def sweep(
    measurement: Measurement, cases: list[Case], aims: Iterable[int] = (REPETITIONS, 1)
) -> None:
    """Times the cases on the largest classes that the time allows.

    A first round on a small class shows what they cost. Each aim is a number of rounds: the cases
    move on to the largest class on which that many fit. A later sweep of the same cases continues
    from the class that this one reached.
    """
    letters = [
        x for x in measurement.options.classes if measurement.fused(x) in measurement.timings
    ]
    # Start on class W if possible: class S says little about what the other classes cost, and a
    # slow case would waste much time on a larger class.
    letters = [x for x in letters if x != "S"] if "W" in letters else ["S"]
    group = measurement.reached.get(tuple(cases))
    if not group:
        group = [case.on(letters[0]) for case in cases]
        begin(measurement, group)
    for rounds in aims:
        while larger := _largest(measurement, group, letters, rounds):
            group = larger
            begin(measurement, group)
        complete(measurement, [group])
    measurement.reached[tuple(cases)] = group


def begin(measurement: Measurement, group: list[Case]) -> None:
    measurement.groups.append(group)
    _take_turns(measurement, group)


def once(measurement: Measurement, group: list[Case]) -> None:
    """Registers the group for later repetition, and times those of its cases that have no time."""
    measurement.groups.append(group)
    _take_turns(measurement, [case for case in group if case not in measurement.timings])


def complete(measurement: Measurement, groups: Iterable[list[Case]]) -> None:
    """Repeats each group until its cases have enough runs for an interval.

    The cheapest group goes first. A group is skipped if its missing rounds do not fit the time.
    """
    wanted = 1 if measurement.program.is_emulated else REPETITIONS

    def timed(group: list[Case]) -> list[Case]:
        return [case for case in _working(measurement, group) if case in measurement.timings]

    def missing(group: list[Case]) -> int:
        return max([0, *(wanted - len(measurement.timings[case]) for case in timed(group))])

    def cost(group: list[Case]) -> float:
        return missing(group) * _round_seconds(measurement, timed(group))

    for group in sorted(groups, key=cost):
        if measurement.journal.fits(cost(group)):
            for _ in range(missing(group)):
                if measurement.journal.fits(_round_seconds(measurement, timed(group))):
                    _take_turns(measurement, timed(group), shuffled=True)


def _largest(
    measurement: Measurement, group: list[Case], letters: list[str], rounds: int
) -> list[Case]:
    """Returns the group on the largest higher class on which that many rounds fit, or []."""
    working = _working(measurement, group)
    if not working or any(case not in measurement.timings for case in working):
        return []
    for letter in reversed(letters[letters.index(group[0].letter) + 1 :]):
        larger = [case.on(letter) for case in working]
        if measurement.journal.fits(rounds * _round_seconds(measurement, larger)):
            return larger
    return []


def _take_turns(measurement: Measurement, group: list[Case], shuffled: bool = False) -> None:
    cases = _working(measurement, group)
    if shuffled:  # so that no case always follows the same other
        Random(len(measurement.journal.entries)).shuffle(cases)
    for case in cases:
        measurement.time(case)


def _working(measurement: Measurement, group: list[Case]) -> list[Case]:
    return [case for case in group if case not in measurement.broken]


def _round_seconds(measurement: Measurement, cases: list[Case]) -> float:
    return sum(map(measurement.estimate, cases))
