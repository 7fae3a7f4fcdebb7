"""Whether transposes pay: a sentence, a table of direction against grid, and the notes on it."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from statistics import median_low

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
from sp_study.analyse.fairness import WITHHELD, Duel
from sp_study.analyse.mixes import Mix
from sp_study.analyse.more_runs import Advice, would_decide
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import AXES, Sample, grouped
from sp_study.analyse.stats import FASTER, UNDECIDED
from sp_study.factors import CONTROL, LAYOUT
from sp_study.text_tables import listed
from sp_study.write.tables import Table, problem_names, step_ms, times_as_fast, withheld_sentences

LEGEND = f"A cell has the named strategy's net gain, as a share of the time of {CONTROL}"


class Verdicts:
    """The break-even verdicts of one machine and count of workers.

    `sizes` holds the rankings, from the smallest problem to the largest.
    """

    def __init__(self, sizes: list[Ranking]) -> None:
        self.sizes, self.names = sizes, problem_names(sizes)
        self.gains = [gain for ranking in sizes for gain in ranking.best_gains]
        layouts = {_layout(gain) for gain in self.gains if is_separable(gain)}
        self.layouts = sorted(layouts, key=lambda layout: layout != LAYOUT.default)
        self.names_layouts = bool(layouts - {LAYOUT.default})
        # For each problem, layout and direction, the gains of the cases that transpose there.
        self.evidence = {
            (ranking, layout, axis): same
            for ranking in sizes
            for (layout, axis), same in grouped(
                filter(is_separable, ranking.best_gains), lambda gain: (_layout(gain), gain.axis)
            ).items()
        }
        self.cells = {place: _deciding(gains) for place, gains in self.evidence.items()}

    def sentences(self) -> Iterator[str]:
        unmatched = dict.fromkeys(text for r in self.sizes for text in without_control(r.samples))
        if self.cells:
            yield self._outcome()
        elif self.gains:
            yield from map(_total_sentence, _totals(self._largest))
        elif not unmatched:
            yield from filter(None, [obstacle([s for r in self.sizes for s in r.samples])])
        yield from withheld_sentences(self.gains)
        yield from unmatched

    def table(self) -> Table | None:
        if not self.cells:
            return None
        lines = {(ranking, layout) for ranking, layout, _ in self.cells}
        rows = [
            [
                self.names[ranking],
                *([layout] if self.names_layouts else []),
                *(self._cell(ranking, layout, axis) for axis in AXES),
            ]
            for ranking in self.sizes
            for layout in self.layouts
            if (ranking, layout) in lines
        ]
        title = f"Do transposes pay: {self.sizes[0].experiment.title_but_for_problem}"
        header = ["grid", *(["layout"] if self.names_layouts else []), *AXES]
        return Table(title, header, rows, [*self._notes()])

    @property
    def _largest(self) -> Ranking:
        return [ranking for ranking in self.sizes if ranking.best_gains][-1]

    def _notes(self) -> Iterator[str]:
        yield f"{LEGEND}{' in its layout' if self.names_layouts else ''}."
        if sharing := sorted({gain.sample.name for gain in self.gains if not is_separable(gain)}):
            yield f"The cells leave out {listed(sharing)}, whose directions share their copies."
        yield from withheld_sentences([*self.cells.values()])
        yield from _what_would_decide([*self.evidence.values()], "cell")
        # The cells come from the phases alone. Where a cell says that a transpose pays, the times
        # of whole runs are reported too.
        paying = {
            layout: gain for (_, layout, _), gain in self.cells.items() if gain.verdict == PAYS
        }
        controls = [gain.control for gain in paying.values()]
        mixes = (mix for ranking in self.sizes for mix in ranking.mixes)
        yield from (_mix_sentence(mix) for mix in mixes if mix.control in controls)
        totals = (gains for ranking in self.sizes for gains in _totals(ranking))
        winning = [t for t in totals if Duel(t[0].sample, t[0].control).verdict == FASTER]
        yield from map(_total_sentence, winning[-1:])

    def _cell(self, ranking: Ranking, layout: str, axis: str) -> str:
        gain = self.cells.get((ranking, layout, axis))
        if not gain:
            is_local = any(axis in other.sample.local_axes for other in ranking.gains)
            return "not tried" if is_local else "cut between ranks"
        if gain.withheld:
            return WITHHELD
        share = round(gain.net.value / gain.whole, 9) or 0
        rivals = (other.sample.name for other in self.evidence[ranking, layout, axis])
        name = gain.sample.label if list(rivals).count(gain.sample.name) > 1 else gain.sample.name
        return f"{gain.verdict} {share:+.{int(abs(share) < 0.0095)}%} {name}"

    def _outcome(self) -> str:
        counts, total = Counter(gain.verdict for gain in self.cells.values()), len(self.cells)
        if counts[DOES_NOT_PAY] == total:
            return "Transposes do not pay in any direction that was tried alone."
        if counts[UNDECIDED] == total:
            return "Whether transposes pay is undecided."
        if counts[WITHHELD] == total:
            return "There is no verdict on whether transposes pay."
        words = {DOES_NOT_PAY: "against", UNDECIDED: UNDECIDED, WITHHELD: WITHHELD}
        rest = " and ".join(f"{counts[key]} {word}" for key, word in words.items() if counts[key])
        if not counts[PAYS]:
            return f"No transposes are shown to pay: the verdicts are {rest}."
        places = "; ".join(place for layout in self.layouts for place in self._paying(layout))
        return f"Transposes pay {places}{f' (other verdicts: {rest})' if rest else ''}."

    def _paying(self, layout: str) -> Iterator[str]:
        for grids, axes in grouped(AXES, lambda axis: self._paying_grids(layout, axis)).items():
            if grids:
                yield f"for {listed(axes)} {grids}{f' with {layout}' if self.names_layouts else ''}"

    def _paying_grids(self, layout: str, axis: str) -> str:
        tried = [ranking for ranking in self.sizes if (ranking, layout, axis) in self.cells]
        paying = [r for r in tried if self.cells[r, layout, axis].verdict == PAYS]
        if len(paying) > 1 and paying == tried[-len(paying) :]:
            return f"from {self.names[paying[0]]} up to {self.names[paying[-1]]}"
        return f"on {listed([self.names[ranking] for ranking in paying])}" if paying else ""


def break_even_notes(ranking: Ranking, shown: list[Gain]) -> list[str]:
    return [
        *sharing_notes(gain.sample for gain in shown),
        *withheld_sentences(shown),
        *map(_total_sentence, _totals(ranking)),
        *_what_would_decide([[gain] for gain in shown], "row"),
        *map(_mix_sentence, ranking.mixes),
    ]


def _layout(gain: Gain) -> str:
    return gain.control.layout or str(LAYOUT.default)


def _deciding(gains: list[Gain]) -> Gain:
    """Returns the gain that decides a direction's verdict.

    The direction pays if any of its transposes pays, and does not pay only if all are shown not to.
    """
    order = [DOES_NOT_PAY, UNDECIDED, WITHHELD, PAYS]
    return max(gains, key=lambda gain: (order.index(gain.verdict), gain.net.value))


def _more_runs(gains: list[Gain]) -> float:
    """Estimates the further runs needed to show that one gain pays. If none is positive, it
    estimates those needed to show that none pays."""
    leaning = [gain.more_runs for gain in gains if gain.net.value > 0]
    return min(leaning) if leaning else max(gain.more_runs for gain in gains)


def _what_would_decide(verdicts: list[list[Gain]], noun: str) -> Iterator[str]:
    """Says how many more runs would decide at least half of the undecided verdicts. Deciding all of
    them could take any number, since a gain may be near zero."""
    needs = list(filter(None, map(_more_runs, verdicts)))
    if lack := shortage([gain for gains in verdicts for gain in gains]):
        yield f"A verdict {lack}."
        yield Advice("Finish the study, or raise its timer_runs and run it again.")
    elif needs:
        more = median_low([need for need in needs if need < inf] or needs)
        decided = sum(need <= more for need in needs)
        what = f"the undecided {noun}{'s' if len(needs) > 1 else ''}"
        if decided < len(needs):
            what = f"{decided} of the {len(needs)} undecided {noun}s"
        yield Advice(f"{would_decide(more, 'timer run', what).capitalize()}.")


def _totals(ranking: Ranking) -> list[list[Gain]]:
    """Returns the gains of each strategy whose directions share copies, at its best tile."""
    sharing = (gain for gain in ranking.best_gains if not is_separable(gain) and not gain.withheld)
    return list(grouped(sharing, lambda gain: gain.sample).values())


def _total_sentence(gains: list[Gain]) -> str:
    sample, net = gains[0].sample, sum(gain.net.value for gain in gains)
    return (
        f"On {sample.experiment.problem.name}, the directions of {sample.label} together "
        f"{'gain' if net > 0 else 'lose'} {step_ms(sample, abs(net))} ms a step. "
        f"{_measured(sample, gains[0].control)}"
    )


def _mix_sentence(mix: Mix) -> str:
    control = mix.control
    name = mix.name + (f" with tile {mix.tile}" if mix.tile else "")
    problem = control.experiment.problem.name
    if control.layout not in (None, LAYOUT.default):
        problem += f" with {control.layout}"
    text = f"Of the transposes tried on {problem}, the phases predict that the best mix is {name}"
    if mix.gain:
        text += f", {step_ms(control, mix.gain)} ms a step ahead of {control.label}"
    elif control.label not in (mix.name, f"{mix.name}, {control.layout}"):
        text += f" ({control.label})"
    if mix.undecided:
        text += f", with {listed(mix.undecided)} undecided"
    if mix.measured is None:
        return f"{text}. That mix was not run."
    return f"{text}." if mix.measured is control else f"{text}. {_measured(mix.measured, control)}"


def _measured(sample: Sample, control: Sample) -> str:
    duel = Duel(sample, control)
    if duel.withheld:
        return f"The verdict on its whole runs is withheld: {duel.withheld}."
    return f"Measured, it is {times_as_fast(sample, control)} as {control.label}: {duel.verdict}."
