"""The records as a report publishes them. The whole report is made from these."""

from pathlib import PurePosixPath

from sp_launch.public import Publisher
from sp_study.define.binaries import build_folder
from sp_study.records.finding import PROVENANCE_KEY, Entry
from sp_study.records.record import parse_record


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
