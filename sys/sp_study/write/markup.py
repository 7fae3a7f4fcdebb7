"""Escapes text for Markdown and for LaTeX."""

import re
import unicodedata

from sp_study.errors import printable

LATEX = {character: f"\\{character}" for character in "_%&#${}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row these would be read as part of the \\ or the rule before it.
    "[": "{[}",
    "*": "{*}",
}
# Grave, acute, circumflex, tilde, diaeresis, ring, caron and cedilla, which every LaTeX font has.
ACCENTED_LETTER = re.compile("[A-Za-z][\u0300-\u0303\u0308\u030a\u030c\u0327]")
OTHER_LETTERS = "ßøØłŁæÆ\N{MULTIPLICATION SIGN}\N{SUPERSCRIPT THREE}"
NEGATIVE = re.compile(r"(?<!\S)-(?=\d)")


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", printable(text).replace("\n", " "))


def latex(text: str) -> str:
    escaped = "".join(map(_latex_character, printable(text).replace("\n", " ")))
    return NEGATIVE.sub("$-$", re.sub("-(?=-)", "-{}", escaped))


def _latex_character(character: str) -> str:
    """Escapes a character. One that pdflatex lacks would be an error, so it becomes (U+XXXX)."""
    decomposed = unicodedata.normalize("NFD", character)
    accented = character < "\u0180" and ACCENTED_LETTER.fullmatch(decomposed)
    if character.isascii() or accented or character in OTHER_LETTERS:
        return LATEX.get(character, character)
    return f"(U+{ord(character):04X})"
