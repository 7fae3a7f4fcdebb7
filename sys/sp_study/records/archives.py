"""Reading the archive that `make measure` leaves. Nothing in it is written to the disk."""

import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from sp_study.errors import StudyError
from sp_study.files import MEBIBYTE

ARCHIVE_ENDINGS = (".tar.gz", ".tgz", ".tar")
UNPACKED_LIMIT_MIB = 2048
JSON_LIMIT_MIB = 256


def json_files_in(archive: Path) -> Iterator[tuple[str, str]]:
    """Yields the name and text of each JSON file, up to any damage in the archive."""
    json_bytes = 0
    try:
        with tarfile.open(archive) as members:
            for member in members:
                is_json = member.isfile() and _is_visible_json(PurePosixPath(member.name))
                json_bytes += member.size if is_json else 0
                _refuse_over(UNPACKED_LIMIT_MIB, member.offset_data + member.size, "when unpacked")
                _refuse_over(JSON_LIMIT_MIB, json_bytes, "of records")
                if is_json and (file := members.extractfile(member)):
                    yield member.name, file.read().decode("utf-8-sig", errors="replace")
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        cause = getattr(error, "strerror", None) or "damaged, cut short, or no tar archive"
        raise StudyError(cause) from error


def _is_visible_json(name: PurePosixPath) -> bool:
    """Hidden files are skipped, since macOS's tar adds a "._" file of metadata for each file."""
    return name.suffix == ".json" and not name.name.startswith(".")


def _refuse_over(limit_mib: int, size: int, what: str) -> None:
    if size > limit_mib * MEBIBYTE:
        raise StudyError(f"larger than the limit of {limit_mib} MiB {what}")
