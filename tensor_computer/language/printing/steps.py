"""A tree as assignments, branches and loops, for the languages that have them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from tensor_computer.language.printing.binding import LAZY, RESULTS, fresh
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Let,
    State,
    Tree,
    Variable,
    While,
    children,
    constant,
    free_variables,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import BOOL

Step: TypeAlias = "Assign | Append | Branch | Each | Repeat | Break | Return"
Steps: TypeAlias = "list[Step]"

LONGEST_CONDITIONAL = 14  # nodes in an `if` that is still written as an expression


@dataclass(frozen=True)
class Assign:
    """Set all of the targets at once."""

    targets: tuple[Variable, ...]
    values: tuple[Tree, ...]


@dataclass(frozen=True)
class Append:
    """Add an item to a list that is being built, and that nothing else refers to yet."""

    target: Variable
    value: Tree


@dataclass(frozen=True)
class Branch:
    """`if` and `else`."""

    test: Tree
    then: Steps
    otherwise: Steps


@dataclass(frozen=True)
class Each:
    """A loop over the zipped sources."""

    items: tuple[Variable, ...]
    sources: tuple[Tree, ...]
    index: Variable | None
    body: Steps


@dataclass(frozen=True)
class Repeat:
    """A `while` loop."""

    test: Tree
    body: Steps


@dataclass(frozen=True)
class Break:
    """Leave the innermost loop."""


@dataclass(frozen=True)
class Return:
    """End the function, with a value for each of its results."""

    values: tuple[Tree, ...]


def lowered(tree: Tree, *, comprehensions: bool) -> Steps:
    """Steps that return a tree whose variables are `distinct`. A language may lack `comprehensions`."""
    steps: Steps = []
    _Lowering(comprehensions).finish(tree, None, steps)
    return steps


def blocks(step: Step) -> list[Steps]:
    """The steps directly inside a step."""
    if isinstance(step, Branch):
        return [step.then, step.otherwise]
    return [step.body] if isinstance(step, Each | Repeat) else []


def every_step(steps: Steps) -> Iterator[Step]:
    """Steps and all that are inside them, in the order of the text."""
    for step in steps:
        yield step
        for block in blocks(step):
            yield from every_step(block)


def read_by(step: Step) -> set[Variable]:
    """The variables that a step itself reads, apart from the steps inside it."""
    trees: Sequence[Tree] = ()
    match step:
        case Assign(values=trees) | Return(trees) | Each(sources=trees):
            pass
        case Append():
            trees = (step.target, step.value)
        case Branch() | Repeat():
            trees = (step.test,)
    return set().union(*map(free_variables, trees))


def changed(steps: Steps, variable: Callable[[Variable], Variable], tree: Callable[[Tree], Tree]) -> Steps:
    """Steps with their targets and their trees changed, and without assignments that then do nothing."""

    def inner(block: Steps) -> Steps:
        return changed(block, variable, tree)

    found: Steps = []
    for step in steps:
        match step:
            case Assign():
                step = Assign(tuple(map(variable, step.targets)), tuple(map(tree, step.values)))
            case Append():
                step = Append(variable(step.target), tree(step.value))
            case Branch():
                step = Branch(tree(step.test), inner(step.then), inner(step.otherwise))
                if step.otherwise and not step.then:
                    step = Branch(negated(step.test), step.otherwise, [])
            case Each():
                items, index = tuple(map(variable, step.items)), step.index and variable(step.index)
                step = Each(items, tuple(map(tree, step.sources)), index, inner(step.body))
            case Repeat():
                step = Repeat(tree(step.test), inner(step.body))
            case Return():
                step = Return(tuple(map(tree, step.values)))
        if not (isinstance(step, Assign) and step.targets == step.values):
            found.append(step)
    return found


def negated(test: Tree) -> Tree:
    """The opposite of a test, without `not` where there is a way."""
    match test:
        case Call("not", (inner,)):
            return inner
        case Call("equal" | "unequal" as operation, operands):
            return Call("unequal" if operation == "equal" else "equal", operands, BOOL)
        case Call("less" | "at_most" as operation, (a, b)):
            return Call("at_most" if operation == "less" else "less", (b, a), BOOL)
    return Call("not", (test,), BOOL)


class _Lowering:
    def __init__(self, comprehensions: bool) -> None:
        self._comprehensions = comprehensions

    def finish(self, tree: Tree, target: Variable | None, steps: Steps, *, in_chain: bool = False) -> None:
        """Assign a tree's value to the target, or return it if there is none."""
        match tree:
            case Let() | Fold() | While():
                self.finish(self._opened(tree, steps), target, steps)
            case Call("if", (test, a, b)) if in_chain or target in (None, a, b) or self._needs_steps(tree):
                steps.append(branch := Branch(self.value(test, steps), [], []))
                self.finish(a, target, branch.then)
                self.finish(b, target, branch.otherwise, in_chain=True)
            case Call(operation, operands) if operation == RESULTS:
                steps.append(Return(tuple(self._named(each, steps) for each in operands)))
            case _:
                value = self.value(tree, steps)
                steps.append(Return((value,)) if target is None else Assign((target,), (value,)))

    def value(self, tree: Tree, steps: Steps) -> Tree:
        """An expression for a tree, which is right once the steps that this adds have run."""
        if not self._needs_steps(tree):
            return tree
        match tree:
            case Let() | Fold() | While():
                return self.value(self._opened(tree, steps), steps)
            case Comprehension():
                return self._comprehension(tree, steps)
            case Call(operation, (first, *others)) if operation in LAZY:
                if not _is_long(tree) and not any(map(self._needs_steps, others)):
                    return Call(operation, (self.value(first, steps), *others), tree.type)
                if operation != "if":
                    others = [*others, constant(False)] if operation == "and" else [constant(True), *others]
                variable = fresh("choice0", tree.type)
                self.finish(Call("if", (first, *others), tree.type), variable, steps)
                return variable
        assert isinstance(tree, Call)
        return Call(tree.operation, tuple(self.value(each, steps) for each in tree.operands), tree.type)

    def _named(self, tree: Tree, steps: Steps) -> Tree:
        if isinstance(tree, Constant | Variable):
            return tree
        self.finish(tree, variable := fresh("result0", tree.type), steps)
        return variable

    def _needs_steps(self, tree: Tree) -> bool:
        return any(
            isinstance(node, Let | Fold | While)
            or (isinstance(node, Comprehension) and (node.states or not self._comprehensions))
            or _is_long(node)
            for node in walk(tree)
        )

    def _opened(self, tree: Let | Fold | While, steps: Steps) -> Tree:
        """Add a loop or an assignment, and give the tree that follows it."""
        if isinstance(tree, Let):
            self.finish(tree.value, tree.variable, steps)
            return tree.body
        sources = tuple(self.value(each, steps) for each in tree.sources) if isinstance(tree, Fold) else ()
        self._start(tree.states, steps)
        body: Steps = []
        if isinstance(tree, Fold):
            steps.append(Each(tree.items, sources, tree.index, body))
        else:
            test = self.value(tree.test, body)
            steps.append(Repeat(constant(True) if body else test, body))
            if body:
                body.append(Branch(negated(test), [Break()], []))
        self._update(tree.states, body)
        return tree.result

    def _comprehension(self, tree: Comprehension, steps: Steps) -> Tree:
        sources = tuple(self.value(each, steps) for each in tree.sources)
        if not self._needs_steps(inline := replace(tree, sources=sources)):
            return inline
        found, body = fresh("list0", tree.type), list["Step"]()
        self._start(tree.states, steps)
        steps += [Assign((found,), (Constant((), tree.type),)), Each(tree.items, sources, tree.index, body)]
        if tree.test is None and (later := _after(tree.states, tree.element)) not in (None, tree.element):
            assert later is not None
            self._update(tree.states, body)
            body.append(Append(found, self.value(later, body)))
            return found
        kept = body
        if tree.test is not None:
            body.append(Branch(self.value(tree.test, body), kept := [], []))
        kept.append(Append(found, self.value(tree.element, kept)))
        self._update(tree.states, body)
        return found

    def _start(self, states: Sequence[State], steps: Steps) -> None:
        for state in states:
            self.finish(state.start, state.variable, steps)

    def _update(self, states: Sequence[State], steps: Steps) -> None:
        """One state at a time while no other still needs its old value, and the rest all at once."""
        parts = {node for state in states for child in children(state.update) for node in walk(child) if children(node)}
        waiting = sorted(states, key=lambda state: state.update not in parts)  # first those that others can reuse

        def is_free(state: State) -> bool:
            return all(_after([state], other.update) for other in waiting if other is not state)

        while state := next(filter(is_free, waiting), None):
            self.finish(state.update, state.variable, steps)
            others = (other for other in waiting if other is not state)
            waiting = [other._replace(update=_after([state], other.update) or other.update) for other in others]
        if waiting:
            values = tuple(self.value(each.update, steps) for each in waiting)
            steps.append(Assign(tuple(each.variable for each in waiting), values))


