"""Filling in the job templates."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

import jinja2

from sp_study.define.cases import Case
from sp_study.define.launchers import launcher_for
from sp_study.define.shipped import shipped_folder
from sp_study.define.study_file import Site
from sp_study.errors import StudyError
from sp_study.files import private_folder, slug, write_text
from sp_study.run.directives import (
    refuse_job_wide_beside_select,
    users_directives,
    uses_nodes,
    uses_select,
    without_overridden,
)
from sp_study.run.folder import StudyFolder
from sp_study.run.job_memory import memory_mib, note_too_little_memory


def write_script(folder: StudyFolder, case: Case, site: Site, scheduler: str) -> Path:
    """Writes the script of the job that the case belongs to, and returns its path."""
    name = f"{scheduler}.sh.j2"
    directives = users_directives(site, case, scheduler)
    cases = [other for other in folder.manifest.cases if other.job == case.job]
    values = _values(folder, case, site, scheduler)
    values |= {"directives": directives, "memory_mib": memory_mib(cases, site)}
    try:
        text = _templates(site).get_template(name).render(values)
    except jinja2.TemplateError as error:
        raise StudyError(f"template {name}: {error}") from error
    text = without_overridden(text, directives, scheduler)
    if scheduler == "pbs":
        refuse_job_wide_beside_select(text)
    note_too_little_memory(cases, site, text)
    if case.node and case.node not in text.replace(case.job, ""):
        raise StudyError(
            f"the script does not ask for node {case.node}; your own template must use `node`, "
            "and your own select host={node}"
        )
    script = private_folder(folder.path / "jobs") / f"{case.job}.{scheduler}.sh"
    write_text(script, text)
    return script


def _templates(site: Site) -> jinja2.Environment:
    folders = [shipped_folder("jobs")]
    if site.templates:
        if not Path(site.templates).is_dir():
            raise StudyError(f"site.templates: {site.templates} is no folder")
        folders.insert(0, Path(site.templates))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders, encoding="utf-8-sig"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quote"] = shlex.quote
    return environment


def _values(folder: StudyFolder, case: Case, site: Site, scheduler: str) -> dict[str, object]:
    libraries = {other.build: other.mpi for other in folder.manifest.cases}
    launchers = [
        launcher_for(replace(case, mpi=mpi), site.launcher, scheduler) for mpi in libraries.values()
    ]
    worker = [sys.executable, "-P", "-m", "sp_study", "job", str(folder.path.resolve()), case.job]
    return {
        "name": f"sp-{slug(folder.manifest.name)}-{case.job}",
        **case.shape,
        "node": case.node,
        "backend": case.backend,
        "gpus_per_node": case.gpus_per_node(site),
        "writes_select": uses_select(site),
        "has_nodes_directive": uses_nodes(site),
        "site_has_select": site.select is not False,
        "hours": site.minutes // 60,
        "minutes": f"{site.minutes % 60:02}",
        "command": shlex.join([*worker, *map(shlex.join, launchers)]),
        "login_shell": bool(site.modules) if site.login_shell is None else site.login_shell,
        **site.model_dump(include={"partition", "account", "modules"}),
        "exclusive": site.exclusive or case.fills_node,
        "fills_node": case.fills_node,
        **site.model_dump(include={"cpus_per_core", "export_environment", "gpu_type"}),
    }
