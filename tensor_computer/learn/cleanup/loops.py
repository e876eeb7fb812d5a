"""Rewrites of loops: over items instead of positions, without what they never read, and as `sum`, `min` or `max`."""

from collections.abc import Iterator
from dataclasses import replace

from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Tree,
    Variable,
    While,
    call,
    children,
    constant,
    free_variables,
    substituted,
    walk,
)
from tensor_computer.language.types import INT, item_of

REDUCTIONS = {"add": "sum", "multiply": "product", "min": "minimum", "max": "maximum"}


def simpler_loops(tree: Tree) -> Iterator[Tree]:
    """Other ways to write a loop, which may be shorter."""
    if isinstance(tree, Comprehension | Fold):
        yield from _over_items(tree)
        if tree.index is not None and not any(tree.index in free_variables(child) for child in children(tree)):
            yield replace(tree, index=None)
    if isinstance(tree, Comprehension) and tree.test is not None:
        yield replace(tree, test=None)
    if isinstance(tree, Comprehension | Fold | While):
        for state in tree.states:
            others = tuple(other for other in tree.states if other is not state)
            if others or isinstance(tree, Comprehension):
                yield substituted(replace(tree, states=others), {state.variable: state.start})
    if isinstance(tree, Fold):
        yield from _as_reductions(tree)
    match tree:
        case Comprehension((item,), (Comprehension(states=()) as inner,), element, None, None, ()):
            yield replace(inner, element=substituted(element, {item: inner.element}))


def last_turn_only(tree: Tree) -> Iterator[Tree]:
    """A counted loop whose step never reads the state, as a test of whether it runs at all."""
    match tree:
        case Fold((item,), (Call("range", (low, high)),), ((state, start, update),), result, None):
            if state not in free_variables(update):
                last = substituted(update, {item: call("subtract", high, 1)})
                yield substituted(result, {state: call("if", call("less", low, high), last, start)})


def natural_starts(tree: Tree) -> Iterator[Tree]:
    """A loop in which one state starts from its first item, or from 0, instead of from something arbitrary.

    A minimum that starts from 4658 passes every row whose items are smaller, and is still wrong.
    """
    if not isinstance(tree, Comprehension | Fold | While):
        return
    pairs = [] if isinstance(tree, While) else list(zip(tree.items, tree.sources, strict=True))
    firsts = {item: call("item", source, 0) for item, source in pairs}
    for at, state in enumerate(tree.states):
        starts: list[Tree] = [constant(0), constant(1), *(first for first in firsts.values() if first.type == INT)]
        if state.variable.type != INT or state.start in starts or isinstance(state.start, Variable):
            continue
        if isinstance(state.update, Call) and state.update.operation in ("min", "max"):
            starts = starts[2:] + starts[:2]
        for start in starts:
            yield replace(tree, states=(*tree.states[:at], state._replace(start=start), *tree.states[at + 1 :]))


def _over_items(tree: Comprehension | Fold) -> Iterator[Tree]:
    match tree.items, tree.sources:
        case (position,), (Call("range", (Constant(0), Call("length", (source,)))),) if source.type.kind == "list":
            item = Variable(f"{position.name}_item0", item_of(source.type))
            loop = replace(tree, items=(item,), sources=(source,), index=None)
            direct = substituted(loop, {call("item", source, position): item})
            if tree.index is None and isinstance(direct, Comprehension | Fold):
                yield replace(direct, index=position) if position in free_variables(direct) else direct


def _as_reductions(tree: Fold) -> Iterator[Tree]:
    """A fold whose states do not read each other, as reductions of lists. One form leaves the starts out."""
    variables = {state.variable for state in tree.states}
    plain, started = dict[Tree, Tree](), dict[Tree, Tree]()
    for variable, start, update in tree.states:
        test, update = _guarded(update, variable)
        if not (isinstance(update, Call) and update.operation in REDUCTIONS and variable in update.operands):
            return
        element = update.operands[update.operands[0] == variable]
        values: Tree = Comprehension(tree.items, tree.sources, element, test, tree.index)
        if variables & set(walk(values)):
            return
        if element in tree.items and test is None and len(tree.items) == 1:
            values = tree.sources[0]
        plain[variable] = call(REDUCTIONS[update.operation], values)
        started[variable] = call(update.operation, plain[variable], start)
    yield from (substituted(tree.result, reductions) for reductions in (plain, started))


def _guarded(update: Tree, variable: Variable) -> tuple["Tree | None", Tree]:
    """The test under which a state changes, if there is one, and its new value then."""
    match update:
        case Call("if", (test, changed, kept)) if kept == variable:
            return test, changed
        case Call("if", (test, kept, changed)) if kept == variable:
            return call("not", test), changed
    return None, update