def _after(states: Sequence[State], tree: Tree) -> Tree | None:
    """A tree as it is written once these states have been updated, or None if it needs an old value."""
    renewed: dict[Tree, Tree] = {each.update: each.variable for each in states if children(each.update)}
    parts = {node for update in renewed for child in children(update) for node in walk(child)}
    tree = _inlined(tree, lambda value: value in parts)  # a name for part of an update would hide that update
    if free_variables(substituted(tree, dict.fromkeys(renewed, constant(0)))) & {each.variable for each in states}:
        return None
    return _inlined(substituted(tree, renewed), lambda value: isinstance(value, Variable))


def _inlined(tree: Tree, is_inlined: Callable[[Tree], bool]) -> Tree:
    if isinstance(tree, Let) and is_inlined(tree.value):
        return _inlined(substituted(tree.body, {tree.variable: tree.value}), is_inlined)
    return rebuilt(tree, lambda child: _inlined(child, is_inlined))


def _is_long(tree: Tree) -> bool:
    """Whether a node is an `if` that reads better as statements."""
    if not (isinstance(tree, Call) and tree.operation == "if"):
        return False
    is_chain = any(isinstance(each, Call) and each.operation == "if" for each in tree.operands[1:])
    return is_chain or sum(1 for _ in walk(tree)) > LONGEST_CONDITIONAL
