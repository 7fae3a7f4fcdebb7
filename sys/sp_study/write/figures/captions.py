"""Short captions, and the caveats that a report says once for all its figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

from sp_study.analyse.samples import Sample, grouped
from sp_study.errors import printable
from sp_study.write.figures.sheet import Sheet, platform_note
from sp_study.write.markup import latex
from sp_study.write.tables import caveat_sentences

HEADING = "Notes on the figures"


def panel_letter(number: int) -> str:
    rounds, place = divmod(number, len(ascii_lowercase))
    return ascii_lowercase[place] * (rounds + 1)


@dataclass(frozen=True)
class Captions:
    sheets: list[Sheet]

    @cached_property
    def _samples(self) -> list[Sample]:
        return list(dict.fromkeys(sample for sheet in self.sheets for sample in sheet.samples))

    @cached_property
    def _is_one_platform(self) -> bool:
        return len({sample.experiment.platform for sample in self._samples}) == 1

    @property
    def caveats(self) -> list[str]:
        platform = [platform_note(self._samples)] if self._is_one_platform else []
        notes = dict.fromkeys(note for sheet in self.sheets for note in sheet.words.caveats)
        return [*platform, *caveat_sentences(self._samples), *notes]

    def of(self, panels: list[Sheet]) -> str:
        """Returns the panels' joint caption.

        A note that applies to only some gives their letters.
        """
        said = [
            (panel_letter(n), text) for n, sheet in enumerate(panels) for text in self._said(sheet)
        ]
        sentences = []
        notes = grouped(said, lambda pair: pair[1])
        for text, same in sorted(notes.items(), key=lambda note: len(note[1]) < len(panels)):
            letters = ", ".join(letter for letter, _ in same)
            sentences.append(text if len(same) == len(panels) else f"({letters}) {text}")
        return " ".join(sentences)

    def _said(self, sheet: Sheet) -> list[str]:
        platform = [] if self._is_one_platform else [platform_note(sheet.samples)]
        return [sheet.words.explanation, *platform, *sheet.words.own_notes]

    def _by_file(self, files: list[str]) -> Iterator[tuple[str, str]]:
        for file, sheet in zip(files, self.sheets, strict=True):
            yield file, f"{sheet.title}. {self.of([sheet])}"

    def as_text(self, files: list[str]) -> str:
        entries = [
            *self._by_file(files),
            *([(HEADING, " ".join(self.caveats))] if self.caveats else []),
        ]
        return "\n".join(f"{name}\n{printable(text)}\n" for name, text in entries)

    def as_latex(self, files: list[str]) -> str:
        floats = [
            f"\\begin{{figure}}\n\\centering\n\\includegraphics{{{file}}}\n"
            f"\\caption{{{latex(caption)}}}\n\\end{{figure}}\n"
            for file, caption in self._by_file(files)
        ]
        notes = f"{{\\raggedright\\textbf{{{HEADING}.}} {latex(' '.join(self.caveats))}\\par}}\n"
        return "\n".join([*floats, *([notes] if self.caveats else [])])
