"""The cases that `run` would run, found without a change to the study's folder."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

from sp_study.define.study_file import Study
from sp_study.run.folder import binaries_folder
from sp_study.run.prepare import prepare
from sp_study.text_tables import counted, format_table


def list_cases(study: Study, path: Path) -> str:
    """Returns a table of the cases and their remaining runs.

    Only the binaries know the cases, so they are built or copied into a scratch folder.
    """
    with tempfile.TemporaryDirectory() as scratch:
        copies = binaries_folder(Path(scratch))
        if binaries_folder(path).is_dir():
            shutil.copytree(binaries_folder(path), copies)
        folder, _ = prepare(study, path, scheduler=None, copies=copies)
    to_do = Counter(run.case for run in folder.pending())
    rows = [[case.name, str(to_do[case])] for case in folder.manifest.cases]
    total = f"{counted(len(rows), 'case')}, {to_do.total()} of {len(folder.runs())} runs to do"
    return f"{format_table(['case', 'runs to do'], rows)}\n{total}; nothing was run"
