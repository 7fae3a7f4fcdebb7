"""How many ranks and threads did the work of another program's run."""

import re
from typing import NamedTuple

from sp_study.errors import StudyError
from sp_study.records.npb_log import Report

UNKNOWN = 0
COUNT = r"[1-9]\d{0,8}"
# Each count is looked for under these labels of the summary, in order, and then in the header.
STARTED = [r"(?:total |number of |num |mpi )*(?:process(?:e|or)s|n?procs|ranks)"]
STARTED_IN_HEADER = r"Total number of processes: ?(\S+)"
ACTIVE = [r"active (?:process(?:e|or)s|procs|ranks)"]
ACTIVE_IN_HEADER = r"(?:Number of active processes: ?|number \((?=\d+ active\)))(\S+)"
THREADS = [
    "total threads",
    r"(?:(?:total|active|used|number of|num|omp|openmp) )*n?threads(?: used| requested)?",
    r"avail(?:able)? threads",
]
THREADS_IN_HEADER = (
    r"(?im)(?:(?:Number of (?:available )?|^ *(?:OMP_NUM_)?)threads|^Multithreaded Version \S+ np)"
    r" *[:=] *(\S+)"
)


class Workers(NamedTuple):
    ranks: int
    threads: int
    notes: list[str]


def has_ranks(report: Report) -> bool:
    return _stated(report, STARTED, STARTED_IN_HEADER) is not None


def has_threads(report: Report) -> bool:
    return _stated(report, THREADS, THREADS_IN_HEADER) is not None


def workers(report: Report, backend: str, given_threads: int | None) -> Workers:
    started = _processes(_stated(report, STARTED, STARTED_IN_HEADER) or "1")
    if active := _stated(report, ACTIVE, ACTIVE_IN_HEADER):
        ranks = _processes(active)
    else:
        # NPB 3.3 leaves idle the processes beyond those that it was compiled for.
        ranks = min(started, _processes(report.summary.get("Compiled procs", str(started))))
    notes = [f"{ranks} of {started} processes active"] if ranks < started else []
    if backend != "cpu":
        return Workers(ranks, 1, notes)
    threads, doubt = _threads(report, ranks)
    if doubt and given_threads:
        threads, doubt = given_threads, "thread count given at import"
    return Workers(ranks, threads, [*notes, doubt] if doubt else notes)


def _stated(report: Report, labels: list[str], in_header: str) -> str | None:
    for pattern in labels:
        for label, value in report.results.items():
            if re.fullmatch(pattern, label.lower().replace("_", " ")):
                return value or "nothing"
    found = re.search(in_header, report.head)
    return found[1] if found else None


def _processes(text: str) -> int:
    if not re.fullmatch(COUNT, text):
        raise StudyError(f"damaged or truncated: {text!r:.40} is no number of processes")
    return int(text)


def _threads(report: Report, ranks: int) -> tuple[int, str | None]:
    """Returns the threads per rank, and a note if that count is in doubt."""
    stated = _stated(report, THREADS, THREADS_IN_HEADER)
    if stated is None and _has_one_thread(report):
        return 1, None
    if stated is None or not re.fullmatch(COUNT, stated):
        return UNKNOWN, "thread count not readable"
    if stated == "1" and "C++ version with OpenMP" in report.banner:
        # NPB-CPP prints OMP_NUM_THREADS, and 1 if that is unset and every core was used.
        return 1, "1 thread only if OMP_NUM_THREADS was set"
    return int(stated), "threads taken as each rank's" if ranks > 1 and stated != "1" else None


def _has_one_thread(report: Report) -> bool:
    words = " ".join([report.banner, report.head, *report.results])
    if re.search(r"thread|\bomp|openmp|hybrid", words, re.IGNORECASE):
        return False
    is_serial = re.search(r"\bser(ial)?\b", report.banner, re.IGNORECASE)
    return bool(has_ranks(report) or is_serial or "\nSerial Version " in report.head)
