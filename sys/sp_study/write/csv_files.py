"""The CSV files of a report: one observation a row, one variable a column."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import isnan

from sp_launch import openmp
from sp_study.analyse.bootstrap import Comparison
from sp_study.analyse.break_even import Gain, shares_copies, shortage
from sp_study.analyse.builds import against_first
from sp_study.analyse.energy import energies, joules_of, mop_per_joule
from sp_study.analyse.findings import Findings
from sp_study.analyse.hosts import HostResult
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.roofline import roof_of
from sp_study.analyse.samples import Sample
from sp_study.analyse.transposes import TransposeCost
from sp_study.factors import BUFFERS, FACTORS
from sp_study.records.record import Phase, Record
from sp_study.write.report_folder import ReportFolder

Row = dict[str, object]

# The columns that describe a case. Each file's own columns go between these two lists.
FIRST_COLUMNS = [
    *("machine", "backend", "cpu", "gpu", "class", "nx", "ny", "nz", "steps", "dt", "ranks"),
    *("threads", "program", "strategy", "tile", "exchange", "rank_grid", "isa", "build"),
    *("launcher", "openmp"),
]
LATER_COLUMNS = [
    *("uneven_threads", "blas", "direct_buffers", "precision", "variant", "tuned", "messages"),
    *("build_name", "simulated", "mpi", "hosts", "gpus", "other_options", "layout"),
]


def write_csv_files(findings: Findings, rankings: list[Ranking], out: ReportFolder) -> None:
    names = {id(entry.record): entry.name for entry in findings.found.records}
    runs = [(s, record, names[id(record)]) for s in findings.samples for record in s.records]
    write_csv(out, "runs.csv", [row for run in runs for row in _repetitions(*run)])
    write_csv(out, "phases.csv", [row for run in runs for row in _phases(*run)])
    write_csv(out, "summary.csv", [row for ranking in rankings for row in _summaries(ranking)])
    write_csv(
        out, "break-even.csv", [_gain(gain) for ranking in rankings for gain in ranking.gains]
    )
    costs = (cost for ranking in rankings for cost in ranking.transposes)
    write_csv(out, "transposes.csv", list(map(_transpose_cost, costs)))
    write_csv(out, "builds.csv", [row for ranking in rankings for row in _builds(ranking)])
    write_csv(
        out, "hosts.csv", [host_row(host_result) for case in findings.hosts for host_result in case]
    )


@lru_cache(maxsize=1)
def case_cells(sample: Sample) -> Row:
    experiment, record = sample.experiment, sample.records[0]
    problem = experiment.problem
    # The levels come from the sample, since pooling may have completed those of an imported log.
    cells = {f.column: sample.levels[f] for f in FACTORS if f.column} | _options(sample.records)
    return cells | {
        "class": problem.npb_class,
        **dict(zip(("nx", "ny", "nz"), problem.grid, strict=True)),
        "steps": problem.steps,
        "dt": problem.dt,
        "threads": experiment.threads or None,
        "uneven_threads": " ".join(map(str, experiment.uneven_threads)),
        "openmp": openmp.as_text(record.openmp),
        "direct_buffers": sample.levels[BUFFERS] == "direct",
        "build_name": sample.build_name,
        "simulated": experiment.platform.is_simulated,
    }


def _options(records: Sequence[Record]) -> Row:
    """Returns each option's value, even at its default, or None if tuned runs chose differently."""
    values = {f.column: {f.value(r) for r in records} for f in FACTORS if f.column and not f.read}
    return {column: same.pop() if len(same) == 1 else None for column, same in values.items()}


def _row(sample: Sample, values: Row, added: Row | None = None) -> Row:
    """New columns go last, so that scripts which count columns keep working."""
    columns = dict.fromkeys([*FIRST_COLUMNS, *values, *LATER_COLUMNS])
    return columns | (added or {}) | case_cells(sample) | values


def _energy_cells(sample: Sample, joules: float | None, scope: str | None) -> Row:
    return {"joules": joules, "mop_per_joule": mop_per_joule(sample, joules), "energy_scope": scope}


def _median_energy_cells(sample: Sample) -> Row:
    """Returns the cells for the median energy. It is left empty if the runs differ in scope."""
    measured = energies(sample)
    if len(measured) == 1:
        return _energy_cells(sample, measured[0].joules.median, measured[0].scope)
    scopes = " | ".join(energy.scope for energy in measured)
    return _energy_cells(sample, None, scopes and f"mixed: {scopes}")


def _repetitions(sample: Sample, record: Record, name: str) -> Iterator[Row]:
    counted = not sample.rejection and any(record is timed for timed in sample.timed)
    repetitions = zip(record.seconds, joules_of(record), strict=True)
    for number, (seconds, joules) in enumerate(repetitions, start=1):
        yield _row(
            sample,
            {
                "record": name,
                "host": record.machine.host,
                "date": record.date,
                "repeat": number,
                "timers": record.with_timers,
                "verification": record.verification,
                "in_median": counted,
                "seconds": seconds,
                "not_ranked": sample.rejection,
            },
            _energy_cells(sample, joules, record.energy_scope if joules else None),
        ) | _options([record])


