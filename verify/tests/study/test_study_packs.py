"""Packed records, and what a report does when it cannot write."""

import json
import os
import resource
import shutil
import subprocess
import tarfile

import pytest
from study_helpers import (
    ROOT,
    SP_STUDY,
    around,
    made_up_phases,
    made_up_record,
    read_csv,
    report,
    sp_study,
    write_records,
)

from measure.folder import Folder


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "study"
    write_records(folder, around(2.0), notes=["a\u2028b"])
    write_records(folder, around(1.0), transpose="tiled", phases=made_up_phases(0.5, 0.25))
    report(folder)
    return folder


def report_on(place, out):
    result = sp_study("report", place, "--out", out, "--figures", 0)
    assert result.status == 0, result.err
    return result


def test_a_pack_keeps_each_records_measurements_and_its_name(study):
    lines = map(json.loads, (study / "report/records.jsonl").read_text().split("\n")[:-1])
    packed = {line.pop("packed_from"): line for line in lines}
    for path in study.glob("*.json"):
        record = json.loads(path.read_text()) | {"packed_public": True}
        del record["job_id"]
        assert packed.pop(f"study/{path.name}") == record
    assert not packed


@pytest.mark.parametrize("place", ["report/records.jsonl", "report"])
def test_a_pack_gives_the_same_tables(study, tmp_path, place):
    report_on(study / place, tmp_path / "again")
    for name in ("runs.csv", "phases.csv", "summary.csv", "records.jsonl"):
        assert (tmp_path / "again" / name).read_text() == (study / "report" / name).read_text()


def test_compare_reads_packs(study, tmp_path):
    write_records(tmp_path / "new", around(4.0))
    result = sp_study("compare", study / "report/records.jsonl", tmp_path / "new")
    assert (result.status, "1 slower" in result.out) == (1, True)


@pytest.mark.parametrize("out", ["report", "."])
def test_a_reports_own_pack_brings_back_no_deleted_record(study, out):
    report_on(study, study / out)
    (study / "0.json").unlink()
    result = report_on(study, study / out)
    assert len(read_csv(study / out / "runs.csv")) == 13
    assert "records.jsonl" not in result.err
    assert "skipped" not in result.out


def test_a_pack_beside_its_records_counts_once_and_silently(study):
    shutil.copy(study / "report/records.jsonl", study / "kept.jsonl")
    (study / "0.json").unlink()
    text, rows = report(study)
    assert [row["n"] for row in rows] == ["7", "7"]
    assert "skipped" not in text


def test_a_pack_as_people_save_it_loses_only_its_bad_lines(tmp_path):
    lines = [json.dumps(made_up_record(seconds)) for seconds in (1.0, 2.0)]
    text = "\r\n".join([lines[0], "", "[]", "[]", lines[1], lines[1][:50]])
    (tmp_path / "mine.jsonl").write_text(text, encoding="utf-8-sig")
    shown = report_on(tmp_path / "mine.jsonl", tmp_path).out
    assert [r["record"] for r in read_csv(tmp_path / "runs.csv")] == [
        "mine.jsonl:1",
        "mine.jsonl:5",
    ]
    assert "mine.jsonl, line 3 and 1 more: not a JSON object" in shown
    assert "mine.jsonl, line 6: damaged JSON" in shown


def test_a_named_file_of_another_ending_is_not_passed_over_in_silence(study, tmp_path):
    other = shutil.copy(study / "report/records.jsonl", tmp_path / "records.txt")
    assert "records.txt: its name must end in .json or .jsonl" in report(study, other)[0]


def test_a_users_pack_is_never_replaced(study, tmp_path):
    (tmp_path / "records.jsonl").write_text("mine")
    assert "left as it was" in report_on(study, tmp_path).err
    assert (tmp_path / "records.jsonl").read_text() == "mine"


PUBLISHED = sorted([*ROOT.glob("results/*.jsonl"), *ROOT.glob("verify/tests/study/data/*.jsonl")])


@pytest.mark.parametrize("pack", PUBLISHED, ids=lambda path: path.stem)
def test_every_published_record_opens_and_is_ranked(pack, tmp_path):
    report_on(pack, tmp_path)
    assert len(lines_in(tmp_path / "records.jsonl")) == len(lines_in(pack))
    assert "Not ranked" not in (tmp_path / "index.html").read_text()


