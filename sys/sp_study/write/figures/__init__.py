"""Choosing the figures that the data supports, and saving them."""

import io
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import matplotlib

from sp_study.analyse.hosts import Standing
from sp_study.analyse.ranking import Ranking
from sp_study.errors import printable
from sp_study.write.figures.kinds import KINDS, Kind, Material
from sp_study.write.figures.sheet import style_for
from sp_study.write.figures.wishes import Wishes
from sp_study.write.markup import latex
from sp_study.write.report_folder import ReportFolder


class Saved(NamedTuple):
    stem: str
    title: str
    caption: str
    png: bytes


@dataclass(frozen=True)
class Drawn:
    figures: list[Saved]
    left_out: str
    paper: bool


def draw_figures(
    rankings: list[Ranking], hosts: list[list[Standing]], out: ReportFolder, wishes: Wishes
) -> Drawn:
    rankings = sorted(rankings, key=lambda r: (-len(r.samples), -r.setting.problem.points))
    subjects = [kind.subjects(Material(rankings, hosts, wishes)) for kind in KINDS]
    most = wishes.most
    # The kinds take turns, so that a limit leaves out none of them altogether.
    turns = sorted((turn, order) for order, own in enumerate(subjects) for turn in range(len(own)))
    shares = Counter(order for _, order in turns[:most])
    figures = [
        _save(kind, name, subject, wishes, out)
        for order, kind in enumerate(KINDS)
        for name, subject in subjects[order][: shares[order]]
    ]
    if wishes.paper and figures:
        _write_captions(figures, out)
    advice = f"Drew {most} of {len(turns)} possible figures; --figures {len(turns)} draws them all."
    return Drawn(figures, advice if len(turns) > most else "", wishes.paper)


def _free_stem(out: ReportFolder, wanted: str) -> str:
    """Two machines can have the same case, and a file of the user's can have the name."""
    stem, number = wanted, 1
    while any((out.path / f"{stem}.{end}").exists() for end in ("png", "pdf", "txt", "tex")):
        number += 1
        stem = f"{wanted}-{number}"
    return stem


def _save(kind: Kind, name: str, subject: object, wishes: Wishes, out: ReportFolder) -> Saved:
    stem = _free_stem(out, "-".join(filter(None, [f"figures/{kind.name}", name])))
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(style_for(wishes)):
        sheet = kind.draw(subject, wishes)
        sheet.settle()
        sheet.figure.savefig(png, format="png")
        sheet.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    out.write(f"{stem}.png", png.getvalue())
    out.write(f"{stem}.pdf", pdf.getvalue())
    return Saved(stem, sheet.title, sheet.caption, png.getvalue())


def _write_captions(figures: list[Saved], out: ReportFolder) -> None:
    captions = {
        f"{f.stem.removeprefix('figures/')}.pdf": f"{f.title}. {f.caption}" for f in figures
    }
    plain = [f"{file}\n{printable(caption)}\n" for file, caption in captions.items()]
    floats = [
        f"\\begin{{figure}}\n\\centering\n\\includegraphics{{{file}}}\n"
        f"\\caption{{{latex(caption)}}}\n\\end{{figure}}\n"
        for file, caption in captions.items()
    ]
    stem = _free_stem(out, "figures/captions")
    out.write(f"{stem}.txt", "\n".join(plain))
    out.write(f"{stem}.tex", "\n".join(floats))
