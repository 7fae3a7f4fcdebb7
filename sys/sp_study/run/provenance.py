"""What a study's folder keeps so that others can repeat it: its file, commands and edits.

A report publishes only what write/public_recipe.py lets through.
"""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from sp_launch import openmp
from sp_study.define.binaries import Binaries, binary_name
from sp_study.define.source_trees import DIFF_LIMIT_MIB, TreeState
from sp_study.define.study_file import STRING_OR_COMMENT, Study
from sp_study.files import fingerprint, write_text
from sp_study.run.folder import StudyFolder

FOLDER = "provenance"
SCRIPT = "repeat.sh"
PLATFORM = "platform.xml"
COMMANDS = "benchmark-commands.txt"
CAVEAT = "# Note: "
# The script's first lines. Any notes follow the second.
HEAD = [
    "#!/bin/sh",
    "# Repeats the study. Run it with sh, at the top of a new clone of the project.",
    "set -e",
    "mkdir -p results/local",
    'work=$(mktemp -d "$PWD/results/local/repeat-XXXXXX")',
    'cp -R "$(dirname "$0")/." "$work"',
]
COMMIT = re.compile("[0-9a-f]{7,40}")
# Matches the keys that name a file or folder. It matches strings and comments too, to skip them.
SITE_KEY = re.compile(
    r"""(?P<assignment>(?<![\w-])(?P<quote>["']?)"""
    r"(?P<key>bindir|templates|simulate)(?P=quote)[ \t]*=[ \t]*)"
    rf"(?:{STRING_OR_COMMENT.pattern})|{STRING_OR_COMMENT.pattern}",
    re.DOTALL,
)

# The text of each file, by the file's name.
Files = dict[str, str]


@dataclass(frozen=True)
class Request:
    """What the user asked for: the study file as it was read, and the command."""

    file_name: str
    text: str
    command: str
    # The command's options, except those that name a folder.
    options: list[str]


def keep_provenance(
    folder: StudyFolder, study: Study, builds: list[Binaries], request: Request
) -> None:
    """Stores the files that repeat the study, in a folder named after their content.

    Continuing an unchanged study therefore adds no folder.
    """
    files = _Recipe(folder, study, request).files(builds)
    name = fingerprint(files)[:8]
    for file, text in files.items():
        write_text(folder.path / FOLDER / name / file, text)
    folder.manifest.provenance = name


def repeat_script(caveats: Iterable[str], commands: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in [*HEAD[:2], *caveats, *HEAD[2:], *commands])


def _for_any_site(text: str) -> str:
    bindirs = count(1)
    stand_ins = {"templates": "templates", "simulate": PLATFORM}

    def replaced(match: re.Match[str]) -> str:
        if not match["key"]:
            return match[0]
        value = stand_ins.get(match["key"]) or f"bin-{next(bindirs)}"
        return f'{match["assignment"]}"{value}"'

    return SITE_KEY.sub(replaced, text)


@dataclass(frozen=True)
class _Binary:
    npb_class: str
    title: str
    commit: str
    state: TreeState | None


