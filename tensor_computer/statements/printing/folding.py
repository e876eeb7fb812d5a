"""Rewriting a routine's syntax tree for reading: expressions in place of temporaries, and no misleading `for`."""

import ast
from collections.abc import Callable, Collection

from tensor_computer.statements import flow
from tensor_computer.statements.parsing.patterns import Bindings, match, rewritten, substituted, tree

WIDEST = 60  # characters in a folded statement

COUNTED_AS_WHILE = {
    "for d in range(a, b + 1): ...": "d = a\nwhile d <= b: ...; d += 1",
    "for d in range(a, b): ...": "d = a\nwhile d < b: ...; d += 1",
    "for d in reversed(range(a, b)): ...": "d = b\nwhile a < d: d -= 1; ...",
}


def spell_out_loops(body: list[ast.stmt]) -> None:
    """Write as a `while` each `for` that Python would run differently."""
    while any(_spell_out(block, at, after) for block, at, after in flow.with_liveness(body, set())):
        pass  # a `while` reads its counter, which can matter to a loop within it


def fold(body: list[ast.stmt], storing: Collection[str], show: Callable[[ast.stmt], str]) -> None:
    """Move each value that is read once to where it is read. `storing` names the routines that change arrays."""
    while any(_fold_into(block, at, after, storing, show) for block, at, after in flow.with_liveness(body, set())):
        pass


def drop_idle(body: list[ast.stmt], routines: Collection[str]) -> None:
    """Remove what has no effect but may fault, as lowering does. A call of one of the `routines` stays."""
    while any(_drop(block, at, after, routines) for block, at, after in flow.with_liveness(body, set())):
        pass


def _drop(block: list[ast.stmt], at: int, after: set[str], routines: Collection[str]) -> bool:
    match block[at]:
        case ast.Assign([ast.Name(name)]) if name not in after:
            pass
        case ast.Pass() | ast.If(_, [], []):
            pass
        case _:
            return False
    if is_idle := {*flow.names(block[at])}.isdisjoint(routines):
        del block[at]
    return is_idle


def _spell_out(block: list[ast.stmt], at: int, after: set[str]) -> bool:
    loop = block[at]
    if isinstance(loop, ast.For) and not flow.counts_plainly(loop, after):
        for counted, meaning in COUNTED_AS_WHILE.items():
            bindings: Bindings = {}
            if match(tree(counted)[0], loop, {}, bindings):
                block[at : at + 1] = rewritten(meaning, bindings, loop)
                return True
    return False


def _fold_into(
    block: list[ast.stmt], at: int, after: set[str], storing: Collection[str], show: Callable[[ast.stmt], str]
) -> bool:
    reader = block[at]
    reads, needed = flow.read(reader), flow.live_past_head(reader, after)
    changed = set[str]()  # by the statements in between
    for earlier in reversed(range(0 if isinstance(reader, ast.While) else at)):
        match block[earlier]:
            case ast.Assign([ast.Name(name)], value) if {*flow.names(value)}.isdisjoint(storing):
                if reads.count(name) == 1 and name not in needed and changed.isdisjoint({name, *flow.names(value)}):
                    folded = _with_value(reader, name, value)
                    if len(show(folded)) <= WIDEST:
                        block[at] = folded
                        del block[earlier]
                        return True
                changed.add(name)
                needed = needed | {*flow.names(value)}
            case _:
                break
    return False


def _with_value(node: ast.stmt, name: str, value: ast.expr) -> ast.stmt:
    """A statement that reads `value` in place of a variable. What it assigns to, and its blocks, stay."""
    parts = dict(ast.iter_fields(node))
    parts |= {part: substituted(parts[part], {name: value}) for part in ("value", "test", "iter") if part in parts}
    if isinstance(node, ast.Assign) and not flow.written(node):
        parts["targets"] = substituted(node.targets, {name: value})
    return type(node)(**parts)
