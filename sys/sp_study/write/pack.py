"""Writes a report's pack of public records, and saves whatever only the earlier pack holds."""

import shutil
from itertools import count
from pathlib import Path, PurePosixPath

from sp_launch.public import Publisher
from sp_study.define.binaries import build_folder
from sp_study.errors import StudyError, note
from sp_study.files import REPORT_LIST, parse_json, private_folder, write_text
from sp_study.records.finding import NAME_KEY, PROVENANCE_KEY, Entry, Found, lines_of, packed
from sp_study.records.record import parse_record
from sp_study.text_tables import counted
from sp_study.write.provenance import attach_to_records, find_provenance
from sp_study.write.public_recipe import public_recipe
from sp_study.write.report_folder import PACK, ReportFolder


def public_entry(entry: Entry, publisher: Publisher) -> Entry:
    content = publisher.publish(entry.content, _hides_hosts(entry))
    content = {key: value for key, value in content.items() if key != PROVENANCE_KEY}
    return Entry(entry.name, parse_record(content), content)


def _hides_hosts(entry: Entry) -> bool:
    """A machine's name stands for its hosts' names, unless the study is about those hosts."""
    record = entry.record
    if not record.study or record.study.machine in (None, record.machine.host):
        return False
    # The folder of a case of every_node ends with the node, after the name of any build.
    case = PurePosixPath(entry.name).parent
    build = str(build_folder(record.build_name)) if record.build_name else ""
    return not (case.parent.name == "runs" and f"{build}-on-" in case.name)


def write_pack(
    folder: ReportFolder,
    originals: Found,
    public: list[Entry],
    publisher: Publisher,
    with_sources: bool,
) -> None:
    pack = folder.path / PACK
    if pack.exists() and not folder.has(PACK):
        note(f"{pack} is your own file, and is left as it was")
        return
    lines = lines_of(pack) if pack.exists() else []
    earlier = {line: _entry(line) for line in lines}
    lacking = [entry for line in originals.lacking(lines) if (entry := earlier[line])]
    kept = [public_entry(entry, publisher) for entry in lacking]
    attach_to_records(find_provenance([], lacking, with_sources), kept)
    if kept and pack.resolve() not in originals.unread_packs:
        note(
            f"{pack} keeps {counted(len(kept), 'earlier record')} that this report does not "
            "show, since it may be their last copy"
        )
    recipes = [e.content[PROVENANCE_KEY] for e in public + kept if PROVENANCE_KEY in e.content]
    recipes += [None, *(public_recipe(files, with_sources=False) for files in recipes)]
    if not all(
        e and e.is_public and e.content.get(PROVENANCE_KEY) in recipes for e in earlier.values()
    ):
        _keep_apart(pack)
    folder.write(PACK, packed(public + kept))


def _entry(line: bytes) -> Entry | None:
    try:
        content = parse_json(line.decode("utf-8-sig", errors="replace"))
        return Entry(str(content.pop(NAME_KEY, PACK)), parse_record(content), content)
    except StudyError:
        return None


def _keep_apart(pack: Path) -> None:
    """The copy lies outside the report, since it may hold what is not to be published."""
    report = pack.parent.resolve()
    names = (report.with_name(f"{report.name}.private-{number}") for number in count(1))
    apart = private_folder(next(name for name in names if not name.exists()))
    write_text(apart / REPORT_LIST, f"{PACK}\n")  # so that no later report reads it unasked
    shutil.copy(pack, apart)
    note(f"the earlier {PACK} held more than this report publishes, and is kept in {apart}")
