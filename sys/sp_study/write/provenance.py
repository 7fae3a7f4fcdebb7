"""What a report gives its reader for repeating the studies in it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from sp_study.records.finding import PROVENANCE_KEY, Entry, files_under
from sp_study.run.provenance import CAVEAT, FOLDER, SCRIPT, Files
from sp_study.write.public_recipe import EDITS, public_recipe
from sp_study.write.report_folder import REPEAT, ReportFolder

# Names are checked against these, since a pack may come from anyone and its names become paths.
NAME = re.compile("[0-9a-f]{8}")
FILE_NAME = re.compile(r"[^/\x00-\x1f\x85\u2028\u2029]{1,200}\.(toml|sh|txt|diff|xml)")


@dataclass(frozen=True)
class Provenance:
    """The origin of the records that came from one study file, command and set of binaries."""

    name: str
    files: Files
    entries: list[Entry]

    @property
    def folder(self) -> str:
        return f"{REPEAT}/{self.name}"

    @property
    def study(self) -> str:
        return str(self.entries[0].content["study"]["name"])

    @property
    def began(self) -> str:
        return min(entry.record.date or "" for entry in self.entries)

    @property
    def caveats(self) -> list[str]:
        lines = self.files[SCRIPT].splitlines()
        return [line.removeprefix(CAVEAT) for line in lines if line.startswith(CAVEAT)]

    @property
    def readable_files(self) -> Files:
        return {
            name: text.encode(errors="surrogateescape").decode(errors="replace")
            for name, text in self.files.items()
        }


def find_provenance(
    places: list[Path], records: list[Entry], with_sources: bool
) -> list[Provenance]:
    """Reads each provenance from its study's folder, or else from a pack. The oldest is first."""
    folders = {
        path.parent.name: path.parent for path in files_under(places, f"{FOLDER}/*/{SCRIPT}")
    }
    made_by: dict[str, list[Entry]] = defaultdict(list)
    for entry in records:
        if (stamp := entry.record.study) and NAME.fullmatch(stamp.provenance or ""):
            made_by[str(stamp.provenance)].append(entry)
    provenances = []
    for name, entries in made_by.items():
        copies = [entry.content.get(PROVENANCE_KEY) for entry in entries]
        if name in folders:
            copies.insert(0, _files_in(folders[name]))
        if files := next(filter(_is_usable, copies), None):
            provenances.append(Provenance(name, public_recipe(files, with_sources), entries))
    return sorted(provenances, key=lambda provenance: provenance.began)


def write_provenance(provenances: list[Provenance], folder: ReportFolder) -> None:
    for provenance in provenances:
        for name, text in provenance.files.items():
            folder.write(f"{provenance.folder}/{name}", text.encode(errors="surrogateescape"))


def attach_to_records(provenances: list[Provenance], records: list[Entry]) -> None:
    """Adds each provenance's files to its first record, so that the pack is self-contained."""
    left = {provenance.name: provenance.files for provenance in provenances}
    for entry in records:
        if (stamp := entry.record.study) and stamp.provenance in left:
            entry.content[PROVENANCE_KEY] = left.pop(stamp.provenance)


def edits_in(provenances: list[Provenance], records: list[Entry]) -> dict[str, list[str]]:
    """Returns a warning, by its heading, for each commit that was built with uncommitted edits."""
    edited = {own.name for own in provenances if any(c.startswith(EDITS) for c in own.caveats)}
    commits = {
        commit.removesuffix("-dirty")
        for record in (entry.record for entry in records)
        if (commit := str(record.build.get("commit"))).endswith("-dirty")
        or (record.study and record.study.provenance in edited)
    }
    lines = [f"The build of commit {commit} had uncommitted edits." for commit in sorted(commits)]
    return {"Edited source": lines} if lines else {}


def _files_in(folder: Path) -> Files:
    return {
        path.name: path.read_bytes().decode(errors="surrogateescape")
        for path in sorted(folder.iterdir())
        if FILE_NAME.fullmatch(path.name) and path.is_file() and not path.is_symlink()
    }


def _is_usable(files: object) -> TypeGuard[Files]:
    if not isinstance(files, dict) or SCRIPT not in files:
        return False
    try:
        for name, text in files.items():
            name.encode()
            text.encode(errors="surrogateescape")
    except (AttributeError, UnicodeError):
        return False
    return all(map(FILE_NAME.fullmatch, files))
