"""The same cases in two studies, and whether each got faster or slower."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sp_study import factors
from sp_study.analyse.bootstrap import Comparison, speed_up
from sp_study.analyse.findings import gather, untimed_cases
from sp_study.analyse.hosts import Standing, by_pooled_sample
from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.scrutiny import EMULATED, WRONG, norms_differ
from sp_study.analyse.stats import FEWEST_FOR_INTERVAL, SLOWER, UNDECIDED, verdict
from sp_study.errors import StudyError, note
from sp_study.records.finding import find_records
from sp_study.text_tables import listed

WITHIN = "within the threshold"
TOO_FEW = f"needs {FEWEST_FOR_INTERVAL} repetitions"

# Two studies may differ in these, and one study may not.
OF_THE_STUDY = (*factors.BUILD, factors.BLAS, factors.LAUNCHER, factors.OPENMP)
# A case without a twin is set against the only one that differs in no more than these.
UNCHOSEN = (*factors.CHOSEN_BY_DEFAULT, *factors.in_role(factors.CONDITION))

# Each sample of one study, with its runs on each host.
Side = dict[Sample, list[Standing]]


class Change(NamedTuple):
    old: Sample
    new: Sample
    host: str  # empty if it is about all the runs of the case
    speed_up: Comparison | None
    verdict: str
    reason: str


@dataclass(frozen=True)
class Changes:
    shared: list[Change]
    only_old: list[Sample]
    only_new: list[Sample]
    # Planned in the new study, and without a timed run.
    failed: list[str]

    @property
    def are_harmless(self) -> bool:
        is_worse = any(change.verdict in (SLOWER, WRONG) for change in self.shared)
        new = [change.new for change in self.shared] + self.only_new
        return not (is_worse or self.failed or any(sample.rejection for sample in new))


def find_changes(old_path: Path, new_path: Path, threshold: float) -> Changes:
    """The threshold is in percent."""
    old, failed = _side(old_path), untimed_cases(new_path)
    new = {} if failed and not find_records([new_path]).records else _side(new_path)
    pairs = _pairs(old, new)
    if not pairs and not failed:
        raise StudyError(
            f"no case is in both {old_path} ({_contents(old)}) and {new_path} "
            f"({_contents(new)}); {_rule_that_parts(old, new)}"
        )
    shared = [
        Change(before, after, host, *_judge(before, after, threshold))
        for sample in old
        if sample in pairs
        for host, (before, after) in _by_host(
            sample, pairs[sample], old[sample], new[pairs[sample]]
        )
    ]
    matched = set(pairs.values())
    only_new = [sample for sample in new if sample not in matched]
    return Changes(shared, [sample for sample in old if sample not in pairs], only_new, failed)


def _side(path: Path) -> Side:
    findings = gather([path])
    for line in findings.found.passed_over + findings.unfinished + findings.uneven_hosts:
        note(line)
    hosts = by_pooled_sample(findings.hosts)
    side = {sample: hosts[sample.but_for()] for sample in findings.samples}
    for first, *others in _cases(side, ()).values():
        if others:
            raise StudyError(
                f"{path} holds several builds, launchers or OpenMP settings of "
                f"{first.case_title}; give one study"
            )
    return side


def _build_names(side: Side) -> list[str]:
    """None if there is one build, which is then set against any."""
    names = {sample.records[0].build_name for sample in side}
    return sorted(names) if len(names) > 1 else []


def _cases(side: Side, ignored: tuple[factors.Factor, ...]) -> dict[Hashable, list[Sample]]:
    by_name = bool(_build_names(side))
    return grouped(
        side,
        lambda s: (s.but_for(*OF_THE_STUDY, *ignored), s.records[0].build_name if by_name else ""),
    )


def _pairs(old: Side, new: Side) -> dict[Sample, Sample]:
    pairs: dict[Sample, Sample] = {}
    for ignored in ((), UNCHOSEN):
        paired = {*pairs, *pairs.values()}
        later = _cases(new, ignored)
        for key, earlier in _cases(old, ignored).items():
            before, after = (
                [s for s in side if s not in paired] for side in (earlier, later.get(key, []))
            )
            if len(before) == len(after) == 1:
                pairs[before[0]] = after[0]
    return pairs


def _by_host(
    old: Sample, new: Sample, old_hosts: list[Standing], new_hosts: list[Standing]
) -> Iterator[tuple[str, tuple[Sample, Sample]]]:
    """One slow host hides among the others. The pooled runs are left out if they add nothing."""
    later = {standing.unit: standing.sample for standing in new_hosts}
    both = [(s.name, (s.sample, later[s.unit])) for s in old_hosts if s.unit in later]
    if len(old_hosts) == len(new_hosts) == 1:
        both = []
    are_enough = all(sample.time.has_interval for _, sides in both for sample in sides)
    if not (are_enough and len(both) == len(old_hosts) == len(new_hosts)):
        yield "", (old, new)
    yield from both


def _contents(side: Side) -> str:
    platforms = ", ".join(sorted({sample.setting.platform.title for sample in side}))
    builds = list(filter(None, _build_names(side)))
    return f"{platforms}; builds {listed(builds)}" if builds else platforms


def _rule_that_parts(old: Side, new: Side) -> str:
    if {s.but_for(*OF_THE_STUDY) for s in old} & {s.but_for(*OF_THE_STUDY) for s in new}:
        return "where a study has several builds, they are matched by name"
    if {s.setting.platform for s in old} & {s.setting.platform for s in new}:
        return "a case needs the same problem, precision, ranks, threads, strategy and options"
    if len({sample.setting.platform.is_simulated for sample in old | new}) > 1:
        return "simulated times are not compared with measured ones"
    return "times from different machines are not compared, nor a GPU's with a CPU's"


def _judge(old: Sample, new: Sample, threshold: float) -> tuple[Comparison | None, str, str]:
    if new.rejection:
        return None, UNDECIDED if new.rejection == EMULATED else WRONG, new.rejection
    if old.rejection:
        return None, UNDECIDED, f"in the old runs, {old.rejection}"
    if norms_differ(old, new):
        return None, WRONG, "no reference, and the norms have changed"
    ratio, judged = speed_up(old.times, new.times), verdict(new.time, old.time)
    if old.timed[0].with_timers != new.timed[0].with_timers:
        return ratio, UNDECIDED, "only one side ran with timers"
    if not ratio.interval:
        return ratio, UNDECIDED, TOO_FEW
    # A proven slowdown is judged by its size, and an unproven one by the most that it could be.
    least = {SLOWER: ratio.value, UNDECIDED: ratio.interval.low}.get(judged, 0)
    return ratio, WITHIN if threshold and least * (1 + threshold / 100) > 1 else judged, ""
