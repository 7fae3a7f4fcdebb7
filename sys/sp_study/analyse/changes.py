"""The same cases in two studies, and whether each got faster or slower."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sp_study import factors
from sp_study.analyse.bootstrap import Comparison, speed_up
from sp_study.analyse.checks import EMULATED, WRONG, norms_differ
from sp_study.analyse.findings import gather, untimed_cases
from sp_study.analyse.hosts import HostResult, by_pooled_sample
from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.slowness import FALSE_ALARMS, chance_of
from sp_study.analyse.stats import FASTER, FEWEST_FOR_INTERVAL, SLOWER, UNDECIDED, verdict
from sp_study.errors import StudyError, note
from sp_study.records.finding import find_records
from sp_study.text_tables import listed

WITHIN = "within the threshold"
MANY = "chance may explain it among so many hosts"
TOO_FEW = f"needs {FEWEST_FOR_INTERVAL} repetitions"

# These factors may differ between the two studies. Within one, only named builds may differ.
OF_THE_STUDY = (*factors.BUILD, factors.BLAS, factors.LAUNCHER, factors.OPENMP)
# A case with no exact match is paired with one that differs only in these, if there is just one.
MAY_HAVE_CHANGED = (*factors.CHOSEN_BY_DEFAULT, *factors.in_role(factors.CONDITION))

# Each sample of one study, with its runs on each host.
Side = dict[Sample, list[HostResult]]


class Change(NamedTuple):
    old: Sample
    new: Sample
    host: str  # empty if the change covers all hosts
    speed_up: Comparison | None
    verdict: str
    reason: str


@dataclass(frozen=True)
class Changes:
    shared: list[Change]
    only_old: list[Sample]
    only_new: list[Sample]
    # The cases that the new study plans, but that have no timed run.
    failed: list[str]

    @property
    def are_harmless(self) -> bool:
        is_worse = any(change.verdict in (SLOWER, WRONG) for change in self.shared)
        new = [change.new for change in self.shared] + self.only_new
        return not (is_worse or self.failed or any(sample.rejection for sample in new))


def find_changes(old_path: Path, new_path: Path, threshold: float) -> Changes:
    """Pairs the cases of the two studies and judges each pair. The threshold is in percent."""
    old, failed = _side(old_path), untimed_cases(new_path)
    new = {} if failed and not find_records([new_path]).records else _side(new_path)
    pairs = _pairs(old, new)
    if not pairs and not failed:
        raise StudyError(
            f"no case is in both {old_path} ({_contents(old)}) and {new_path} "
            f"({_contents(new)}); {_rule_that_parts(old, new)}"
        )
    hosts = {sample: _hosts_of_both(old[sample], new[pairs[sample]]) for sample in pairs}
    level = FALSE_ALARMS / max(sum(map(len, hosts.values())), 1)
    shared = []
    for sample in (sample for sample in old if sample in pairs):
        for host, before, after in [("", sample, pairs[sample]), *hosts[sample]]:
            change = Change(before, after, host, *_judge(before, after, threshold))
            is_doubtful = (
                host and change.verdict in (SLOWER, FASTER) and not _is_clear(change, level)
            )
            shared.append(
                change._replace(verdict=UNDECIDED, reason=MANY) if is_doubtful else change
            )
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
    """Returns no names if there is only one build, so that it is compared with any other."""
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
    for ignored in ((), MAY_HAVE_CHANGED, (*MAY_HAVE_CHANGED, factors.LAYOUT)):
        paired = {*pairs, *pairs.values()}
        later = _cases(new, ignored)
        for key, earlier in _cases(old, ignored).items():
            before, after = (
                [s for s in side if s not in paired] for side in (earlier, later.get(key, []))
            )
            # fused may have chosen another layout, but structs are never paired with planar.
            layouts = {sample.layout for sample in before + after}
            if len(before) == len(after) == 1 and len(layouts - {None}) <= 1:
                pairs[before[0]] = after[0]
    return pairs


def _hosts_of_both(
    old: list[HostResult], new: list[HostResult]
) -> list[tuple[str, Sample, Sample]]:
    """Returns the name and the old and new samples of each host that ran the case in both studies.

    Hosts are compared singly because the pooled median would hide one slow host. A host with too
    few runs for an interval is left out, and so is the only host of a case.
    """
    later = {
        host_result.unit: host_result.sample
        for host_result in new
        if host_result.sample.time.has_interval
    }
    both = (s for s in old if s.unit in later and s.sample.time.has_interval)
    return [(s.name, s.sample, later[s.unit]) for s in both if len(old) > 1 or len(new) > 1]


def _is_clear(change: Change, level: float) -> bool:
    """Whether one host's change is too large to be chance, given that many hosts are compared.

    It is if the gap between the intervals is wider than either, or if a rank test passes `level`.
    """
    fast, slow = sorted([change.old, change.new], key=lambda sample: sample.time.median)
    widest = max(sample.time.high / sample.time.low for sample in (fast, slow))
    return slow.time.low / fast.time.high > widest or chance_of(slow.times, fast.times) <= level


def _contents(side: Side) -> str:
    platforms = ", ".join(sorted({sample.experiment.platform.title for sample in side}))
    builds = list(filter(None, _build_names(side)))
    return f"{platforms}; builds {listed(builds)}" if builds else platforms


def _rule_that_parts(old: Side, new: Side) -> str:
    if {s.but_for(*OF_THE_STUDY) for s in old} & {s.but_for(*OF_THE_STUDY) for s in new}:
        return "where a study has several builds, they are matched by name"
    if {s.experiment.platform for s in old} & {s.experiment.platform for s in new}:
        return "a case needs the same problem, precision, ranks, threads, strategy and options"
    if len({sample.experiment.platform.is_simulated for sample in old | new}) > 1:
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
    # The threshold applies to a proven slowdown's estimate, and to an undecided one's worst case.
    least = {SLOWER: ratio.value, UNDECIDED: ratio.interval.low}.get(judged, 0)
    return ratio, WITHIN if threshold and least * (1 + threshold / 100) > 1 else judged, ""
