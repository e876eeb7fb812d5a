"""Which variables a routine's syntax tree reads and writes, and where their values still matter."""

import ast
from collections.abc import Iterator


def names(*nodes: ast.AST) -> list[str]:
    """Every mention of a name."""
    return [inner.id for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)]


def written(node: ast.stmt) -> set[str]:
    """The variables that a statement assigns to, its blocks aside."""
    return {target.id for target in _targets(node) if isinstance(target, ast.Name)}


def read(node: ast.stmt) -> list[str]:
    """Every name that a statement reads, its blocks aside."""
    places = [target for target in _targets(node) if not isinstance(target, ast.Name)]
    return names(*places, *filter(None, (getattr(node, part, None) for part in ("value", "test", "iter"))))


def blocks(node: ast.stmt) -> list[list[ast.stmt]]:
    """A statement's blocks."""
    return [node.body, node.orelse] if isinstance(node, ast.If | ast.For | ast.While) else []


def returns(block: list[ast.stmt]) -> bool:
    """Whether a block never runs off its end."""
    match block[-1:]:
        case [ast.If(_, first, second)]:
            return returns(first) and returns(second)
        case [ast.Return() | ast.While(ast.Constant(1))]:
            return True
    return False


def reachable(block: list[ast.stmt]) -> list[ast.stmt]:
    """A block, up to the first statement that always returns. The blocks within it are cut likewise."""
    for inner in (inner for node in block for inner in blocks(node)):
        inner[:] = reachable(inner)
    return block[: next((at + 1 for at, node in enumerate(block) if returns([node])), None)]


def live_before(block: list[ast.stmt], after: set[str]) -> set[str]:
    """The variables whose values on entering a block may be read, given those that may be read after it."""
    for node in reversed(block):
        after = {*read(node)} | live_past_head(node, after)
    return after


def live_past_head(node: ast.stmt, after: set[str]) -> set[str]:
    """The same, for the moment when a statement has evaluated its expressions and done nothing else."""
    match node:
        case ast.Return():
            return set()
        case ast.If(_, first, second):
            return live_before(first, after) | live_before(second, after)
        case ast.While() | ast.For():
            return after | (live_before(node.body, set()) - written(node))
    return after - written(node)


def with_liveness(block: list[ast.stmt], after: set[str]) -> Iterator[tuple[list[ast.stmt], int, set[str]]]:
    """Each statement, as its block and its place there, with the variables that may be read after it. Last first."""
    for at, node in reversed(list(enumerate(block))):
        repeated = {*read(node)} if isinstance(node, ast.While) else set()
        inner = repeated | live_past_head(node, after) if isinstance(node, ast.While | ast.For) else after
        for nested in blocks(node):
            yield from with_liveness(nested, inner)
        yield block, at, after
        after = live_before([node], after)


def counts_plainly(loop: ast.For, after: set[str]) -> bool:
    """Whether Python's `for` means the machine's, which reads its counter and its bound anew on every turn."""
    match loop.iter:
        case ast.Call(ast.Name("reversed"), [ast.Call(ast.Name("range"), bounds)]):
            bound = names(*bounds[:-1])
        case ast.Call(ast.Name("range"), bounds):
            bound = names(*bounds[len(bounds) > 1 :])
        case ast.Call(ast.Name("enumerate")):
            bound = []
        case _:
            return True
    counter = {*names(loop.target)[:1]}
    inside = (node for statement in loop.body for node in ast.walk(statement) if isinstance(node, ast.stmt))
    changed = {name for node in inside for name in written(node)}
    return counter.isdisjoint({*after, *changed, *bound}) and changed.isdisjoint(bound)


def _targets(node: ast.stmt) -> list[ast.expr]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.For) else []
    return [part for target in targets for part in (target.elts if isinstance(target, ast.Tuple) else [target])]
