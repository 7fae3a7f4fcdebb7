"""The memory that a job asks for on each node, and whether its cases fit in it."""

import re
from math import ceil

from sp_study.define.cases import Case
from sp_study.define.study_file import Site
from sp_study.define.values import memory_bytes
from sp_study.errors import note
from sp_study.files import MEBIBYTE

MARGIN = 1.1
# Memory needed besides the arrays: for Python, and for each rank's MPI library and GPU runtime.
WORKER_MIB = 256
CPU_RANK_MIB = 256
GPU_RANK_MIB = 1024
# Few sites give a job less than this by default.
USUAL_MIB_PER_CORE = 1024


def memory_mib(cases: list[Case], site: Site) -> int | None:
    """Returns the MiB per node that these cases' job asks for, or None for the site's default."""
    if site.memory != "auto":
        return site.memory
    largest = max(cases, key=_need)
    beside = largest.shape["ranks_per_node"] * (GPU_RANK_MIB if largest.on_gpu else CPU_RANK_MIB)
    return ceil(_need(largest) * MARGIN / MEBIBYTE) + beside + WORKER_MIB


def note_too_little_memory(cases: list[Case], site: Site, script: str) -> None:
    """Warns if the job may get less memory than its largest case needs.

    It reads the request from the script, since a user's directive or template may replace ours.
    """
    case = max(cases, key=_need)
    directives = " ".join(re.findall(r"^#(?:SBATCH|PBS|BSUB)(.*)", script, re.MULTILINE))
    needs = f"{case.name} needs {ceil(_need(case) / MEBIBYTE):,} MiB of memory on a node"
    cores = case.shape["ranks_per_node"] * case.shape["threads"]
    if asked := _asked_bytes(directives, case, site):
        if _need(case) > asked:
            note(f"{needs}, and its job asks for {asked / MEBIBYTE:,.0f} MiB; ask for more")
    elif re.search(r"\bmem(-per-[cg]pu)?[= ]|\s-M[\s\d]", directives):
        return  # it asks for a whole node's memory, or in a unit that only the site knows
    elif site.memory:
        note(f"{case.job}: memory has no effect, since your select or template leaves it out")
    elif _need(case) > cores * USUAL_MIB_PER_CORE * MEBIBYTE:
        note(f'{needs}, which may be more than the default; set memory = "auto" in [site]')


def _need(case: Case) -> float:
    fields = 0 if case.on_gpu else case.memory_bytes
    return (fields + case.staging_bytes) * case.shape["ranks_per_node"]


def _asked_bytes(directives: str, case: Case, site: Site) -> float | None:
    shape = case.shape
    # Each spelling, the unit of a bare number in it, and how many times a node gets the amount.
    spellings = [
        (r"--mem[= ]+", "M", 1),
        (r"--mem-per-cpu[= ]+", "M", shape["ranks_per_node"] * shape["threads"]),
        (r"--mem-per-gpu[= ]+", "M", case.gpus_per_node(site)),
        (r"select=\S*:mem=", "", 1),
        (r"(?:-l\s*|,)mem=", "", 1 / shape["nodes"]),
        (r"rusage\[mem=(?=\w+/host)", "", 1),
    ]
    for spelling, unit, times in spellings:
        if found := re.findall(rf"""{spelling}["']?([\w.]+)""", directives):
            size = memory_bytes(found[-1] + unit if found[-1].isdigit() else found[-1])
            return size and size * times
    return None
