"""The import command: other programs' reports as records."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sp_study.errors import StudyError, note, printable
from sp_study.files import fingerprint, read_json, read_text, write_json
from sp_study.records.log_lines import split_reports
from sp_study.records.log_workers import UNKNOWN, has_ranks, has_threads, workers
from sp_study.records.npb_log import Report, parse_report
from sp_study.records.record import SCHEMA, SIMULATED_NETWORK, parse_record
from sp_study.text_tables import counted

BUILD_LABELS = re.compile(r"[A-Z][A-Z_]+|(NPB |Python )?Version|Compile date|\w+ version")
SIMGRID_COMPILER = re.compile(r"\bsmpi(f90|ff|cc|cxx)\b")
OTHER_DEVICES = re.compile("OCL|OpenCL|ACC")


class Origin(NamedTuple):
    """The facts that the user gives on the command line, since the logs may lack them."""

    label: str | None
    machine: str | None
    backend: str | None
    threads: int | None = None


class Reading(NamedTuple):
    """A record made from one report.

    Its id depends on the report alone, so importing it again replaces the record.
    """

    record: dict[str, Any]
    run_id: str
    former_ids: set[str]


def import_logs(logs: list[Path], out: Path, origin: Origin) -> bool:
    """Returns whether every report could be read."""
    readings, refusals = [], []
    for log in logs:
        try:
            content = read_text(log, limit_mib=64, errors="replace")
            texts = split_reports(content)
            network = _simulated_network(content, len(texts))
        except StudyError as error:
            texts = []
            refusals.append(f"{log}: {error}")
        for number, text in enumerate(texts, start=1):
            try:
                readings.append(_read(parse_report(text), log, origin, network))
            except StudyError as error:
                refusals.append(f"{log}{f', report {number}' if len(texts) > 1 else ''}: {error}")
    # Each import gets its own default name, since separate imports may be of different machines.
    unnamed = f"unnamed machine {fingerprint(sorted(each.run_id for each in readings))[:6]}"
    records = [reading.record for reading in readings]
    for record in records:
        record["machine"]["host"] = origin.machine or unnamed
    _save(readings, out)
    for refusal in refusals:
        note(f"skipped {refusal}")
    if records and not origin.machine:
        note("without --machine NAME, these runs are not ranked against those of any machine")
    if any(record["threads"] == UNKNOWN for record in records):
        note("runs with an unknown thread count are ranked apart; give it with --threads N")
    return not refusals


def _simulated_network(log: str, reports: int) -> str | None:
    networks: list[str] = SIMULATED_NETWORK.findall(log)
    if networks and (len(set(networks)) > 1 or len(networks) < reports):
        raise StudyError("not all its runs are of one simulated network; give each its own log")
    return networks[0] if networks else None


def _read(report: Report, log: Path, origin: Origin, network: str | None) -> Reading:
    record = _record(report, log, origin)
    record.update(simulated=bool(network), simulated_network=network)
    if not network and any(map(SIMGRID_COMPILER.search, record["build"].values())):
        raise StudyError("a simulated run on an unknown network; start it with sys/simulate.sh")
    threads = workers(report, "cpu", given_threads=None).threads if has_threads(report) else 1
    # Version 1.0 read fewer labels and missed some norms, so it may have given the run other ids.
    labels = {"ranks": "Total processes", "threads": "Total threads"}
    texts = {key: report.summary.get(label, "1") for key, label in labels.items()}
    counts = {key: int(text) for key, text in texts.items() if re.fullmatch(r"\d{1,9}", text)}
    former = {_run_id(record | counts | {"norms": norms}) for norms in (report.norms, None)}
    return Reading(record, _run_id(record | {"threads": threads}), former)


def _run_id(record: dict[str, Any]) -> str:
    keys = ("grid", "steps", "ranks", "threads", "seconds", "norms", "build")
    return fingerprint([record[key] for key in keys])[:12]


def _file_name(record: dict[str, Any], run_id: str) -> str:
    return f"imported-{record['class']}-{run_id}.json"


def _save(readings: list[Reading], out: Path) -> None:
    sources: dict[str, str] = {}
    for record, run_id, former_ids in readings:
        name = _file_name(record, run_id)
        if name in sources:
            note(f"{record['imported_from']} repeats a report in {sources[name]}; counted once")
            continue
        sources[name] = record["imported_from"]
        write_json(out / name, record)
        for former in former_ids:
            _remove_if_outdated(out / _file_name(record, former))
        facts = [record["program"], f"class {record['class']}", f"{record['seconds'][0]} s"]
        facts += [
            record["verification"],
            *record["notes"],
            *(["with timers"] if record["timers"] else []),
        ]
        facts += ["simulated"] if record["simulated"] else []
        print(printable(f"{record['imported_from']}: {', '.join(facts)}"))
    print(f"{counted(len(sources), 'record')} in {out}")


def _remove_if_outdated(path: Path) -> None:
    """Removes the record if version 1.0 imported it, so that its run does not count twice.

    Such a record has no "notes" key.
    """
    with suppress(StudyError):
        if "notes" not in read_json(path):
            path.unlink()


def _record(report: Report, log: Path, origin: Origin) -> dict[str, Any]:
    problem, seconds, verification = report.problem, report.seconds, report.verification
    has_rate = verification != "unsuccessful" and seconds > 0 and problem.million_operations > 0
    gpu = report.summary.get("GPU device")
    backend = origin.backend or _backend(report)
    ranks, threads, notes = workers(report, backend, origin.threads)
    if report.norms is None:
        notes.append("norms not readable")
    if report.is_interleaved:
        notes.append("interleaved with another report")
    record = {
        "schema": SCHEMA,
        "class": problem.npb_class,
        **problem._asdict(),
        "dt_rounding": report.dt_rounding,
        "backend": backend,
        "program": origin.label or _program(report),
        "transpose": None,
        "exchange": None,
        "ranks": ranks,
        "threads": threads,
        "seconds": [seconds],
        "mops": round(problem.million_operations / seconds, 2) if has_rate else None,
        "verification": verification,
        "norms": report.norms,
        "timers": report.has_timers,
        "notes": notes,
        "build": {k: v for k, v in report.summary.items() if BUILD_LABELS.fullmatch(k)},
        "machine": {"host": "", "gpu": gpu and {"name": gpu}},
        "imported_from": log.name,
    }
    parse_record(record)
    return record


def _backend(report: Report) -> str:
    # A port to HIP may keep the labels of the CUDA program that it was made from.
    if "HIP" in report.banner or "HIP version" in report.summary:
        return "hip"
    if "CUDA" in report.banner or "CUDA version" in report.summary:
        return "cuda"
    on_cores = has_threads(report) or has_ranks(report)
    if not OTHER_DEVICES.search(report.banner) and (on_cores or report.banner):
        return "cpu"
    raise StudyError("it does not say whether it ran on a CPU or a GPU; give --backend")


def _program(report: Report) -> str:
    name = report.banner or report.summary.get("Version") or report.summary.get("NPB Version")
    if not name:
        raise StudyError("it has no title or version to name its program by; give --label")
    name = name if name.startswith("NPB") else f"NPB {name}"
    return f"{name} MPI" if has_ranks(report) and "MPI" not in name else name
