"""The environment variables that are withheld from a job, since they would override the study."""

import os
import re
import shlex

from sp_study.define.study_file import Site
from sp_study.errors import note

JOB_IDS = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
# A job or step describes itself in these. A job submitted from inside it would inherit some, and
# srun would obey them.
OF_ENCLOSING_JOB = re.compile(
    r"SLURM_(JOB|STEP|ARRAY_|HET_|PACK_|SRUN_|PTY_|PMI|TOPOLOGY_|TRES_|GPU|SHARDS_|MEM_|CPUS_"
    r"|CPU_BIND|CPU_FREQ|NTASKS|TASKS_|DIST|ARBITRARY_|NODE|LAUNCH_)\w*"
    r"|SLURM_(NPROCS|NNODES|PROCID|LOCALID|GTIDS|TASK_PID|THREADS_PER_CORE|HINT|OVERCOMMIT|OVERLAP"
    r"|EXACT|EXCLUSIVE|LABELIO|NETWORK|EXPORT_ENV|GET_USER_ENV|RESTART_COUNT|WORKING_CLUSTER)"
    r"|SRUN_CPUS_PER_TASK|SBATCH_MEM_BIND_\w+|PMIX_(?!MCA_|INSTALL_PREFIX)\w+"
    r"|PMI_(RANK|SIZE|FD|PORT|ID|JOBID)|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL"
)
# With these, bsub hides the job's id or submits no job.
OF_BSUB = ("BSUB_QUIET", "BSUB_QUIET2", "BSUB_STDERR", "BSUB_CHK_RESREQ")
# These would make a job an array, make sbatch wait, or change a run's folder or environment.
OF_SBATCH = (
    "SBATCH_ARRAY_INX",
    "SBATCH_WAIT",
    "SRUN_EXPORT_ENV",
    "SLURM_WORKING_DIR",
    "SLURM_REMOTE_CWD",
)

# A variable is its option's name after SBATCH_, SLURM_ or SRUN_, except for these.
SPELLINGS = {
    "A": "ACCOUNT",
    "B": "HINT",
    "C": "CONSTRAINT",
    "e": "ERROR",
    "G": "GPUS",
    "i": "INPUT",
    "J": "JOB_NAME",
    "k": "NO_KILL",
    "m": "DISTRIBUTION",
    "M": "CLUSTERS",
    "o": "OUTPUT",
    "p": "PARTITION",
    "q": "QOS",
    "S": "CORE_SPEC",
    "t": "TIMELIMIT",
    "bb": "BURST_BUFFER",
    "cpu-freq": "CPU_FREQ_REQ",
    "extra-node-info": "HINT",
    "mem": "MEM_PER_NODE",
    "switches": "REQ_SWITCH",
    "time": "TIMELIMIT",
}
# The names in a set control the same thing, so an option for one overrules the variables of all.
ALTERNATIVES = [
    {"GRES", "GPUS", "GPUS_PER_NODE", "GPUS_PER_TASK", "GPUS_PER_SOCKET"},
    {"MEM_PER_NODE", "MEM_PER_CPU", "MEM_PER_GPU"},
    {"THREADS_PER_CORE", "HINT", "NTASKS_PER_CORE"},
    {"CPUS_PER_TASK", "CPUS_PER_GPU", "TRES_PER_TASK", "OVERCOMMIT"},
    {"NTASKS", "NPROCS", "NTASKS_PER_GPU", "NTASKS_PER_TRES"},
    {"NODES", "HOSTFILE"},
    {"REQUEUE", "NO_REQUEUE"},
    {"CORE_SPEC", "THREAD_SPEC"},
]


def directives_from_variables(options: list[str]) -> list[str]:
    """The user's SBATCH_ variables for these options, as lines of a script."""
    values = {option: os.environ.get(f"SBATCH_{_spelling(option)}") for option in options}
    return [f"--{name}={shlex.quote(v)}" for name, v in values.items() if v and v.isprintable()]


def withheld_variables(scheduler: str, script: str, site: Site) -> set[str]:
    withheld = _of_enclosing_job()
    if scheduler == "lsf":
        withheld.update(OF_BSUB)
    if scheduler == "slurm":
        said = _said_by_study(script, site)
        withheld.update(OF_SBATCH)
        withheld.update(f"{tool}_{name}" for tool in ("SBATCH", "SLURM", "SRUN") for name in said)
    return withheld & os.environ.keys()


def note_overruled(withheld: set[str], scripts: str) -> None:
    """Tells the user of each ignored variable, unless the scripts set the same value anyway."""
    lines = re.findall(r"^#SBATCH --([\w-]+)=(?:gpu:\S+?,)?(.*)", scripts, re.MULTILINE)
    given = {(f"SBATCH_{_spelling(option)}", value) for option, value in lines}
    for name in sorted(withheld - _of_enclosing_job() - set(OF_BSUB)):
        if (name, shlex.quote(os.environ[name])) not in given:
            note(f"{name}={os.environ[name]} is ignored, since the study's own settings win")


def _of_enclosing_job() -> set[str]:
    if not os.environ.keys() & JOB_IDS:
        return set()
    names = set(filter(OF_ENCLOSING_JOB.fullmatch, os.environ))
    # A step passes its --mpi on. Any other value is the site's or the user's choice for MPI.
    return names | {"SLURM_MPI_TYPE"} if os.environ.get("SLURM_MPI_TYPE") == "none" else names


def _said_by_study(script: str, site: Site) -> set[str]:
    """Returns the Slurm settings that the study makes, spelt as in the variables' names.

    The template's defaults, such as the job's name, are left out so that the user's variables win.
    """
    keys = {"minutes": "TIMELIMIT", "exclusive": "EXCLUSIVE", "export_environment": "EXPORT"}
    said = _settings_in(re.findall(r"^#SBATCH(.*)", script, re.MULTILINE))
    said -= {"JOB_NAME", "OUTPUT", "OPEN_MODE", "TIMELIMIT"}
    said |= {name for key, name in keys.items() if key in site.model_fields_set}
    said |= _settings_in(site.directives)
    return said.union(*(names for names in ALTERNATIVES if names & said))


def _settings_in(directives: list[str]) -> set[str]:
    options = re.findall(r"(?<!\S)-(?:-([\w-]+)|(\w))", " ".join(directives))
    return {_spelling(long or short) for long, short in options}


def _spelling(option: str) -> str:
    return SPELLINGS.get(option, option.upper().replace("-", "_"))
