"""Tables and numbers for the terminal."""

import re
import textwrap
from math import floor, isnan, log10

from tabulate import tabulate

from sp_study.errors import printable


def format_table(header: list[str], rows: list[list[str]]) -> str:
    return printable(tabulate(rows, header, disable_numparse=True))


def significant(value: float, digits: int = 4) -> str:
    """A plain decimal, never in exponent form. An unknown value gives no text."""
    if isnan(value):
        return ""
    decimals = digits - 1 - floor(log10(abs(value))) if value else 0
    return f"{value:.{max(decimals, 0)}f}"


def listed(names: list[str], most: int = 5) -> str:
    *first, last = (
        names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    )
    return f"{', '.join(first)} and {last}" if first else last


def wrapped_name(name: str, width: int) -> list[str]:
    """Wraps a name into lines.

    It breaks after commas if it can, since a mix's name has no blanks.
    """
    lines = [""]
    for part in re.split("(?<=,)", name):
        lines[-1:] = [lines[-1] + part] if len(lines[-1] + part) <= width else [lines[-1], part]
    return [piece for line in lines for piece in textwrap.wrap(line.strip(), width)]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
