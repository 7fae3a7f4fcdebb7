"""The clock and the processes: all that a measurement asks of the operating system."""

from __future__ import annotations

import os
import shutil
import time
from pathlib import Path

from sp_launch import openmp
from sp_launch.commands import Command, Ending
from sp_launch.processes import Limit, catch_stop_signals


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

    def execute(self, command: Command, until: float) -> Ending:
        def is_reached() -> bool:
            return bool(self.stop_signal) or self.now() >= until

        return command.run(Limit(is_reached=is_reached, seconds_to_stop=1))


def _core(cpu: int) -> str:
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)
