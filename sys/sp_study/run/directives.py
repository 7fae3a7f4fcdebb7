"""A user's own directives, which win over those of a job template."""

import re
import shlex

from sp_study.define.cases import Case
from sp_study.define.study_file import Site
from sp_study.errors import StudyError, note
from sp_study.run.job_environment import directives_from_variables

PREFIXES = {"slurm": "#SBATCH ", "pbs": "#PBS ", "lsf": "#BSUB "}


def _resource(names: str) -> str:
    """Returns a pattern that captures the value of one of these resources in PBS's `-l a=1,b=2`."""
    return rf"""(?:(?<!\S)-l\s*|,\s*)["']?(?:{names})\s*=\s*["']?([^\s,"']*)"""


# PBS takes these inside a select, or for the whole job if there is no select or place.
CHUNK_RESOURCES = "ncpus|ngpus|mem|vmem|mpiprocs|ompthreads|host|vnode|arch|naccelerators"
SLURM_GPUS = (
    r"(?<!\S)(?:-G|--gpus\b|--ntasks-per-gpu\b"
    r"|--(?:gres|tres-per-task)[=\s]+\S*\b(?:gpu|mps|shard)\b)"
)
SLURM_GRES = r"""(?<!\S)--gres[=\s]+["']?"""
SLURM_MEMORY = r"(?<!\S)--mem(?:-per-[cg]pu)?[=\s]"

# If the user gives one of these settings, the template's line is removed, since it could still win.
# PBS keeps a resource's first value, and Slurm ignores --hint beside --threads-per-core.
OVERRIDABLE = {
    "slurm": [
        r"(?<!\S)(?:--(?:threads-per-core|hint|ntasks-per-core|extra-node-info)\b|-B)",
        r"(?<!\S)--ntasks-per-(?:node|gpu)\b",
        SLURM_GPUS,
        SLURM_MEMORY,
    ],
    "pbs": [
        *(_resource(f"{r}|nodes") for r in ("select", "place")),
        *map(_resource, ("walltime", "mem", "ncpus", "ngpus", "mpiprocs", "host")),
    ],
    "lsf": [
        *(rf"(?<!\S)-(?:{o})\s" for o in ("J", "oo?", "gpu", "q", "P", "env")),
        *(rf"(?<!\S)-(?:{o})[\s\d]" for o in ("W", "n|nnodes")),
        r"(?<!\S)-M[\s\d]|rusage\[[^]]*\bmem=",
        r"span\[|-nnodes\s",
    ],
}
NODE_CHOICES = {
    "slurm": r"(?<!\S)(?:-[wF]|--node(?:list|file)\b)",
    "pbs": r"\b(?:host|vnode)=",
    "lsf": r"(?<!\S)-m\s",
}


def users_directives(site: Site, case: Case, scheduler: str) -> list[str]:
    if case.node and re.search(NODE_CHOICES[scheduler], " ".join(site.directives)):
        raise StudyError("a directive chooses nodes, and so does every_node; keep one")
    if scheduler == "slurm":
        return _for_slurm(site, case)
    return _for_pbs(site, case) if scheduler == "pbs" else site.directives


def _for_slurm(site: Site, case: Case) -> list[str]:
    """Returns the user's directives, plus lines for SBATCH_ variables that ask for memory or GPUs.

    As lines, those variables replace the template's request just as a directive does.
    """
    directives = list(site.directives)
    if not site.memory and not _has(SLURM_MEMORY, directives):
        directives += directives_from_variables(["mem", "mem-per-cpu", "mem-per-gpu"])
    if not case.on_gpu:
        return directives
    is_said = site.gpus_per_node or site.gpu_type or _has(SLURM_GPUS, directives)
    options = ["gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket"]
    options += [] if _has(SLURM_GRES, directives) else ["gres"]
    inherited = directives_from_variables(options)
    directives += [line for line in inherited if not (is_said and _has(SLURM_GPUS, [line]))]
    if _has(SLURM_GPUS, directives):
        if site.gpu_type and site.gpu_type not in " ".join(directives):
            note(f"{case.job}: your request for GPUs wins over gpu_type; name the type in it")
        return directives
    # Slurm keeps only the last --gres, so one for another resource must hold the GPUs too.
    gpus = ":".join(filter(None, ["gpu", site.gpu_type, str(case.gpus_per_node(site))]))
    return [re.sub(SLURM_GRES, rf"\g<0>{gpus},", line) for line in directives]


