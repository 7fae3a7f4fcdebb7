"""What of a record may be published. Whatever is not listed here is left out."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any, Dict

Content = Dict[str, Any]

# A record that has this key is in its public form already.
PUBLIC_KEY = "packed_public"
LEFT_OUT = "..."

# The keys whose values the benchmark measures, or takes from the matrix or the hardware.
MEASURED = """
    schema version simulated simulated_network class grid steps dt precision backend transpose
    layout routes tile variant tuning blas exchange messages nccl ranks rank_grid threads local_axes
    kernels paths memory_bytes staging_bytes seconds mops joules energy_scope verification norms
    single_check check setup_seconds verify_seconds copy_gb_per_s peak_gflop_per_s phases
    cpu_seconds involuntary_switches contended date threads_share_cores cpu_quota emulated
    program notes timers dt_rounding too_few_threads regions clock_tick
"""
OF_MACHINE = """
    host cpu isa mpi kernel governor load memory_bytes numa_nodes transparent_huge_pages
    memory_policy core_kinds cache_bytes gpu
"""
OF_PLACE = "rank host cpus cores threads bound numa_domains gpu gpu_id gpu_state"
OF_STUDY = "name machine launcher openmp binary_sha256 build build_index provenance"
# Ours, and then the compile options that other programs print.
OF_BUILD = re.compile(
    r"class|commit|date|optimised|cflags|link_flags|(cc|nvcc|hipcc)(_version|_flags)?"
    r"|[A-Z][A-Z_]+|(NPB |Python )?Version|Compile date|\w+ version"
)
# A launcher's options that only count or place the ranks. Others may name an account or a host.
PLACING = re.compile(
    r"(?<!\S)(?:(?:-n|-np|-N|-c|-p?ppn|--ppn|--depth|--nodes|--n?(?:tasks|cpus|gpus)[a-z-]*|--mpi"
    r"|--?(?:bind-to|map-by|rank-by)|--(?:cpu|mem|gpu)-bind|--distribution|--hint|--interleave"
    r"|--(?:mem|cpunode|physcpu)bind)[= ][\w{}:=,*-]+"
    r"|(?:--host|--nodelist|-w)[= ]\{node\}[\w{}:]*"
    r"|--(?:oversubscribe|overlap|exclusive|kill-on-bad-exit|localalloc)"
    r"|-i all|\{pass_openmp\})(?!\S)"
)
LAUNCHERS = re.compile(r"(mpirun|mpiexec)(\.\w+)?|srun|aprun|jsrun|ibrun|numactl|taskset|env")
# A word of flags, with any quotes and escaped blanks in it.
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\.|\S)+""")
TAKES_A_PATH = re.compile(
    r"-[ILB]|-i[a-z]+|-ccbin|-rpath|-X\w+|--(sysroot|[\w-]+-(path|toolchain|bindir))"
)


def _has_path(word: str) -> bool:
    return bool("/" in word or "~" in word) and not re.fullmatch(r"-D\w+=[\d./()*+-]+", word)


def without_paths(flags: str) -> str:
    """Returns compiler flags or a command, with a mark in place of each path."""

    def replaced(word: re.Match[str]) -> str:
        text = word[0].strip("\"'")
        if not _has_path(text):
            return word[0]
        option = re.match(r"-[ILB]|-Wl,|-[\w-]+=", text)
        return (option[0] if option else "") + LEFT_OUT

    return WORD.sub(replaced, flags)


def command_without_paths(command: str) -> str:
    """Like without_paths(), but the programs at its start keep the names of their files."""
    program = WORD.match(command.strip())
    if not program or program[0].startswith("-"):
        return without_paths(command)
    rest = command_without_paths(command.strip()[program.end() :].strip())
    return f"{_file_name(program[0])} {rest}".strip()


def _file_name(word: str) -> str:
    return word.strip("\"'").rpartition("/")[2]


def is_command(name: str) -> bool:
    return bool(re.fullmatch(r"\w*(CC|FC|F77|LINK)", name.upper()))


