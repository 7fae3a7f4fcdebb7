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


@dataclass(frozen=True)
class Findings:
    found: Found
    samples: list[Sample]
    unfinished: list[str]
    hosts: list[list[HostResult]]
    uneven_hosts: list[str]

    @property
    def rejected(self) -> list[str]:
        return [f"{s.full_title}: {s.rejection}" for s in self.samples if s.rejection]

    @property
    def caveats(self) -> dict[str, list[str]]:
        lists = {
            "Warning, hosts differ": self.uneven_hosts,
            "Not ranked": self.rejected,
            "Runs without a record": self.unfinished,
            "Packs not read": [*self.found.unread_packs.values()],
            "Files skipped": self.found.skipped,
        }
        return {heading: lines for heading, lines in lists.items() if lines}


def gather(places: list[Path], threshold: float = SLOW_HOST_PERCENT) -> Findings:
    found = find_records(places)
    unfinished = _crashes(places) + _shortfalls(places)
    if not found.records:
        for line in found.passed_over + unfinished:
            note(line)
        raise StudyError(f"no usable records in {', '.join(map(str, places))}")
    samples = checked(pool([entry.record for entry in found.records]))
    hosts = judge_hosts(samples, threshold)
    return Findings(
        found, with_slow_hosts_marked(samples, hosts), unfinished, hosts, warn_of_pooling(hosts)
    )


def untimed_cases(place: Path) -> list[str]:
    """The planned cases that crashed in every timed run, or never ran."""
    names = []
    for manifest in files_under([place], MANIFEST):
        folder = open_folder(manifest.parent)
        timed = {run.case for run in folder.runs() if not run.timers and run.has_record}
        names += [case.name for case in folder.manifest.cases if case not in timed]
    return names


def _crashes(places: list[Path]) -> list[str]:
    errors = Counter(
        (Path(name).parent, read_text(path, limit_mib=1, errors="replace").strip())
        for path, name in files_under(places, "*.error").items()
    )
    return [f"{case}: {count} failed: {error}" for (case, error), count in errors.items()]


def _shortfalls(places: list[Path]) -> list[str]:
    lines = []
    for path, name in files_under(places, MANIFEST).items():
        try:
            folder = open_folder(path.parent)
            lacking, planned = len(folder.pending()), len(folder.runs())
        except StudyError as error:
            lines.append(str(error).replace(str(path.parent), str(Path(name).parent)))
            continue
        if lacking:
            line = f"{Path(name).parent}: {lacking} of {planned} runs have no record"
            silent = folder.silent_nodes()
            lines.append(line + (f"; no result from {','.join(silent)}" if silent else ""))
    return lines
