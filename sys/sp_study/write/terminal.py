"""A report as plain text: whole, or only what fits one screen."""

import os
import textwrap
from collections.abc import Iterable

from sp_study.text_tables import counted, format_table
from sp_study.write.answer import Answer
from sp_study.write.sections import WARNINGS, WRONG_RESULTS, Sections
from sp_study.write.tables import GAIN_LEGEND, Table

COLUMNS = 100
# The lines that follow the text: a blank one, the page's path, advice and the shell's prompt.
LINES_AFTER = 4
FEWEST_ROWS, MOST_LISTED = 1, 2


def whole_text(sections: Sections) -> str:
    blocks = [_list(WRONG_RESULTS, sections.wrong, COLUMNS)] if sections.wrong else []
    blocks += [_answer(answer, COLUMNS) for answer in sections.answers]
    tables = [t for own in sections.results for t in (own.times, own.gains, own.transposes) if t]
    for table in [*sections.side_by_side, *tables, *sections.scaling, *sections.energy]:
        table = table.with_marks_in_a_column()
        blocks.append([table.title, format_table(table.header, table.rows), *table.notes])
    notes = [f"{mark}: {meaning}" for mark, meaning in sections.legend.items()]
    if sections.gains_over_problems:
        notes.append(f"Break-even: {GAIN_LEGEND}")
    for heading, lines in {"Notes": notes, **sections.caveats}.items():
        if lines:
            blocks.append([f"{heading}:", *(f"  {line}" for line in lines)])
    return _joined(blocks)


def gate_line(passed: bool, is_whole: bool) -> str:
    """The last line of `hosts` and `compare`."""
    if passed:
        return "Passed."
    return "Not passed." if is_whole else "Not passed: runs are missing or damaged."


def one_screen(sections: Sections, screen: os.terminal_size) -> str:
    """Returns as much of the answers as fits on the screen beside the warnings.

    The warnings come last, so that they do not scroll out of sight.
    """
    width = max(min(screen.columns, COLUMNS), 40)
    warnings = _warnings(sections, width)
    room = screen.lines - LINES_AFTER - (len(warnings) + 1 if warnings else 0)
    answers = sections.answers
    for shown in range(len(answers), 0, -1):
        blocks = [_answer(answer, width) for answer in answers[:shown]]
        if shown < len(answers):
            blocks[-1].append("The page has the answers for other machines or counts of workers.")
        excess = sum(map(len, blocks)) + len(blocks) - 1 - room
        if excess <= 0:
            break
    else:
        whole = _answer(answers[0], width)
        shorter = [_answer(_without_rows(answers[0], n), width) for n in range(len(whole))]
        fitting = (lines for lines in shorter if len(whole) - len(lines) >= excess)
        blocks[0][: len(whole)] = next(fitting, shorter[-1])
    return _joined([*blocks, warnings])


def _warnings(sections: Sections, width: int) -> list[str]:
    lists = {
        heading: lines if heading == WARNINGS else _shortened(lines)
        for heading, lines in sections.caveats.items()
    }
    lists |= {"Baseline": _shortened(sections.fallbacks), WRONG_RESULTS: sections.wrong}
    return [line for name, lines in lists.items() if lines for line in _list(name, lines, width)]


def _shortened(lines: list[str]) -> list[str]:
    if len(lines) <= MOST_LISTED + 1:
        return lines
    return [*lines[:MOST_LISTED], f"The page lists {len(lines) - MOST_LISTED} more."]


def _without_rows(answer: Answer, count: int) -> Answer:
    """Drops the advice and the smallest grids' rows. The sentences still cover every grid."""
    table = answer.table
    count = min(count, len(table.rows) - FEWEST_ROWS) if table else 0
    if not table or count < 1:
        return answer
    note = f"The page has {counted(count, 'more row')}."
    return answer._replace(
        table=table._replace(rows=table.rows[count:], notes=[note, *table.without_advice().notes])
    )


def _answer(answer: Answer, width: int) -> list[str]:
    lines = _list(answer.heading, answer.sentences, width)
    return lines + _small_table(answer.table, width) if answer.table else lines


def _small_table(table: Table, width: int) -> list[str]:
    notes = (line for note in table.notes for line in _wrapped(note, width, ""))
    lines = format_table(table.header, table.rows).splitlines()
    if max(map(len, lines)) > width:  # each cell's case then goes below its figure
        rows = [[cell.replace("% ", "%\n") for cell in row] for row in table.rows]
        lines = format_table(table.header, rows).splitlines()
    return ["", *lines, *notes]


def _list(heading: str, sentences: list[str], width: int) -> list[str]:
    lines = (line for sentence in sentences for line in _wrapped(sentence, width, "  "))
    return [*_wrapped(f"{heading}:", width, ""), *lines]


def _wrapped(text: str, width: int, indent: str) -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=indent, subsequent_indent=indent + "  ", break_on_hyphens=False
    )


def _joined(blocks: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)