def _for_pbs(site: Site, case: Case) -> list[str]:
    keys = {"select": site.select, "place": site.place}
    given = {key: value for key, value in keys.items() if isinstance(value, str)}
    directives = [f"-l {key}={shlex.quote(case.fill_in(value))}" for key, value in given.items()]
    directives += site.directives
    select, place = (_only_value(name, directives) for name in keys)
    if select:
        _note_too_little(select, case, site)
    elif case.fills_node:
        note(f"{case.job}: PBS may keep a job to its ncpus; give a select with all of a node's")
    nodes = _only_value("nodes", directives)
    if site.select is False and place:
        raise StudyError("PBS takes place only beside a select; drop it, or drop select = false")
    if not (nodes or select or place or site.templates or uses_select(site)):
        _note_without_select(case, site)
    if site.exclusive and nodes and "excl" not in nodes:
        note(f"{case.job}: nodes={nodes} wins over exclusive = true; use select in its place")
    if place and site.exclusive and "excl" not in place:
        note(f"{case.job}: place={place} wins over exclusive = true; add :excl to it")
    return directives


def uses_select(site: Site) -> bool:
    job_wide = _resource(f"nodes|{CHUNK_RESOURCES}")
    return site.select is not False and not _has(job_wide, site.directives)


def uses_nodes(site: Site) -> bool:
    """Whether a directive uses PBS's older form, -l nodes=2:ppn=16, in place of ncpus and such."""
    return _has(_resource("nodes"), site.directives)


def refuse_job_wide_beside_select(script: str) -> None:
    """Refuses a script that has a job-wide resource beside select or place, as PBS would.

    The message names the last such resource, since the user's lines follow the template's.
    """
    lines = re.findall(r"^#PBS(.*)", script, re.MULTILINE)
    job_wide = re.findall(_resource(f"({CHUNK_RESOURCES})"), " ".join(lines))
    if job_wide and _has(_resource("select|place"), lines):
        raise StudyError(
            f"PBS rejects -l {job_wide[-1][0]} beside select or place; move it into the select, "
            "or drop both of those"
        )


def without_overridden(script: str, directives: list[str], scheduler: str) -> str:
    prefix = PREFIXES[scheduler]
    users = {prefix + directive for directive in directives}
    taken = [s for s in OVERRIDABLE[scheduler] if _has(s, directives)]

    def is_overridden(line: str) -> bool:
        is_templates = line.startswith(prefix) and line not in users
        return is_templates and any(re.search(setting, line) for setting in taken)

    return "\n".join(line for line in script.split("\n") if not is_overridden(line))


def _has(setting: str, directives: list[str]) -> bool:
    return any(re.search(setting, line) for line in directives)


def _note_without_select(case: Case, site: Site) -> None:
    if site.exclusive:
        note(f"{case.job}: exclusive = true needs select; ask for all of a node's CPUs instead")
    if site.gpu_type and case.on_gpu:
        note(f"{case.job}: gpu_type needs select; choose the GPUs by the queue instead")
    if site.select and case.shape["nodes"] > 1:
        note(f"{case.job}: your job-wide resource rules out select, so PBS may give it one node")


def _only_value(name: str, directives: list[str]) -> str | None:
    values: list[str] = re.findall(_resource(name), " ".join(directives))
    if len(set(values)) > 1:
        raise StudyError(f"[site] gives {name} twice, as {values[0]} and {values[-1]}; keep one")
    return values[0] if values else None


def _note_too_little(select: str, case: Case, site: Site) -> None:
    """Warns if the user's select asks for less than the case needs.

    Unless told otherwise, PBS gives a chunk one rank, one CPU and no GPU.
    """
    ranks = case.shape["ranks_per_node"]
    needs = {
        "mpiprocs": (ranks, 1),
        "ncpus": (ranks * case.shape["threads"] * site.cpus_per_core, 1),
        "ngpus": (case.gpus_per_node(site), 0),
    }
    if site.gpu_type and case.on_gpu and site.gpu_type not in select:
        note(f"{case.job}: select={select} wins over gpu_type; name the type in it")
    for name, (needed, default) in needs.items():
        given = max(map(int, re.findall(rf"{name}=(\d{{1,9}})", select)), default=default)
        if given < needed:
            note(f"{case.job}: select={select} may be too small; give {name}={needed} in it")
