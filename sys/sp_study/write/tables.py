"""The tables of a report, as text cells that all of its forms share."""

from collections.abc import Sequence
from typing import NamedTuple

from sp_study.analyse.bootstrap import Comparison
from sp_study.analyse.break_even import Gain
from sp_study.analyse.checks import (
    FUSED_DIFFERS,
    MARKS,
    NO_REFERENCE,
    NORMS_AGREE,
    OWN_SOLVER,
    UNCHECKED,
)
from sp_study.analyse.choice import place_in_order
from sp_study.analyse.energy import Energy, energies, mop_per_joule
from sp_study.analyse.fairness import Duel
from sp_study.analyse.more_runs import Advice
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.roofline import Roof, roofs_of
from sp_study.analyse.samples import AXES, Sample, grouped
from sp_study.analyse.stats import UNDECIDED, Estimate
from sp_study.analyse.transposes import TransposeCost
from sp_study.factors import CONTROL
from sp_study.text_tables import listed, significant

INTERVAL = "95% interval"
# The columns that hold words. All others hold numbers. LaTeX's narrow form has an empty heading.
OF_WORDS = {"machine", "problem", "grid", "layout", "case", "direction", "", *AXES}
OF_WORDS |= {"phase", "kind", "roof", "verdict", "notes"}
TIME_HEADER = ["case", "n", "median s", INTERVAL, "Mop/s", "speed-up", INTERVAL, "verdict"]
PHASE_HEADER = ["phase", "kind", "seconds", "share", "GB/s", "of copy"]
ROOF_HEADER = ["phase", "roof", "Gflop/s", "flops a byte", "share of roof"]
GAIN_HEADER = ["case", "direction", "n", "saved ms", "cost ms", "net ms", INTERVAL, "verdict"]
GAIN_LEGEND = (
    f"Milliseconds a step, from the medians of n runs with timers: the solve time saved against "
    f"{CONTROL}, the cost of the direction's transposes, and the net gain."
)
STRICTER = "A verdict needs the two times' intervals apart, which is stricter than the speed-up's."


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    # Its cases' marks, as sentences and as a cell for each row. Each output uses one of the two.
    caveats: Sequence[str] = ()
    marks: Sequence[str] = ()

    @property
    def holds_numbers(self) -> list[bool]:
        return [heading not in OF_WORDS for heading in self.header]

    def without_advice(self) -> "Table":
        return self._replace(notes=[note for note in self.notes if not isinstance(note, Advice)])

    def with_marks_in_a_column(self) -> "Table":
        if not self.marks:
            return self
        rows = [[*row, marks] for row, marks in zip(self.rows, self.marks, strict=True)]
        return self._replace(header=[*self.header, "notes"], rows=rows)


def milliseconds_a_step(sample: Sample, seconds: float) -> float:
    return 1e3 * seconds / sample.experiment.problem.steps


def step_ms(sample: Sample, seconds: float) -> str:
    """Formats a run's seconds as milliseconds a step. Floating-point noise is shown as zero."""
    return significant(round(milliseconds_a_step(sample, seconds), 9) or 0, 3)


def interval_text(comparison: Comparison, steps_of: Sample | None = None) -> str:
    """Formats an interval of ratios or, given a sample, of seconds as milliseconds a step."""
    ends = comparison.interval or ()
    return " to ".join(step_ms(steps_of, end) if steps_of else significant(end, 3) for end in ends)


def times_as_fast(sample: Sample, other: Sample) -> str:
    ratio = Duel(sample, other).speed_up
    spread = f"{INTERVAL} {interval_text(ratio)}" if ratio.interval else "no interval"
    return f"{significant(ratio.value, 3)} times ({spread}) as fast"


def problem_names(rankings: list[Ranking]) -> dict[Ranking, str]:
    """Returns each problem's short name, or its full title if another problem has that name."""
    grids = grouped(rankings, lambda ranking: ranking.experiment.problem.name)
    return {
        ranking: name if len(same) == 1 else ranking.experiment.problem.title
        for name, same in grids.items()
        for ranking in same
    }


def spread_text(time: Estimate) -> str:
    bounds = f"{significant(time.low)} to {significant(time.high)}"
    return bounds if time.has_interval else f"none; range {bounds}"


def time_cells(sample: Sample) -> list[str]:
    time, mops = sample.time, significant(sample.mops) if sample.mops else ""
    return [str(time.n), significant(time.median), spread_text(time), mops]


def duel_cells(duel: Duel) -> list[str]:
    return [significant(duel.speed_up.value, 3), interval_text(duel.speed_up), duel.verdict]


def withheld_sentences(comparisons: Sequence[Duel | Gain | TransposeCost]) -> list[str]:
    """Returns a sentence for each reason for which a verdict is withheld."""
    sentences = []
    for reason, same in grouped(comparisons, lambda comparison: comparison.withheld).items():
        cases = (c.subject if isinstance(c, Duel) else c.sample for c in same)
        if reason:
            labels = listed([*dict.fromkeys(case.label for case in cases)])
            sentences.append(f"The verdict on {labels} is withheld: {reason}.")
    return sentences


