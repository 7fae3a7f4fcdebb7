"""The CSV files of a report: one observation a row, one variable a column."""

import csv
import io
from collections.abc import Iterator
from functools import lru_cache

from sp_study.analyse.bootstrap import Comparison
from sp_study.analyse.break_even import Gain, shares_copies, shortage
from sp_study.analyse.builds import against_first
from sp_study.analyse.findings import Findings
from sp_study.analyse.hosts import Standing
from sp_study.analyse.ranking import Ranking
from sp_study.analyse.samples import PLAIN_KERNELS, Sample
from sp_study.records.record import Record
from sp_study.write.report_folder import ReportFolder

Row = dict[str, object]


def write_csv_files(findings: Findings, rankings: list[Ranking], out: ReportFolder) -> None:
    names = {id(record): name for name, record, _ in findings.found.records}
    runs = [(s, record, names[id(record)]) for s in findings.samples for record in s.records]
    _write(out, "runs.csv", [row for run in runs for row in _repetitions(*run)])
    _write(out, "phases.csv", [row for run in runs for row in _phases(*run)])
    _write(out, "summary.csv", [row for ranking in rankings for row in _summaries(ranking)])
    _write(out, "break-even.csv", [_gain(gain) for ranking in rankings for gain in ranking.gains])
    _write(out, "builds.csv", [row for ranking in rankings for row in _builds(ranking)])
    _write(out, "hosts.csv", [_standing(standing) for case in findings.hosts for standing in case])


@lru_cache(maxsize=1)
def _case(sample: Sample) -> Row:
    (platform, problem, ranks, threads, _, _), variant = sample.setting, sample.variant
    return {
        **{key: getattr(platform, key) for key in ("machine", "backend", "cpu", "gpu")},
        "class": problem.npb_class,
        **dict(zip(("nx", "ny", "nz"), problem.grid, strict=True)),
        "steps": problem.steps,
        "dt": problem.dt,
        "ranks": ranks,
        "threads": threads or None,
        "program": variant.name if variant.imported else None,
        "strategy": None if variant.imported else variant.name,
        "tile": variant.tile or None,
        "exchange": variant.exchange,
        "rank_grid": variant.rank_grid,
        "isa": variant.isa,
        "build": sample.build,
        "launcher": sample.launcher,
        "openmp": sample.openmp,
    }


@lru_cache(maxsize=1)
def _added(sample: Sample) -> Row:
    variant = sample.variant
    has_kernels = variant.name == "fused" and not variant.imported
    return {
        "uneven_threads": " ".join(map(str, sample.setting.uneven_threads)),
        "blas": sample.blas,
        "direct_buffers": variant.direct_buffers,
        "precision": sample.setting.precision,
        "variant": variant.kernels or PLAIN_KERNELS * has_kernels,
        "tuned": variant.tuned,
        "messages": variant.carrier or "mpi" * bool(variant.exchange),
        "build_name": sample.build_name,
        "simulated": sample.setting.platform.is_simulated,
    }


def _row(sample: Sample, values: Row) -> Row:
    """New columns go last, so that scripts which count columns keep working."""
    return _case(sample) | values | _added(sample)


def _repetitions(sample: Sample, record: Record, name: str) -> Iterator[Row]:
    counted = not sample.rejection and record.with_timers == sample.timed[0].with_timers
    for number, seconds in enumerate(record.seconds, start=1):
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
        )


def _phases(sample: Sample, record: Record, name: str) -> Iterator[Row]:
    for phase in record.phases:
        yield _row(
            sample,
            {
                "record": name,
                "ranked": not sample.rejection,
                "phase": phase.name,
                "kind": phase.kind,
                "calls": phase.calls,
                "seconds": phase.seconds,
                "bytes": round(phase.bytes),
                "copy_gb_per_s": record.copy_rate(phase),
            },
        )


def _summaries(ranking: Ranking) -> Iterator[Row]:
    for sample in ranking.samples:
        speed_up = ranking.speed_ups[sample]
        yield _row(
            sample,
            {
                **_time(sample),
                "mops": sample.mops,
                "baseline": ranking.baseline.label,
                "speed_up": speed_up.value,
                "verdict": ranking.against_baseline(sample),
                "notes": "; ".join(sample.marks),
                **_ends("speed_up_{}", speed_up),
            },
        )


def _time(sample: Sample) -> Row:
    return {
        "n": sample.time.n,
        "median_seconds": sample.time.median,
        "low_seconds": sample.time.low,
        "high_seconds": sample.time.high,
        "spread": sample.time.spread_name,
    }


def _builds(ranking: Ranking) -> Iterator[Row]:
    for sample, first, speed_up, verdict in against_first(ranking.samples):
        values = {"baseline": first.build_name, "speed_up": speed_up.value, "verdict": verdict}
        yield _row(sample, _time(sample) | values | _ends("speed_up_{}", speed_up))


def _standing(standing: Standing) -> Row:
    values = {
        "host": standing.host,
        "host_gpu": standing.gpu,
        **_time(standing.sample),
        "others_seconds": standing.typical,
        "ratio": standing.ratio,
        "verdict": standing.verdict,
        "notes": standing.sample.rejection,
    }
    return _row(standing.sample, values)


def _gain(gain: Gain) -> Row:
    notes = [shortage([gain]), "shared copies charged by halves" * shares_copies(gain.sample)]
    values = {
        "direction": gain.axis,
        "baseline": gain.control.label,
        "n": gain.timer_runs,
        "saved_seconds": gain.saved,
        "cost_seconds": gain.cost,
        "net_seconds": gain.net.value,
        **_ends("{}_seconds", gain.net),
        "verdict": gain.verdict,
        "notes": "; ".join(filter(None, notes + gain.sample.marks)),
    }
    return _row(gain.sample, values)


def _ends(column: str, comparison: Comparison) -> Row:
    low, high = comparison.interval or (None, None)
    return {column.format("low"): low, column.format("high"): high}


def _as_text(value: object) -> object:
    """A spreadsheet would run these as formulas."""
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else value


def _write(out: ReportFolder, name: str, rows: list[Row]) -> None:
    if not rows:
        return
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(map(_as_text, row.values()) for row in rows)
    out.write(name, text.getvalue())
