"""What is said of a figure, in its small print or in a caption."""

from typing import NamedTuple

from sp_study.analyse.samples import Item


class Caveat(str):
    """A note that reads the same for every figure that has it, so a report gives it only once."""


class Words(NamedTuple):
    title: str
    explanation: str
    notes: list[str]

    @property
    def kind(self) -> str:
        return self.title.partition(": ")[0]

    @property
    def subject(self) -> str:
        return self.title.partition(": ")[2]

    @property
    def own_notes(self) -> list[str]:
        return [note for note in self.notes if note and not isinstance(note, Caveat)]

    @property
    def caveats(self) -> list[str]:
        return [note for note in self.notes if isinstance(note, Caveat)]


CUT_SHORT = Caveat("Long error bars are cut off at the edge.")
BEST_TILE = Caveat("Each strategy has its fastest tile.")
THINNED = Caveat(
    "Where a curve has several tiles or other cases at one place, the fastest is drawn."
)


def first_of(items: list[Item], most: int, rank: str) -> tuple[list[Item], list[str]]:
    """Returns the first items, and a note such as "The fastest 5 of 9." if any are left out."""
    return items[:most], [f"The {rank} {most} of {len(items)}."] if len(items) > most else []
