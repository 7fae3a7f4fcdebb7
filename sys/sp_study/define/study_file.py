"""The study file: its keys, their valid values, and messages for the invalid ones."""

import re
import shlex
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator

from sp_launch.openmp import ALL_THREADS
from sp_study.define import values
from sp_study.define.values import Axis, Count, Line, Several, Word
from sp_study.errors import StudyError, blaming, explain, refuse_newer, unknown
from sp_study.factors import MESSAGES, SWEPT, Factor
from sp_study.files import read_text

VERSION = 1
MOST_REPETITIONS = 1000
MOST_KEY_PARTS = 16
# A string needs no closing quote to match, so that even a malformed file is scanned in one pass.
STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.?|[^\\"]|"(?!""))*+"{0,5}|"(?:\\.?|[^\\"\n])*+"?'
    r"|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)


class Table(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    @classmethod
    def valid_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.valid_keys():
                raise ValueError(_misplaced(key) or unknown("key", key, cls.valid_keys()))
        return table


class _FixedKeysOfMatrix(Table):
    classes: Several[values.ClassName] = []
    grids: Several[values.GridSize] = []
    steps: Count | None = None
    dt: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    weak: bool = False
    backends: Axis[values.Backend] = ["auto"]
    strategies: Axis[values.Strategy] = ["all"]
    threads: Several[values.Threads] = []
    ranks: Axis[values.Ranks] = [(1,)]

    def values_of(self, factor: Factor) -> list[Any]:
        return list(getattr(self, str(factor.study_key)))

    @model_validator(mode="after")
    def _check_problems(self) -> Self:
        if not self.classes and not self.grids:
            raise ValueError("give classes or grids")
        if self.weak and self.steps is None:
            raise ValueError("weak = true needs steps, so that every size takes as many")
        if self.weak and ALL_THREADS in self.threads:
            raise ValueError("weak = true needs a count of threads, since the grid grows with it")
        return self


def _swept_key(factor: Factor) -> Any:
    checked: dict[Any, Any] = {str: Word, int: Annotated[int, Field(ge=0)]}
    several: Any = Several
    return several[checked.get(factor.study_type, factor.study_type)], []


if TYPE_CHECKING:
    Matrix = _FixedKeysOfMatrix
else:
    _swept_keys = {factor.study_key: _swept_key(factor) for factor in SWEPT}
    Matrix = create_model("Matrix", __base__=_FixedKeysOfMatrix, **_swept_keys)


class Build(Table):
    name: Annotated[Line, Field(max_length=40)]
    bindir: Line | None = None
    make: values.MakeVariables | None = None
    # With bindir, this chooses among the folder's binaries. With make, it sets PRECISION.
    precision: Literal["double", "single"] | None = None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.bindir is None) == (self.make is None):
            raise ValueError(f"give {self.name!r} either bindir or make; make = {{}} sets nothing")
        return self


class Site(Table):
    machine: Line | None = None
    bindir: Line | None = None
    launcher: values.Launcher | None = None
    # A platform file, or true for the one in config/.
    simulate: bool | Line = False
    partition: Line | None = None
    every_node: values.Nodes = False
    account: values.Account | None = None
    minutes: values.Minutes = Field(60, alias="time_limit")
    gpus_per_node: Annotated[int, Field(ge=0)] = 0
    gpu_type: values.GpuType | None = None
    memory: values.Memory | None = None
    ranks_per_node: Count | None = None
    cpus_per_core: Annotated[int, Field(ge=1, le=8)] = 1
    exclusive: bool = False
    select: values.Select = True
    place: values.PbsValue | None = None
    export_environment: bool = True
    login_shell: bool | None = None
    modules: Several[values.Module] = []
    directives: Several[values.Directive] = []
    templates: Line | None = None


class Study(Table):
    version: Annotated[int, Field(ge=1)] = VERSION
    name: Line
    repetitions: Annotated[int, Field(ge=1, le=MOST_REPETITIONS)] = 6
    timer_runs: Annotated[int, Field(ge=0, le=MOST_REPETITIONS)] = 1
    # The limit for one run. The time_limit in [site] is for a whole batch job.
    time_limit: values.Seconds | None = None
    matrix: Axis[Matrix]
    build: Several[Build] = []
    site: Site = Site()

    @model_validator(mode="after")
    def _check_build_names(self) -> Self:
        seen: dict[str, Build] = {}
        for build in self.build:
            first = seen.setdefault(values.in_file_name(build.name).casefold(), build)
            if first is not build:
                raise ValueError(f"builds {first.name!r} and {build.name!r} need distinct names")
        return self

    @property
    def needed_make_variables(self) -> list[str]:
        """The make variables that build the parts which the study uses, and no GPU's in vain."""
        needs = {
            "BLAS=1": any("blas" in name.split(",") for m in self.matrix for name in m.strategies),
            "CUDA=0": all(set(m.backends) == {"cpu"} for m in self.matrix),
            "HIP=1": any("hip" in m.backends for m in self.matrix),
            "NCCL=1": any("nccl" in m.values_of(MESSAGES) for m in self.matrix),
            "SIMULATED=1": bool(self.site.simulate),
        }
        return [variable for variable, is_needed in needs.items() if is_needed]


def _misplaced(key: str) -> str | None:
    homes: dict[type[Table], str] = {
        Study: "at the top of the file, before the first table",
        Matrix: "in [matrix]",
        Site: "in [site]",
        Build: "in a [[build]]",
    }
    found = (f"key {key!r} belongs {home}" for t, home in homes.items() if key in t.valid_keys())
    return next(found, None)


def parse_toml(text: str) -> dict[str, Any]:
    # The parser's memory grows with the square of a key's parts.
    if re.search(rf"(?:\.[\w \t-]++){{{MOST_KEY_PARTS}}}", STRING_OR_COMMENT.sub("_", text)):
        raise StudyError(f"a key has more dotted parts than the limit of {MOST_KEY_PARTS}")
    return tomllib.loads(text)


def study_text(path: Path) -> str:
    with blaming(f"{path}: "):
        return read_text(path, limit_mib=1)


def parse_study(text: str, path: Path) -> Study:
    try:
        content = parse_toml(text)
        refuse_newer("version", content.get("version"), VERSION)
        study = Study.model_validate({"name": path.stem, **content})
    except ValidationError as error:
        matrices = content.get("matrix")
        count = len(matrices) if isinstance(matrices, list) else 1
        raise StudyError(f"{path}: {explain(error, count)}") from error
    except (ValueError, RecursionError) as error:
        raise StudyError(f"{path}: not valid TOML: {error}") from error
    except StudyError as error:
        raise StudyError(f"{path}: {error}") from error

    def beside(folder: str | None) -> str | None:
        return folder and str(path.parent / Path(folder).expanduser())

    builds = [build.model_copy(update={"bindir": beside(build.bindir)}) for build in study.build]
    return with_site(
        study.model_copy(update={"build": builds}),
        launcher=study.site.launcher and _anchored(study.site.launcher, path.parent),
        bindir=beside(study.site.bindir),
        templates=beside(study.site.templates),
        simulate=beside(simulate) if isinstance(simulate := study.site.simulate, str) else None,
    )


def _anchored(launcher: str, folder: Path) -> str:
    """Makes a relative path to the launcher absolute, since runs start in an empty folder."""
    program, *words = shlex.split(launcher)
    if "/" not in program or Path(program).is_absolute():
        return launcher
    return shlex.join([str(folder.resolve() / Path(program).expanduser()), *words])


def with_site(study: Study, **settings: object) -> Study:
    given = {key: value for key, value in settings.items() if value is not None}
    return study.model_copy(update={"site": study.site.model_copy(update=given)})


def with_class(study: Study, name: str) -> Study:
    problem = {"classes": [name], "grids": []}
    return study.model_copy(update={"matrix": [m.model_copy(update=problem) for m in study.matrix]})
