"""The summary of a measurement, which fits on one screen."""

from __future__ import annotations

import os
import shlex
import textwrap
from collections import Counter
from dataclasses import replace
from statistics import median

from measure.folder import ARCHIVE, JOURNAL, STEPS
from measure.journal import Entry, Failed, NotRun
from measure.measurement import Case, Measurement
from sp_launch.records import contention

STUDY_TOOL = "make -s bin/sp-study && bin/sp-study"
WIDTH = 100
MOST_FAILURES = 2
LOAD_AT_START = os.getloadavg()[0]
EMULATED = (
    "EMULATED: the CUDA sources ran on the CPU, on tiny grids. Nothing here is a measurement."
)


def save_summary(measurement: Measurement, state: str) -> str:
    """Saves the summary and the archive, and returns the summary."""
    journal, results = measurement.journal, [_heading(measurement, state), _table(measurement)]
    summary = _joined([*results, _outcomes(measurement), _next_steps(measurement)])
    failures = [entry.outcome for entry in journal.failures]
    outcomes = "\n".join(entry.outcome for entry in journal.entries)
    journal.folder.save(summary, _joined([*results, failures]), outcomes)
    return summary


def _joined(parts: list[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _heading(measurement: Measurement, state: str) -> list[str]:
    lines = [f"NAS SP on {measurement.machine}: {state}"]
    if measurement.program.is_emulated:
        return [*lines, EMULATED]
    timed = [run.record for runs in measurement.timings.values() for run in runs if run.record]
    if not measurement.copy and not timed:
        return lines
    record = measurement.copy or timed[0]
    machine, build = record["machine"], record["build"]
    device = f"CPU      {machine['cpu']}, {machine['isa']}, threads {record['threads']}"
    if machine["gpu"]:
        compiler = measurement.program.gpu_compiler
        device = f"GPU      {machine['gpu']['name']}, {compiler} {build[compiler + '_version']}"
    bandwidth = measurement.copy and record["copy_gb_per_s"]
    copy = f"; a copy moves {bandwidth:.0f} GB/s" if bandwidth else ""
    lines += [device + copy, f"Build    commit {build['commit']}, {build['cc_version']}"]
    paths: dict[str, list[str]] = {}
    for letter in measurement.options.classes:
        if machine["gpu"] and (runs := measurement.timings.get(measurement.fused(letter))):
            is_general = any(own["path"] == "general" for own in runs[0].record["paths"])
            path = "general path" if is_general else "on chip"
            paths.setdefault(path, []).append(letter)
    if paths:
        lines.append("Kernels  " + "; ".join(f"{k}: {', '.join(v)}" for k, v in paths.items()))
    if not build["optimised"]:
        lines.append("WARNING  the build is not optimised")
    if quotas := [record["cpu_quota"] for record in timed if record["cpu_quota"]]:
        lines.append(f"WARNING  threads exceeded a CPU quota of {quotas[0]}; set OMP_NUM_THREADS")
    if contended := sum(bool(record.get("contended")) for record in timed):
        lines.append(f"WARNING  {contention(contended, len(timed))}")
    if (os.cpu_count() or 1) / 2 < LOAD_AT_START:
        lines.append(
            f"WARNING  the load was {LOAD_AT_START:.1f} at the start; others may slow runs"
        )
    return lines


def _table(measurement: Measurement) -> list[str]:
    failed = {
        replace(c, timers=False) for c, why in measurement.broken.items() if isinstance(why, Failed)
    }
    cells = {case: _cell(measurement, case) for case in measurement.timings if not case.timers}
    cells.update(dict.fromkeys(sorted(failed, key=measurement.name), "FAILED"))
    if not cells:
        return []
    letters = [x for x in measurement.options.classes if any(case.letter == x for case in cells)]
    rows = [
        ["Ran (runs)" if measurement.program.is_emulated else "Seconds: median (runs)", *letters]
    ]
    for method in dict.fromkeys(case.on("") for case in cells):
        rows.append([_label(measurement, method), *(cells.get(method.on(x), "") for x in letters)])
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]


def _label(measurement: Measurement, case: Case) -> str:
    label = ", ".join(case.method)
    if case.is_peer:
        return "peer, by its own report"
    if case.backend != measurement.program.backend:
        return f"{case.backend.upper()}: {label}"
    first = next((runs[0] for c, runs in measurement.timings.items() if c.on("") == case), None)
    gpus = {place["gpu_id"] for place in first.record["placement"]} if first else set()
    return f"{label}, GPUs {len(gpus)}" if case.ranks > 1 and any(gpus) else label


def _cell(measurement: Measurement, case: Case) -> str:
    seconds = [run.seconds for run in measurement.timings[case]]
    shown = "ran" if measurement.program.is_emulated else f"{median(seconds):.3g}"
    return f"{shown} ({len(seconds)})"


def _outcomes(measurement: Measurement) -> list[str]:
    journal = measurement.journal
    passed = Counter(entry.step for entry in journal.entries if not entry.problem)
    lines = _wrapped("Passed", ", ".join(f"{step} {count}" for step, count in passed.items()))
    reasons: dict[str, list[Entry]] = {}
    for entry in journal.entries:
        if isinstance(entry.problem, NotRun):
            reasons.setdefault(str(entry.problem), []).append(entry)
    for reason, entries in reasons.items():
        lines += _wrapped("Not run", f"{_names(entries)}: {reason}")
    for entry in journal.failures[:MOST_FAILURES]:
        lines += entry.lines(journal.folder)
    if others := journal.failures[MOST_FAILURES:]:
        lines += _wrapped("FAILED", f"also {_names(others)}; {JOURNAL} has the commands and logs")
    return lines


def _names(entries: list[Entry]) -> str:
    names = []
    for step in dict.fromkeys(entry.step for entry in entries):
        whats = [entry.what for entry in entries if entry.step == step and entry.what]
        what = ", ".join(whats) if len(whats) <= 2 else f"{len(whats)} runs"
        names.append(f"{step} ({what})" if what else step)
    return ", ".join(names)


def _next_steps(measurement: Measurement) -> list[str]:
    folder = measurement.journal.folder
    out = shlex.quote(str(folder.given))
    lines = [f"Archive  {folder.given / ARCHIVE}"]
    if left_out := [str(path.relative_to(folder.path)) for path in folder.too_large()]:
        lines += _wrapped("", f"without what is too large for it: {', '.join(left_out)}")
    if any(case.is_peer for case in measurement.timings):
        logs = f"{out}/{STEPS}/*/*-peer*/*.log"
        options = f"--machine {shlex.quote(measurement.machine)} --out {out}/peer"
        lines.append(f"Import   {STUDY_TOOL} import {logs} {options}")
    if measurement.timings:
        lines.append(f"Report   {STUDY_TOOL} report {out}")
    return lines


def _wrapped(label: str, text: str) -> list[str]:
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent=f"{label:9}",
        subsequent_indent=" " * 9,
        break_on_hyphens=False,
        break_long_words=False,
    )
