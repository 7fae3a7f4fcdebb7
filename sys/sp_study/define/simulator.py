"""Starting the benchmark on a simulated cluster."""

from pathlib import Path

from sp_study.define.study_file import Site
from sp_study.errors import StudyError
from sp_study.files import checkout


def platform_of(site: Site) -> str | None:
    """Returns the absolute path of a simulated study's platform file, or else None."""
    if not site.simulate:
        return None
    if site.launcher or site.every_node:
        raise StudyError("simulate starts the ranks itself; drop launcher and every_node")
    shipped = _clone() / "config/cluster.xml"
    return str(shipped if site.simulate is True else Path(site.simulate).resolve())


def simulator(platform: str, ranks: int) -> list[str]:
    return [str(_clone() / "sys/simulate.sh"), platform, str(ranks)]


def _clone() -> Path:
    if clone := checkout():
        return clone
    raise StudyError("simulate needs a checkout, which has the launcher sys/simulate.sh")
