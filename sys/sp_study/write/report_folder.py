"""A report's folder, which may hold the user's files too."""

from pathlib import Path

from sp_launch.files import write_bytes
from sp_study.files import REPORT_LIST, write_text, written_by_report

PACK = "records.jsonl"
# This differs from a study's "provenance", since a report may be written into a study's folder.
REPEAT = "repeat"


class ReportFolder:
    """Lists what a report writes, so that the next one deletes that and nothing else."""

    def __init__(self, path: Path) -> None:
        self.path = path
        earlier = written_by_report(path)
        for file in [*path.glob("*"), *path.glob("figures/*"), *path.glob(f"{REPEAT}/*/*")]:
            if str(file.relative_to(path)) in earlier and file.name != PACK:
                file.unlink()
                if file.parent.parent == path / REPEAT and not any(file.parent.iterdir()):
                    file.parent.rmdir()
        # Records are not deleted before their replacement is safe on the disk.
        self._listed = [PACK] if PACK in earlier else []
        self._save_list()

    def write(self, name: str, content: str | bytes) -> None:
        """Lists the file before writing it, so that an interruption leaves no unlisted file."""
        if name not in self._listed:
            self._listed.append(name)
            self._save_list()
        encoded = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        write_bytes(self.path / name, encoded)

    def has(self, name: str) -> bool:
        return name in self._listed

    def _save_list(self) -> None:
        write_text(self.path / REPORT_LIST, "".join(f"{name}\n" for name in self._listed))