def test_a_full_disk_names_the_file_and_leaves_no_part_of_it(study):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))

    command = [*SP_STUDY, "report", study]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 3
    assert ".png: File too large" in done.stderr
    assert list((study / "report/figures").iterdir()) == []


def test_a_reader_that_has_left_still_gets_the_files(study, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*SP_STUDY, "report", study, "--out", tmp_path / "out", "--figures", "0"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "out/index.html").exists()


def lines_in(pack):
    return set(pack.read_text().splitlines())


def test_a_copied_report_with_one_more_record_keeps_them_all(study, tmp_path):
    pub = shutil.copytree(study / "report", tmp_path / "pub")
    before = lines_in(pub / "records.jsonl")
    write_records(pub, [3.0], transpose="naive")
    assert "has 14 records that no usable file here has" in report_on(pub, pub).out
    assert len(before) == 14 and before < lines_in(pub / "records.jsonl")
    report_on(pub / "records.jsonl", tmp_path / "all")
    assert len(read_csv(tmp_path / "all/runs.csv")) == 15


def test_a_corrected_record_replaces_its_earlier_wording(study):
    file = study / "0.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"job_id": "corrected"}))
    assert "Packs not read" not in report(study)[0]
    assert len(lines_in(study / "report/records.jsonl")) == 14


@pytest.mark.parametrize("harm", [lambda file: file.write_text("{"), lambda file: file.unlink()])
def test_a_pack_keeps_a_record_whose_file_is_lost_and_says_so(study, harm):
    pack = study / "report/records.jsonl"
    before = lines_in(pack)
    harm(study / "0.json")
    write_records(study / "more", [3.0])
    for _ in range(2):
        text, _ = report(study)
        assert "records.jsonl has 1 record that no usable file here has" in text
        assert before < lines_in(pack) and len(pack.read_text().splitlines()) == 15


def test_a_report_of_other_records_keeps_what_the_pack_held(study, tmp_path):
    pack = study / "report/records.jsonl"
    pack.write_text(pack.read_text() + '{"cut short": ')
    before = lines_in(pack)
    write_records(tmp_path / "other", [3.0])
    assert "keeps 14 earlier records" in report_on(tmp_path / "other", study / "report").err
    assert before - lines_in(pack) == {'{"cut short": '}
    assert before == lines_in(study / "report.private-1/records.jsonl")


@pytest.fixture
def archive(tmp_path):
    """As `make measure` writes it."""
    folder = Folder(tmp_path / "laptop")
    write_records(folder.path / "steps/fused/S", around(2.0))
    folder.add_to_journal(["all went well"])
    folder.save("a summary", "its public part", "all went well")
    return folder.path / "measurement.tar.gz"


def test_an_archive_gives_the_same_tables_as_its_folder(archive, tmp_path):
    report_on(archive.parent, tmp_path / "expected")
    (tmp_path / "sent").mkdir()
    shutil.copy(archive, tmp_path / "sent")
    for place in archive, tmp_path / "sent", shutil.copy(archive, tmp_path / "renamed.tgz"):
        assert "skipped" not in report_on(place, tmp_path / "out").out
        for name in ("runs.csv", "summary.csv", "records.jsonl"):
            assert lines_in(tmp_path / "out" / name) == lines_in(tmp_path / "expected" / name)


def test_an_archive_brings_back_a_deleted_record_only_if_it_is_named(archive):
    (archive.parent / "steps/fused/S/0.json").unlink()
    assert [row["n"] for row in report(archive.parent)[1]] == ["6"]
    assert [row["n"] for row in report(archive.parent, archive)[1]] == ["7"]


def test_an_archive_that_is_cut_keeps_its_first_records_and_says_so(archive, tmp_path):
    archive.write_bytes(archive.read_bytes()[:-300])
    assert "measurement.tar.gz: damaged, cut short" in report_on(archive, tmp_path / "out").out
    assert len(read_csv(tmp_path / "out/runs.csv")) == 6


@pytest.mark.parametrize(("name", "limit"), [("a.json", "256 MiB"), ("a.log", "2048 MiB")])
def test_an_archive_past_a_limit_is_refused_before_it_is_read(tmp_path, name, limit):
    member = tarfile.TarInfo(name)
    member.size = (300 << 20) if name.endswith("json") else (3 << 30)
    (tmp_path / "huge.tar").write_bytes(member.tobuf())
    result = sp_study("report", tmp_path / "huge.tar")
    assert (result.status, f"limit of {limit}" in result.err) == (2, True)
