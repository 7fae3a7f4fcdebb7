"""What the tests of sp-study share."""

import contextlib
import csv
import io
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from sp_launch.processes import STOP_SIGNALS
from sp_study.cli import main
from sp_study.define.study_file import parse_study, study_text

ROOT = Path(__file__).resolve().parents[3]
DATA = Path(__file__).parent / "data"
SP_STUDY = [sys.executable, "-m", "sp_study"]
AWKWARD = 'it\'s a "$HOME" `id` & <b> 100%'


class Result(NamedTuple):
    status: int
    out: str
    err: str


def sp_study(*arguments):
    """The command line, in this process to save Python's start-up time."""
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return Result(status, out.getvalue(), err.getvalue())


def succeed(command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_study(folder, matrix=None, site=None, builds=(), **settings):
    """A tiny study unless told otherwise. JSON's strings and lists are valid TOML."""
    tiny = {"grids": [8], "steps": 2, "backends": ["cpu"], "strategies": ["none"], "threads": [1]}
    tables = [
        ("", {"repetitions": 1, "timer_runs": 0} | settings),
        ("[matrix]", tiny | (matrix or {})),
        ("[site]", site or {}),
        *(("[[build]]", build) for build in builds),
    ]
    lines = []
    for heading, table in tables:
        lines += [heading, *(f"{k} = {json.dumps(v)}" for k, v in table.items() if v is not None)]
    path = folder / "study.toml"
    path.write_text("\n".join(lines))
    return path


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)
    return path


def write_launcher(path, body):
    """One that sees the runs only, and not the trial launch before them."""
    return write_script(path, f'[[ $* = *--dry-run* ]] && exec "$@"\n{body}')


def gate_launcher(folder, open_runs):
    """A launcher that lets some runs through, and holds the next until `held` is removed."""
    return write_launcher(
        folder / "gate",
        f"""echo run >>'{folder}/started'
if [ "$(wc -l <'{folder}/started')" = {open_runs + 1} ]; then
    touch '{folder}/held'
    while [ -e '{folder}/held' ]; do sleep 0.05; done
fi
exec "$@" """,
    )


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("gave up waiting")


def records_in(folder):
    return {path: json.loads(path.read_text()) for path in sorted(folder.glob("runs/*/*.json"))}


def read_csv(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def report(*places, options=()):
    """The report without figures, and its summary by strategy or program."""
    result = sp_study("report", *places, "--figures", 0, *options)
    assert result.status == 0, result.err
    summary = places[0] / "report/summary.csv"
    rows = read_csv(summary) if summary.exists() else []
    return result.out, rows


def made_up_record(seconds, side=12, **changes):
    """Invented numbers, for tests of the statistics and the reports only."""
    record = {
        "schema": 1,
        "class": "S" if side == 12 else "U",
        "grid": [side] * 3,
        "steps": 100,
        "dt": 0.015,
        "backend": "cpu",
        "transpose": "none",
        "exchange": "interface",
        "ranks": 1,
        "threads": 1,
        "seconds": [seconds],
        "verification": "successful" if side == 12 else "not-performed",
        "norms": {"residual": [0.5] * 5, "error": [0.25] * 5},
        "build": {"commit": "abc", "cflags": "-O3"},
        "machine": {"host": "here", "cpu": "Some CPU", "gpu": None},
    }
    return record | changes


def write_records(folder, times, **changes):
    """One file for each time."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, seconds in enumerate(times, start=len(list(folder.iterdir()))):
        record = made_up_record(seconds, job_id=f"{folder.name}-{number}", **changes)
        (folder / f"{number}.json").write_text(json.dumps(record))


def around(middle, n=7):
    """Times one percent apart, whose median is the middle."""
    return [middle * (1 + 0.01 * (k - (n - 1) / 2)) for k in range(n)]


def made_up_phases(compute, transpose):
    return [
        {"name": "x-in", "kind": "transpose", "calls": 100, "seconds": transpose, "bytes": 4e9},
        {"name": "x-solve", "kind": "compute", "calls": 100, "seconds": compute, "bytes": 3e9},
        {"name": "halo", "kind": "exchange", "calls": 100, "seconds": 0.25, "bytes": 1e9},
    ]


def load_study(path):
    return parse_study(study_text(path), path)
