"""The one error that users see, and the wording of its messages."""

import sys
from collections.abc import Iterable

from pydantic import ValidationError
from pydantic_core import ErrorDetails


class StudyError(Exception):
    """Bad input or an unusable set-up; the message is complete without a traceback."""


def unknown(kind: str, given: object, valid: Iterable[str]) -> str:
    return f"unknown {kind} {given!r}; choose from {', '.join(valid)}"


def printable(text: str) -> str:
    """Keep escape sequences in other people's files from acting on the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def note(message: str) -> None:
    print(f"sp-study: {printable(message)}", file=sys.stderr)


def explain(error: ValidationError) -> str:
    return "; ".join(_explain_one(detail) for detail in error.errors()[:5])


def _explain_one(detail: ErrorDetails) -> str:
    place = ".".join(part for part in detail["loc"] if isinstance(part, str))
    if detail["type"] == "value_error":
        reason = str(detail["ctx"]["error"])
    elif detail["type"] == "missing":
        reason = "missing"
    else:
        reason = f"{detail['msg'].replace('Input ', '', 1)}, not {detail['input']!r:.60}"
    return f"{place}: {reason}" if place else reason