def usable_setting(assignment: str) -> str:
    """Returns make's NAME=VALUE without the flags that hold a path, or "" if all of them do."""
    name, _, value = assignment.partition("=")
    kept: list[str] = []
    for word in WORD.findall(_public_text(name, value)):
        if not word.endswith(LEFT_OUT):
            kept.append(word)
        elif word == LEFT_OUT and kept and TAKES_A_PATH.fullmatch(kept[-1]):
            kept.pop()
    return f"{name}={' '.join(kept)}" if kept or not value.strip() else ""


def public_launcher(launcher: str) -> str:
    """Returns the launcher's name and the options that place its ranks, and marks any rest."""
    first = WORD.match(launcher.strip())
    program = _file_name(first[0]) if first else ""
    options = launcher.strip()[first.end() :] if first else ""
    words = [program if LAUNCHERS.fullmatch(program) else LEFT_OUT, *PLACING.findall(options)]
    return " ".join(words + [LEFT_OUT] * bool(PLACING.sub("", options).strip()))


def _public_text(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return command_without_paths(value) if is_command(name) else without_paths(value)


def _only(content: Any, keys: str) -> Content:
    listed = keys.split()
    return {k: v for k, v in content.items() if k in listed} if isinstance(content, dict) else {}


def _public_texts(content: Any) -> Content:
    return {name: _public_text(name, value) for name, value in (content or {}).items()}


def measured_part(record: Content) -> str:
    """Returns a checksum of what a record shares with its public form."""
    return hashlib.sha256(json.dumps(_only(record, MEASURED), sort_keys=True).encode()).hexdigest()


class Publisher:
    """Gives records their public form, with the same labels in all of them."""

    def __init__(self) -> None:
        # The neutral label of each host's name and of each GPU's identifier.
        self.hosts: dict[str, str] = {}
        self._gpus: dict[str, str] = {}
        self._originals: dict[str, list[str]] = {}

    def publish(self, record: Content, hides_hosts: bool) -> Content:
        if record.get(PUBLIC_KEY):
            return record
        public = {**_only(record, MEASURED), "machine": _only(record.get("machine"), OF_MACHINE)}
        if "case" in record:
            public["case"] = _public_texts(record["case"])
        if "placement" in record:
            public["placement"] = [_only(place, OF_PLACE) for place in record["placement"]]
        build = {k: v for k, v in record.get("build", {}).items() if OF_BUILD.fullmatch(k)}
        public["build"] = self._build(build)
        if record.get("study"):
            public["study"] = self._study(_only(record["study"], OF_STUDY))
        if hides_hosts:
            self._label([public["machine"], *public.get("placement", [])], measured_part(record))
        return {**public, PUBLIC_KEY: True}

    def _build(self, build: Content) -> Content:
        public = _public_texts(build)
        for name in (name for name in build if public[name] != build[name]):
            public[name] = self._told_apart(name, public[name], build[name])
        return public

    def _study(self, stamp: Content) -> Content:
        if launcher := stamp.get("launcher"):
            stamp["launcher"] = self._told_apart("launcher", public_launcher(launcher), launcher)
        if "openmp" in stamp:
            stamp["openmp"] = self._build(stamp["openmp"])
        return stamp

    def _told_apart(self, name: str, public: str, original: str) -> str:
        """Numbers texts that differ only in what is withheld, so that their runs are not pooled."""
        originals = self._originals.setdefault(f"{name} {public}", [])
        if original not in originals:
            originals.append(original)
        number = originals.index(original) + 1
        return f"{public} (#{number})" if number > 1 else public

    def _label(self, places: Iterable[Content], measured: str) -> None:
        """A label comes from the first measurement on its host, and not from the host's name.

        So it cannot be guessed back, and two reports do not give one label to different hosts.
        """
        for place in places:
            for key, labels in (("host", self.hosts), ("gpu_id", self._gpus)):
                if name := place.get(key):
                    unique = hashlib.sha256(f"{measured} {len(labels)}".encode()).hexdigest()
                    new = f"host-{unique[:6]}" if key == "host" else unique[:32]
                    place[key] = labels.setdefault(name, new)
