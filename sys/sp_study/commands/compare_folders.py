"""The compare command: the same cases in two folders, usually from two builds."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sp_study.analyse.builds import FLAGS
from sp_study.analyse.changes import (
    OF_THE_MACHINE,
    OF_THE_STUDY,
    TOO_FEW,
    WITHIN,
    Change,
    Changes,
    Terms,
    find_changes,
)
from sp_study.analyse.checks import NORMS_AGREE, OWN_SOLVER, WRONG
from sp_study.analyse.samples import Sample, differences, grouped
from sp_study.analyse.slowness import ERRATIC, WITHIN_NOISE
from sp_study.analyse.stats import FASTER, SLOWER, UNDECIDED
from sp_study.analyse.symptoms import profile, symptoms
from sp_study.errors import printable
from sp_study.factors import BUILD, plural_nouns, words_for
from sp_study.files import write_json
from sp_study.text_tables import counted, format_table, listed, significant
from sp_study.write.csv_files import case_cells, interval_cells, time_cells
from sp_study.write.tables import INTERVAL, caveat_sentences, interval_text, spread_text
from sp_study.write.terminal import gate_line

HEADER = [
    "case",
    "n",
    "old s",
    INTERVAL,
    "n",
    "new s",
    INTERVAL,
    "speed-up's interval",
    "speed-up",
    "verdict",
]
INTERLEAVE = (
    "Two studies meet different conditions. To compare builds, give each a [[build]] in one study "
    "file, which interleaves their runs."
)


def compare_folders(old_path: Path, new_path: Path, terms: Terms, json_path: Path | None) -> bool:
    """Returns whether every case was there on both sides, was judged, and has passed."""
    changes = find_changes(old_path, new_path, terms)
    remarks = [
        *_circumstances([(change.old, change.new) for change in changes.shared if not change.host])
    ]
    remarks = [text for text in remarks if text != INTERLEAVE or not terms.across_machines]
    if json_path:
        write_json(json_path, _as_data(changes, terms.threshold, remarks))
    for platform, same in grouped(changes.shared, lambda c: c.new.experiment.platform).items():
        table = format_table(HEADER, list(map(_row, same)))
        print(printable(platform.title), table, sep="\n", end="\n\n")
    lines = [
        *_unmatched(changes, old_path, new_path),
        *remarks,
        f"Speed-ups are against {old_path}: {_totals(changes)}",
        gate_line(changes.have_passed, changes.is_whole),
    ]
    print(printable("\n".join(lines)))
    return changes.have_passed


def _unmatched(changes: Changes, old_path: Path, new_path: Path) -> Iterator[str]:
    for path, samples in ((old_path, changes.only_old), (new_path, changes.only_new)):
        for sample in samples:
            yield f"only in {path}: {sample.case_title} {sample.rejection or ''}".strip()
    for sample, hosts in changes.lost_hosts.items():
        yield f"missing: {sample.case_title} has no runs in {new_path} on {listed(hosts)}"
    for name in changes.failed:
        yield f"failed: {name} is planned in {new_path}, and no timed run has a record"


def _totals(changes: Changes) -> str:
    counts = Counter(change.verdict for change in changes.shared)
    counts["failed"] = len(changes.failed)
    words = [FASTER, SLOWER, UNDECIDED, WRONG, "failed"]
    words += [word for word in (ERRATIC, WITHIN, WITHIN_NOISE) if counts[word]]
    totals = ", ".join(f"{counts[word]} {word}" for word in words)
    too_few = sum(change.reason == TOO_FEW for change in changes.shared)
    return f"{totals} ({too_few} {UNDECIDED}: {TOO_FEW})" if too_few else totals


def _circumstances(pairs: list[tuple[Sample, Sample]]) -> Iterator[str]:
    """Yields sentences on which builds were compared, and on what else differed between them."""
    unlike = (factor for pair in pairs for factor in differences(pair) if factor not in BUILD)
    for what in sorted(plural_nouns(unlike)):
        yield f"The two sides have different {what}, so a speed-up is not the build's alone."
    for side, samples in zip(("Old", "New"), zip(*pairs, strict=True), strict=False):
        yield from dict.fromkeys(f"{side}: {_build(sample)}" for sample in samples)
        ranked = [sample for sample in samples if not sample.rejection]
        for caveat in caveat_sentences(ranked, without=(OWN_SOLVER, NORMS_AGREE, "imported")):
            yield f"Warning, in the {side.lower()} runs. {caveat}"
    same = sum(bool(_checksum(old)) and _checksum(old) == _checksum(new) for old, new in pairs)
    if same:
        yield f"The binaries are identical {_share(same, pairs)}: no change there is the build's."
    signs = (
        sign for old, new in pairs for sign in symptoms(profile(new.timed), profile(old.timed))
    )
    differing = grouped(signs, lambda sign: sign[0])
    for name, cases in differing.items():
        yield f"The {name} differed {_share(len(cases), pairs)}: new {cases[0][1]} in the first."
    if same or differing:
        yield INTERLEAVE


def _share(count: int, pairs: list[tuple[Sample, Sample]]) -> str:
    return f"in {count} of {counted(len(pairs), 'case')}"


def _checksum(sample: Sample) -> str | None:
    study = sample.records[0].study
    return study.binary_sha256 if study else None


def _build(sample: Sample) -> str:
    record = sample.records[0]
    parts = [
        record.program or f"commit {record.build.get('commit') or 'unknown'}",
        *(str(record.build.get(key) or "") for key in ("cc_version", *FLAGS)),
    ]
    return "; ".join(filter(None, parts))


def _row(change: Change) -> list[str]:
    old, new = change.old, change.new
    verdict = f"{change.verdict}: {change.reason}" if change.reason else change.verdict
    title = new.case_title
    if changed := [f for f in differences([old, new]) if f not in OF_THE_STUDY + OF_THE_MACHINE]:
        title += f" (was {', '.join(words_for(old.levels, changed)) or old.label})"
    cells = [f"{title}, on {change.host}" if change.host else title]
    for sample in (old, new):
        time = sample.time
        numbers = [str(time.n), significant(time.median), spread_text(time)]
        cells += ["", "", ""] if sample.rejection else numbers
    if not (ratio := change.speed_up):
        return [*cells, "", "", verdict]
    return [*cells, interval_text(ratio), significant(ratio.value, 3), verdict]


def _as_data(changes: Changes, threshold: float, remarks: list[str]) -> dict[str, object]:
    def side(sample: Sample) -> dict[str, object]:
        notes = {"notes": sample.marks, "not_ranked": sample.rejection}
        return {"case": sample.case_title} | case_cells(sample) | time_cells(sample) | notes

    cases = [
        {
            "case": change.new.case_title,
            "host": change.host or None,
            "verdict": change.verdict,
            "reason": change.reason or None,
            "speed_up": change.speed_up and change.speed_up.value,
            **interval_cells("speed_up_{}", change.speed_up),
            "old": side(change.old),
            "new": side(change.new),
        }
        for change in changes.shared
    ]
    return {
        "passed": changes.have_passed,
        "threshold_percent": threshold,
        "cases": cases,
        "only_old": list(map(side, changes.only_old)),
        "only_new": list(map(side, changes.only_new)),
        "failed": changes.failed,
        "lost_hosts": sorted({name for names in changes.lost_hosts.values() for name in names}),
        "whole": changes.is_whole,
        "remarks": remarks,
    }
