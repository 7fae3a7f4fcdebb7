"""Gathers the samples in a set of folders, with the failed runs and the warnings."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sp_study.analyse import SLOW_HOST_PERCENT
from sp_study.analyse.checks import checked
from sp_study.analyse.hosts import HostResult, judge_hosts, warn_of_pooling, with_slow_hosts_marked
from sp_study.analyse.pooling import pool
from sp_study.analyse.samples import Sample
from sp_study.errors import StudyError, note
from sp_study.files import read_text
from sp_study.records.finding import Found, files_under, find_records
from sp_study.records.record import MANIFEST
from sp_study.run.folder import open_folder
from sp_study.text_tables import counted


@dataclass(frozen=True)
class Findings:
    found: Found
    samples: list[Sample]
    # The runs without a record, and what each one said of the cause.
    gaps: list[tuple[str, str]]
    hosts: list[list[HostResult]]
    uneven_hosts: list[str]

    @property
    def rejected(self) -> list[str]:
        return [f"{s.full_title}: {s.rejection}" for s in self.samples if s.rejection]

    @property
    def unfinished(self) -> list[str]:
        return _with_causes(self.gaps)

    @property
    def is_whole(self) -> bool:
        return not self.gaps and not self.found.has_damage

    def caveats(self, is_public: bool) -> dict[str, list[str]]:
        """A public list quotes no message of a run, and nothing of a file that is no record."""
        skipped = self.found.skipped
        count = [f"{counted(len(skipped), 'file')} could not be used, wholly or in part."]
        lists = {
            "Warning, hosts differ": self.uneven_hosts,
            "Not ranked": self.rejected,
            "Runs without a record": [gap for gap, _ in self.gaps]
            if is_public
            else self.unfinished,
            "Packs not read": [] if is_public else [*self.found.unread_packs.values()],
            "Files skipped": count if is_public and skipped else skipped,
        }
        return {heading: lines for heading, lines in lists.items() if lines}


def _with_causes(gaps: list[tuple[str, str]]) -> list[str]:
    return [": ".join(filter(None, gap)) for gap in gaps]


def gather(
    places: list[Path], threshold: float = SLOW_HOST_PERCENT, found: Found | None = None
) -> Findings:
    found = found or find_records(places)
    gaps = _crashes(places) + _shortfalls(places)
    if not found.records:
        for line in found.passed_over + _with_causes(gaps):
            note(line)
        raise StudyError(f"no usable records in {', '.join(map(str, places))}")
    samples = checked(pool([entry.record for entry in found.records]))
    hosts = judge_hosts(samples, threshold)
    return Findings(
        found, with_slow_hosts_marked(samples, hosts), gaps, hosts, warn_of_pooling(hosts)
    )


def untimed_cases(place: Path) -> list[str]:
    """The planned cases that crashed in every timed run, or never ran."""
    names = []
    for manifest in files_under([place], MANIFEST):
        folder = open_folder(manifest.parent)
        timed = {run.case for run in folder.runs() if not run.timers and run.has_record}
        names += [case.name for case in folder.manifest.cases if case not in timed]
    return names


def _crashes(places: list[Path]) -> list[tuple[str, str]]:
    errors = Counter(
        (Path(name).parent, read_text(path, limit_mib=1, errors="replace").strip())
        for path, name in files_under(places, "*.error").items()
    )
    return [(f"{case}: {count} failed", error) for (case, error), count in errors.items()]


def _shortfalls(places: list[Path]) -> list[tuple[str, str]]:
    lines = []
    for path, name in files_under(places, MANIFEST).items():
        try:
            folder = open_folder(path.parent)
            lacking, planned = len(folder.pending()), len(folder.runs())
        except StudyError as error:
            cause = str(error).replace(str(path.parent), str(Path(name).parent))
            lines.append((f"{Path(name).parent}: its plan cannot be checked", cause))
            continue
        if lacking:
            line = f"{Path(name).parent}: {lacking} of {planned} runs have no record"
            silent = folder.silent_nodes()
            lines.append((line + (f"; no result from {','.join(silent)}" if silent else ""), ""))
    return lines
