"""Telling how far a study has come: a bar on a terminal, and a line for each run elsewhere."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean, median

from tqdm import tqdm

from sp_study.define.cases import Case
from sp_study.errors import printable
from sp_study.run.folder import Run

# This turns off tqdm's monitor thread, which would wake during the timed runs.
tqdm.monitor_interval = 0


class Forecast:
    """Estimates how long the remaining runs will take, from those that have ended."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._left = Counter(map(_on_any_node, cases))
        self._wall: dict[Case, list[float]] = defaultdict(list)
        self._overheads: list[float] = []
        # For each back end, the most work that has run, and its seconds for each unit of work.
        self._largest: dict[str, tuple[float, float]] = {}

    def add(self, case: Case, wall_seconds: float, timed_seconds: float | None) -> None:
        """Counts a run that has ended.

        A failed one has no timed seconds, and predicts only its case.
        """
        case = _on_any_node(case)
        self._left[case] -= 1
        self._wall[case].append(wall_seconds)
        if timed_seconds is None:
            return
        # A simulated time says nothing of how long the simulation takes.
        solving = wall_seconds if case.simulated_platform else min(timed_seconds, wall_seconds)
        self._overheads.append(wall_seconds - solving)
        measured = _work(case), solving / _work(case)
        self._largest[case.backend] = max(self._largest.get(case.backend, measured), measured)

    def seconds_left(self) -> float | None:
        """A case that has not yet run is estimated from the speed of the largest one that has."""
        if not self._largest:
            return None
        overhead, any_backend = median(self._overheads), max(self._largest.values())

        def one_run(case: Case) -> float:
            if case in self._wall:
                return fmean(self._wall[case])
            _, pace = self._largest.get(case.backend, any_backend)
            return overhead + pace * _work(case)

        return sum(count * one_run(case) for case, count in self._left.items())


def _on_any_node(case: Case) -> Case:
    return replace(case, node=None)


def _work(case: Case) -> float:
    """Returns points times steps for each thread or GPU. Simulated ranks share one core."""
    workers = 1 if case.simulated_platform else case.ranks * (case.threads or 1)
    return case.problem.points * case.problem.steps / workers


class Progress:
    """Shows the progress, writing only between runs.

    The bar follows the time and not the count of runs, since runs differ greatly in length.
    """

    def __init__(self, runs: list[Run]) -> None:
        self._total, self._done, self._spent = len(runs), 0, 0.0
        self._forecast = Forecast(run.case for run in runs)
        self._bar = tqdm(
            total=1,
            bar_format="{percentage:3.0f}%|{bar:12}| {desc}",
            disable=None,
            leave=False,
            dynamic_ncols=True,
        )

    def begin(self, run: Run) -> None:
        if self._bar.disable:
            return
        words = [f"run {self._done + 1}/{self._total}"]
        if left := self._forecast.seconds_left():
            self._bar.n = self._spent / (self._spent + left)
            words.append(f"about {tqdm.format_interval(left)} left")
        self._bar.set_description_str(printable(f"{', '.join(words)}: {run.case.name}"))

    def end(self, run: Run, result: str, wall_seconds: float, timed_seconds: float | None) -> None:
        self._done += 1
        self._spent += wall_seconds
        self._forecast.add(run.case, wall_seconds, timed_seconds)
        if self._bar.disable or result.startswith("FAILED"):
            line = f"[{self._done}/{self._total}] {run.case.name} {run.stem.name}: {result}"
            self._bar.write(printable(line), file=sys.stderr)

    def close(self) -> None:
        self._bar.close()
