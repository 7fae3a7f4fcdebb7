"""From a job's output to the text of each report in it."""

import re
from collections import defaultdict

COMPLETED = re.compile(r"^([\w-]+) Benchmark Completed\.?$", re.MULTILINE)
# What launchers put before a rank's lines: Open MPI; Hydra; srun, or PALS with the host first.
TAG = re.compile(
    r"(?:.{0,100}?[\[,](\d{1,9})\](?:\[[^\]]{0,100}\])?<std(?:out|err)>:"
    r"|\[(\d{1,9})\]|(?:[\w.-]++ )?(\d{1,9}):(?!\d)) ?"
)

# The Java version, and the ports made from it, have a shorter title, and a box around the summary.
SHORT_TITLE = re.compile(r"NAS Parallel Benchmarks (\w+ version \(\w+\))")
BOX_TITLE = re.compile(r"\*+ NAS Parallel Benchmarks (.{1,100}) (\w\w(?:-MZ)?) ?\*+")
BOXED = re.compile(r"\* ([\w/ ]+=[^*]*?) ?\*?")


def title_in(line: str) -> str | None:
    """The program's name and version, if the line is the first of a report."""
    if short := SHORT_TITLE.fullmatch(line):
        return short[1]
    rest = line.partition("NAS Parallel Benchmarks")[2]
    end = re.search(r"\w\w(?:-MZ)? Benchmark", rest)
    return rest[: end.start()].rstrip("- ").strip(" ()") if end else None


def split_reports(log: str) -> list[str]:
    """Returns each report in the log, without rank tags, boxes, empty lines or repeated blanks.

    A log that holds no report is returned whole.
    """
    reports = [report for lines in _lines_by_rank(log) for report in _reports(lines)]
    return ["\n".join(report) + "\n" for report in reports] or [log]


def _lines_by_rank(log: str) -> list[list[str]]:
    ranks: dict[str, list[str]] = defaultdict(list)
    for line in map(_tidy, log.splitlines()):
        rank = ""
        if tag := TAG.match(line):
            rank = "".join(tag.groups(""))
            # Open MPI repeats its tag within a line that arrived in pieces.
            line = _tidy(line.replace(tag[0].strip(), "")) if tag[1] else line[tag.end() :]
        if line:
            ranks[rank] += _unboxed(line)
    return list(ranks.values())


def _tidy(line: str) -> str:
    return " ".join(line.split())


def _unboxed(line: str) -> list[str]:
    if title := BOX_TITLE.fullmatch(line):
        return [f"{title[2]} Benchmark Completed", f"Title = {title[1]}"]
    boxed = BOXED.fullmatch(line)
    return [boxed[1] if boxed else line]


def _reports(lines: list[str]) -> list[list[str]]:
    """Splits the lines into reports, since a script may append several runs to one log."""
    reports: list[list[str]] = [[]]
    begun = completed = False
    for line in lines:
        title, summary = title_in(line) is not None, bool(COMPLETED.match(line))
        if (title and begun) or (summary and completed):
            reports.append([])
            completed = False
        begun, completed = begun or title or summary, completed or summary
        reports[-1].append(line)
    return reports if begun else []
