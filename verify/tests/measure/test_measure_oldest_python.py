"""`make measure` runs on Python 3.8, and the linter's target does not cover these two forms."""

import ast

from programs import ROOT

SYS = ROOT / "sys"
GENERIC = {"dict", "list", "set", "frozenset", "tuple", "type"}


def evaluated(node):
    yield node
    annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from evaluated(child)


def needs_a_later_python(node):
    if isinstance(node, ast.Subscript):
        return isinstance(node.value, ast.Name) and node.value.id in GENERIC
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return any(isinstance(side, (ast.Dict, ast.DictComp)) for side in (node.left, node.right))
    return False


def test_no_builtin_type_is_subscripted_and_no_dict_is_joined_with_a_bar():
    sources = [*SYS.glob("measure/*.py"), *SYS.glob("sp_launch/*.py")]
    assert sources
    assert not [
        f"{source.name}:{node.lineno}"
        for source in sources
        for node in evaluated(ast.parse(source.read_text()))
        if needs_a_later_python(node)
    ]
