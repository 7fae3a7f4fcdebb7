"""The report command: the answer, tables, figures and a page, from the records alone."""

import shutil
from dataclasses import replace
from pathlib import Path

from sp_launch.public import Publisher
from sp_study.analyse.choice import refuse_unknown_cases
from sp_study.analyse.findings import gather
from sp_study.analyse.ranking import rank
from sp_study.errors import note, printable
from sp_study.files import discard_output
from sp_study.records.finding import find_records
from sp_study.write.csv_files import write_csv_files
from sp_study.write.figures import draw_figures
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.pack import public_entry, write_pack
from sp_study.write.page import write_page
from sp_study.write.provenance import (
    Provenance,
    attach_to_records,
    edits_in,
    find_provenance,
    write_provenance,
)
from sp_study.write.public_recipe import sources_among
from sp_study.write.report_folder import ReportFolder
from sp_study.write.scaling_table import write_scaling_csv
from sp_study.write.sections import sections_of
from sp_study.write.summary_files import write_summaries
from sp_study.write.terminal import one_screen, whole_text


def write_report(
    places: list[Path],
    out: Path,
    baseline: str | None,
    figure_options: FigureOptions,
    show_tables: bool,
    with_sources: bool,
) -> None:
    originals, publisher = find_records(places), Publisher()
    provenances = find_provenance(places, originals.records, with_sources)
    public = [public_entry(entry, publisher) for entry in originals.records]
    findings = gather(places, found=replace(originals, records=public))
    rankings = rank(findings.samples, baseline)
    refuse_unknown_cases([s for ranking in rankings for s in ranking.samples], figure_options.cases)
    sections = sections_of(findings, rankings).with_caveats(edits_in(provenances, public))
    shown = sections.with_caveats(findings.caveats(is_public=False))
    text = whole_text(shown) if show_tables else one_screen(shown, shutil.get_terminal_size())
    _show(text + "\n")
    sections = sections.with_caveats(findings.caveats(is_public=True))
    attach_to_records(provenances, public)
    folder = ReportFolder(out)
    write_pack(folder, originals, public, publisher, with_sources)
    write_provenance(provenances, folder)
    _say_what_is_published(provenances if with_sources else [], publisher)
    write_csv_files(findings, rankings, folder)
    write_scaling_csv(rankings, folder)
    table_files = write_summaries(sections, folder, figure_options.paper)
    drawn = draw_figures(rankings, findings.hosts, folder, figure_options)
    write_page(findings, sections, drawn, provenances, table_files, folder)
    _show(f"Page:    {out / 'index.html'}")
    if not show_tables:
        _show("The page has every table and figure. --tables prints the tables here.")
        return
    _show(f"Tables:  {out}/*.csv")
    for name in table_files:
        _show(f"LaTeX:   {out / name}")
    _show(f"Summary: {out / 'summary.md'} (and .tex)")
    for figure in drawn.figures:
        _show(f"Figure:  {out / figure.stem}.png (and .pdf)")
    if drawn.left_out:
        _show(drawn.left_out)


def _say_what_is_published(with_sources: list[Provenance], publisher: Publisher) -> None:
    if sources := dict.fromkeys(name for own in with_sources for name in sources_among(own.files)):
        _show("\n  ".join(["This report also publishes:", *sources]))
    if len(publisher.hosts) > 1:
        labels = ", ".join(f"{label} is {host}" for host, label in publisher.hosts.items())
        note(f"the report does not name the hosts: {labels}")


def _show(text: str) -> None:
    """Prints the text. A closed pipe, as after `head`, must not stop the files being written."""
    try:
        print(printable(text), flush=True)
    except BrokenPipeError:
        discard_output()
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from error
