"""What a measurement leaves: logs, records, a journal, a summary and an archive.

The archive is for passing on, so it has only the measurements. A log may hold anything.
"""

from __future__ import annotations

import gzip
import json
import tarfile
import time
from pathlib import Path

from sp_launch.files import write_bytes
from sp_launch.public import Publisher

STEPS, JOURNAL, SUMMARY, ARCHIVE = "steps", "journal.txt", "summary.txt", "measurement.tar.gz"
# The limit on the compressed files. With the summary added, the archive stays under 16 MiB.
MOST_ARCHIVED_BYTES = (16 << 20) - (64 << 10)
END_OF_ARCHIVE = gzip.compress(bytes(2 * tarfile.BLOCKSIZE))


class Folder:
    def __init__(self, path: Path) -> None:
        self.given, self.path = path, path.resolve()
        for name in (STEPS, JOURNAL, SUMMARY, ARCHIVE):
            if (path / name).exists():
                raise FileExistsError(f"{path / name} exists; give another OUT")
        (path / STEPS).mkdir(parents=True)
        self.members: dict[Path, tuple[tuple[int, int], bytes]] = {}  # version and gzip stream
        self.publisher = Publisher()

    def new_log(self, step: str, case: str, kind: str) -> Path:
        folder = self.path / STEPS / step / case
        return folder / f"{kind}-{len(list(folder.glob(f'{kind}-*.log'))) + 1:03}.log"

    def add_to_journal(self, lines: list[str]) -> None:
        with (self.path / JOURNAL).open("ab") as file:
            file.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def too_large(self) -> list[Path]:
        """Returns the largest files, which the archive must leave out to stay within its limit."""
        left_out = []
        sizes = sorted((len(self._member(path)), path) for path in self._files())
        total = sum(size for size, _ in sizes)
        while total > MOST_ARCHIVED_BYTES:
            size, path = sizes.pop()
            total -= size
            left_out.append(path)
        return left_out

    def save(self, summary: str, public_summary: str, public_journal: str) -> None:
        write_bytes(self.path / SUMMARY, f"{summary}\n".encode(errors="replace"))
        members = map(self._member, sorted({*self._files()} - {*self.too_large()}))
        texts = {SUMMARY: public_summary, JOURNAL: public_journal}
        first = [self._compressed(self.path / name, text) for name, text in texts.items()]
        write_bytes(self.path / ARCHIVE, b"".join([*first, *members, END_OF_ARCHIVE]))

    def _member(self, path: Path) -> bytes:
        """Returns the file as a compressed tar member.

        The archive is rewritten at every step. Gzip streams can be concatenated, so a file is
        compressed again only if it has changed.
        """
        status = path.stat()
        version = status.st_size, status.st_mtime_ns
        if path not in self.members or self.members[path][0] != version:
            self.members[path] = version, self._compressed(path, self._public_text(path))
        return self.members[path][1]

    def _public_text(self, path: Path) -> str:
        text = path.read_bytes().decode(errors="replace")
        if path.suffix == ".json":
            return json.dumps(self.publisher.publish(json.loads(text), hides_hosts=False), indent=1)
        # ncu indents its tables of counters, and not the lines that name a process or a file.
        return "\n".join(line for line in text.splitlines() if line.startswith(" "))

    def _compressed(self, path: Path, text: str) -> bytes:
        content = f"{text}\n".encode(errors="replace")
        header = tarfile.TarInfo(str(path.relative_to(self.path.parent)))
        header.size, header.mtime = len(content), int(time.time())
        padding = bytes(-len(content) % tarfile.BLOCKSIZE)
        return gzip.compress(header.tobuf() + content + padding, compresslevel=6)

    def _files(self) -> list[Path]:
        steps = self.path / STEPS
        return [*steps.glob("*/*/*.json"), *steps.glob("*/*/ncu-*.log")]
