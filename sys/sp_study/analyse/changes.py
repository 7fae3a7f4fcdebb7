"""The same cases in two studies, and whether each got faster or slower."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sp_study import factors
from sp_study.analyse.bootstrap import Comparison, speed_up
from sp_study.analyse.checks import EMULATED, WRONG
from sp_study.analyse.findings import gather, untimed_cases
from sp_study.analyse.hosts import HostResult, by_pooled_sample
from sp_study.analyse.norms import norms_differ
from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.slowness import (
    ERRATIC,
    FALSE_ALARMS,
    WHY_ERRATIC,
    WITHIN_NOISE,
    chance_of,
    is_erratic,
    is_suspect,
)
from sp_study.analyse.stats import FASTER, FEWEST_FOR_INTERVAL, SLOWER, UNDECIDED, verdict
from sp_study.errors import StudyError, note
from sp_study.records.finding import find_records
from sp_study.text_tables import listed

WITHIN = "within the threshold"
MANY = "chance may explain it among so many hosts"
TOO_FEW = f"needs {FEWEST_FOR_INTERVAL} undisturbed repetitions"
SUSPECT = "too slow for noise, and too scattered to prove it"
PASSING = (FASTER, WITHIN, WITHIN_NOISE)

# These factors may differ between the two studies. Within one, only named builds may differ.
OF_THE_STUDY = (*factors.BUILD, factors.BLAS, factors.LAUNCHER, factors.OPENMP)
# A case with no exact match is paired with one that differs only in these, if there is just one.
MAY_HAVE_CHANGED = (*factors.CHOSEN_BY_DEFAULT, *factors.in_role(factors.CONDITION))
OF_THE_MACHINE = (factors.MACHINE, factors.CPU, factors.GPU)

# Each sample of one study, with its runs on each host.
Side = dict[Sample, list[HostResult]]


class Terms(NamedTuple):
    threshold: float  # in percent
    across_machines: bool

    @property
    def limit(self) -> float:
        return 1 + self.threshold / 100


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
    # The cases of the old study, with the hosts that ran them there and are missing now.
    lost_hosts: dict[Sample, list[str]]
    # Whether neither study has runs that are missing or damaged.
    is_whole: bool

    @property
    def have_passed(self) -> bool:
        is_lacking = self.only_old or self.only_new or self.failed or self.lost_hosts
        return self.is_whole and not is_lacking and all(c.verdict in PASSING for c in self.shared)


def find_changes(old_path: Path, new_path: Path, terms: Terms) -> Changes:
    """Pairs the cases of the two studies and judges each pair."""
    (old, old_is_whole), failed = _side(old_path), untimed_cases(new_path)
    is_empty = failed and not find_records([new_path]).records
    new, new_is_whole = ({}, False) if is_empty else _side(new_path)
    machines = grouped(new.items(), lambda item: item[0].experiment.platform).values()
    pairs = [pair for own in machines for pair in _pairs(old, dict(own), terms).items()]
    if not pairs and not failed:
        raise StudyError(
            f"no case is in both {old_path} ({_contents(old)}) and {new_path} "
            f"({_contents(new)}); {_rule_that_parts(old, new, terms)}"
        )
    hosts = {after: _host_pairs(before, old[before], new[after], terms) for before, after in pairs}
    level = FALSE_ALARMS / max(sum(map(len, hosts.values())), 1)
    shared = []
    for before, after in sorted(pairs, key=lambda pair: list(old).index(pair[0])):
        shared.append(Change(before, after, "", *_judge(before, after, terms.limit)))
        shared += filter(None, (_on_one_host(*pair, terms.limit, level) for pair in hosts[after]))
    matched = {sample for pair in pairs for sample in pair}
    lost = {before: _lost_hosts(old[before], new[after]) for before, after in pairs}
    return Changes(
        shared,
        [sample for sample in old if sample not in matched],
        [sample for sample in new if sample not in matched],
        failed,
        {case: names for case, names in lost.items() if names and not terms.across_machines},
        old_is_whole and new_is_whole,
    )


def _side(path: Path) -> tuple[Side, bool]:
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
    return side, findings.is_whole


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


def _pairs(old: Side, new: Side, terms: Terms) -> dict[Sample, Sample]:
    pairs: dict[Sample, Sample] = {}
    for changed in ((), MAY_HAVE_CHANGED, (*MAY_HAVE_CHANGED, factors.LAYOUT)):
        ignored = (*changed, *OF_THE_MACHINE) if terms.across_machines else changed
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


def _host_pairs(
    pooled: Sample, old: list[HostResult], new: list[HostResult], terms: Terms
) -> list[tuple[str, Sample, Sample]]:
    """Returns the name, the old sample and the new sample of each host of a case that has several.

    Hosts are compared singly because the pooled median would hide one slow host. One that has too
    few old runs of its own is compared with those of all hosts.
    """
    earlier = {s.unit: s.sample for s in old if s.sample.has_enough_runs}
    earlier = {} if terms.across_machines else earlier
    pairs = [(s.name, earlier.get(s.unit, pooled), s.sample) for s in new]
    return pairs if len(new) > 1 or (len(old) > 1 and new[0].unit in earlier) else []


def _on_one_host(host: str, old: Sample, new: Sample, limit: float, level: float) -> Change | None:
    """A host with only a few of a case's runs gets no row, unless those look slow."""
    change = Change(old, new, host, *_judge(old, new, limit))
    is_doubtful = is_suspect(new.times, old.times, limit)
    if len(new.all_timed) < FEWEST_FOR_INTERVAL and change.reason == TOO_FEW and not is_doubtful:
        return None
    if change.verdict in (SLOWER, FASTER) and not _is_clear(change, level):
        return change._replace(verdict=UNDECIDED if is_doubtful else WITHIN_NOISE, reason=MANY)
    return change


