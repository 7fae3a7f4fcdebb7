"""What a report publishes of a study's provenance. Whatever is not listed here is left out."""

import re
import shlex
from pathlib import Path
from typing import Any

import tomli_w

from sp_launch import openmp
from sp_launch.public import LEFT_OUT, public_launcher, usable_setting, without_paths
from sp_study.define.source_trees import BUILD_FOLDERS, MAKE_SETTINGS, MAKE_VARIABLES
from sp_study.define.study_file import parse_study, parse_toml
from sp_study.errors import StudyError
from sp_study.run.provenance import CAVEAT, COMMANDS, PLATFORM, SCRIPT, Files, repeat_script
from sp_study.text_tables import listed

EDITS = "The build had uncommitted edits"
WITH_SOURCES = "Only a report that is written with --with-sources has"
REWRITTEN = "# Written anew for the report, without comments, paths or accounts.\n"

OF_STUDY = ("version", "name", "repetitions", "timer_runs", "time_limit", "matrix")
# The stored study file has stand-ins for the values of bindir and simulate.
OF_BUILD = ("name", "precision", "bindir")
OF_SITE = (
    *("machine", "bindir", "simulate", "every_node", "time_limit", "memory", "exclusive"),
    *("gpus_per_node", "gpu_type", "ranks_per_node", "cpus_per_core"),
)

TREE = r'"\$work/source-bin-\d+-[A-Z]"'
PLAIN_LINE = re.compile(
    rf"git (-C {TREE} )?checkout --detach [0-9a-f]+|git worktree add --detach {TREE}|\(cd {TREE}"
    r'|make bin/sp-study|bin/sp-study (run|submit|report) "\$work.*'
)
APPLY = re.compile(rf'git (-C {TREE} )?apply --whitespace=nowarn "\$work/(?P<diff>[\w.-]+)"')
SETTINGS = re.compile(r"(?P<start> ?export | make -j4 sp )(?P<words>.*?)(?P<end> BINDIR=\S+\))?")
SECTION_OF_DIFF = re.compile(r"^(?=diff --git )", re.MULTILINE)
EDITED_FILE = re.compile(r'diff --git "?a/(.*?)"? "?b/')


def public_recipe(stored: Files, with_sources: bool) -> Files:
    """Returns the files that repeat the study. A second call changes nothing more."""
    diffs = {
        name: edits
        for name in stored
        if name.endswith(".diff")
        if (edits := _edits_to_inputs(stored[name]))
    }
    files = {name: stored[name] for name in [COMMANDS] if name in stored}
    studies = {name: text for name, text in stored.items() if name.endswith(".toml")}
    if with_sources:
        files |= studies | diffs | {name: stored[name] for name in [PLATFORM] if name in stored}
        notes = [f"{EDITS}, which this script applies."] if _has_edits(diffs) else []
    else:
        notes = _notes_on_sources(diffs, PLATFORM in stored)
        for name, text in studies.items():
            files[name], left_out = _public_study(text, name)
            notes += [f"The study file leaves out {listed(left_out, 20)}."] if left_out else []
    return dict(sorted((files | {SCRIPT: _script(stored[SCRIPT], notes, files)}).items()))


def sources_among(files: Files) -> list[str]:
    """Names what --with-sources has added."""
    edited = sorted(
        {file for name in files if name.endswith(".diff") for file in _edited(files[name])}
    )
    inputs = (name for name in files if name.endswith(".toml") or name == PLATFORM)
    written = [name for name in inputs if not files[name].startswith(REWRITTEN)]
    return [*(f"{name}, as written" for name in written), *(f"the edits to {f}" for f in edited)]


def _edited(diff: str) -> list[str]:
    found = map(EDITED_FILE.match, SECTION_OF_DIFF.split(diff))
    return [match[1] for match in found if match]


def _edits_to_inputs(diff: str) -> str:
    """Returns the edits to what a build may read. Version 1.2 also stored those to other files."""
    sections = SECTION_OF_DIFF.split(diff)
    return "".join(s for s in sections if any(f.startswith(BUILD_FOLDERS) for f in _edited(s)))


def _has_edits(diffs: Files) -> bool:
    return any(file != MAKE_SETTINGS for diff in diffs.values() for file in _edited(diff))


def _notes_on_sources(diffs: Files, has_platform: bool) -> list[str]:
    notes = {
        f"{EDITS}, and this script builds without them. {WITH_SOURCES} them.": _has_edits(diffs),
        f"The build read {MAKE_SETTINGS}. {WITH_SOURCES} that file.": any(
            MAKE_SETTINGS in _edited(diff) for diff in diffs.values()
        ),
        f"Put the simulated cluster in {PLATFORM}. {WITH_SOURCES} it.": has_platform,
    }
    return [note for note, applies in notes.items() if applies]


def _public_study(text: str, name: str) -> tuple[str, list[str]]:
    """Returns the study file without its comments and its site's keys, and names those keys."""
    try:
        study, written = parse_study(text, Path(name)), parse_toml(text)
    except StudyError:
        return "", ["everything, since it could not be read"]
    public: dict[str, Any] = {key: written[key] for key in OF_STUDY if key in written}
    tables = written.get("build", [])
    for build, table in zip(
        study.build, tables if isinstance(tables, list) else [tables], strict=True
    ):
        kept = {key: table[key] for key in OF_BUILD if key in table}
        made = {} if build.make is None else {"make": _usable(build.make)}
        public.setdefault("build", []).append(kept | made)
    site = written.get("site", {})
    public["site"] = {key: site[key] for key in OF_SITE if key in site}
    if "launcher" in site and LEFT_OUT not in (launcher := public_launcher(site["launcher"])):
        public["site"]["launcher"] = launcher
    return REWRITTEN + tomli_w.dumps(public), [key for key in site if key not in public["site"]]


def _script(stored: str, notes: list[str], files: Files) -> str:
    lines = stored.splitlines()
    # One note of ours ends with another binary's settings.
    earlier = [line.partition(", after: ")[0] for line in lines if line.startswith(CAVEAT)]
    if any(note.startswith(EDITS) for note in notes):
        earlier = [line for line in earlier if not line.startswith(CAVEAT + EDITS)]
    caveats = dict.fromkeys([*earlier, *(CAVEAT + note for note in notes)])
    commands = filter(None, (_command(line, files) for line in lines))
    settings = (setting["words"] for setting in map(SETTINGS.fullmatch, lines) if setting)
    if any(without_paths(words) != words for words in settings):
        caveats[f"{CAVEAT}Flags that hold a path were left out. Add your own."] = None
    return repeat_script(sorted(caveats), commands)


def _command(line: str, files: Files) -> str:
    if PLAIN_LINE.fullmatch(line):
        return line
    if applying := APPLY.fullmatch(line):
        return line if applying["diff"] in files else ""
    if not (setting := SETTINGS.fullmatch(line)):
        return ""
    try:
        words = shlex.split(setting["words"])
    except ValueError:
        return ""
    if "export" in setting["start"]:
        names = (word.partition("=")[0] for word in words)
        if not all(name in MAKE_VARIABLES or name.startswith(openmp.PREFIXES) for name in names):
            return ""
    usable = _usable(words)
    return setting["start"] + shlex.join(usable) + (setting["end"] or "") if usable else ""


def _usable(settings: list[str]) -> list[str]:
    return list(filter(None, map(usable_setting, settings)))
