"""Reading the report that NASA's NPB and its ports print."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import takewhile

from sp_study.errors import StudyError
from sp_study.problems import CLASSES, Problem
from sp_study.records.log_lines import COMPLETED, title_in

# A negative number fills its columns, and touches the component's number before it.
NORM = re.compile(
    r"^(?:FAILURE: ?)?([0-5])(?:\.? |(?=[-*]))"
    r"([-+]?(?:\d*\.\d+(?:(?:[ED][-+]?|[-+])\d+)?|(?:NaN|Inf|\*)\S*))(?: |$)",
    re.MULTILINE | re.IGNORECASE,
)
# The headings of the tables of NPB's serial and OpenMP, NPB's MPI, and NPB-GPU's programs.
TIMER_TABLE = re.compile(
    r"^SECTION Time|minimum maximum average$|^timer \d+ ?\(|Time in Percentage$",
    re.MULTILINE | re.IGNORECASE,
)
VERDICTS = {
    "SUCCESSFUL": "successful",
    "UNSUCCESSFUL": "unsuccessful",
    "FAILED": "unsuccessful",
    "NOT PERFORMED": "not-performed",
}
USUAL_LABELS = {"class_npb": "Class", "Mops total": "Mop/s total"}
# Matches the last line that we need or a later one, which shows that a report is not cut short.
END_OF_SUMMARY = re.compile(r"(?im)^\W{0,9}(?:verification|(?:npb )?version|compile date) *[=:]")
END_OF_OPTIONS = re.compile(r"LINKFLAGS|^RAND\b|^Please send|^-{9}", re.MULTILINE)


@dataclass(frozen=True)
class Report:
    """One report.

    `tail` starts at its "Benchmark Completed" line, and `head` is what precedes it.
    """

    head: str
    tail: str

    @cached_property
    def summary(self) -> dict[str, str]:
        summary: dict[str, str] = {}
        for label, value in re.findall(r"^([\w/ ]+?) ?= ?(.*)$", self.tail, re.MULTILINE):
            summary.setdefault(USUAL_LABELS.get(label, label), value)
        return summary

    @property
    def results(self) -> dict[str, str]:
        """The summary up to the facts of the build.

        Later lines are left out, since a job script may have printed them for its next run.
        """
        end = "Compile date" if "Compile date" in self.summary else "Verification"
        results = dict(takewhile(lambda item: item[0] != end, self.summary.items()))
        if threads := self.summary.get("Threads requested"):  # the last line of a box
            results["Threads requested"] = threads
        return results

    def need(self, label: str, pattern: str = ".+") -> str:
        value = self.summary.get(label)
        if value is not None and re.fullmatch(pattern, value):
            return value
        is_whole = END_OF_SUMMARY.search(self.tail)
        if value is None:
            cause = "unknown format" if is_whole else "truncated"
            raise StudyError(f"{cause}: its summary has no {label!r} line")
        is_last = self.tail.splitlines()[-1].startswith(label)
        cause = "unknown format" if is_whole and not is_last else "truncated"
        raise StudyError(f"damaged or {cause}: {label} = {value!r:.40}")

    @cached_property
    def banner(self) -> str:
        titles = filter(None, map(title_in, self.head.splitlines()))
        return next(titles, self.summary.get("Title", ""))

    @property
    def has_timers(self) -> bool:
        return bool(TIMER_TABLE.search(self.tail))

    @property
    def is_interleaved(self) -> bool:
        """Whether several copies of the program printed at once, which repeats the lines."""
        return (self.head + self.tail).count("\nTime in seconds") > 1

    @property
    def problem(self) -> Problem:
        name = self.need("Class", f"[{''.join(CLASSES)}U]")
        size = self.need("Size", r"\d{1,9}(( ?[xX] ?\d{1,9}){2})?")
        sides = [int(side) for side in size.lower().split("x")]
        nx, ny, nz = sides if len(sides) == 3 else sides * 3
        steps = int(self.need("Iterations", r"\d{1,9}"))
        if name != "U":
            if CLASSES[name][:2] != ((nx, ny, nz), steps):
                raise StudyError(f"damaged: its size and iterations are not class {name}'s")
            return CLASSES[name]
        return Problem((nx, ny, nz), steps, float(self._dt))

    @property
    def dt_rounding(self) -> float | None:
        """How far the true time step may be from the printed one, or None for an NPB class."""
        return _rounding(self._dt) if self.need("Class") == "U" else None

    @property
    def _dt(self) -> str:
        if dt := re.search(r"\bdt: ?(\d*\.\d+(?:[Ee][-+]?\d\d?)?)", self.head):
            return dt[1]
        raise StudyError("truncated or damaged: class U needs a number after the header's 'dt:'")

    @cached_property
    def _norm_lines(self) -> dict[str, set[tuple[int, float | None]]]:
        """The component number and value of each residual and error norm.

        Other ranks' lines may lie between them, and copies of the program may repeat them.
        """
        both = self.head.partition("RMS-norms of residual")[2]
        residual, _, error = both.partition("RMS-norms of solution error")
        return {
            name: {(int(number), _norm(value)) for number, value in NORM.findall(block)}
            for name, block in (("residual", residual), ("error", error))
        }

    @property
    def norms(self) -> dict[str, list[float | None]] | None:
        norms = {}
        for name, lines in self._norm_lines.items():
            numbers = sorted(number for number, _ in lines)
            # Some ports in C count from 0.
            if numbers not in ([1, 2, 3, 4, 5], [0, 1, 2, 3, 4]):
                return None
            norms[name] = [value for _, value in sorted(lines)]
        return norms

    @property
    def verification(self) -> str:
        """The result of the verification, in a record's words.

        For class U, NPB says UNSUCCESSFUL merely because it has no reference. That is
        "not-performed".
        """
        stated = VERDICTS[self.need("Verification", "(?i)" + "|".join(VERDICTS)).upper()]
        broken = any(value is None for lines in self._norm_lines.values() for _, value in lines)
        if broken or "FAILURE" in self.head or "verification failed" in self.head.lower():
            return "unsuccessful"
        return "not-performed" if self.norms and self.need("Class") == "U" else stated

    @property
    def seconds(self) -> float:
        """The run's time. It is printed with two decimals, so the Mop/s often give more digits."""
        rate = self.need("Mop/s total", r"-?\d*[.,]?\d+|\*+")
        # Java prints in the user's locale. Commas between thousands would fail the check below.
        point = "," if "," in rate else r"\."
        time = self.need("Time in seconds", rf"\d*{point}\d+").replace(",", ".")
        rate = rate.replace(",", ".")
        work = self.problem.million_operations
        if "*" in rate or float(rate) <= 0 or work <= 0:
            return float(time)
        implied = work / float(rate)
        doubt = implied * (_rounding(rate) / float(rate) + 1e-6)
        if abs(implied - float(time)) > _rounding(time) + doubt:
            raise StudyError(f"damaged: {time} s and {rate} Mop/s do not fit each other")
        return float(f"{implied:.7g}") if doubt < _rounding(time) else float(time)


