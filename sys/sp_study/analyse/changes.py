"""The same cases in two studies, and whether each got faster or slower."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sp_study.analyse.findings import gather, untimed_cases
from sp_study.analyse.samples import Sample, Setting, Variant, grouped
from sp_study.analyse.scrutiny import EMULATED, WRONG, norms_differ
from sp_study.analyse.stats import FEWEST_FOR_INTERVAL, SLOWER, UNDECIDED, verdict
from sp_study.errors import StudyError, note
from sp_study.records.finding import find_records
from sp_study.text_tables import listed

WITHIN = "within the threshold"
TOO_FEW = f"needs {FEWEST_FOR_INTERVAL} repetitions"

Cases = dict[tuple[Setting, Variant, str], Sample]


class Change(NamedTuple):
    old: Sample
    new: Sample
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
    old, failed = _by_case(old_path), untimed_cases(new_path)
    new = {} if failed and not find_records([new_path]).records else _by_case(new_path)
    shared = [
        Change(old[key], new[key], *_judge(old[key], new[key], threshold))
        for key in old
        if key in new
    ]
    if not shared and not failed:
        raise StudyError(
            f"no case is in both {old_path} ({_contents(old)}) and {new_path} "
            f"({_contents(new)}); {_rule_that_parts(old, new)}"
        )
    only_old = [sample for key, sample in old.items() if key not in new]
    return Changes(shared, only_old, [new[key] for key in new if key not in old], failed)


def _by_case(path: Path) -> Cases:
    findings = gather([path])
    for line in findings.found.skipped + findings.unfinished + findings.uneven_hosts:
        note(line)
    several = len({sample.records[0].build_name for sample in findings.samples}) > 1
    cases = grouped(
        findings.samples, lambda s: (s.setting, s.variant, s.records[0].build_name * several)
    )
    for first, *others in cases.values():
        if others:
            raise StudyError(
                f"{path} holds several builds, launchers or OpenMP settings of "
                f"{first.case_title}; give one study"
            )
    return {key: samples[0] for key, samples in cases.items()}


def _contents(cases: Cases) -> str:
    platforms = ", ".join(sorted({setting.platform.title for setting, _, _ in cases}))
    builds = sorted({build for _, _, build in cases if build})
    return f"{platforms}; builds {listed(builds)}" if builds else platforms


def _rule_that_parts(old: Cases, new: Cases) -> str:
    if {key[:2] for key in old} & {key[:2] for key in new}:
        return "where a study has several builds, they are matched by name"
    if {key[0].platform for key in old} & {key[0].platform for key in new}:
        return "a case needs the same problem, precision, ranks, threads, strategy and options"
    if len({key[0].platform.is_simulated for key in old | new}) > 1:
        return "simulated times are not compared with measured ones"
    return "times from different machines are not compared, nor a GPU's with a CPU's"


def _judge(old: Sample, new: Sample, threshold: float) -> tuple[str, str]:
    if new.rejection:
        return UNDECIDED if new.rejection == EMULATED else WRONG, new.rejection
    if old.rejection:
        return UNDECIDED, f"in the old runs, {old.rejection}"
    if norms_differ(old, new):
        return WRONG, "no reference, and the norms have changed"
    if old.timed[0].with_timers != new.timed[0].with_timers:
        return UNDECIDED, "only one side ran with timers"
    if not (old.time.has_interval and new.time.has_interval):
        return UNDECIDED, TOO_FEW
    judged = verdict(new.time, old.time)
    is_small = new.time.median < old.time.median * (1 + threshold / 100)
    return WITHIN if judged == SLOWER and is_small else judged, ""
