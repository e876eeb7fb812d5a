"""Letting one variable take over from another that is no longer needed: `x ^= x << 13`, and not `x2 = x ^ x << 13`.

This is a compiler's coalescing. Two variables interfere if one is set while the other is still to be read.
"""

from collections.abc import Collection, Iterator, Sequence

from tensor_computer.language.printing.binding import hint_of
from tensor_computer.language.printing.code import BITWISE
from tensor_computer.language.printing.steps import (
    Assign,
    Branch,
    Break,
    Each,
    Repeat,
    Return,
    Steps,
    changed,
    every_step,
    read_by,
)
from tensor_computer.language.tree import Call, Tree, Variable, free_variables, substituted, walk
from tensor_computer.language.types import INT


def merged(steps: Steps, arguments: Sequence[Variable], kept: Collection[Variable] = ()) -> Steps:
    """Steps with fewer variables. The `kept` arguments are never assigned to."""
    interference = _Interference()
    interference.live_before(steps, set(), set())
    fixed = {each for step in every_step(steps) if isinstance(step, Each) for each in (*step.items, step.index)}
    groups: dict[Variable, list[Variable]] = {}
    for target, source in _candidates(steps, arguments):
        first, second = groups.get(source, [source]), groups.get(target, [target])
        both = sorted(first + second, key=lambda each: (each not in arguments, hint_of(each)[-1:].isdigit()))
        if first is second or any(each in fixed or each in kept for each in both) or both[1] in arguments:
            continue
        if not any(frozenset((a, b)) in interference.pairs for a in first for b in second):
            groups |= dict.fromkeys(both, both)
    leaders = {variable: group[0] for variable, group in groups.items()}
    return changed(steps, lambda each: leaders.get(each, each), lambda tree: substituted(tree, leaders))


def _candidates(steps: Steps, arguments: Sequence[Variable]) -> Iterator[tuple[Variable, Variable]]:
    """Copies, and then integers that are made from an earlier one by changing its bits."""
    pairs = [
        (step.targets[0], step.values[0])
        for step in every_step(steps)
        if isinstance(step, Assign) and len(step.targets) == 1
    ]
    yield from ((target, value) for target, value in pairs if isinstance(value, Variable) and value != target)
    for target, value in pairs:
        if target.type == INT and _is_bitwise(value):
            for source in dict.fromkeys(node for node in walk(value) if isinstance(node, Variable)):
                is_renamed = not hint_of(target)[-1:].isdigit() and hint_of(target) != hint_of(source)
                is_alone = source not in arguments or len(free_variables(value)) == 1
                is_update = isinstance(value, Call) and value.operation == "bit_xor" and value.operands[0] == source
                if source.type == INT and source != target and is_alone and (is_update or not is_renamed):
                    yield target, source


def _is_bitwise(tree: Tree) -> bool:
    return any(
        isinstance(node, Call) and node.operation in (*BITWISE, "shift_left", "shift_right") for node in walk(tree)
    )


class _Interference:
    def __init__(self) -> None:
        self.pairs: set[frozenset[Variable]] = set()

    def live_before(self, steps: Steps, live: set[Variable], after_loop: set[Variable]) -> set[Variable]:
        for step in reversed(steps):
            match step:
                case Assign():
                    self.pairs |= {frozenset((a, b)) for a in step.targets for b in (*live, *step.targets)}
                    live = live - set(step.targets)
                case Branch():
                    live = self.live_before(step.then, live, after_loop) | self.live_before(
                        step.otherwise, live, after_loop
                    )
                case Each() | Repeat():
                    at_head = live | read_by(step)
                    at_head |= self.live_before(step.body, at_head, live)
                    live = at_head | self.live_before(step.body, at_head, live)
                case Break():
                    live = after_loop
                case Return():
                    live = set()
            live = live | read_by(step)
        return live
