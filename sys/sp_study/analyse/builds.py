"""What builds are called, and how they compare on the same case."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

from sp_study.analyse.choice import place_in_order
from sp_study.analyse.fairness import Duel
from sp_study.analyse.samples import Sample, grouped
from sp_study.factors import CHOSEN_BY_DEFAULT, OF_THE_BUILD, SOURCE
from sp_study.records.record import Record

COMPILERS = ("cc", "nvcc", "hipcc")
FLAGS = ("cflags", "link_flags", "nvcc_flags", "hipcc_flags")
MOST_FLAGS = 3


def with_build_names(samples: list[Sample]) -> list[Sample]:
    """Names each sample's build as its study does, or else by its commit, compilers and flags."""
    nameless = {s.levels[SOURCE]: s.records[0] for s in samples if _is_nameless(s.records[0])}
    described = dict(zip(nameless, _descriptions([*nameless.values()]), strict=True))
    names = {
        s: s.records[0].build_name or described.get(s.levels[SOURCE]) or s.binary for s in samples
    }
    for alike in grouped(samples, lambda sample: (sample.experiment, names[sample])).values():
        if len({sample.binary for sample in alike}) > 1:
            for sample in alike:
                names[sample] += f" ({sample.binary})"
    return [replace(sample, build_name=names[sample]) for sample in samples]


def against_first(samples: list[Sample]) -> Iterator[Duel]:
    """Compares each named build with the first, for each case that ran with several builds."""
    named = sorted((s for s in samples if s.records[0].build_name), key=place_in_order)
    for builds in _same_cases(named):
        first, *others = sorted(builds, key=lambda sample: sample.build_place)
        if others:
            yield from (Duel(sample, first) for sample in [first, *others])


def _same_cases(samples: list[Sample]) -> Iterator[list[Sample]]:
    """Groups the samples by case. Builds may differ in a default that the study does not sweep."""
    for alike in grouped(samples, lambda s: s.but_for(*OF_THE_BUILD, *CHOSEN_BY_DEFAULT)).values():
        is_swept = len({sample.build_name for sample in alike}) < len(alike)
        yield from (
            grouped(alike, lambda s: s.but_for(*OF_THE_BUILD)).values() if is_swept else [alike]
        )


def _flags(record: Record) -> list[str]:
    """Returns the build's flags, except the bracketed ones for single instruction sets."""
    text = " ".join(str(record.build.get(key) or "") for key in FLAGS)
    return list(dict.fromkeys(re.sub(r"\[\w+: [^]]*\]", "", text).split()))


def _is_nameless(record: Record) -> bool:
    return not record.build_name and not record.program


def _descriptions(records: list[Record]) -> list[str]:
    facts = [[_commit(r), *(_compiler(r, key) for key in COMPILERS)] for r in records]
    flags = list(map(_flags, records))
    texts = []
    differs = [len(set(column)) > 1 for column in zip(*facts, strict=True)]
    for record, own_facts, own in zip(records, facts, flags, strict=True):
        differing = list(filter(None, compress(own_facts, differs)))
        special = [flag for flag in own if not all(flag in other for other in flags)]
        texts.append(" ".join(differing + special[:MOST_FLAGS]) or _commit(record))
    return texts


def _commit(record: Record) -> str:
    return re.sub(r"^([0-9a-f]{7})[0-9a-f]+", r"\1", str(record.build.get("commit") or ""))


def _compiler(record: Record, key: str) -> str:
    command = str(record.build.get(key) or "").rpartition("/")[2]
    version = re.search(r"\d+(\.\d+)+", str(record.build.get(f"{key}_version") or ""))
    return f"{command} {version[0]}" if version else command
