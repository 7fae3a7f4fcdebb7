"""Which cases or nodes of a study are done, failed, queued or missing."""

import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sp_launch.records import contention
from sp_study.define.study_file import Study
from sp_study.errors import StudyError, note, printable
from sp_study.files import read_text
from sp_study.run.folder import Outcome, Run, StudyFolder, binaries_folder
from sp_study.run.prepare import prepare
from sp_study.run.schedulers import Queued, queued_jobs
from sp_study.text_tables import counted, format_table

STATES = ("done", "failed", "queued", "missing")


@dataclass(frozen=True)
class Status:
    name: str
    state: str
    done: int
    planned: int
    contended: int
    crowded: int
    error: str
    logs: Path | None


def list_cases(study: Study, path: Path) -> str:
    """Returns a table of the cases and their remaining runs.

    Only the binaries know the cases, so they are built or copied into a scratch folder.
    """
    with tempfile.TemporaryDirectory() as scratch:
        copies = binaries_folder(Path(scratch))
        if binaries_folder(path).is_dir():
            shutil.copytree(binaries_folder(path), copies)
        folder, _ = prepare(study, path, scheduler=None, copies=copies)
    to_do = Counter(run.case for run in folder.pending())
    rows = [[case.name, str(to_do[case])] for case in folder.manifest.cases]
    total = f"{counted(len(rows), 'case')}, {to_do.total()} of {len(folder.runs())} runs to do"
    return f"{format_table(['case', 'runs to do'], rows)}\n{total}; nothing was run"


def _statuses(folder: StudyFolder, queued: dict[str, Queued]) -> list[Status]:
    """Returns a status for each case or, with every_node, for each node."""
    groups: dict[str, list[Run]] = {case.node or case.name: [] for case in folder.manifest.cases}
    for run in folder.runs():
        groups[run.case.node or run.case.name].append(run)
    return [
        _status(name, runs, [queued[run.case.job] for run in runs if run.case.job in queued])
        for name, runs in groups.items()
    ]


def _status(name: str, runs: list[Run], jobs: list[Queued]) -> Status:
    outcomes = {run: run.outcome() for run in runs}
    done = sum(outcome is Outcome.DONE for outcome in outcomes.values())
    crashed = [run for run, outcome in outcomes.items() if outcome is Outcome.ERROR]
    wrong = [run for run, outcome in outcomes.items() if outcome is Outcome.WRONG]
    error = ""
    if done == len(outcomes):
        state = "done"
    elif wrong:
        state, error = "failed", Outcome.WRONG.value
    elif jobs:
        worst = max(jobs, key=lambda job: (not job.can_start, job.reason))
        state, error = "queued", worst.explanation
    elif crashed:
        state, error = "failed", read_text(crashed[0].error_file, limit_mib=1).strip()
    else:
        state = "missing"
    logs = next((run.stem.parent for run in wrong + crashed if run.log_file.exists()), None)
    records = list(filter(None, map(Run.record, runs)))
    contended = sum(bool(record.contended) for record in records)
    crowded = sum(r.shares_cores or bool(r.cpu_quota) for r in records if not r.simulated)
    return Status(name, state, done, len(outcomes), contended, crowded, error, logs)


def print_status(folder: StudyFolder) -> bool:
    """Returns whether every case is done."""
    statuses = _statuses(folder, _queued_if_known(folder))
    rows = [[s.name, s.state, f"{s.done}/{s.planned}"] for s in statuses]
    print(format_table(["node" if folder.manifest.nodes else "case", "state", "runs"], rows))
    for status in statuses:
        if status.contended:
            print(printable(f"{status.name}: {contention(status.contended, status.planned)}"))
        if status.crowded:
            print(
                f"{printable(status.name)}: threads were crowded onto too few cores in "
                f"{status.crowded} of {status.planned} runs, which slowed them"
            )
        if status.error:
            logs = f" (logs in {status.logs})" if status.logs else ""
            print(printable(f"{status.name}: {status.error}{logs}"))
    faults = _faults_of_nodes(folder) if folder.manifest.nodes else []
    for fault in faults:
        print(printable(fault))
    counts = Counter(status.state for status in statuses)
    print(", ".join(f"{counts[state]} {state}" for state in STATES))
    return counts["done"] == len(statuses) and not faults


def _faults_of_nodes(folder: StudyFolder) -> list[str]:
    """Reports nodes that gave no result, and nodes whose runs were all on the same host.

    A node's name may differ from its host name, so the two are not compared.
    """
    nodes_by_host: dict[str, set[str]] = {}
    for run in folder.runs():
        if record := run.record():
            nodes_by_host.setdefault(record.machine.host, set()).add(str(run.case.node))
    faults = [
        f"The runs for {','.join(sorted(nodes))} were all on host {host}; check the launcher"
        for host, nodes in nodes_by_host.items()
        if len(nodes) > 1
    ]
    silent = folder.silent_nodes()
    return [*faults, f"No result from: {','.join(silent)}"] if silent else faults


def _queued_if_known(folder: StudyFolder) -> dict[str, Queued]:
    try:
        return queued_jobs(folder.manifest) if folder.pending() else {}
    except StudyError as error:
        note(f"{error}; cases shown as missing may be queued")
        return {}
