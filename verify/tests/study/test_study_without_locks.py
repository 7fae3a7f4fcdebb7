"""A file system that has no locks, as some mounts of Lustre and NFS."""

import errno
import fcntl
import os
import subprocess
from pathlib import Path

import pytest
from study_helpers import (
    SP_STUDY,
    gate_launcher,
    records_in,
    report,
    sp_study,
    wait_until,
    write_study,
)


def refusing(number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    return refuse


@pytest.mark.parametrize("has_links", [True, False])
def test_two_that_meet_keep_both_records(installed, tmp_path, monkeypatch, has_links):
    out = tmp_path / "out"
    study = write_study(tmp_path, site={"launcher": str(gate_launcher(tmp_path, open_runs=0))})
    arguments = ["run", study, "--out", out, "--bindir", installed]
    with subprocess.Popen([*SP_STUDY, *arguments]) as first:
        wait_until((tmp_path / "held").exists)
        monkeypatch.setattr(fcntl, "flock", refusing(errno.ENOSYS))
        if not has_links:
            monkeypatch.setattr(Path, "hardlink_to", refusing(errno.EPERM))
        second = sp_study(*arguments)
        earlier = records_in(out)
        (tmp_path / "held").unlink()
    assert (first.returncode, second.status) == (0, 0) and "cannot be locked" in second.err
    both = records_in(out)
    assert (len(earlier), len(both)) == (1, 2) and earlier.items() <= both.items()
    assert [row["n"] for row in report(out)[1]] == ["2"]


@pytest.mark.parametrize("cause", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_submit_needs_no_lock(installed, tmp_path, monkeypatch, cause):
    monkeypatch.setattr(fcntl, "flock", refusing(cause))
    arguments = [write_study(tmp_path), "--out", tmp_path / "out", "--bindir", installed]
    result = sp_study("submit", *arguments, "--scheduler", "slurm", "--dry-run")
    assert result.status == 0 and Path(result.out.strip()).is_file()
