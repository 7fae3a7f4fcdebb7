"""Runs each command within the time budget, keeps its log, and notes what became of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from measure.folder import Folder
from measure.shell import Shell
from sp_launch import commands

NO_TIME = "did not fit the time"
# A command has hung when it takes this much longer than it should.
PATIENCE_FACTOR, PATIENCE_SECONDS = 3, 30
# When the time budget runs out, a command gets only this much extra, to allow for a slow start.
LAST_PATIENCE_SECONDS = 5


class NotRun(Exception):
    """Something could not run here, through no fault of the benchmark. The message says why."""


class OutOfTime(NotRun):
    pass


class Failed(Exception):
    def __init__(self, cause: str, command: Command) -> None:
        super().__init__(cause)
        self.command = command


@dataclass
class Command(commands.Command):
    estimate: float = 0  # the expected seconds, or zero if they are unknown
    may_hang: bool = True
    skip_patterns: tuple[str, ...] = ()  # patterns in the output which mean that it cannot run here


@dataclass
class Entry:
    step: str
    what: str
    problem: NotRun | Failed | None

    @property
    def outcome(self) -> str:
        """What became of it, without the cause, which may quote a path or a tool's message."""
        word = "FAILED" if isinstance(self.problem, Failed) else "not run"
        name = f"{self.step}: {self.what}" if self.what else self.step
        return f"{word if self.problem else 'passed'} {name}"

    def lines(self, folder: Folder) -> list[str]:
        if isinstance(self.problem, Failed):
            command = self.problem.command
            log = command.log.relative_to(folder.path)
            return [f"{self.outcome}: {self.problem}", f"  $ {command}", f"  log: {log}"]
        return [f"{self.outcome}: {self.problem}" if self.problem else self.outcome]


class Journal:
    def __init__(self, shell: Shell, folder: Folder, seconds: float) -> None:
        self.shell, self.folder = shell, folder
        self.end = self.step_end = shell.now() + seconds
        self.step = ""
        self.entries: list[Entry] = []

    def begin(self, step: str, share: float) -> None:
        now = self.shell.now()
        self.step, self.step_end = step, now + share * (self.end - now)

    def fits(self, seconds: float) -> bool:
        return not self.shell.stop_signal and self.shell.now() + seconds < self.step_end

    def require(self, seconds: float) -> None:
        if not self.fits(seconds):
            raise OutOfTime("interrupted" if self.shell.stop_signal else NO_TIME)

    @property
    def failures(self) -> list[Entry]:
        return [entry for entry in self.entries if isinstance(entry.problem, Failed)]

    def note(self, what: str, problem: NotRun | Failed | None = None) -> None:
        self.entries.append(Entry(self.step, what, problem))
        lines = self.entries[-1].lines(self.folder)
        self.folder.add_to_journal(lines)
        if isinstance(problem, Failed):
            say(lines[0])

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Notes whether the block passed, failed or could not run. The measurement then goes on."""
        try:
            yield
        except (NotRun, Failed) as problem:
            self.note(what, problem)
        else:
            self.note(what)

    def new_log(self, case: str, kind: str) -> Path:
        return self.folder.new_log(self.step, case, kind)

    def run(self, command: Command) -> str:
        """Returns the output of a command that succeeded."""
        self.require(command.estimate)
        hung = self.shell.now() + PATIENCE_FACTOR * command.estimate + PATIENCE_SECONDS
        start, until = self.shell.now(), min(hung, self.end) if command.may_hang else self.end
        ending = self.shell.execute(command, until)
        if ending.status is None:
            overrun = until - start - PATIENCE_FACTOR * command.estimate
            has_hung = until < self.end or (command.estimate and overrun > LAST_PATIENCE_SECONDS)
            if self.shell.stop_signal or not has_hung:
                cause = "interrupted" if self.shell.stop_signal else "stopped when the time ran out"
                raise OutOfTime(f"{cause}; log: {command.log.relative_to(self.folder.path)}")
            raise Failed(f"hung, and was stopped after {until - start:.0f} s", command)
        for pattern in command.skip_patterns:
            if found := re.search(pattern, ending.output):
                raise NotRun(found[0])
        if ending.status:
            raise Failed(f"{ending.cause}: {ending.complaint}", command)
        return ending.output


def say(text: str) -> None:
    with suppress(OSError):  # a closed terminal or pipe must not end the measurement
        print(text, flush=True)
