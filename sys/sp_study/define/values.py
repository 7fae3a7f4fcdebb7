"""The values that a study file may hold, as people type them."""

import datetime
import math
import re
import shlex
import unicodedata
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from sp_launch.launchers import PASS_OPENMP
from sp_launch.openmp import ALL_THREADS
from sp_study.define.node_lists import expand_nodes
from sp_study.errors import unknown
from sp_study.files import MEBIBYTE
from sp_study.problems import CLASSES, Grid

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w*)\}")
PLACEHOLDERS = ("ranks", "threads", "ranks_per_node", "nodes", "node")


def one_line(text: str) -> str:
    if not text.strip() or any(unicodedata.category(c) in ("Cc", "Zl", "Zp") for c in text):
        raise ValueError(f"{text!r} is not one line of printable text")
    return text


def parse_class(value: object) -> str:
    name = str(value).strip().upper()
    if name == "AUTO":
        return "auto"
    if name not in CLASSES:
        raise ValueError(unknown("class", value, [*CLASSES, "auto"]))
    return name


def _extents(value: object) -> tuple[int, ...]:
    parts = [part.strip() for part in re.split("[xX\N{MULTIPLICATION SIGN}]", str(value))]
    valid = all(re.fullmatch("[1-9][0-9]{0,5}", part) for part in parts)
    return tuple(map(int, parts)) if valid else ()


def _parse_grid(value: object) -> tuple[int, ...]:
    extents = _extents(value)
    if len(extents) not in (1, 3):
        raise ValueError(f'{value!r} is no grid; write a side such as 64, or "64x48x32"')
    return extents if len(extents) == 3 else extents * 3


def _parse_ranks(value: object) -> tuple[int, ...]:
    extents = _extents(value)
    if len(extents) not in (1, 2):
        raise ValueError(f'{value!r} is no rank count; write a count such as 4, or "2x2"')
    return extents


def _parse_threads(value: object) -> int:
    if _lower_case(value) == "all":
        return ALL_THREADS
    if type(value) is not int or not 1 <= value <= 10**9:
        raise ValueError(f'{value!r} is no count of threads; write a count such as 8, or "all"')
    return value


def _clock_seconds(value: object) -> int:
    """Returns the seconds in "HH:MM:SS" or "D-HH:MM:SS", or 0 for any other form.

    Shorter forms are ambiguous: "1:30" is 90 seconds to Slurm and 90 minutes to LSF.
    """
    text = value.isoformat() if isinstance(value, datetime.time) else str(value)
    match = re.fullmatch(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)", text.strip())
    days, hours, minutes, seconds = map(int, match.groups("0")) if match else (0, 0, 0, 0)
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _parse_minutes(value: object) -> int:
    if seconds := _clock_seconds(value):
        return (seconds + 59) // 60
    raise ValueError(f'{value!r} is no time limit; write "HH:MM:SS" or "D-HH:MM:SS"')


def _parse_seconds(value: object) -> int:
    """A bare number is refused, since a scheduler would read it as minutes."""
    with_unit = re.fullmatch(r"(\d+) ?s", str(value).strip())
    if seconds := int(with_unit[1]) if with_unit else _clock_seconds(value):
        return seconds
    raise ValueError(f'{value!r} is no time limit; write "90s", "HH:MM:SS" or "D-HH:MM:SS"')


def memory_bytes(text: str) -> float | None:
    """Parses a size such as "64G" or "64GB", or returns None. As for schedulers, K is 1024."""
    size = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([KMGT])(?:I?B)?", text.strip().upper())
    return float(size[1]) * 1024.0 ** ("KMGT".index(size[2]) + 1) if size else None


def _parse_memory(value: object) -> int | str:
    """Returns MiB or "auto". A bare number is refused, since schedulers differ in its unit."""
    if _lower_case(value) == "auto":
        return "auto"
    if size := memory_bytes(str(value)):
        return math.ceil(size / MEBIBYTE)
    raise ValueError(f'{value!r} is no amount of memory; write "auto", "500M" or "64G"')


def _check_gpu_type(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text.strip(), re.ASCII):
        raise ValueError(f'{text!r} is no type of GPU; write the scheduler\'s name, such as "a100"')
    return text.strip()


def _check_placeholders(text: str) -> str:
    for name in PLACEHOLDER.findall(text):
        if name not in PLACEHOLDERS:
            raise ValueError(unknown("placeholder", name, (f"{{{n}}}" for n in PLACEHOLDERS)))
    return text


