"""Whether a case's times drift, that is, rise or fall with the dates of its runs."""

from contextlib import suppress
from datetime import UTC, datetime
from statistics import median

from scipy.stats import kendalltau

from sp_study.analyse.stats import FEWEST_FOR_INTERVAL
from sp_study.records.record import Record

FALSE_ALARMS = 0.01
# A drift needs this ratio between the medians of the first and the last third of the runs.
LEAST_CHANGE = 1.05
PLAUSIBLE_YEARS = range(2000, 2200)


def dated_times(records: list[Record]) -> list[tuple[datetime, float]]:
    """Returns each run's date and time, oldest first. Runs without a readable date are left out."""
    runs = []
    for record in records:
        with suppress(ValueError, OverflowError):
            date = datetime.fromisoformat(record.date or "")
            if date.year in PLAUSIBLE_YEARS:
                runs.append((date.replace(tzinfo=date.tzinfo or UTC), median(record.seconds)))
    return sorted(runs, key=lambda run: run[0])


def drifts(records: list[Record]) -> bool:
    runs = dated_times(records)
    if len({date for date, _ in runs}) < FEWEST_FOR_INTERVAL:
        return False
    dates, times = [date.timestamp() for date, _ in runs], [seconds for _, seconds in runs]
    third = len(times) // 3
    shorter, longer = sorted([median(times[:third]), median(times[-third:])])
    is_large = longer > LEAST_CHANGE * shorter
    return is_large and float(kendalltau(dates, times).pvalue) < FALSE_ALARMS