def _phases(sample: Sample, record: Record, name: str) -> Iterator[Row]:
    for phase in record.phases:
        yield (
            _row(
                sample,
                {
                    "record": name,
                    "ranked": not sample.rejection,
                    "phase": phase.name,
                    "kind": phase.kind,
                    "calls": phase.calls,
                    "seconds": phase.seconds,
                    "bytes": round(phase.bytes),
                    "copy_gb_per_s": phase.copy_gb_per_s,
                },
            )
            | _options([record])
            | _roof_cells(sample, record, phase)
            | {"contended": bool(record.contended)}
        )


def _roof_cells(sample: Sample, record: Record, phase: Phase) -> Row:
    roof = roof_of(sample, phase.name, [record])
    return {
        "flops": None if phase.flops is None else round(phase.flops),
        "peak_gflop_per_s": roof and roof.peak_gflop_per_s,
        "roof": roof and roof.name,
        "share_of_roof": roof and roof.share,
    }


def _summaries(ranking: Ranking) -> Iterator[Row]:
    for sample in ranking.samples:
        duel = ranking.duels[sample]
        yield _row(
            sample,
            {
                **time_cells(sample),
                "mops": sample.mops,
                "baseline": ranking.baseline.label,
                "speed_up": duel.speed_up.value,
                "verdict": duel.verdict,
                "notes": "; ".join(filter(None, [duel.withheld, *sample.marks])),
                **interval_cells("speed_up_{}", duel.speed_up),
            },
            _median_energy_cells(sample),
        )


def time_cells(sample: Sample) -> Row:
    return {
        "n": sample.time.n,
        "median_seconds": sample.time.median,
        "low_seconds": sample.time.low,
        "high_seconds": sample.time.high,
        "spread": sample.time.spread_name,
    }


def _builds(ranking: Ranking) -> Iterator[Row]:
    for duel in against_first(ranking.samples):
        values = time_cells(duel.subject) | {
            "baseline": duel.baseline.build_name,
            "speed_up": duel.speed_up.value,
            "verdict": duel.verdict,
            **interval_cells("speed_up_{}", duel.speed_up),
        }
        yield _row(duel.subject, values, {"notes": duel.withheld})


def host_row(host_result: HostResult) -> Row:
    values = {
        "host": host_result.host,
        "host_gpu": host_result.gpu,
        **time_cells(host_result.sample),
        "others_seconds": host_result.typical,
        "ratio": host_result.ratio,
        "verdict": host_result.verdict,
        "notes": host_result.sample.rejection,
    }
    return _row(host_result.sample, values)


def _gain(gain: Gain) -> Row:
    notes = [
        gain.withheld or shortage([gain]),
        ("shared copies charged by halves" if shares_copies(gain.sample) else ""),
    ]
    values = {
        "direction": gain.axis,
        "baseline": gain.control.label,
        "n": gain.timer_runs,
        "saved_seconds": gain.saved,
        "cost_seconds": gain.cost,
        "net_seconds": gain.net.value,
        **interval_cells("{}_seconds", gain.net),
        "verdict": gain.verdict,
        "notes": "; ".join(filter(None, [*notes, *gain.sample.marks])),
    }
    return _row(gain.sample, values, {"more_timer_runs": gain.more_runs or None})


def _transpose_cost(cost: TransposeCost) -> Row:
    values = {
        "direction": cost.axis,
        "baseline": cost.baseline.label,
        "n": cost.timer_runs,
        "in_seconds": cost.in_seconds,
        "out_seconds": cost.out_seconds,
        "cost_seconds": cost.seconds,
        "baseline_seconds": cost.baseline_seconds,
        "speed_up": cost.speed_up.value,
        **interval_cells("speed_up_{}", cost.speed_up),
        "verdict": cost.verdict,
        "notes": "; ".join(filter(None, [cost.withheld, *cost.sample.marks])),
    }
    return _row(cost.sample, values)


def interval_cells(column: str, comparison: Comparison | None) -> Row:
    low, high = (comparison and comparison.interval) or (None, None)
    return {column.format("low"): low, column.format("high"): high}


def _as_text(value: object) -> object:
    """Makes text safe for a spreadsheet, which could split it into rows or run it as a formula."""
    if not isinstance(value, str):
        return None if isinstance(value, float) and isnan(value) else value
    text = value.replace("\r", " ")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(out: ReportFolder, name: str, rows: list[Row]) -> None:
    if not rows:
        return
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(map(_as_text, row.values()) for row in rows)
    out.write(name, text.getvalue())