def _lost_hosts(old: list[HostResult], new: list[HostResult]) -> list[str]:
    """Names the hosts of an old fleet that the new study lacks.

    A scheduler or a report's labels may give other names, so with none in common only the count
    is checked. Hosts that had only a part of the runs are not missed while the runs are all there.
    """
    units = {host_result.unit for host_result in new}
    lost = [host_result for host_result in old if host_result.unit not in units]
    runs_before, runs_now = (sum(len(s.sample.all_timed) for s in side) for side in (old, new))
    were_parts = all(len(s.sample.all_timed) < FEWEST_FOR_INTERVAL for s in lost)
    is_renamed = len(lost) == len(old) <= len(new)
    return [] if is_renamed or (were_parts and runs_now >= runs_before) else [s.name for s in lost]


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


def _rule_that_parts(old: Side, new: Side, terms: Terms) -> str:
    if {s.but_for(*OF_THE_STUDY) for s in old} & {s.but_for(*OF_THE_STUDY) for s in new}:
        return "where a study has several builds, they are matched by name"
    if terms.across_machines or {s.experiment.platform for s in old} & {
        s.experiment.platform for s in new
    }:
        return "a case needs the same problem, precision, ranks, threads, strategy and options"
    if len({sample.experiment.platform.is_simulated for sample in old | new}) > 1:
        return "simulated times are not compared with measured ones"
    return "different machines are compared only with --across-machines, and no GPU with a CPU"


def _judge(old: Sample, new: Sample, limit: float) -> tuple[Comparison | None, str, str]:
    if new.rejection:
        return None, UNDECIDED if new.rejection == EMULATED else WRONG, new.rejection
    if old.rejection:
        return None, UNDECIDED, f"in the old runs, {old.rejection}"
    if norms_differ(old, new):
        return None, WRONG, "no reference, and the norms have changed"
    ratio, judged = speed_up(old.times, new.times), verdict(new.time, old.time)
    if old.timed[0].with_timers != new.timed[0].with_timers:
        return ratio, UNDECIDED, "only one side ran with timers"
    if not (ratio.interval and old.has_enough_runs and new.has_enough_runs):
        return ratio, UNDECIDED, TOO_FEW
    if _was_held_back(old) and not _was_held_back(new):
        return ratio, UNDECIDED, "only the old runs were crowded or throttled"
    if judged == SLOWER and ratio.value * limit <= 1:
        return ratio, SLOWER, ""
    if is_erratic(new.times, old.times, limit):
        return ratio, ERRATIC, WHY_ERRATIC
    if judged == UNDECIDED and is_suspect(new.times, old.times, limit):
        return ratio, UNDECIDED, SUSPECT
    if judged == FASTER:
        return ratio, FASTER, ""
    is_within = judged == SLOWER or (limit > 1 and ratio.interval.low * limit > 1)
    return ratio, WITHIN if is_within else WITHIN_NOISE, ""


def _was_held_back(sample: Sample) -> bool:
    return 2 * sum(run.is_crowded or run.is_throttled for run in sample.timed) > len(sample.timed)