def parse_report(text: str) -> Report:
    completed = COMPLETED.search(text)
    if "\0" in text and not completed:
        raise StudyError("not UTF-8 text; save it as UTF-8")
    if not completed and (odd := re.search(r"^.*SP Benchmark Completed.*", text, re.MULTILINE)):
        raise StudyError(f"remove the words around 'SP Benchmark Completed' in {odd[0]!r:.100}")
    if not completed:
        cause = "truncated" if _ends_before_its_summary(text) else "unknown format"
        raise StudyError(f"{cause}: it has no 'SP Benchmark Completed' line")
    if completed[1] != "SP":
        raise StudyError(f"a report of {completed[1]:.40}, not of SP; that is another benchmark")
    if "independent implementation" in text.lower():
        raise StudyError("a report of this program; use the record that --json writes")
    report = Report(text[: completed.start()], text[completed.start() :])
    report.need("Verification")
    _, heading, options = report.tail.partition("Compile options")
    if heading and not END_OF_OPTIONS.search(options):
        raise StudyError("truncated: it ends within the compile options")
    return report


def _ends_before_its_summary(text: str) -> bool:
    title = "NAS Parallel Benchmarks"
    has_begun = title in text or title.startswith(text.strip())
    return has_begun and not re.search(r"(?i)verification *[=:]|time in seconds|mop/?s", text)


def _rounding(number: str) -> float:
    """Half a unit of the last digit."""
    return float(f"0.5e{Decimal(number).as_tuple().exponent}")


def _norm(text: str) -> float | None:
    # Fortran drops the E before an exponent of three digits.
    spelt = re.sub(r"(?<=\d)[EeDd]?([-+])", r"e\1", text)
    try:
        return float(spelt) if math.isfinite(float(spelt)) else None
    except ValueError:
        return None
