"""From a study's matrices to distinct cases, each of which the benchmark has accepted."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass, field, replace
from itertools import product
from math import ceil, isqrt, prod
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializerFunctionWrapHandler, WrapSerializer

from sp_launch import openmp
from sp_study.define.binaries import Binaries, Plan, binary_key, build_folder
from sp_study.define.study_file import Matrix, Site, Study
from sp_study.define.values import PLACEHOLDER, Item, in_file_name
from sp_study.errors import StudyError, blaming, in_matrix, note, unknown
from sp_study.factors import DEVICE, LAYOUT, SWEPT, TILE, TUNE, VARIANT, Factor
from sp_study.problems import CLASSES, Grid, Problem, class_that_holds

MOST_CASES = 2000
MOST_CASES_ON_ALL_NODES = 50_000
# A case's name has these settings in this order, so that existing study folders still match.
RELEASED_NAME_ORDER = ("tile", "exchange", "variant", "isa", "messages", "device")


@dataclass(frozen=True)
class Case:
    """One case of a study. A setting is None if it has no effect or is left to the benchmark."""

    binary: str
    problem: Problem
    backend: str
    strategy: str
    threads: int | None
    ranks: int
    rank_grid: str | None
    # The key and value of each swept factor that it sets.
    settings: tuple[tuple[str, Any], ...] = ()
    # How it is launched. Equality ignores these, since older study folders do not store them.
    mpi: str | None = field(default=None, compare=False)
    ranks_per_node: int | None = field(default=None, compare=False)
    simulated_platform: str | None = field(default=None, compare=False)
    build: str | None = None
    node: str | None = None
    # The memory of the rank that needs the most. For a GPU case, this is memory on the GPU.
    memory_bytes: float = field(default=0, compare=False)
    # What a rank on a GPU needs of the host's memory.
    staging_bytes: float = field(default=0, compare=False)
    # The study binds the threads of a binary of version 1.2.
    binds_its_threads: bool = field(default=False, compare=False)

    @property
    def fills_node(self) -> bool:
        return self.threads == openmp.ALL_THREADS

    @property
    def openmp(self) -> dict[str, str]:
        binding = None if self.binds_its_threads else {"OMP_PROC_BIND": "true"}
        return openmp.variables_for(self.backend, self.threads, binding)

    @property
    def on_gpu(self) -> bool:
        return self.backend != "cpu"

    @property
    def binary_key(self) -> str:
        return binary_key(self.build, self.binary)

    @property
    def levels(self) -> dict[Factor, Any]:
        given = dict(self.settings)
        return {factor: given[factor.key] for factor in SWEPT if factor.key in given}

    def having(self, levels: dict[Factor, Any]) -> "Case":
        return replace(self, settings=_settings({f.key: value for f, value in levels.items()}))

    @property
    def device(self) -> int | None:
        return self.levels.get(DEVICE)

    @property
    def name(self) -> str:
        problem = self.problem
        custom = f"{problem.size}-steps{problem.steps}-dt{problem.dt}"
        named = dict.fromkeys(RELEASED_NAME_ORDER) | {
            f.key: f.in_name.format(v) for f, v in self.levels.items()
        }
        parts = [
            custom if problem.npb_class == "U" else problem.npb_class,
            self.backend,
            self.strategy,
            named.pop("tile", None),
            "threadsall" if self.fills_node else self.threads and f"threads{self.threads}",
            self.ranks > 1 and f"ranks{self.rank_grid or self.ranks}",
            *named.values(),
            self.build and build_folder(self.build),
            self.node and f"on-{self.node}",
        ]
        return in_file_name("-".join(str(part) for part in parts if part))

    @property
    def options(self) -> list[str]:
        settings = {
            "grid": self.problem.size,
            "steps": self.problem.steps,
            "dt": self.problem.dt,
            "backend": self.backend,
            "transpose": self.strategy,
            "ranks": self.rank_grid,
        }
        words = [word for k, v in settings.items() if v is not None for word in (f"--{k}", str(v))]
        # --tune goes last, since Open MPI 4 takes the word after it for the name of a file.
        levels = sorted(self.levels.items(), key=lambda item: item[0] is TUNE)
        return words + [word for factor, value in levels for word in factor.arguments(value)]

    @property
    def job(self) -> str:
        """The name of its batch job.

        Cases that need the same resources share one, and take turns.
        """
        threads = "all" if self.fills_node else self.threads or 1
        job = f"{self.backend}-ranks{self.ranks}-threads{threads}"
        job += "" if self.device is None else "-all-gpus"
        return f"{job}-on-{self.node}" if self.node else job

    @property
    def shape(self) -> dict[str, int]:
        per_node = min(self.ranks, self.ranks_per_node or self.ranks)
        return {
            "ranks": self.ranks,
            "threads": self.threads or 1,
            "ranks_per_node": per_node,
            "nodes": ceil(self.ranks / per_node),
        }

    def gpus_per_node(self, site: Site) -> int:
        """Returns the GPUs that its job asks for on each node.

        A case that chooses a device by number needs all of the node's GPUs.
        """
        gpus = (site.gpus_per_node or 1) if self.on_gpu else 0
        return min(gpus, self.shape["ranks_per_node"]) if self.device is None else gpus

    def fill_in(self, text: str) -> str:
        if self.fills_node and "{threads}" in text:
            raise StudyError(
                'with threads = "all", {threads} is not known; give a count of threads'
            )
        known = {**self.shape, "node": self.node}
        return PLACEHOLDER.sub(lambda match: str(known.get(match[1]) or match[0]), text)


def _settings(values: dict[str, Any]) -> tuple[tuple[str, Any], ...]:
    """Returns the key and value of each swept factor, leaving out those that are None or False."""
    pairs = ((factor.key, values.get(factor.key)) for factor in SWEPT)
    return tuple((key, value) for key, value in pairs if value is not None and value is not False)


def _nested(stored: object) -> object:
    return stored | {"settings": _settings(stored)} if isinstance(stored, dict) else stored


def _flattened(case: Case, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
    stored: dict[str, Any] = serialize(case)
    settings = dict(stored.pop("settings"))
    return stored | {factor.key: settings.get(factor.key) for factor in SWEPT}


# In a folder's manifest, each swept factor is a key of the case.
StoredCase = Annotated[Case, BeforeValidator(_nested), WrapSerializer(_flattened)]


def expand(study: Study, builds: list[Binaries], in_batch_jobs: bool) -> list[Case]:
    _refuse_above_limit(len(builds) * sum(_least_size(matrix) for matrix in study.matrix))
    asked: dict[Case, tuple[Binaries, str]] = {}
    for binaries, (index, matrix) in product(builds, enumerate(study.matrix)):
        origin = f"build {binaries.build!r}: " if binaries.build else ""
        origin += in_matrix(index, len(study.matrix))
        with blaming(origin):
            matrix = _for_this_site(matrix, binaries, study.site if in_batch_jobs else None)
            asked |= dict.fromkeys(_combinations(matrix, binaries), (binaries, origin))
    _refuse_above_limit(len(asked))
    settled = []
    for case, (binaries, origin) in asked.items():
        with blaming(origin):
            settled.append(_spread(_settle(case, binaries), study.site, in_batch_jobs))
    return list({case.name: case for case in settled}.values())


def on_every_node(cases: list[Case], nodes: list[str]) -> list[Case]:
    _refuse_above_limit(len(cases) * len(nodes), MOST_CASES_ON_ALL_NODES)
    if wide := next((case for case in cases if case.shape["nodes"] > 1), None):
        raise StudyError(
            f"every_node runs each case within one node, and {wide.name} takes "
            f"{wide.shape['nodes']}; lower its ranks, or raise ranks_per_node"
        )
    return [replace(case, node=node) for node in nodes for case in cases]


def _least_size(matrix: Matrix) -> int:
    axes: list[Sized] = [matrix.backends, matrix.strategies, matrix.threads, matrix.ranks]
    axes += map(matrix.values_of, SWEPT)
    return prod(len(axis) or 1 for axis in axes) * len([*matrix.classes, *matrix.grids])


def _refuse_above_limit(count: int, limit: int = MOST_CASES) -> None:
    if count > limit:
        raise StudyError(f"the study has {count} combinations, and the limit is {limit}")


def _for_this_site(matrix: Matrix, binaries: Binaries, cluster: Site | None) -> Matrix:
    """Resolves the back end "auto" and the default thread count.

    For batch jobs it goes by [site], since the login node's GPUs and cores are not those of a job.
    """
    automatic = "cpu"
    if "auto" in matrix.backends and (not cluster or cluster.gpus_per_node):
        if not binaries.checksums:
            binaries.for_problem(_problems(matrix, "cuda" if cluster else "cpu")[0], exact=False)
        plan = binaries.plan(min(binaries.checksums), ["--backend", "auto"])
        built_for = "hip" if plan["build"].get("hipcc") else "cuda"
        automatic = built_for if cluster else plan["backend"]
    backends = [automatic if backend == "auto" else backend for backend in matrix.backends]
    if binaries.platform and set(matrix.threads) - {1}:
        raise StudyError("a simulated rank has one thread; drop threads")
    threads = matrix.threads or ([1] if cluster or binaries.platform else [])
    if cluster and cluster.exclusive and not matrix.threads and not matrix.weak:
        if "{threads}" in f"{cluster.launcher} {cluster.select}":
            note("[site] uses {threads}, so an exclusive job has one thread a rank; set threads")
        else:
            threads = [openmp.ALL_THREADS]
    return matrix.model_copy(update={"backends": backends, "threads": threads})


def _spread(case: Case, site: Site, in_batch_jobs: bool) -> Case:
    """Sets the case's ranks per node.

    A batch job assumes one GPU a node unless [site] says more.
    """
    gpus = (site.gpus_per_node or int(in_batch_jobs)) if case.on_gpu else 0
    if in_batch_jobs and case.device is not None and case.device >= gpus:
        raise StudyError(f"device {case.device} needs gpus_per_node above {case.device} in [site]")
    return replace(case, ranks_per_node=min(case.ranks, site.ranks_per_node or gpus or case.ranks))


def _combinations(matrix: Matrix, binaries: Binaries) -> Iterator[Case]:
    for backend in matrix.backends:
        thread_counts = matrix.threads if backend == "cpu" else []
        if backend == "cpu" and matrix.weak:
            thread_counts = thread_counts or [1]
        workers = product(_or_none(thread_counts), matrix.ranks)
        for base, (threads, ranks) in product(_problems(matrix, backend), workers):
            if matrix.weak:
                ranks = ranks if len(ranks) == 2 else _squarest_rank_grid(ranks[0])
                base = _grown(base, ranks, threads or 1)
            yield from _methods(matrix, binaries, base, backend, threads, ranks)


def _methods(
    matrix: Matrix,
    binaries: Binaries,
    base: Problem,
    backend: str,
    threads: int | None,
    ranks: tuple[int, ...],
) -> Iterator[Case]:
    problem = Problem(base.grid, matrix.steps or base.steps, matrix.dt or base.dt)
    binary = binaries.for_problem(problem, exact=problem.npb_class != "U")
    count = prod(ranks)
    rank_grid = f"{ranks[0]}x{ranks[1]}" if len(ranks) == 2 and count > 1 else None
    strategies = _strategies(matrix, binaries.listed(binary, "--list", backend))
    axes = [_values(matrix, factor, binaries, binary, backend) for factor in SWEPT]
    for strategy, *chosen in product(strategies, *axes):
        case = Case(
            binary, problem, backend, strategy, threads, count, rank_grid, build=binaries.build
        )
        yield case.having(dict(zip(SWEPT, chosen, strict=True)))


def _values(
    matrix: Matrix, factor: Factor, binaries: Binaries, binary: str, backend: str
) -> list[Any]:
    values = matrix.values_of(factor)
    if factor.listing and "all" in values:
        values = [v for v in values if v != "all"]
        values += binaries.listed(binary, factor.listing, backend)
    return _or_none(values)


def _or_none(axis: list[Item]) -> list[Item | None]:
    return [*axis] or [None]


def _problems(matrix: Matrix, backend: str) -> list[Problem]:
    automatic = "W" if backend == "cpu" else "C"
    names = [automatic if name == "auto" else name for name in matrix.classes]
    return [CLASSES[name] for name in names] + [_problem_on(grid) for grid in matrix.grids]


def _problem_on(grid: Grid) -> Problem:
    """Returns a problem on the grid, with the steps and dt of the smallest class that holds it.

    That class's time step is short enough for the grid.
    """
    return CLASSES[class_that_holds(grid)]._replace(grid=grid)


def _grown(base: Problem, ranks: tuple[int, ...], threads: int) -> Problem:
    nx, ny, nz = base.grid
    return _problem_on((nx, ny * ranks[0], nz * ranks[1] * threads))


def _squarest_rank_grid(count: int) -> tuple[int, int]:
    along_y = max(n for n in range(1, isqrt(count) + 1) if count % n == 0)
    return along_y, count // along_y


def _strategies(matrix: Matrix, offered: list[str]) -> list[str]:
    for name in matrix.strategies:
        # Mixes and blas are left for the benchmark to check. It explains how to build with a BLAS.
        if name not in [*offered, "all", "blas"] and "," not in name:
            raise StudyError(unknown("strategy", name, [*offered, "all", 'a mix "X,Y,Z"']))
    return [each for name in matrix.strategies for each in (offered if name == "all" else [name])]


def _settle(case: Case, binaries: Binaries) -> Case:
    """Has the benchmark check the case, and returns it with the settings that will take effect.

    Cases that differ only in a setting without effect thus become equal, and run once.
    """
    levels, plan = _levels_in_effect(case, binaries)
    if TUNE in levels and len(plan["tuning"]["candidates"]) == 1:  # there is nothing to choose
        return _settle(case.having(case.levels | {TUNE: False}), binaries)
    if VARIANT in levels:  # the benchmark replaces a variant that does not apply to the problem
        levels[VARIANT] = plan["case"][VARIANT.key]
    routes = set(plan["routes"] or ())
    return replace(
        case.having(levels),
        strategy=routes.pop() if len(routes) == 1 else case.strategy,  # "tiled,tiled,tiled"
        mpi=plan["machine"]["mpi"],
        simulated_platform=binaries.platform,
        memory_bytes=plan["memory_bytes"],
        staging_bytes=plan["staging_bytes"] or 0,
        binds_its_threads="binding" in plan["offers"],
    )


def _levels_asked_for(case: Case) -> dict[Factor, Any]:
    """Leaves out what the benchmark is to choose, and a layout that is the strategy's default."""
    levels = case.levels
    default_layouts = ["auto"] if case.strategy == "fused" else ["auto", LAYOUT.default]
    left_out = [LAYOUT] if levels.get(LAYOUT) in default_layouts else []
    left_out += [TILE, VARIANT] if TUNE in levels else []
    return {factor: value for factor, value in levels.items() if factor not in left_out}


