"""Starting a study in a folder, or taking it up again."""

import socket
from dataclasses import replace
from pathlib import Path

from sp_study.define.binaries import Binaries, binary_key, sources_of
from sp_study.define.cases import Case, expand, on_every_node
from sp_study.define.study_file import Site, Study
from sp_study.errors import StudyError, note
from sp_study.factors import LAYOUT
from sp_study.records.record import MANIFEST, Stamp
from sp_study.run.folder import (
    VERSION,
    Manifest,
    StudyFolder,
    binaries_folder,
    open_folder,
    stamps_in,
)
from sp_study.run.schedulers import nodes_of_partition

ADVICE = "use a new --out folder"


def prepare(
    study: Study, path: Path, scheduler: str | None, copies: Path | None = None
) -> tuple[StudyFolder, list[Binaries]]:
    """Returns the study's folder with a new manifest, and the binaries of each build.

    This writes only the copies of the binaries, by default into the study's folder. The caller
    saves the manifest once it knows that the study will go ahead.
    """
    if scheduler and study.site.simulate:
        raise StudyError("a simulation needs no cluster; use `sp-study run`")
    earlier = open_folder(path) if (path / MANIFEST).exists() else None
    stamps = stamps_in(path)
    nodes = _nodes(study.site, scheduler, earlier)
    measured = {stamp.binary_sha256 for _, stamp in stamps}
    copies = copies or binaries_folder(path)
    builds = [Binaries(copies, source, measured) for source in sources_of(study)]
    recipes = {build.name: build.make or [] for build in study.build}
    if earlier:
        _refuse_other_builds(earlier, recipes)
        was_simulated = any(case.simulated_platform for case in earlier.manifest.cases)
        _refuse_change(path, "simulate", was_simulated, bool(study.site.simulate))
        for build in builds:
            own = [case for case in earlier.manifest.cases if case.build == build.build]
            build.resume(earlier.manifest.binaries, {case.problem: case.binary for case in own})
        note(f"continuing in {path} with its own binaries; a new build needs a new folder")
    cases = expand(study, builds, in_batch_jobs=scheduler is not None)
    if earlier:
        cases += _before_layouts_were_given(cases, earlier.manifest.cases)
    manifest = Manifest(
        version=VERSION,
        name=study.name,
        repetitions=study.repetitions,
        timer_runs=study.timer_runs,
        seconds_per_run=study.time_limit,
        machine=study.site.machine or (_cluster_name(earlier) if scheduler or nodes else None),
        launcher=study.site.launcher,
        modules=study.site.modules,
        binaries={
            binary_key(build.build, npb_class): checksum
            for build in builds
            for npb_class, checksum in build.checksums.items()
        },
        builds=recipes,
        cases=on_every_node(cases, nodes) if nodes else cases,
        jobs=earlier.manifest.jobs if earlier else {},
        provenance=earlier.manifest.provenance if earlier else None,
    )
    folder = StudyFolder(path, manifest)
    _refuse_other_records(folder, stamps)
    if earlier and stamps:
        _refuse_other_settings(earlier, manifest, {name for name, _ in stamps})
    return folder, builds


def _before_layouts_were_given(cases: list[Case], earlier: list[Case]) -> list[Case]:
    """Returns the cases of fused in its own layout, which stay when a file gains `layouts`."""
    swept = {case.having(case.levels | {LAYOUT: None}) for case in cases} - set(cases)
    begun = dict.fromkeys(replace(case, node=None) for case in earlier)
    return [case for case in begun if case.strategy == "fused" and case in swept]


def _nodes(site: Site, scheduler: str | None, earlier: StudyFolder | None) -> list[str]:
    if not site.every_node:
        if "{node}" in f"{site.launcher} {site.select}".replace("${", ""):
            raise StudyError("{node} stands for nothing without every_node")
        return []
    if not scheduler and "{node}" not in (site.launcher or ""):
        raise StudyError(
            "every_node needs `submit`, or a launcher that leads to {node}, such as "
            '"mpirun --host {node}:{ranks} --bind-to none {pass_openmp}"'
        )
    if isinstance(site.every_node, list):
        return site.every_node
    if scheduler != "slurm":
        raise StudyError("only Slurm is asked for a partition's nodes; list them in every_node")
    # A node that has left the partition stays in the study, so that it is still reported on.
    known = earlier.manifest.nodes if earlier else []
    return list(dict.fromkeys([*known, *nodes_of_partition(site.partition)]))


def _refuse_other_builds(earlier: StudyFolder, recipes: dict[str, list[str]]) -> None:
    """A study may add builds but not change earlier ones, since it keeps their binaries."""
    before = list(earlier.manifest.builds.items())
    if before != list(recipes.items())[: len(before)]:
        was = "; ".join(" ".join([name, *variables]) for name, variables in before)
        raise StudyError(f"{earlier.path} began with other builds ({was}); {ADVICE}")


def _cluster_name(earlier: StudyFolder | None) -> str:
    """Returns the earlier name, or else one made from this host's.

    A host's name would not do, since jobs run on any node and there may be several login nodes.
    """
    return (earlier and earlier.manifest.machine) or f"cluster of {socket.gethostname()}"


def _refuse_other_records(folder: StudyFolder, stamps: list[tuple[str, Stamp]]) -> None:
    path, manifest = folder.path, folder.manifest
    checksums = {case.name: manifest.binaries[case.binary_key] for case in manifest.cases}
    for name, stamp in stamps:
        if name not in checksums:
            raise StudyError(f"{path} has results for {name}, not in this study; {ADVICE}")
        if stamp.binary_sha256 != checksums[name]:
            raise StudyError(f"{path} has results for {name} of another build; {ADVICE}")
        _refuse_change(path, "launcher", stamp.launcher, manifest.launcher)
        _refuse_change(path, "machine", stamp.machine, manifest.machine)


def _refuse_other_settings(earlier: StudyFolder, manifest: Manifest, measured: set[str]) -> None:
    """Refuses a change to the settings that affect a time but are not kept in the records."""
    _refuse_change(earlier.path, "modules", earlier.manifest.modules, manifest.modules)
    now = {case.name: case.ranks_per_node for case in manifest.cases}
    for case in earlier.manifest.cases:
        if case.name in measured and case.ranks_per_node:
            _refuse_change(earlier.path, "ranks_per_node", case.ranks_per_node, now[case.name])


def _refuse_change(path: Path, key: str, before: object, now: object) -> None:
    if before != now:
        was, wanted = (f"{key} {v!r}" if v else f"no {key} set" for v in (before, now))
        raise StudyError(f"{path} has results with {was}, and this study has {wanted}; {ADVICE}")
