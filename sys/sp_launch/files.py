"""Atomic writes and checksums of files."""

import hashlib
import secrets
from pathlib import Path


def write_bytes(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a kill or a full disk leaves the old content."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(6)}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
