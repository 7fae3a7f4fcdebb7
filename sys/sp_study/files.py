"""Reading, writing and naming files."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

from sp_launch.files import write_bytes
from sp_study.errors import StudyError

MEBIBYTE = 1 << 20
REPORT_LIST = ".written-by-sp-study"


def read_text(path: Path, limit_mib: int, errors: str = "strict") -> str:
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as stream:
            text = stream.read(limit_mib * MEBIBYTE + 1)
    except OSError as error:
        raise StudyError(str(error.strerror)) from error
    except UnicodeDecodeError as error:
        raise StudyError("not UTF-8 text; save it as UTF-8") from error
    if len(text) > limit_mib * MEBIBYTE:
        raise StudyError(f"larger than the limit of {limit_mib} MiB")
    return text


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(read_text(path, limit_mib=64))


def parse_json(text: str) -> dict[str, Any]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise StudyError(f"damaged JSON ({error})") from error
    if not isinstance(content, dict):
        raise StudyError("not a JSON object")
    return content


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="surrogateescape"))


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")


def numbered(name: str) -> Iterator[str]:
    """Yields the name, and then name-2, name-3 and so on."""
    return chain([name], (f"{name}-{number}" for number in count(2)))


def move_to_free_name(file: Path, names: Iterator[Path]) -> Path:
    """Never replaces a file, even one that another host writes at the same moment."""
    while True:
        name = next(names)
        try:
            name.hardlink_to(file)
        except FileExistsError:
            continue
        except OSError:  # the file system has no hard links
            if name.exists():
                continue
            return file.replace(name)
        file.unlink()
        return name


def private_folder(path: Path) -> Path:
    """Make a folder that git ignores, because its content is of use on this machine only."""
    if not path.is_dir():
        write_text(path / ".gitignore", "*\n")
    return path


def written_by_report(folder: Path) -> list[str]:
    """What the last report wrote into the folder, relative to it."""
    path = folder / REPORT_LIST
    return read_text(path, limit_mib=64, errors="replace").splitlines() if path.exists() else []


def slug(text: str) -> str:
    """A name that is safe for a file or a batch job."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:60]


def fingerprint(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def discard_output() -> None:
    """Sends standard output to /dev/null, so that Python does not retry a failed write at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def checkout() -> Path | None:
    """The clone that this package runs from, unless it was installed from a wheel."""
    root = Path(__file__).resolve().parents[2]
    return root if (root / "sys/make/study.mk").is_file() else None
