"""What a record says of its circumstances reaches the report."""

import pytest
from programs import binary, run
from study_helpers import around, report, sp_study, write_records

from sp_launch.public import Publisher


def test_each_key_of_a_record_is_published_or_withheld_on_purpose():
    record = run(binary("bare"), "--steps", 1, "--timers", "--check").record
    public = Publisher().publish(record, hides_hosts=False)
    assert record.keys() - public.keys() == {"backend_reason", "job_id"}


@pytest.mark.parametrize(
    ("key", "mark"), [("regions", "profiled"), ("too_few_threads", "too few threads")]
)
def test_a_case_is_marked(tmp_path, key, mark):
    write_records(tmp_path, around(1.0), **{key: True})
    (row,) = report(tmp_path)[1]
    assert mark in row["notes"]


@pytest.mark.parametrize("seconds", [0.0, 0.19])
def test_a_run_of_a_few_ticks_is_refused_with_the_cause(tmp_path, seconds):
    write_records(tmp_path, [seconds], clock_tick=0.01)
    result = sp_study("report", tmp_path)
    assert result.status == 2 and "too short for a clock that ticks every 0.01 s" in result.err
