"""The answer and its tables as Markdown and as LaTeX, to be quoted in a page or a paper."""

import re
from collections.abc import Iterator

from tabulate import tabulate

from sp_study.files import numbered
from sp_study.write.latex_tables import as_floats, in_text
from sp_study.write.markup import markdown
from sp_study.write.report_folder import ReportFolder
from sp_study.write.sections import WRONG_RESULTS, Sections
from sp_study.write.tables import Table

NEEDS = r"% Needs \usepackage{booktabs}."
LONGEST_NAME = 80


def write_summaries(sections: Sections, out: ReportFolder, paper: bool) -> list[str]:
    """Returns the names of the files that hold one table each."""
    times = [r.times._replace(title=f"Times: {r.times.title}") for r in sections.results]
    measured = [
        *sections.strategies_over_problems,
        *sections.side_by_side,
        *times,
        *sections.scaling,
        *sections.energy,
    ]
    blocks = _markdown_blocks(sections, [*sections.gains_over_problems, *measured])
    out.write("summary.md", "\n\n".join(blocks) + "\n")
    verdicts = [answer.table for answer in sections.answers if answer.table]
    gains = [results.best_gains for results in sections.results if results.best_gains]
    tables = [table.without_advice() for table in [*verdicts, *gains, *measured]]
    preface = f"{NEEDS} Each minipage stands alone, and fits in a table."
    out.write("summary.tex", "\n\n".join([preface, *map(in_text, tables)]) + "\n")
    named = _named(tables) if paper else {}
    for name, table in named.items():
        out.write(f"table-{name}.tex", f"{NEEDS}\n{as_floats(table, f'tab:{name}')}\n")
    return [f"table-{name}.tex" for name in named]


def _named(tables: list[Table]) -> dict[str, Table]:
    """Names each table after its title, without the machine. Repeated names get a number."""
    named: dict[str, Table] = {}
    for table in tables:
        words = re.findall("[a-z0-9]+", table.title.partition(";")[0].lower())
        names = numbered("-".join(words)[:LONGEST_NAME])
        named[next(name for name in names if name not in named)] = table
    return named


def _markdown_blocks(sections: Sections, tables: list[Table]) -> Iterator[str]:
    yield "# NAS SP results"
    if sections.wrong:
        yield from _markdown_list(WRONG_RESULTS, sections.wrong)
    for answer in sections.answers:
        yield f"## {markdown(answer.heading)}"
        yield "\n".join(map(markdown, answer.sentences))
        if answer.table:
            yield from _markdown_table(answer.table)
    for heading, lines in sections.caveats.items():
        yield from _markdown_list(heading, lines)
    for table in tables:
        yield f"## {markdown(table.title)}"
        yield from _markdown_table(table)


def _markdown_list(heading: str, lines: list[str]) -> Iterator[str]:
    yield f"## {markdown(heading)}"
    yield "\n".join(f"- {markdown(line)}" for line in lines)


def _markdown_table(table: Table) -> Iterator[str]:
    rows = [list(map(markdown, row)) for row in table.rows]
    sides = ["right" if is_number else "left" for is_number in table.holds_numbers]
    yield tabulate(rows, table.header, "pipe", disable_numparse=True, colalign=sides)
    yield "\n".join(map(markdown, [*table.notes, *table.caveats]))
