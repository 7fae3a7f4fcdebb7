"""Starting a command, and stopping it with all that it started."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import IO, NamedTuple

from sp_launch.openmp import THREADS

# LSF announces a time limit with SIGUSR2.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR2)
POLL_SECONDS = 0.1


class Limit(NamedTuple):
    """When a command is stopped. Give either the seconds, or a function that is asked often."""

    seconds: float | None = None
    is_reached: Callable[[], object] | None = None
    seconds_to_stop: float = 5


def catch_stop_signals(handler: Callable[[int, FrameType | None], None]) -> None:
    for number in STOP_SIGNALS:
        # Under nohup a hang-up must stay ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def environment(variables: dict[str, str]) -> dict[str, str]:
    """Returns our environment plus the variables.

    NPB_TIMER_FLAG is removed, since it would turn the timers on in every run. The variables alone
    say how many threads there are.
    """
    inherited = {k: v for k, v in os.environ.items() if k not in ("NPB_TIMER_FLAG", THREADS)}
    return {**inherited, **variables}


def execute(
    words: list[str],
    variables: dict[str, str],
    folder: Path,
    log: IO[str],
    limit: Limit,
    inherited: tuple[int, ...],
) -> int | None:
    """Returns the command's exit status, or None if it had to be stopped."""
    try:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=environment(variables),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # If the caller decides when it stops, Ctrl-C must not kill it and look like a failure.
            # Otherwise it stays in our session, where a scheduler's kill and Ctrl-Z reach it.
            start_new_session=bool(limit.is_reached),
            pass_fds=inherited,
        )
    except OSError as error:
        print(f"error: cannot start {words[0]}: {error.strerror}", file=log, flush=True)
        return 127
    try:
        return _wait(process, limit)
    finally:
        if process.poll() is None:
            _stop(process, limit.seconds_to_stop)


def _wait(process: subprocess.Popen[bytes], limit: Limit) -> int | None:
    if limit.is_reached:
        while not limit.is_reached():
            with suppress(subprocess.TimeoutExpired):
                return process.wait(POLL_SECONDS)
        return None
    with suppress(subprocess.TimeoutExpired):
        return process.wait(limit.seconds)
    return None


def _stop(process: subprocess.Popen[bytes], seconds: float) -> None:
    """Ends the process and its descendants, with SIGTERM and then with SIGKILL.

    SIGTERM lets make clean up, and lets a launcher end its ranks on other nodes.
    """
    family = _living_family({process.pid})
    try:
        family = _signal_and_wait(family, signal.SIGTERM, seconds)
    finally:
        # The wait is limited, since a process that is stuck in a driver survives even SIGKILL.
        _signal_and_wait(family, signal.SIGKILL, seconds)
        process.kill()  # where there is no /proc
        process.poll()


def _signal_and_wait(family: set[int], number: int, seconds: float) -> set[int]:
    """Signals the processes, waits for them to end, and returns those that are still alive."""
    for member in family:
        with suppress(OSError):
            os.kill(member, number)
    deadline = time.monotonic() + seconds
    while (family := _living_family(family)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return family


def _living_family(ancestors: set[int]) -> set[int]:
    """Returns these processes, their descendants, and the members of any session they lead.

    A process group would not do: mpirun puts each rank into one of its own.
    """
    ties: dict[int, set[int]] = {}
    for file in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent, _, session = (file / "stat").read_bytes().rpartition(b")")[2].split()[:4]
            if state != b"Z":
                ties[int(file.name)] = {int(parent), int(session)}
    family = set(ancestors)
    while descendants := {each for each in ties.keys() - family if ties[each] & family}:
        family |= descendants
    return family & ties.keys()