def _check_launcher(text: str) -> str:
    _check_placeholders(" ".join(word for word in shlex.split(text) if word != PASS_OPENMP))
    return text


def _pbs_value(text: str) -> str:
    """Accepts a bare value, or one copied from a script with its "-l select=" or "-l place="."""
    value = re.sub(r"^(?:-l ?)?(?:select|place)=", "", text.strip())
    if value.split() != [value]:
        raise ValueError(f"{text!r} is not one word; give other resources as directives")
    return _check_placeholders(value)


def _parse_select(value: object) -> str | bool:
    if isinstance(value, bool):
        return value
    if not isinstance(value, str | int):
        raise ValueError(f'{value!r} is no select; write one such as "2:ncpus=36", or false')
    return _pbs_value(one_line(str(value)))


def _check_module(text: str) -> str:
    if text.split() != [text]:
        raise ValueError(f'{text!r} has a blank; list each module apart, as in ["cuda", "openmpi"]')
    return text


def _check_directive(text: str) -> str:
    if prefix := re.match(r"\s*(#\s*(SBATCH|PBS|BSUB))", text, re.IGNORECASE):
        raise ValueError(f"write {text!r} without {prefix[1]}, which the job script adds")
    return text


def _parse_nodes(value: object) -> list[str] | bool:
    if isinstance(value, bool):
        return value
    return expand_nodes(",".join(map(str, value)) if isinstance(value, list) else str(value))


def _as_assignments(value: object) -> object:
    if isinstance(value, dict):
        plain = {name: int(v) if isinstance(v, bool) else v for name, v in value.items()}
        if not all(isinstance(v, str | int) for v in plain.values()):
            raise ValueError("give each variable one string or whole number")
        return [f"{name}={v}" for name, v in plain.items()]
    return shlex.split(value) if isinstance(value, str) else value


def _check_make_variable(text: str) -> str:
    if not re.match(r"[A-Za-z_]\w*=", text):
        raise ValueError(f'{text!r} is not NAME=VALUE; write make = {{ CFLAGS = "-O2 -g" }}')
    if text.startswith(("CLASS=", "BINDIR=")):
        raise ValueError(f"leave out {text!r}, which the study sets itself")
    return text


def in_file_name(text: str) -> str:
    return re.sub(r"[^\w.-]", "+", text)


def _digits_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _close_up_mix(text: str) -> str:
    return ",".join(part.strip() for part in text.split(","))


Item = TypeVar("Item")
Several = Annotated[list[Item], BeforeValidator(_as_list)]
Axis = Annotated[list[Item], Field(min_length=1), BeforeValidator(_as_list)]
Line = Annotated[str, AfterValidator(one_line)]
Word = Annotated[Line, BeforeValidator(_lower_case)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Threads = Annotated[int, BeforeValidator(_parse_threads)]
Backend = Annotated[Literal["auto", "cpu", "cuda", "hip"], BeforeValidator(_lower_case)]
Ranks = Annotated[tuple[int, ...], BeforeValidator(_parse_ranks)]
PbsValue = Annotated[Line, AfterValidator(_pbs_value), BeforeValidator(_digits_as_text)]
Select = Annotated[str | bool, BeforeValidator(_parse_select)]
ClassName = Annotated[str, BeforeValidator(parse_class)]
GridSize = Annotated[Grid, BeforeValidator(_parse_grid)]
Strategy = Annotated[Word, AfterValidator(_close_up_mix)]
Launcher = Annotated[Line, AfterValidator(_check_launcher)]
Account = Annotated[Line, BeforeValidator(_digits_as_text)]
Minutes = Annotated[int, BeforeValidator(_parse_minutes)]
Seconds = Annotated[Count, BeforeValidator(_parse_seconds)]
Memory = Annotated[int | Literal["auto"], BeforeValidator(_parse_memory)]
GpuType = Annotated[str, AfterValidator(_check_gpu_type), BeforeValidator(_digits_as_text)]
Module = Annotated[Line, AfterValidator(_check_module)]
Directive = Annotated[Line, AfterValidator(_check_directive)]
Nodes = Annotated[list[str] | bool, BeforeValidator(_parse_nodes)]
MakeVariables = Annotated[
    list[Annotated[Line, AfterValidator(_check_make_variable)]], BeforeValidator(_as_assignments)
]
