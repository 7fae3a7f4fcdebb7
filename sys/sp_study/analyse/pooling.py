"""Which records are repetitions of one another, and may be pooled."""

from collections.abc import Callable, Iterable

from sp_study.analyse.builds import name_builds
from sp_study.analyse.samples import (
    PLAIN_KERNELS,
    Item,
    Platform,
    Sample,
    Setting,
    Variant,
    grouped,
    telling,
)
from sp_study.define import openmp
from sp_study.files import fingerprint
from sp_study.problems import Problem
from sp_study.records.record import Record

# NPB prints dt with seven decimals.
PRINTED_DT_ROUNDING = 5e-8


def pool(records: list[Record]) -> list[Sample]:
    own = [record for record in records if not record.program]
    platforms, problems = set(map(_platform, own)), {record.problem for record in own}
    groups = grouped(
        records, lambda r: (_setting(r, platforms, problems), _variant(r), *_conditions(r))
    )
    samples = [Sample(*key, runs) for key, runs in sorted(groups.items())]
    name_builds(samples)
    several_named = len({record.build_name for record in records}) > 1
    for rivals in grouped(samples, lambda sample: sample.setting).values():
        _label(rivals, several_named)
    return samples


def _conditions(record: Record) -> tuple[str, str, str, str]:
    return _build(record), _launcher(record), openmp.as_text(record.openmp), record.blas or ""


def _launcher(record: Record) -> str:
    """A study's own launcher may bind threads otherwise, and so change the time."""
    return (record.study and record.study.launcher) or ""


def _build(record: Record) -> str:
    """A study may run one binary under two names, to see its own noise."""
    name = [record.build_name] if record.build_name else []
    return fingerprint([record.build, record.study and record.study.binary_sha256, *name])[:8]


def _platform(record: Record) -> Platform:
    gpu = record.machine.gpu if record.backend != "cpu" else None
    name = str(gpu.get("name") or "") if gpu else ""
    cpu = record.machine.cpu or ""
    return Platform(record.machine_name, record.backend, cpu, name, record.simulated)


def _setting(record: Record, own_platforms: set[Platform], own_problems: set[Problem]) -> Setting:
    platform, problem = _platform(record), record.problem
    if record.program:
        # A log names little of its hardware and rounds dt; our own records fill that in.
        platform = _only_fit(platform, own_platforms, lambda own: _names_same(platform, own))
        problem = _only_fit(problem, own_problems, lambda own: _prints_as(own, record))
    threads, uneven = (1, ()) if platform.is_gpu else _threads(record)
    return Setting(platform, problem, record.ranks, threads, uneven, record.precision)


def _threads(record: Record) -> tuple[int, tuple[int, ...]]:
    counts = tuple(sorted(place.threads for place in record.placement))
    return (0, counts) if len(set(counts)) > 1 else (record.threads, ())


def _only_fit(given: Item, candidates: Iterable[Item], fits: Callable[[Item], bool]) -> Item:
    fitting = list(filter(fits, candidates))
    return fitting[0] if len(fitting) == 1 else given


def _names_same(partial: Platform, whole: Platform) -> bool:
    return all(given in ("", known) for given, known in zip(partial, whole, strict=True))


def _prints_as(problem: Problem, log: Record) -> bool:
    rounding = PRINTED_DT_ROUNDING if log.dt_rounding is None else log.dt_rounding
    same_work = log.npb_class == "U" and (problem.grid, problem.steps) == (log.grid, log.steps)
    return same_work and abs(problem.dt - log.dt) <= rounding * (1 + 1e-9)


def _variant(record: Record) -> Variant:
    several = record.ranks > 1
    carrier = (record.messages or "") if several and record.messages != "mpi" else ""
    is_unstaged = several and record.backend != "cpu" and record.staging_bytes == 0
    return Variant(
        name=record.program or record.transpose or "",
        imported=bool(record.program),
        tile=record.tile or 0,
        exchange=(record.exchange or "") if several else "",
        rank_grid="x".join(map(str, record.rank_grid or ())) if several else "",
        isa=record.machine.isa or "",
        direct_buffers=is_unstaged and not carrier,
        kernels="" if record.variant == PLAIN_KERNELS else record.variant or "",
        carrier=carrier,
        tuned=record.tuning is not None,
    )


def _label(rivals: list[Sample], several_named: bool) -> None:
    """Name the tile and the exchange always, and the rest where it tells samples apart."""
    for label, twins in grouped(rivals, lambda sample: sample.variant.label).items():
        for sample, extra in zip(twins, telling(list(map(_details, twins))), strict=True):
            build = f"build {sample.build_name}"
            if several_named and sample.records[0].build_name and build not in extra:
                extra.append(build)
            sample.label = ", ".join([label, *extra])


def _details(sample: Sample) -> list[str]:
    variant, build = sample.variant, f"build {sample.build_name}"
    return [variant.rank_grid, variant.isa, build, sample.launcher, sample.openmp, sample.blas]
