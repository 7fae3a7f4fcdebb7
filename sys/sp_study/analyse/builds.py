"""What builds are called, and how they compare on the same case."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sp_study.analyse.bootstrap import Comparison, speed_up
from sp_study.analyse.choice import place_in_order
from sp_study.analyse.samples import Sample, grouped, telling
from sp_study.analyse.stats import verdict
from sp_study.records.record import Record

COMPILERS = ("cc", "nvcc", "hipcc")
FLAGS = ("cflags", "link_flags", "nvcc_flags", "hipcc_flags")
MOST_FLAGS = 3


class Contender(NamedTuple):
    sample: Sample
    first: Sample
    speed_up: Comparison
    verdict: str


def name_builds(samples: list[Sample]) -> None:
    """A study's name for it, or else what sets it apart: its commit, compilers and flags."""
    sources = list(grouped(samples, lambda sample: sample.source).values())
    described = [same for same in sources if _is_nameless(same[0].records[0])]
    descriptions = _descriptions([same[0].records[0] for same in described])
    names = {same[0].source: text for same, text in zip(described, descriptions, strict=True)}
    for sample in samples:
        sample.build_name = sample.records[0].build_name or names.get(sample.source) or sample.build
    for alike in grouped(samples, lambda sample: (sample.setting, sample.build_name)).values():
        if len({sample.build for sample in alike}) > 1:
            for sample in alike:
                sample.build_name += f" ({sample.build})"


def against_first(samples: list[Sample]) -> Iterator[Contender]:
    """Of one setting's cases that ran with several named builds, each against the study's first."""
    named = sorted((s for s in samples if s.records[0].build_name), key=place_in_order)
    for builds in _same_cases(named):
        first, *others = sorted(builds, key=lambda sample: sample.build_place)
        if others:
            yield Contender(first, first, Comparison(1.0, None), "baseline")
        for other in others:
            ratio = speed_up(first.times, other.times)
            yield Contender(other, first, ratio, verdict(other.time, first.time))


def _same_cases(samples: list[Sample]) -> Iterator[list[Sample]]:
    """Where a study sweeps neither, each build chooses its own tile and instruction set."""
    cases = grouped(samples, lambda s: (s.variant._replace(tile=0, isa=""), s.launcher, s.openmp))
    for alike in cases.values():
        is_swept = len({sample.build_name for sample in alike}) < len(alike)
        yield from grouped(alike, lambda s: s.variant).values() if is_swept else [alike]


def _flags(record: Record) -> list[str]:
    """Without the bracketed groups, which are each for one instruction set's kernels."""
    text = " ".join(str(record.build.get(key) or "") for key in FLAGS)
    return list(dict.fromkeys(re.sub(r"\[\w+: [^]]*\]", "", text).split()))


def _is_nameless(record: Record) -> bool:
    return not record.build_name and not record.program


def _descriptions(records: list[Record]) -> list[str]:
    facts = [[_commit(r), *(_compiler(r, key) for key in COMPILERS)] for r in records]
    flags = list(map(_flags, records))
    texts = []
    for record, differing, own in zip(records, telling(facts), flags, strict=True):
        special = [flag for flag in own if not all(flag in other for other in flags)]
        texts.append(" ".join(differing + special[:MOST_FLAGS]) or _commit(record))
    return texts


def _commit(record: Record) -> str:
    return re.sub(r"^([0-9a-f]{7})[0-9a-f]+", r"\1", str(record.build.get("commit") or ""))


def _compiler(record: Record, key: str) -> str:
    command = str(record.build.get(key) or "").rpartition("/")[2]
    version = re.search(r"\d+(\.\d+)+", str(record.build.get(f"{key}_version") or ""))
    return f"{command} {version[0]}" if version else command
