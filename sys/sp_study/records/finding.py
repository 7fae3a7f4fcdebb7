"""Finding records in folders, packed files and archives, and packing them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sp_launch.public import PUBLIC_KEY, measured_part
from sp_study.errors import NoRecordError, StudyError
from sp_study.files import fingerprint, parse_json, read_json, read_text, written_by_report
from sp_study.records.archives import ARCHIVE_ENDINGS, json_files_in
from sp_study.records.record import MANIFEST, Record, parse_record
from sp_study.text_tables import counted

# Packing adds the first key to every record, and the second to one record of each study.
NAME_KEY = "packed_from"
PROVENANCE_KEY = "packed_provenance"
PACK_LIMIT_MIB = 256
# These may differ between two imports of one run.
ABOUT_THE_IMPORT = ("imported_from", "notes", "timers", "dt_rounding")


class Entry(NamedTuple):
    name: str
    record: Record
    content: dict[str, Any]
    # The pack, archive or folder that held it.
    holder: Path | None = None

    @property
    def is_public(self) -> bool:
        return bool(self.content.get(PUBLIC_KEY))


def _identity(content: dict[str, Any]) -> str:
    return fingerprint(content | dict.fromkeys([*ABOUT_THE_IMPORT, NAME_KEY, PROVENANCE_KEY]))


@dataclass
class Found:
    """The records that were found, and messages on what was skipped."""

    records: list[Entry] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    # Whether any of that was a record, or may have held some.
    has_damage: bool = False
    unread_packs: dict[Path, str] = field(default_factory=dict)
    _first_names: dict[str, str] = field(default_factory=dict)

    @property
    def passed_over(self) -> list[str]:
        return [*self.skipped, *self.unread_packs.values()]

    def skip(self, name: str, error: StudyError) -> None:
        self.skipped.append(f"{name}: {error}")
        self.has_damage |= not isinstance(error, NoRecordError)

    def add(self, name: str, content: dict[str, Any], holder: Path) -> str | None:
        """Adds the record and returns None or, if it is a copy, returns the name of the original.

        A copy is left out, since it would count as one more repetition.
        """
        record, identity = parse_record(content), _identity(content)
        entry = Entry(name, record, content, holder)
        # Two runs may have differed only in what their public forms leave out.
        identity += name if entry.is_public else ""
        if identity in self._first_names:
            return self._first_names[identity]
        self._first_names[identity] = name
        self.records.append(entry)
        return None

    def drop_public_copies(self) -> None:
        """Drops a record's public form if the record itself is here, or an earlier public form.

        Each report has its own labels, so the forms need not be equal.
        """
        kept = Counter(measured_part(e.content) for e in self.records if not e.is_public)
        seen: Counter[tuple[Path | None, str]] = Counter()
        unique = []
        for entry in self.records:
            if entry.is_public:
                measured = measured_part(entry.content)
                seen[entry.holder, measured] += 1
                if seen[entry.holder, measured] <= kept[measured]:
                    continue
                kept[measured] += 1
            unique.append(entry)
        self.records = unique

    def lacking(self, lines: list[bytes]) -> list[bytes]:
        """Returns the lines of a pack that match none of these records.

        A line matches by its content, or by its name and times, since a record may have been
        relabelled.
        """
        runs = {(entry.name, str(entry.content["seconds"])) for entry in self.records}
        measured = {measured_part(entry.content) for entry in self.records}

        def is_here(line: bytes) -> bool:
            try:
                content = parse_json(line.decode("utf-8-sig", errors="replace"))
            except StudyError:
                return False
            run = str(content.get(NAME_KEY)), str(content.get("seconds"))
            is_copy = bool(content.get(PUBLIC_KEY)) and measured_part(content) in measured
            return run in runs or is_copy or _identity(content) in self._first_names

        return [line for line in lines if not is_here(line)]


def lines_of(pack: Path) -> list[bytes]:
    return [line for line in pack.read_bytes().splitlines() if line.strip()]


def find_records(places: list[Path]) -> Found:
    found = Found()
    for path, name in files_under(places, "*.json").items():
        try:
            if path.name != MANIFEST and (
                original := found.add(name, read_json(path), path.parent)
            ):
                raise NoRecordError(f"a copy of {original}")
        except StudyError as error:
            found.skip(name, error)
    named, of_reports = [place.resolve() for place in places], {}
    for path, name in files_under(places, "*.jsonl").items():
        if path in named or path.name not in written_by_report(path.parent):
            _unpack(path, name, found)
        else:
            of_reports[path] = name
    # A report's own pack may hold records that the user has deleted since. So it is read only from
    # a folder that was named, and that has no files of records.
    for path, name in of_reports.items():
        if path.parent in named and not files_under([path.parent], "*.json"):
            _unpack(path, name, found)
        elif lacking := len(found.lacking(lines_of(path))):
            found.unread_packs[path] = (
                f"{name} has {counted(lacking, 'record')} that no usable file here has. To include "
                "what it holds, name that file in the command."
            )
    # For the same reason, an archive that lies beside its measurement's steps is left alone.
    for path, name in files_under(places, "measurement*.tar.gz").items():
        if path not in named and not (path.parent / "steps").is_dir():
            _read_archive(path, name, found)
    for path in filter(Path.is_file, named):
        if path.name.endswith(ARCHIVE_ENDINGS):
            _read_archive(path, path.name, found)
        elif path.suffix not in (".json", ".jsonl"):
            found.skip(path.name, StudyError("its name must end in .json or .jsonl, or .tar.gz"))
    found.drop_public_copies()
    return found


def _read_archive(path: Path, name: str, found: Found) -> None:
    try:
        for member, text in json_files_in(path):
            try:
                if Path(member).name != MANIFEST:
                    found.add(member, parse_json(text), path)
            except StudyError as error:
                found.skip(f"{name}, {member}", error)
    except StudyError as error:
        found.skip(name, error)


def _unpack(path: Path, name: str, found: Found) -> None:
    """A pack holds copies, so a record that is already known is skipped without a message."""
    try:
        lines = read_text(path, PACK_LIMIT_MIB).split("\n")
    except StudyError as error:
        found.skip(name, error)
        return
    faults = defaultdict(list)
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                content = parse_json(line)
                found.add(str(content.pop(NAME_KEY, f"{name}:{number}")), content, path)
        except StudyError as error:
            faults[str(error)].append(number)
    for fault, (first, *others) in faults.items():
        more = f" and {len(others)} more" if others else ""
        found.skip(f"{name}, line {first}{more}", StudyError(fault))


def packed(entries: Iterable[Entry]) -> str:
    return "".join(
        json.dumps(entry.content | {NAME_KEY: entry.name}, separators=(",", ":")) + "\n"
        for entry in entries
    )


def files_under(places: Iterable[Path], pattern: str) -> dict[Path, str]:
    """Maps each matching file to a name that starts at the place in which it was found.

    The name can be published, since it reveals none of the folders above.
    """
    files: dict[Path, str] = {}
    for place in (place.resolve() for place in places):
        if not place.exists():
            raise StudyError(f"{place}: no such file or folder")
        if place.is_file() and place.match(pattern):
            files.setdefault(place, place.name)
        for path in sorted(place.rglob(pattern)):
            if not any(part.startswith(".") for part in path.relative_to(place).parts):
                files.setdefault(path, str(path.relative_to(place.parent)))
    return files
