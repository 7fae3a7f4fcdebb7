"""Checks and times this machine within a given time. Arguments are make's NAME=VALUE."""

from __future__ import annotations

import shutil
import sys

from measure.folder import Folder
from measure.journal import Journal, say
from measure.measurement import Measurement
from measure.options import ROOT, Options, read_options
from measure.shell import Shell
from measure.steps import perform, steps
from measure.summary import save_summary

# This much of the time budget is kept for starting make, stopping a command and archiving.
RESERVED_SECONDS = 5


def measure(options: Options, shell: Shell) -> int:
    folder, start = Folder(options.out), shell.now()
    measurement = Measurement(
        Journal(shell, folder, 60 * options.minutes - RESERVED_SECONDS), options
    )
    for step in steps(measurement):
        say(f"{shell.now() - start:4.0f} s  {step.name}")
        save_summary(measurement, f"UNFINISHED; it ended in the step {step.name}")
        perform(step, measurement)
    status, verdict = _verdict(measurement)
    summary = save_summary(measurement, f"{verdict}, in {shell.now() - start:.0f} s")
    say(f"\n{summary}")
    if not measurement.journal.failures:  # the command of a failure must still run
        shutil.rmtree(ROOT / options.bindir, ignore_errors=True)
    return status


def _verdict(measurement: Measurement) -> tuple[int, str]:
    failures = len(measurement.journal.failures)
    if number := measurement.journal.shell.stop_signal:
        return 128 + number, "INTERRUPTED" + (f", and {failures} FAILED" if failures else "")
    if failures:
        return 1, f"{failures} FAILED"
    return (0, "all that ran passed") if measurement.timings else (1, "NOTHING WAS TIMED")


def main() -> int:
    shell = Shell()
    shell.catch_signals()
    try:
        return measure(read_options(sys.argv[1:]), shell)
    except (ValueError, OSError) as error:
        print(f"make measure: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
