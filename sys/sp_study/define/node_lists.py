"""Lists of nodes as schedulers print them: "gpu[01-04,09],login2"."""

import re

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetParseError

MOST_NODES = 10_000
# NodeSet has operators, wildcards and groups too. A name must be safe on any command line.
ENTRY = re.compile(r"(?:\[[^\[\]]*+\]|[^\s,])++")
NAMES = re.compile(r"(?![.-])(?:[\w.-]|\[[0-9, -]+\]){1,64}", re.ASCII)


def expand_nodes(text: str) -> list[str]:
    nodes: dict[str, None] = {}
    for entry in ENTRY.findall(text):
        refusal = f'{entry[:80]!r} names no nodes; write a list such as "n[01-08],gpu3"'
        if not NAMES.fullmatch(entry):
            raise ValueError(refusal)
        # NodeSet would spell out each range before it could be counted.
        spans = re.findall(r"(?<=[\[, ])(\d+) *- *(\d+)", entry)
        _refuse_above_limit(sum(max(int(last) - int(first), 0) for first, last in spans))
        try:
            named = NodeSet(entry.replace(" ", ""), resolver=RESOLVER_NOGROUP)
        except NodeSetParseError as error:
            raise ValueError(f"{refusal} ({error})") from error
        _refuse_above_limit(len(nodes) + len(named))
        nodes |= dict.fromkeys(named)
    if not nodes:
        raise ValueError("the list of nodes is empty")
    return list(nodes)


def _refuse_above_limit(count: int) -> None:
    if count > MOST_NODES:
        raise ValueError(f"the list has more nodes than the limit of {MOST_NODES}")
