"""Tables in LaTeX, with booktabs alone, that fit one column of a two-column article."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from textwrap import wrap

from matplotlib.font_manager import findfont, get_font

from sp_study.analyse.samples import grouped
from sp_study.text_tables import wrapped_name
from sp_study.write.markup import latex
from sp_study.write.tables import INTERVAL, Table

# In points: a column of the article class on A4 paper, less a margin for kerning and other fonts.
COLUMN, GAP = 219, 4
# The most letters in a row of a one-column article, and the fewest that a column is wrapped to.
LETTERS_IN_A_ROW, NARROWEST = 75, 14
# Computer Modern at 8 points is as wide as its 10-point design, which matplotlib has, at this size.
FONT_SIZE = 8.5
# In points: a character that is escaped or has an accent, and one that is spelt as (U+XXXX).
CAPITAL, SPELLED_BY_NUMBER = 7.1, 42
# A word with more letters than this may be broken: the first in a cell, the second in a note.
LONGEST_WORD, LONGEST_IN_PROSE = 9, 20
# The lines that fit in a column below a caption, and the letters that fit in a line.
MOST_LINES, LETTERS_IN_A_LINE = 44, 48
STYLE = rf"\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{GAP / 2}pt}}"
SHORT_HEADINGS = {"direction": ""}
NAMING = ("machine", "problem", "case")
NUMBER = re.compile(r"[-+\d.x%]+")
PERCENT_AFTER_WORD = re.compile(r"(?<=[a-z]) (?=[-+][\d.]+%( |$))")

# The lines of each cell of each row, the header first.
Grid = list[list[list[str]]]


def in_text(table: Table) -> str:
    """Returns the table as minipages.

    LaTeX takes the wide form if it fits, or else the narrow one.
    """
    return "\n".join(
        line
        for part in _parts(table)
        for line in [
            r"\par\bigskip\noindent\begin{minipage}{\linewidth}",
            rf"{STYLE}\raggedright",
            rf"\textbf{{{_prose(part.title)}}}\par\smallskip",
            rf"\sbox0{{{_wide_tabular(part)}}}",
            r"\ifdim\wd0>\linewidth",
            _narrow_tabular(part),
            r"\else\usebox0\fi\par\smallskip",
            *map(_prose, [*part.notes, *part.caveats]),
            r"\end{minipage}\par",
        ]
    )


def as_floats(table: Table, label: str) -> str:
    return "\n".join(
        line
        for number, part in enumerate(_parts(table), start=1)
        for line in [
            r"\begin{table}",
            rf"\caption{{\raggedright {_prose(part.title)}}}",
            rf"\label{{{label}{f'-part-{number}' if number > 1 else ''}}}",
            rf"\smallskip{STYLE}\centering",
            _narrow_tabular(part),
            r"\par\smallskip\raggedright",
            *map(_prose, [*part.notes, *part.caveats]),
            r"\end{table}",
        ]
    )


def _prose(text: str) -> str:
    return " ".join(
        r"\allowbreak{}".join(map(latex, wrap(word, LONGEST_IN_PROSE, break_on_hyphens=False)))
        for word in text.split()
    )


def _parts(table: Table) -> Iterator[Table]:
    """Splits a long table into parts that each fit a column. The notes go under the last part."""
    alike = grouped(table.rows, lambda row: _name(table, row)).values()
    rows = [row for same in alike for row in same]
    _, grid, names = _narrowed(table._replace(rows=rows))
    heights = [max(map(len, row)) + len(name) for row, name in zip(grid[1:], names, strict=True)]
    most = MOST_LINES - len(" ".join(table.caveats)) // LETTERS_IN_A_LINE
    ends, lines = [len(rows)], len(" ".join(table.notes)) // LETTERS_IN_A_LINE
    for index in reversed(range(len(rows))):
        if lines + heights[index] > most and index + 1 < ends[0]:
            ends.insert(0, index + 1)
            lines = 0
        lines += heights[index]
    for start, end in pairwise([0, *ends]):
        title = table.title + (" (continued)" if start else "")
        notes = table.notes if end == len(rows) else []
        yield table._replace(title=title, rows=rows[start:end], notes=notes)


def _name(table: Table, row: list[str]) -> str:
    return ": ".join(c for heading, c in zip(table.header, row, strict=True) if heading in NAMING)


def _wide_tabular(table: Table) -> str:
    rows = [table.header, *table.rows]
    letters = [max(map(len, column)) for column in zip(*rows, strict=True)]
    while sum(letters) > LETTERS_IN_A_ROW and max(letters) > NARROWEST:
        letters[letters.index(max(letters))] -= 1
    grid = [list(map(_lines, row, letters)) for row in rows]
    columns, body = _tabular(table, grid, [[]] * len(table.rows))
    return f"\\begin{{tabular}}{{@{{}}{columns}@{{}}}}\n{body}\n\\end{{tabular}}"


def _narrow_tabular(table: Table) -> str:
    columns, body = _tabular(*_narrowed(table))
    spread = rf"@{{\extracolsep{{\fill}}}}{columns}@{{}}"
    return f"\\begin{{tabular*}}{{\\linewidth}}{{{spread}}}\n{body}\n\\end{{tabular*}}"


def _narrowed(table: Table) -> tuple[Table, Grid, list[list[str]]]:
    """Returns the narrow form of a table, its wrapped cells, and the name to put above each row.

    The names get lines of their own, since the numbers need the whole width.
    """
    table = _stacked(table)
    count = sum(heading in NAMING for heading in table.header)
    names = [_name(table, row) for row in table.rows]
    above = [
        _fitted([[name]])[0][0] if name != last else [] for last, name in pairwise(["", *names])
    ]
    rows = [[PERCENT_AFTER_WORD.sub("\n", cell) for cell in row] for row in table.rows]
    grid = _fitted([row[count:] for row in [table.header, *rows]])
    return table._replace(header=table.header[count:]), grid, above


def _stacked(table: Table) -> Table:
    """Moves each interval into the cell of its value, as a second line."""
    header = [SHORT_HEADINGS.get(heading, heading) for heading in table.header]
    kept = [n for n, heading in enumerate(header) if heading != INTERVAL]

    def stack(row: list[str]) -> list[str]:
        spans = zip(kept, [*kept[1:], len(row)], strict=True)
        return ["\n".join(filter(None, row[start:end])) for start, end in spans]

    return table._replace(header=stack(header), rows=list(map(stack, table.rows)))


def _fitted(rows: list[list[str]]) -> Grid:
    """Wraps columns until the table fits: words before intervals, and the widest column first. A
    number is never broken."""
    columns = list(zip(*rows, strict=True))
    letters = [max(len(line) for cell in column for line in cell.split("\n")) for column in columns]
    fewest = [max(map(_unbreakable, " ".join(column).split()), default=1) for column in columns]
    has_intervals = [any(" to " in cell for cell in column) for column in columns]
    while True:
        grid = [list(map(_lines, row, letters)) for row in rows]
        yielding = [n for n, count in enumerate(letters) if count > fewest[n]]
        if _width(grid) <= COLUMN or not yielding:
            return grid
        letters[max(yielding, key=lambda n: (not has_intervals[n], letters[n]))] -= 1


def _unbreakable(word: str) -> int:
    return len(word) if NUMBER.fullmatch(word) else min(len(word), LONGEST_WORD)


def _lines(cell: str, letters: int) -> list[str]:
    parts = cell.split("\n") if len(cell) <= letters else re.split("\n|(?<=; range) ", cell)
    return [piece for part in parts for piece in wrapped_name(part, letters)] or [""]


def _width(grid: Grid) -> float:
    columns = list(zip(*grid, strict=True))
    widths = (max(sum(map(_points, line)) for cell in own for line in cell) for own in columns)
    return sum(widths) + GAP * (len(columns) - 1)


@cache
def _points(character: str) -> float:
    if not character.isascii() or latex(character) != character:
        return SPELLED_BY_NUMBER if "U+" in latex(character) else CAPITAL
    font = get_font(findfont("cmr10"))
    font.set_size(FONT_SIZE, 72)
    # In a number it is a minus sign, which is as wide as a plus.
    return font.load_char(ord(character.replace("-", "+"))).linearHoriAdvance / 65536


def _tabular(table: Table, grid: Grid, names: list[list[str]]) -> tuple[str, str]:
    """Returns the column specification and the body of a tabular."""
    sides = "".join("r" if is_number else "l" for is_number in table.holds_numbers)
    header, *rows = (" & ".join(map(_cell, row, sides)) + r" \\" for row in grid)
    span = rf"\multicolumn{{{len(sides)}}}{{@{{}}l@{{}}}}"
    rows = [
        rf"{span}{{\slshape {_cell(name, 'l')}}} \\ {row}" if name else row
        for name, row in zip(names, rows, strict=True)
    ]
    is_tall = any(len(cell) > 1 for row in grid[1:] for cell in row)
    body = ("\n\\addlinespace[2pt]\n" if is_tall else "\n").join(rows)
    return sides, "\n".join([r"\toprule", header, r"\midrule", body, r"\bottomrule"])


def _cell(lines: list[str], side: str) -> str:
    text = r"\\".join(map(latex, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
