"""Choosing the figures that the data supports, and saving them."""

import io
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import matplotlib

from sp_study.analyse.hosts import HostResult
from sp_study.analyse.ranking import Ranking
from sp_study.files import numbered
from sp_study.write.figures.captions import Captions, panel_letter
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.kinds import KINDS, Kind, Material, Subjects
from sp_study.write.figures.pictures import Picture, panels_and_key, picture_of
from sp_study.write.figures.sheet import Sheet, style_for
from sp_study.write.report_folder import ReportFolder


class Saved(NamedTuple):
    stem: str
    picture: Picture


class Shown(NamedTuple):
    """All figures of one kind, as the panels of one figure on the web page."""

    title: str
    caption: str
    panels: list[bytes]
    shared_key: bytes | None
    # The stem of each panel's own files, by the panel's letter. A lone panel has no letter.
    stems: dict[str, str]


@dataclass(frozen=True)
class Drawn:
    figures: list[Saved]
    on_page: list[Shown]
    caveats: list[str]
    left_out: str
    paper: bool


def draw_figures(
    rankings: list[Ranking],
    hosts: list[list[HostResult]],
    out: ReportFolder,
    figure_options: FigureOptions,
) -> Drawn:
    rankings = sorted(rankings, key=lambda r: (-len(r.samples), -r.experiment.problem.points))
    subjects = [kind.subjects(Material(rankings, hosts, figure_options)) for kind in KINDS]
    most = figure_options.most
    # The kinds take turns, so that a limit leaves out none of them altogether.
    turns = sorted((turn, order) for order, own in enumerate(subjects) for turn in range(len(own)))
    shares = Counter(order for _, order in turns[:most])
    chosen = {KINDS[order]: subjects[order][: shares[order]] for order in sorted(shares)}
    saved = {
        kind: [_save(kind, *one, figure_options, out) for one in own]
        for kind, own in chosen.items()
    }
    figures = [figure for own in saved.values() for figure in own]
    captions = Captions([figure.picture.sheet for figure in figures])
    if figure_options.paper and figures:
        files = [f"{figure.stem.removeprefix('figures/')}.pdf" for figure in figures]
        stem = _free_stem(out, "figures/captions")
        out.write(f"{stem}.txt", captions.as_text(files))
        out.write(f"{stem}.tex", captions.as_latex(files))
    on_page = [_show(kind, chosen[kind], saved[kind], captions, figure_options) for kind in chosen]
    advice = f"Drew {most} of {len(turns)} possible figures; --figures {len(turns)} draws them all."
    return Drawn(
        figures,
        on_page,
        captions.caveats,
        advice if len(turns) > most else "",
        figure_options.paper,
    )


def _free_stem(out: ReportFolder, wanted: str) -> str:
    """Returns the wanted file stem, numbered if another figure or a user's file has it."""
    ends = ("png", "pdf", "txt", "tex")
    return next(
        s for s in numbered(wanted) if not any((out.path / f"{s}.{e}").exists() for e in ends)
    )


def _save(
    kind: Kind, name: str, subject: object, figure_options: FigureOptions, out: ReportFolder
) -> Saved:
    stem = _free_stem(out, "-".join(filter(None, [f"figures/{kind.name}", name])))
    pdf = io.BytesIO()
    with matplotlib.rc_context(style_for(figure_options)):
        sheet = kind.draw(subject, figure_options)
        picture = picture_of(sheet)
        sheet.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    out.write(f"{stem}.png", picture.png())
    out.write(f"{stem}.pdf", pdf.getvalue())
    return Saved(stem, picture)


def _show(
    kind: Kind,
    subjects: Subjects,
    saved: list[Saved],
    captions: Captions,
    figure_options: FigureOptions,
) -> Shown:
    if len(saved) == 1:
        stem, picture = saved[0]
        sheet = picture.sheet
        return Shown(sheet.title, captions.of([sheet]), *panels_and_key([picture]), {"": stem})
    by_size = sorted(
        zip(saved, subjects, strict=True), key=lambda pair: _place(pair[0].picture.sheet)
    )
    sheets, pictures, stems = [], [], {}
    for number, (figure, (_, subject)) in enumerate(by_size):
        narrow = replace(figure_options, paper=True, panel=f"({panel_letter(number)})")
        with matplotlib.rc_context(style_for(narrow)):
            sheets.append(kind.draw(subject, narrow))
            pictures.append(picture_of(sheets[-1]))
        stems[narrow.panel] = figure.stem
    return Shown(sheets[0].words.kind, captions.of(sheets), *panels_and_key(pictures), stems)


def _place(sheet: Sheet) -> tuple[str, int, int, int]:
    experiment = sheet.samples[0].experiment
    return (
        experiment.platform.title,
        experiment.ranks,
        experiment.threads,
        experiment.problem.points,
    )
