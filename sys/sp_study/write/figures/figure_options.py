"""What the user asked of the figures: how many, of which cases, and at what size."""

from dataclasses import dataclass, field

from sp_study.analyse.choice import best_tiles, named, place_in_order
from sp_study.analyse.samples import Sample
from sp_study.factors import LAYOUT
from sp_study.write.figures.words import BEST_TILE

# The mean width of a letter, as a share of the type's size.
LETTER_WIDTH = 0.6


@dataclass(frozen=True)
class FigureOptions:
    most: int = 0
    cases: list[str] = field(default_factory=list)
    paper: bool = False
    # The label, such as "(a)", of a panel on the web page. Such a panel is drawn at a paper's size.
    panel: str = ""

    @property
    def width(self) -> float:
        return 3.3 if self.paper else 7.2

    @property
    def font_size(self) -> float:
        return 7.5 if self.paper else 9

    def inches(self, letters: float) -> float:
        return letters * LETTER_WIDTH * self.font_size / 72

    def chosen(self, samples: list[Sample]) -> list[Sample]:
        return named(samples, self.cases) if self.cases else samples

    def rows(self, fastest_first: list[Sample], most: int) -> tuple[list[Sample], list[str]]:
        """Returns a ranking's cases to draw, in their fixed order, and notes on those left out."""
        chosen = self.chosen(fastest_first)
        samples = chosen if self.cases else best_tiles(chosen)
        notes: list[str] = [BEST_TILE] if len(samples) < len(chosen) else []
        if len(samples) > most:
            notes.append(f"{most} of {len(samples)} cases; --case chooses others.")
        return sorted(each_strategy_first(samples)[:most], key=place_in_order), notes


def each_strategy_first(samples: list[Sample]) -> list[Sample]:
    """Sorts the samples so that cutting the list short keeps one of each strategy and layout.

    Among those, and among the rest, mixes come last.
    """
    firsts = {(s.name, s.levels[LAYOUT]): s for s in reversed(samples)}.values()
    return sorted(samples, key=lambda s: (s not in firsts, "," in s.name))
