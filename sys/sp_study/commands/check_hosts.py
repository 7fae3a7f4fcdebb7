"""The hosts command."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sp_study.analyse.checks import WRONG
from sp_study.analyse.findings import gather
from sp_study.analyse.hosts import (
    FINE,
    INCOMPLETE,
    NOT_COMPARED,
    PASSING,
    SLOW,
    WORST_FIRST,
    HostResult,
    Unit,
    by_unit,
    cases_lacking,
    far_ahead,
    set_apart_by,
    worst,
)
from sp_study.analyse.samples import Sample
from sp_study.analyse.slowness import ERRATIC, WHY_ERRATIC
from sp_study.analyse.stats import FEWEST_FOR_INTERVAL, UNDECIDED
from sp_study.analyse.symptoms import profile, symptoms
from sp_study.errors import StudyError, printable
from sp_study.files import write_json
from sp_study.text_tables import counted, format_table, listed, significant
from sp_study.write.csv_files import host_row
from sp_study.write.terminal import gate_line

HEADER = ["host", "cases", "worst case", "n", "median s", "others s", "ratio", "verdict"]
ALIKE = "the same case and build with the same model of CPU and GPU"


def check_hosts(places: list[Path], threshold: float, json_path: Path | None) -> bool:
    """Returns whether every run was there, and every host was judged and has passed."""
    findings = gather(places, threshold)
    cases = findings.hosts
    units, lacking = by_unit(cases), cases_lacking(cases)
    for shown in map(worst, units):
        if shown.unit in lacking and shown.verdict in PASSING:
            shown.verdict = INCOMPLETE
    counts = Counter(worst(host_results).verdict for host_results in units)
    if counts[NOT_COMPARED] == len(units):
        gap = _gap(worst(units[0]), cases)
        raise StudyError(f"nothing to compare: no two hosts or GPUs ran {ALIKE}{gap}")
    lines = [*_verdicts(cases, lacking), *findings.unfinished, *findings.found.passed_over]
    ahead = [host_results[0].name for host_results in units if far_ahead(host_results, threshold)]
    if ahead and not counts[SLOW]:
        lines.append(f"Most hosts are slow beside {listed(ahead)}.")
    platforms = (sample.experiment.platform for sample in findings.samples)
    if len(models := {(platform.cpu, platform.gpu) for platform in platforms}) > 1:
        names = listed(sorted(gpu or cpu for cpu, gpu in models))
        lines.append(f"Each host was compared only with those of its own model: {names}.")
    passed = findings.is_whole and not ahead and all(verdict in PASSING for verdict in counts)
    if json_path:
        hosts = list(map(_as_data, units))
        data = {"passed": passed, "threshold_percent": threshold, "hosts": hosts, "remarks": lines}
        write_json(json_path, data)
    print(format_table(HEADER, list(map(_row, units))), end="\n\n")
    totals = ", ".join(f"{counts[verdict]} {verdict}" for verdict in WORST_FIRST if counts[verdict])
    lines.append(f"With a threshold of {threshold:g}%: {totals}")
    lines.append(gate_line(passed, findings.is_whole))
    print(printable("\n".join(lines)))
    return passed


def _as_data(host_results: list[HostResult]) -> dict[str, object]:
    shown = worst(host_results)
    cases = [{"case": s.sample.case_title} | host_row(s) for s in host_results]
    return {"host": shown.host, "gpu": shown.gpu or None, "verdict": shown.verdict, "cases": cases}


def _gap(host_result: HostResult, cases: list[list[HostResult]]) -> str:
    names = set_apart_by(host_result, cases)
    return f"; the most alike differs in {listed(names)}" if names else ""


def _row(host_results: list[HostResult]) -> list[str]:
    shown = worst(host_results)
    time = shown.sample.time
    own = "" if shown.sample.rejection else significant(time.median)
    others = significant(shown.typical) if shown.typical else ""
    ratio = significant(shown.ratio, 3) if shown.ratio else ""
    cells = [str(len(host_results)), shown.sample.case_title, str(time.n), own, others, ratio]
    return [shown.name, *cells, shown.verdict]


def _verdicts(cases: list[list[HostResult]], lacking: dict[Unit, list[Sample]]) -> Iterator[str]:
    case_of = {host_result: number for number, case in enumerate(cases) for host_result in case}
    usual = [
        profile([record for s in case if s.verdict == FINE for record in s.sample.timed])
        for case in cases
    ]
    for host_results in by_unit(cases):
        shown = worst(host_results)
        same = sum(host_result.verdict == shown.verdict for host_result in host_results)
        start = f"{shown.name} is {shown.verdict} in {same} of {counted(len(host_results), 'case')}"
        if shown.verdict == WRONG:
            yield f"{start}. On {shown.sample.case_title}, {shown.sample.rejection}."
        elif shown.verdict == NOT_COMPARED:
            cause = shown.sample.rejection or f"no other has valid runs of {ALIKE}"
            yield f"{shown.name} is {NOT_COMPARED}: {cause}{_gap(shown, cases)}."
        elif shown.verdict == INCOMPLETE:
            missing = listed([sample.case_title for sample in lacking[shown.unit]])
            yield f"{shown.name} is {INCOMPLETE}: it lacks {missing}, which other hosts ran."
        elif shown.verdict == ERRATIC:
            yield f"{start}: {WHY_ERRATIC}."
        elif shown.verdict == UNDECIDED and not shown.sample.has_enough_runs:
            yield f"{start}: it needs {FEWEST_FOR_INTERVAL} runs that other work did not disturb."
        elif shown.verdict not in PASSING and shown.ratio:
            text = f"{start}: it takes up to {shown.ratio - 1:.0%} longer than the others"
            text += (
                ", but its runs are too scattered to prove it" if shown.verdict == UNDECIDED else ""
            )
            signs = symptoms(profile(shown.sample.timed), usual[case_of[shown]])
            differing = "; ".join(f"{name} {values}" for name, values in signs)
            yield f"{text}." + (f" It differs in: {differing}." if differing else "")