def times_table(ranking: Ranking) -> Table:
    samples = ranking.samples
    rows = [[s.label, *time_cells(s), *duel_cells(ranking.duels[s])] for s in samples]
    notes, marks = _notes_on_times(ranking), ["; ".join(sample.marks) for sample in samples]
    return Table(ranking.full_title, TIME_HEADER, rows, notes, caveat_sentences(samples), marks)


def _notes_on_times(ranking: Ranking) -> list[str]:
    against = f"Speed-ups and verdicts are against {ranking.baseline.label}."
    sentences = [ranking.fallback, against if len(ranking.samples) > 1 else ""]
    sentences += withheld_sentences([*ranking.duels.values()])
    sentences += ranking.conclusion
    intervals = (d.speed_up.interval for d in ranking.duels.values() if d.verdict == UNDECIDED)
    borderline = any(ends and not ends.low <= 1 <= ends.high for ends in intervals)
    return list(filter(None, [*sentences, STRICTER if borderline else ""]))


def gain_rows(gains: list[Gain]) -> list[list[str]]:
    return [
        [
            gain.sample.label,
            gain.axis,
            str(gain.timer_runs or ""),
            *(step_ms(gain.sample, seconds) for seconds in (gain.saved, gain.cost, gain.net.value)),
            interval_text(gain.net, gain.sample),
            gain.verdict,
        ]
        for gain in sorted(gains, key=lambda gain: (gain.axis, place_in_order(gain.sample)))
    ]


def phases_table(sample: Sample) -> Table:
    total = sum(phase.seconds for phase in sample.phases)
    rows = [
        [
            phase.name,
            phase.kind,
            significant(phase.seconds),
            f"{phase.seconds / total:.1%}" if total else "",
            significant(phase.gb_per_s, 3) if phase.gb_per_s else "",
            f"{phase.of_copy:.0%}" if phase.of_copy else "",
        ]
        for phase in sample.phases
    ]
    title = f"Phases of {sample.label} (runs with timers: {len(sample.profiled)})"
    return Table(title, PHASE_HEADER, rows, [])


def roofline_table(sample: Sample) -> Table | None:
    title, rows = f"Roofline of {sample.label}", list(map(_roof_cells, roofs_of(sample)))
    return Table(title, ROOF_HEADER, rows, []) if rows else None


def _roof_cells(roof: Roof) -> list[str]:
    rate = significant(roof.gflop_per_s, 3) if roof.flops else ""
    intensity = significant(roof.flops_a_byte, 3) if roof.flops and roof.bytes else ""
    return [roof.phase, roof.name, rate, intensity, f"{roof.share:.0%}"]


def energy_table(sizes: list[Ranking]) -> Table | None:
    names = problem_names(sizes)
    measured = [(names[r], energy) for r in sizes for s in r.samples for energy in energies(s)]
    if not measured:
        return None
    header = ["problem", "case", "n", "median J", INTERVAL, "Mop/J"]
    rows = [[problem, *_energy_cells(energy)] for problem, energy in measured]
    scopes = [*dict.fromkeys(energy.scope for _, energy in measured)]
    note = f"The joules are those of the timed region, and cover {scopes[0]}."
    if len(scopes) > 1:
        header = [*header, "scope"]
        for row, (_, energy) in zip(rows, measured, strict=True):
            row.append(str(scopes.index(energy.scope) + 1))
        key = " ".join(f"Scope {n} covers {scope}." for n, scope in enumerate(scopes, start=1))
        note = f"Warning: joules of different scopes cannot be compared. {key}"
    caveats = caveat_sentences([*dict.fromkeys(energy.sample for _, energy in measured)])
    title = f"Energy: {sizes[0].experiment.title_but_for_problem}"
    return Table(title, header, rows, [note], caveats)


def _energy_cells(energy: Energy) -> list[str]:
    sample, _, joules = energy
    rate = mop_per_joule(sample, joules.median)
    cells = [sample.label, str(joules.n), significant(joules.median), spread_text(joules)]
    return [*cells, significant(rate) if rate else ""]


def marks_in_use(rankings: list[Ranking]) -> dict[str, str]:
    used = {mark for ranking in rankings for sample in ranking.samples for mark in sample.marks}
    return {mark: meaning for mark, meaning in MARKS.items() if mark in used}


def caveat_sentences(samples: list[Sample], without: tuple[str, ...] = ()) -> list[str]:
    """Returns the samples' marks as sentences, for outputs that have no column of notes."""
    used = dict.fromkeys(mark for s in samples for mark in s.marks if mark not in without)
    meanings = {mark: MARKS.get(mark, mark) for mark in used}
    if {NORMS_AGREE, UNCHECKED} <= used.keys():
        both = (
            f"{NO_REFERENCE}; the norms agree with other cases', or are unchecked if there are none"
        )
        meanings |= {NORMS_AGREE: both, UNCHECKED: both}
    sentences = []
    for meaning, marks in grouped(meanings, meanings.__getitem__).items():
        marked = [sample for sample in samples if set(marks) & set(sample.marks)]
        names = list(dict.fromkeys(sample.name for sample in marked))
        some = any(s not in marked for s in samples if s.name in names)
        who = (
            "All cases"
            if marked == samples
            else f"{'Some runs of ' if some else ''}{listed(names, len(names))}"
        )
        sentences.append(f"{FUSED_DIFFERS}." if marks == [OWN_SOLVER] else f"{who}: {meaning}.")
    return sentences
