"""The one error that users see, and the wording of its messages."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails


class StudyError(Exception):
    """Bad input or an unusable set-up; the message is complete without a traceback."""


class NewerFormatError(StudyError):
    pass


class NoRecordError(StudyError):
    """The file is whole, but is not a run's record."""


@contextmanager
def blaming(prefix: str) -> Iterator[None]:
    """Puts the prefix before the message of any StudyError."""
    try:
        yield
    except StudyError as error:
        raise StudyError(f"{prefix}{error}") from error


def refuse_newer(key: str, given: object, known: int) -> None:
    if isinstance(given, int) and given > known:
        raise NewerFormatError(
            f"{key} {given} is newer than this sp-study reads ({known}); upgrade sp-study"
        )


def unknown(kind: str, given: object, valid: Iterable[str]) -> str:
    names = list(valid)
    return f"unknown {kind} {given!r}; choose from {', '.join(names)}{did_you_mean(given, names)}"


def did_you_mean(given: object, valid: Iterable[str]) -> str:
    """Returns "; did you mean X?" for the nearest valid name, or "" if none is near.

    The match ignores case, and the quotes and dashes around a valid name.
    """
    names = {name.strip("'-").lower(): name for name in valid}
    nearest = get_close_matches(str(given).strip("-").lower(), names, n=1)
    return f"; did you mean {names[nearest[0]]}?" if nearest else ""


def printable(text: str) -> str:
    """Keep escape sequences in other people's files from acting on the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def note(message: str) -> None:
    print(f"sp-study: {printable(message)}", file=sys.stderr)


def in_matrix(index: int, count: int) -> str:
    """Returns the prefix that says which matrix a message is about, if the study has several."""
    return f"[[matrix]] {index + 1} of {count}: " if count > 1 else ""


def explain(error: ValidationError, matrices: int = 1) -> str:
    return "; ".join(_explain_one(detail, matrices) for detail in error.errors()[:5])


def _explain_one(detail: ErrorDetails, matrices: int) -> str:
    path, which = detail["loc"], ""
    if matrices > 1 and len(path) > 1 and path[0] == "matrix":
        path, which = path[2:], in_matrix(int(path[1]), matrices)
    place = ".".join(part for part in path if isinstance(part, str))
    if detail["type"] == "value_error":
        reason = str(detail["ctx"]["error"])
    elif detail["type"] == "missing":
        reason = "missing"
    else:
        reason = f"{detail['msg'].replace('Input ', '', 1)}, not {detail['input']!r:.60}"
    return which + (f"{place}: {reason}" if place else reason)