@dataclass
class _Recipe:
    """Puts together repeat.sh, the files that it needs, and notes on what it cannot reproduce."""

    folder: StudyFolder
    study: Study
    request: Request
    kept: Files = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)

    def files(self, builds: list[Binaries]) -> Files:
        self._keep_study(builds[0].platform)
        lines = []
        in_folders = [build for build in builds if not build.source.clone]
        for number, build in enumerate(in_folders, start=1):
            lines += self._build_apart(build, f"bin-{number}")
        made = [b for build in builds if build.source.clone for b in self._binaries(build)]
        lines += self._prepare_clone(made)
        lines += self._run(needs_bindir=bool(in_folders) and not self.study.build)
        caveats = [CAVEAT + caveat for caveat in dict.fromkeys(self.caveats)]
        return self.kept | {SCRIPT: repeat_script(caveats, lines)}

    def _keep_study(self, platform: str | None) -> None:
        site = self.study.site
        self.kept[self.request.file_name] = _for_any_site(self.request.text)
        commands = {
            shlex.join([binary_name(case.binary), *case.options]): None
            for case in self.folder.manifest.cases
        }
        self.kept[COMMANDS] = "".join(f"{line}\n" for line in commands)
        if platform and isinstance(site.simulate, str):
            self.kept[PLATFORM] = Path(platform).read_bytes().decode(errors="surrogateescape")
        if self.request.command == "submit" and site.templates:
            self.caveats.append("The job templates were not kept. Put yours in templates/.")
        if site.machine or site.launcher or site.every_node or self.request.command == "submit":
            self.caveats.append(
                "At another site, change the machine's name, the nodes, the launcher and the "
                "jobs' settings where the study file or the command gives them."
            )

    def _binaries(self, build: Binaries) -> list[_Binary]:
        cases = self.folder.manifest.cases
        used = dict.fromkeys(case.binary for case in cases if case.build == build.build)
        of_build = f" of build {build.build}" if build.build else ""
        return [
            _Binary(
                name,
                binary_name(name) + of_build,
                str(build.facts[name]["commit"]),
                build.state(name),
            )
            for name in used
        ]

    def _prepare_clone(self, made: list[_Binary]) -> list[str]:
        """Returns lines that restore the source tree for the binaries that the study builds itself.

        They all share one tree, so a binary that came from another gets a caveat.
        """
        if not made:
            return []
        first = made[0]
        lines = self._check_out(first, "git") + _exports(_environment(first))
        for binary in made[1:]:
            own = self._check_out(binary, "git") + _exports(_environment(binary))
            if own != lines:
                self.caveats.append(
                    f"This script builds every binary as {first.title} was built, but "
                    f"{binary.title} joined later, after: {'; '.join(own)!r}."
                )
        return lines

    def _build_apart(self, build: Binaries, bindir: str) -> list[str]:
        """Returns lines that rebuild the binaries the study was given, each in its own tree."""
        lines = []
        for binary in self._binaries(build):
            tree = f'"$work/source-{bindir}-{binary.npb_class}"'
            if not (check_out := self._check_out(binary, f"git -C {tree}")):
                self.caveats.append(f"Put {binary.title} in {bindir}/, beside this script.")
                continue
            variables = binary.state.variables if binary.state else build.source.variables
            make = ["make", "-j4", "sp", f"CLASS={binary.npb_class}", *variables]
            lines += [
                f"git worktree add --detach {tree}",
                *check_out,
                f"(cd {tree}",
                *(f" {line}" for line in _exports(_environment(binary))),
                f" {shlex.join(make)} BINDIR=../../{bindir})",
            ]
        return lines

    def _check_out(self, binary: _Binary, git: str) -> list[str]:
        commit = binary.commit.removesuffix("-dirty")
        if not COMMIT.fullmatch(commit):
            self.caveats.append(f"{binary.title} does not know its commit: its source is unknown.")
            return []
        self._note_unknown_edits(binary)
        lines = [f"{git} checkout --detach {commit}"]
        if diff := binary.state and binary.state.diff:
            name = f"source-{fingerprint(diff)[:8]}.diff"
            self.kept[name] = diff
            lines.append(f'{git} apply --whitespace=nowarn "$work/{name}"')
        return lines

    def _note_unknown_edits(self, binary: _Binary) -> None:
        if not binary.state:
            edits = " and its tree's edits" if binary.commit.endswith("-dirty") else ""
            self.caveats.append(
                f"The study did not see {binary.title} being built, so its make variables{edits} "
                "were not kept. Its records give the compilers and flags."
            )
        elif binary.state.diff is None:
            self.caveats.append(
                f"Any edits to the source of {binary.title} were not kept: git could not list "
                f"them, or they passed the limit of {DIFF_LIMIT_MIB} MiB."
            )

    def _run(self, needs_bindir: bool) -> list[str]:
        request = self.request
        words = [
            f'bin/sp-study {request.command} "$work"/{shlex.quote(request.file_name)}',
            '--out "$work/out"',
            *(['--bindir "$work/bin-1"'] if needs_bindir else []),
            *map(shlex.quote, request.options),
        ]
        return [
            "make bin/sp-study",
            *_exports(openmp.of_the_user()),
            " ".join(words),
            'bin/sp-study report "$work/out"',
        ]


def _environment(binary: _Binary) -> dict[str, str]:
    return binary.state.environment if binary.state else {}


def _exports(variables: dict[str, str]) -> list[str]:
    return [f"export {shlex.quote(f'{name}={value}')}" for name, value in sorted(variables.items())]
