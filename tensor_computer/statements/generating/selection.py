"""Instruction selection: a tree as a row of statements, with each repeated subtree computed once.

The row agrees with the tree wherever the tree is defined, no shift is by 32 or more and, unless integers wrap, no value
leaves 32 bits. Where the vocabulary forces one of `STAND_INS`, it agrees on fewer. Check it on the exact machine.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TypeAlias

from tensor_computer.isa.calling import CALLEE_SAVED, Argument, Signature
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK, wrap
from tensor_computer.language.operations import OPERATIONS, result_type
from tensor_computer.language.printing.binding import distinct
from tensor_computer.language.tree import (
    Call,
    Constant,
    Fold,
    Let,
    State,
    Tree,
    Variable,
    While,
    call,
    children,
    constant,
    free_variables,
    walk,
)
from tensor_computer.language.types import BOOL, INT
from tensor_computer.statements.generating.loops import REDUCTIONS, NoStatementsError, without_lists
from tensor_computer.statements.generating.registers import Operand, Site, Statement, Temporary, allocated
from tensor_computer.statements.vocabulary import VARIABLE, Row, Vocabulary

Places: TypeAlias = dict[Tree, Operand]  # where the subtrees that are already computed can be read

FORMS = {
    "add": "ADD", "subtract": "SUB", "multiply": "MUL", "bit_and": "AND", "bit_or": "OR", "bit_xor": "XOR",
    "bit_not": "NOT", "shift_left": "SHL", "equal": "equal",
}  # fmt: skip
UNSIGNED_FORMS = FORMS | {"divide": "DIVU", "modulo": "REMU", "shift_right": "SHR", "less": "SLTU"}
SIGNED_FORMS = FORMS | {"divide": "floor", "modulo": "mod", "shift_right": "SRA", "less": "SLT"}
SIGNED_FORMS |= {name: name for name in ("min", "max", "abs")}
# Where the exact form is not on offer, one that agrees with it as long as no top bit is set
STAND_INS = {
    "divide": ("DIV", "DIVU"),
    "modulo": ("REM", "REMU"),
    "shift_right": ("SHR", "SRA"),
    "less": ("SLT", "SLTU"),
}
THREE_WORDS = Signature(tuple(map(Argument, "abc")))
ON_LISTS = ("length", "item", "take", "drop", "reverse")
IN_LOOPS = {  # by the kind of loop that they need
    "for_up": (*ON_LISTS, *REDUCTIONS, "comprehension", "fold", "range", "every", "concatenate"),
    "while_unequal": ("while", "digits"),
}


def to_row(
    tree: Tree, arguments: Sequence[Variable], vocabulary: Vocabulary, site: Site | None = None, *, wrapping: bool
) -> Row | None:
    """The statements, or None if they need a list in memory, or a form or more registers than the vocabulary has.

    With `wrapping`, the tree's integers are unsigned words.
    """
    site = site or Site.whole(vocabulary)
    places: Places = {}
    arrays: list[Tree] = []
    for argument, register in zip(arguments, site.arguments, strict=True):
        if register in vocabulary.bases:
            places[call("length", argument)] = VARIABLE + register + 1
            arrays.append(argument)
        else:
            places[argument] = VARIABLE + register
    selector = _Selector(vocabulary, arrays, wrapping)
    try:
        result = selector.value(without_lists(distinct(tree), (0, MASK) if wrapping else (INT_MIN, INT_MAX)), places)
        if not isinstance(result, Temporary) or site.result - VARIABLE in site.arguments:  # so it is written last
            result = selector.computed("MOV", [result])
        return allocated(selector.statements, selector.loops, result, vocabulary, site)
    except NoStatementsError:
        return None


def operations_of(vocabulary: Vocabulary, *, wrapping: bool) -> set[str]:
    """The trees' operations and loops that a vocabulary's statements can do, found by trying each on words."""
    words = replace(vocabulary, signature=THREE_WORDS, registers=len(CALLEE_SAVED), library=(), own_name=None)
    arguments = [Variable(each.name, INT) for each in THREE_WORDS.arguments]
    found = set(ON_LISTS) if vocabulary.bases else set()
    for name, operation in OPERATIONS.items():
        kinds = zip(operation.parameters, arguments, strict=False)
        operands = [call("equal", each, 0) if kind == BOOL else each for kind, each in kinds]
        if result_type(operation, [each.type for each in operands]) in (INT, BOOL):
            row = to_row(call(name, *operands), arguments, words, wrapping=wrapping)
            found |= set() if row is None else {name}
    for form, names in IN_LOOPS.items():
        found |= set(names) if form in vocabulary.kinds else set()
    return found - {"abs"} if wrapping else found


class _Selector:
    def __init__(self, vocabulary: Vocabulary, arrays: list[Tree], wrapping: bool) -> None:
        self.kinds, self.arrays, self.wrapping = vocabulary.kinds, arrays, wrapping
        exact = UNSIGNED_FORMS if wrapping else SIGNED_FORMS
        self.forms = {name: form for name, forms in STAND_INS.items() for form in forms if form in self.kinds}
        self.forms |= {name: form for name, form in exact.items() if form in self.kinds}
        self.statements: list[Statement] = []
        self.loops: list[range] = []
        self._numbers = count()

    def emit(self, form: str, *fields: Operand) -> None:
        if form not in self.kinds:
            raise NoStatementsError
        self.statements.append(Statement(form, fields))

    def computed(self, form: str, operands: Sequence[Operand], target: Temporary | None = None) -> Temporary:
        target = target or Temporary(next(self._numbers))
        self.emit(form, target, *operands)
        return target

    def assign(self, target: Temporary, tree: Tree, places: Places) -> None:
        if (found := self.value(tree, places, target)) != target:
            self.emit("MOV", target, found)

    def value(self, tree: Tree, places: Places, target: Temporary | None = None) -> Operand:
        """Where a tree's value is, once it is computed. A `target` may be used for it, after all else is read."""
        if isinstance(tree, Constant):
            return int(wrap(int(tree.value)))
        if tree in places:
            return places[tree]
        found = self._new_value(tree, places, target)
        if target is None:
            places[tree] = found
        return found

    def _new_value(self, tree: Tree, places: Places, target: Temporary | None) -> Operand:
        match tree:
            case Let(variable, value, body):
                places[variable] = self.value(value, places)
                return self.value(body, places, target)
            case Fold() | While():
                return self._loop(tree, places)
            case Call("item", (items, position)):
                return self.computed(f"load{self.arrays.index(items)}", [self.value(position, places)], target)
            case Call("negate", (Call("shift_right", (word, Constant(31))),)) if self.wrapping and "SRA" in self.kinds:
                return self.computed("SRA", [self.value(word, places), 31], target)
            case Call("if", (test, then, otherwise)) if "if_unequal" in self.kinds:
                return self._branch(test, then, otherwise, places, target or Temporary(next(self._numbers)))
            case Call(operation, operands) if operation in self.forms:
                return self.computed(self.forms[operation], [self.value(each, places) for each in operands], target)
            case Call():
                return self.value(self._in_other_terms(tree), places, target)
        raise NoStatementsError

    def _in_other_terms(self, tree: Call) -> Tree:
        """An operation that has no statement of its own. A truth value is a word that is 0 or 1."""
        match tree.operation, tree.operands:
            case "indicator", (a,):
                return a
            case "negate", (a,):
                return call("subtract", 0, a)
            case "not", (a,):
                return _on_words("bit_xor", a, constant(1))
            case "at_most", (a, b):
                return call("not", call("less", b, a))
            case "unequal", (a, b):
                return call("not", call("equal", a, b))
            case (("and" | "or"), (a, b)) if _cannot_fault(b):
                return _on_words(f"bit_{tree.operation}", a, b)
            case "and", (a, b):
                return call("if", a, b, constant(False))
            case "or", (a, b):
                return call("if", a, constant(True), b)
            case "min", (a, b):
                return call("if", call("less", b, a), b, a)
            case "max", (a, b):
                return call("if", call("less", a, b), b, a)
            case "abs", (a,):
                return call("if", call("less", a, 0), call("negate", a), a)
            case "divide_up", (a, b):
                return call("divide", call("add", a, call("subtract", b, 1)), b)
            case "if", (test, a, b) if _cannot_fault(a) and _cannot_fault(b):
                difference = _on_words("bit_xor", a, b)
                if "MUL" in self.kinds:
                    return _on_words("bit_xor", b, _on_words("multiply", difference, test))
                return _on_words("bit_xor", b, call("bit_and", difference, _on_words("negate", test)))
        raise NoStatementsError

    def _condition(self, test: Tree, places: Places) -> tuple[str, Operand, Operand]:
        """One of the forms' `CONDITIONS`, and its operands."""
        match test:
            case Call("equal" | "unequal" as name, (Call("bit_and", (a, b)), Constant(0))) if "AND" in self.kinds:
                return "no_bit" if name == "equal" else "any_bit", self.value(a, places), self.value(b, places)
            case Call("equal" | "unequal" as name, (a, b)):
                return name, self.value(a, places), self.value(b, places)
            case Call("less" | "at_most" as name, (a, b)) if not self.wrapping:
                return name, self.value(a, places), self.value(b, places)
        return "unequal", self.value(test, places), 0

    def _branch(self, test: Tree, then: Tree, otherwise: Tree, places: Places, target: Temporary) -> Temporary:
        name, a, b = self._condition(test, places)
        self.emit(f"if_{name}", a, b)
        self.assign(target, then, dict(places))
        if places.get(otherwise) != target:
            self.emit("else")
            self.assign(target, otherwise, dict(places))
        self.emit("end")
        return target

    def _loop(self, loop: Fold | While, places: Places) -> Operand:
        states = {each: Temporary(next(self._numbers)) for each in loop.states}
        for state, place in states.items():
            self.assign(place, state.start, places)
        carried: Places = {state.variable: place for state, place in states.items()}
        inner, going = places | carried, None
        if isinstance(loop, Fold):
            bounds = [self.value(bound, places) for bound in children(loop.sources[0])]
            inner = places | carried | {loop.items[0]: self.computed("for_up", bounds)}
        elif isinstance(loop.test, Call) and loop.test.operation == "unequal" and _are_atoms(loop.test.operands):
            self.emit("while_unequal", *(self.value(each, inner) for each in loop.test.operands))
        else:
            self.assign(going := Temporary(next(self._numbers)), loop.test, dict(inner))
            self.emit("while_unequal", going, 0)
        top = len(self.statements) - 1
        self._update(states, inner)
        if going is not None and isinstance(loop, While):
            self.assign(going, loop.test, places | carried)
        self.loops.append(range(top, len(self.statements)))
        self.emit("end")
        return self.value(loop.result, places | carried)

    def _update(self, states: dict[State, Temporary], places: Places) -> None:
        """A state is updated in place unless a later update reads it. Then its new value waits in a temporary."""
        waiting, order = [], list(states)
        for at, (state, place) in enumerate(states.items()):
            if any(state.variable in free_variables(later.update) for later in order[at + 1 :]):
                waiting.append((place, held := Temporary(next(self._numbers))))
                self.assign(held, state.update, places)
            else:
                self.assign(place, state.update, places)
        for place, held in waiting:
            self.emit("MOV", place, held)


def _on_words(operation: str, *operands: Tree) -> Call:
    return Call(operation, operands, INT)


def _are_atoms(trees: Sequence[Tree]) -> bool:
    return all(isinstance(tree, Constant | Variable) for tree in trees)


def _cannot_fault(tree: Tree) -> bool:
    """Whether a tree can be computed where its value is not needed."""
    for node in walk(tree):
        match node:
            case Call("divide" | "modulo" | "divide_up", (_, Constant(divisor))) if divisor:
                continue
            case Call("divide" | "modulo" | "divide_up" | "item") | Fold() | While():
                return False
    return True