def _levels_in_effect(case: Case, binaries: Binaries) -> tuple[dict[Factor, Any], Plan]:
    """Returns the levels that affect the case, and its plan with them.

    The benchmark may refuse a setting that has no effect. So a first plan has only the pinned
    factors, which it always accepts, and shows which of the others can have one.
    """
    levels = _levels_asked_for(case)
    plan = _plan(case.having({f: value for f, value in levels.items() if f.is_pinned}), binaries)
    if TUNE not in levels:
        levels = {f: plan["case"][f.key] for f in SWEPT if f.is_pinned} | levels
    levels = _affecting(levels, plan)
    if not all(factor.is_pinned for factor in levels):
        plan = _plan(case.having(levels), binaries)
    return _affecting(levels, plan), plan


def _affecting(levels: dict[Factor, Any], plan: Plan) -> dict[Factor, Any]:
    return {factor: value for factor, value in levels.items() if factor.affects(plan["case"])}


def _plan(case: Case, binaries: Binaries) -> Plan:
    # Given a count of ranks, a dry run takes the rank grid that so many would take.
    ranks = case.rank_grid or (str(case.ranks) if case.ranks > 1 else None)
    with blaming(f"case {case.name}: "):
        return binaries.plan(case.binary, replace(case, rank_grid=ranks).options, case.threads)
