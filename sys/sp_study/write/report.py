"""The report command: the answer, tables, figures and a page, from the records alone."""

import shutil
from pathlib import Path

from sp_study.analyse.choice import refuse_unknown_cases
from sp_study.analyse.findings import gather
from sp_study.analyse.ranking import rank
from sp_study.errors import printable
from sp_study.files import discard_output
from sp_study.write.csv_files import write_csv_files
from sp_study.write.figures import draw_figures
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.page import write_page
from sp_study.write.provenance import attach_to_records, find_provenance, write_provenance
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
) -> None:
    findings = gather(places)
    rankings = rank(findings.samples, baseline)
    refuse_unknown_cases([s for ranking in rankings for s in ranking.samples], figure_options.cases)
    sections = sections_of(findings, rankings)
    text = whole_text(sections) if show_tables else one_screen(sections, shutil.get_terminal_size())
    _show(text + "\n")
    provenances = find_provenance(places, findings.found)
    attach_to_records(provenances)
    folder = ReportFolder(out)
    folder.write_records(findings.found)
    write_provenance(provenances, folder)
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


def _show(text: str) -> None:
    """Prints the text. A closed pipe, as after `head`, must not stop the files being written."""
    try:
        print(printable(text), flush=True)
    except BrokenPipeError:
        discard_output()
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from error
