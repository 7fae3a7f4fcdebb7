"""The answer and its tables as Markdown and as LaTeX, to be quoted in a page or a paper."""

import re
from collections.abc import Iterator

from tabulate import tabulate

from sp_study.text_tables import wrapped_name
from sp_study.write.markup import latex, markdown
from sp_study.write.report_folder import ReportFolder
from sp_study.write.sections import Sections
from sp_study.write.tables import Table

# What a row's cells may have together, to fit the text of LaTeX's article class.
LETTERS_IN_A_ROW, NARROWEST = 75, 14


def write_summaries(sections: Sections, out: ReportFolder) -> None:
    times = [r.times._replace(title=f"Times: {r.times.title}") for r in sections.results]
    times = [*sections.side_by_side, *times]
    blocks = _markdown_blocks(sections, [*sections.gains_over_problems, *times])
    out.write("summary.md", "\n\n".join(blocks) + "\n")
    gains = [results.best_gains for results in sections.results if results.best_gains]
    preface = "% Needs \\usepackage{booktabs}. Each minipage stands alone, and fits in a table."
    out.write("summary.tex", "\n\n".join([preface, *map(_latex_table, gains + times)]) + "\n")


def _markdown_blocks(sections: Sections, tables: list[Table]) -> Iterator[str]:
    yield "# NAS SP results"
    for heading, sentences in (sections.answer | sections.caveats).items():
        yield f"## {markdown(heading)}"
        yield "\n".join(f"- {markdown(sentence)}" for sentence in sentences)
    for table in tables:
        rows = [list(map(markdown, row)) for row in table.rows]
        sides = ["right" if n in table.right_aligned else "left" for n in range(len(table.header))]
        yield f"## {markdown(table.title)}"
        yield tabulate(rows, table.header, "pipe", disable_numparse=True, colalign=sides)
        yield "\n".join(map(markdown, [*table.notes, *table.caveats]))


def _column_widths(table: Table) -> list[int]:
    """In letters. The widest column gives way, down to what an interval needs."""
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    while sum(widths) > LETTERS_IN_A_ROW and max(widths) > NARROWEST:
        widths[widths.index(max(widths))] -= 1
    return widths


def _latex_cell(text: str, width: int, side: str) -> str:
    if len(text) <= width:
        return latex(text)
    lines = (line for part in re.split("(?<=; range) ", text) for line in wrapped_name(part, width))
    return (
        rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}"
        + r"\\".join(map(latex, lines))
        + r"\end{tabular}"
    )


def _latex_table(table: Table) -> str:
    def row(cells: list[str]) -> str:
        return " & ".join(map(_latex_cell, cells, widths, sides)) + r" \\"

    widths = _column_widths(table)
    sides = "".join("r" if n in table.right_aligned else "l" for n in range(len(table.header)))
    lines = [
        r"\par\bigskip\noindent\begin{minipage}{\linewidth}",
        r"\footnotesize\raggedright\setlength{\tabcolsep}{3pt}",
        rf"\textbf{{{latex(table.title)}}}\par\smallskip",
        rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
        r"\toprule",
        row(table.header),
        r"\midrule",
        *map(row, table.rows),
        r"\bottomrule",
        r"\end{tabular}\par\smallskip",
        *map(latex, [*table.notes, *table.caveats]),
        r"\end{minipage}\par",
    ]
    return "\n".join(lines)
