"""Lists of nodes as schedulers print them: "gpu[01-04,09],login2".

ClusterShell's NodeSet will not do, since it refuses lists that Slurm takes, such as "n[01-100]".
"""

import re
from itertools import product
from math import prod

MOST_NODES = 10_000
ENTRY = re.compile(r"(?:\[[^\[\]]*+\]|[^\s,])++")
RANGES = re.compile(r"\[([^\[\]]*)\]")
NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)


def expand_nodes(text: str) -> list[str]:
    nodes: list[str] = []
    for entry in ENTRY.findall(text):
        parts = [
            _numbers(part) if index % 2 else [part]
            for index, part in enumerate(RANGES.split(entry))
        ]
        _refuse_above_limit(len(nodes) + prod(map(len, parts)))
        nodes += map("".join, product(*parts))
        if not NAME.fullmatch(nodes[-1]):
            raise ValueError(f'{entry[:80]!r} names no nodes; write a list such as "n[01-08],gpu3"')
    if not nodes:
        raise ValueError("the list of nodes is empty")
    return list(dict.fromkeys(nodes))


def _numbers(ranges: str) -> list[str]:
    numbers: list[str] = []
    for part in ranges.split(","):
        match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part.replace(" ", ""))
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not match or not span:
            raise ValueError(f"{part[:80]!r} is no range of numbers, such as 01-08")
        _refuse_above_limit(len(numbers) + len(span))
        numbers += [str(number).zfill(len(match[1])) for number in span]
    return numbers


def _refuse_above_limit(count: int) -> None:
    if count > MOST_NODES:
        raise ValueError(f"the list has more nodes than the limit of {MOST_NODES}")
