"""The report as one web page that needs no other file."""

import base64
from collections.abc import Iterator
from importlib.metadata import version

import jinja2

from sp_launch import openmp
from sp_study.analyse.findings import Findings
from sp_study.analyse.samples import Sample, grouped
from sp_study.records.record import Record
from sp_study.write.figures import Drawn
from sp_study.write.provenance import Provenance
from sp_study.write.report_folder import PACK, ReportFolder
from sp_study.write.sections import Sections
from sp_study.write.tables import GAIN_LEGEND

MOST_VALUES = 12
FILES = {
    "break-even.csv": "a row for each problem, case and direction",
    "transposes.csv": "a row for each problem, case and direction, against the baseline's cost",
    "summary.csv": "a row for each ranked case",
    "scaling.csv": "a row for each point of each scaling curve",
    "runs.csv": "a row for each repetition",
    "phases.csv": "a row for each phase of each timer run",
    "builds.csv": "a row for each case and named build",
    "hosts.csv": "a row for each case and host or GPU",
    "summary.md": "the summary and its tables, as Markdown",
    "summary.tex": "those tables, for LaTeX",
    PACK: "every record, which sp-study reads as it reads a folder",
}


def write_page(
    findings: Findings,
    sections: Sections,
    drawn: Drawn,
    provenances: list[Provenance],
    table_files: list[str],
    out: ReportFolder,
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sp_study", "write"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    studies = sorted({stamp.name for e in findings.found.records if (stamp := e.record.study)})
    page = environment.get_template("page.html.j2").render(
        studies=studies,
        record_count=len(findings.found.records),
        sections=sections,
        drawn=drawn,
        provenances=provenances,
        gain_legend=GAIN_LEGEND,
        files={name: content for name, content in FILES.items() if out.has(name)}
        | dict.fromkeys(table_files, "one table, for a paper"),
        facts=_facts(findings.samples),
        version=version("sp-study"),
    )
    out.write("index.html", page)


def _facts(samples: list[Sample]) -> dict[str, dict[str, str]]:
    facts = {}
    for platform, here in grouped(samples, lambda sample: sample.experiment.platform).items():
        records = [record for sample in here for record in sample.records]
        heading = f"Machine: {platform.title}"
        facts[f"{heading} with {platform.cpu}" if heading in facts else heading] = _distinct(
            [_machine_facts(record) for record in records]
        )
    for build, made in grouped(samples, lambda sample: sample.binary).items():
        programs = sorted({s.name for s in made if s.is_imported})
        name = made[0].build_name
        heading = f"Build {name}" + (f" ({build})" if build not in name else "")
        heading += f": {', '.join(programs)}" if programs else ""
        facts[heading] = _distinct([_build_facts(made[0].records[0])])
    return facts


def _machine_facts(record: Record) -> dict[str, object]:
    return record.machine.model_dump() | {
        "ran on CPU numbers": "; ".join(dict.fromkeys(p.cpus for p in record.placement if p.cpus)),
        "GPU state": "; ".join(
            dict.fromkeys(str(p.gpu_state) for p in record.placement if p.gpu_state)
        ),
        "BLAS": record.blas,
        "launcher": record.study and record.study.launcher,
        "OpenMP settings": record.study and openmp.as_text(record.study.openmp),
        "job": record.job_id,
        "day": record.date and record.date[:10],
    }


def _build_facts(record: Record) -> dict[str, object]:
    return record.build | {"sha256": record.study and record.study.binary_sha256}


def _distinct(descriptions: list[dict[str, object]]) -> dict[str, str]:
    """Every value that each fact takes, since nodes, clocks and days vary between runs."""
    pairs = dict.fromkeys(pair for facts in descriptions for pair in _flattened(facts))
    return {
        key: " | ".join(value for _, value in same[:MOST_VALUES])
        + (f" | {len(same) - MOST_VALUES} more" if len(same) > MOST_VALUES else "")
        for key, same in grouped(pairs, lambda pair: pair[0]).items()
    }


def _flattened(facts: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key} ")
        elif value not in (None, ""):
            yield prefix + key, str(value)
