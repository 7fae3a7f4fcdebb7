"""The sp-study command line."""

import argparse
import errno
import io
import re
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from sp_launch.processes import catch_stop_signals
from sp_study import commands
from sp_study.analyse import SLOW_HOST_PERCENT
from sp_study.define.node_lists import expand_nodes
from sp_study.define.values import one_line, parse_class
from sp_study.errors import StudyError, did_you_mean, note
from sp_study.files import discard_output
from sp_study.run.schedulers import SCHEDULERS

DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
MOST_FIGURES = 24

Handler = Callable[[argparse.Namespace], bool]


class Stopped(BaseException):
    """Carries the number of the signal that asked us to stop."""


class Parser(argparse.ArgumentParser):
    """Adds the nearest match to the message for a wrong command, option or value."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        options, unread = super().parse_known_args(args, namespace)
        if unread:
            known = ["--help", *re.findall(r"--[\w-]+", self.format_usage())]
            name = unread[0].partition("=")[0]
            hint = did_you_mean(name, known) if name.startswith("-") else ""
            self.error(f"unrecognized arguments: {' '.join(unread)}{hint}")
        return options, unread

    def error(self, message: str) -> NoReturn:
        if choice := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            message += did_you_mean(choice[1], choice[2].split(", "))
        super().error(message)


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    catch_stop_signals(_stop)
    try:
        succeeded = options.handler(options)
        sys.stdout.flush()
        return 0 if succeeded else 1
    except StudyError as error:
        note(str(error))
        return 2
    except OSError as error:
        return _system_failure(error)
    except Stopped as stopped:
        note("stopped; the same command finishes what is missing")
        return 128 + int(stopped.args[0])


def _system_failure(error: OSError) -> int:
    try:
        sys.stdout.flush()
    except OSError:
        discard_output()
    if isinstance(error, BrokenPipeError):
        return 128 + signal.SIGPIPE
    note(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return 3 if error.errno in DISK_FAULTS else 2


def _stop(number: int, _frame: FrameType | None) -> None:
    raise Stopped(number)


def _checked(parse: Callable[[str], object]) -> Callable[[str], object]:
    def check(text: str) -> object:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from error

    return check


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _positive(text: str) -> int:
    if not 1 <= _count(text) <= 10**9:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 1 and 1,000,000,000")
    return int(text)


def _percent(text: str) -> float:
    number = text.removesuffix("%").strip()
    if not re.fullmatch(r"\d{1,6}(\.\d*)?|\.\d+", number):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage, such as 5 or 2.5")
    return float(number)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="sp-study",
        description="Sweeps, batch jobs, statistics and figures for the NAS SP benchmark.",
        epilog="`sp-study init` lists study files to start from, and `sp-study init format` "
        "writes one that explains every key. "
        "Exit status: 0 success; 1 a case or host that failed, is missing, is slow or could not "
        "be judged; 2 bad input; 3 a full or failing disk.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('sp-study')}")
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: Handler, summary: str) -> argparse.ArgumentParser:
        added = choices.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(handler=handler)
        return added

    init = command("init", commands.init, "write a study file to start from, or list them")
    init.add_argument("name", nargs="?", metavar="NAME")
    init.add_argument("--out", type=Path, metavar="FILE", help="default: NAME.toml")
    _run_options(command("run", commands.run, "run a study here, or finish it"))
    _submit_options(command("submit", commands.submit, "run a study as batch jobs, or finish it"))
    status = command("status", commands.status, "list done, failed, queued and missing cases")
    status.add_argument("folder", type=Path, metavar="DIR")
    _report_options(command("report", commands.report, "write tables, figures and a web page"))
    compare = command("compare", commands.compare, "say whether each case got faster or slower")
    compare.add_argument("old", type=Path, metavar="OLD")
    compare.add_argument("new", type=Path, metavar="NEW")
    compare.add_argument(
        "--across-machines", action="store_true", help="OLD may be another machine's records"
    )
    _verdict_options(compare, None, f"0, or {SLOW_HOST_PERCENT:g} across machines")
    hosts = command("hosts", commands.hosts, "name any host or GPU that is slow or wrong")
    hosts.add_argument("places", type=Path, nargs="+", metavar="DIR")
    _verdict_options(hosts, SLOW_HOST_PERCENT, f"{SLOW_HOST_PERCENT:g}")
    _import_options(command("import", commands.import_logs, "make records of other SP programs"))
    _job_options(command("job", commands.job, "what a job script calls; not for direct use"))
    return parser


def _verdict_options(parser: argparse.ArgumentParser, default: float | None, in_words: str) -> None:
    parser.add_argument(
        "--threshold",
        type=_percent,
        default=default,
        metavar="PERCENT",
        help=f"a time that is longer by less than this is not slow (default: {in_words})",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the verdicts as data")


def _study_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", type=Path, metavar="STUDY.toml", help="`sp-study init format` explains it")
    add("--out", type=Path, required=True, metavar="DIR", help="the study's folder")
    add(
        "--class",
        dest="npb_class",
        type=_checked(parse_class),
        metavar="X",
        help="run this class in place of the file's classes and grids",
    )
    add("--bindir", metavar="DIR", help="take sp.CLASS.x from here, and build nothing")
    add("--machine", type=_checked(one_line), metavar="NAME", help="the machine's name in reports")
    add(
        "--every-node",
        type=_checked(expand_nodes),
        metavar="LIST",
        help="run every case on each of these nodes, such as 'n[01-08],gpu3'",
    )


def _run_options(parser: argparse.ArgumentParser) -> None:
    _study_options(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the cases, and run nothing")


def _submit_options(parser: argparse.ArgumentParser) -> None:
    _study_options(parser)
    parser.add_argument("--scheduler", choices=list(SCHEDULERS), required=True)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="only write the scripts")
    add("--wait", action="store_true", help="return when the jobs have ended")


def _report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "places",
        type=Path,
        nargs="+",
        metavar="DIR",
        help="folders, records, .jsonl or .tar.gz files",
    )
    add("--out", type=Path, metavar="DIR", help="where to write (default: report/ in the first)")
    add("--baseline", metavar="NAME", help="the strategy or program that speed-ups refer to")
    add(
        "--figures",
        type=_count,
        default=MOST_FIGURES,
        metavar="N",
        help="the most figures to draw (default: %(default)s)",
    )
    add(
        "--case",
        dest="cases",
        action="append",
        default=[],
        metavar="NAME",
        help="draw this strategy, program or case, or 'all'; may be repeated "
        "(default: each strategy's best tile)",
    )
    add("--paper", action="store_true", help="figures and LaTeX tables one column wide")
    add(
        "--with-sources",
        action="store_true",
        help="also publish the study file as written, and uncommitted edits",
    )
    add("--tables", action="store_true", help="print every table on a terminal, as in a pipe")


def _import_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", type=Path, nargs="+", metavar="LOG")
    add("--out", type=Path, required=True, metavar="DIR", help="where the records go")
    add("--label", type=_checked(one_line), metavar="NAME", help="the program's name in reports")
    add(
        "--machine",
        type=_checked(one_line),
        metavar="NAME",
        help="where the logs were made, as reports name it; without it they are ranked apart",
    )
    add("--backend", choices=["cpu", "cuda", "hip"], help="for logs that do not say")
    add("--threads", type=_positive, metavar="N", help="for logs that do not say")


def _job_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("job", metavar="JOB")
    parser.add_argument("launchers", nargs="+", metavar="LAUNCHER")
