"""The clock and the processes: all that a measurement asks of the operating system."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from sp_launch import openmp
from sp_launch.processes import POLL_SECONDS, CannotStart, catch_stop_signals, running

SECONDS_TO_STOP = 1


class Shell:
    def __init__(self) -> None:
        self.stop_signal = 0

    def catch_signals(self) -> None:
        """A stop signal only sets `stop_signal`, so that it cannot interrupt a write."""
        catch_stop_signals(lambda number, _: setattr(self, "stop_signal", number))

    def now(self) -> float:
        return time.monotonic()

    def cores(self) -> int:
        threads = os.environ.get(openmp.THREADS, "").strip()
        return (int(threads) if threads.isdecimal() else 0) or len(
            {*map(_core, os.sched_getaffinity(0))}
        )

    def find(self, program: str) -> str | None:
        found = shutil.which(program)
        return found and str(Path(found).absolute())

    def execute(
        self, words: list[str], variables: dict[str, str], folder: Path, log: Path, until: float
    ) -> int | None:
        """Runs the command and returns its exit status, or None if it had to be stopped."""
        with log.open("a") as output:
            try:
                # It gets its own session, or Ctrl-C would kill it and look like a failure.
                with running(
                    words, variables, folder, output, SECONDS_TO_STOP, own_session=True
                ) as process:
                    while not self.stop_signal and self.now() < until:
                        with suppress(subprocess.TimeoutExpired):
                            return process.wait(POLL_SECONDS)
            except CannotStart as error:
                print(f"error: {error}", file=output)
                return 127
        return None


def _core(cpu: int) -> str:
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)
