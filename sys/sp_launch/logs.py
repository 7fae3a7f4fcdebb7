"""Formats a command for its log, and finds the cause of a failure in its output."""

from __future__ import annotations

import re
import shlex
import signal

# The benchmark's own message is looked for first, since a launcher adds many errors after it.
COMPLAINTS = (r"^sp: .*", r"^.*(?:FAIL|ERROR|[Ee]rror:|\*\*\* |cannot find).*")
MOST_CHARACTERS = 300
ADVICE_FOR_ROOT = (
    "mpirun refuses to run as root; run as another user, or export "
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"
)


def command_line(words: list[str], variables: dict[str, str]) -> str:
    settings = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    return " ".join([*settings, shlex.join(words)])


def ending(status: int) -> str:
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"


def complaint(output: str) -> str:
    if "has detected an attempt to run as root" in output:
        return ADVICE_FOR_ROOT
    for pattern in COMPLAINTS:
        if found := re.search(pattern, output, re.MULTILINE):
            return found[0].strip()[:MOST_CHARACTERS]
    # The lines of the benchmark's report begin with a blank.
    lines = [line for line in output.splitlines() if line.strip("-") and line[0] != " "]
    return " ".join(lines[:3])[:MOST_CHARACTERS] or "no message"
