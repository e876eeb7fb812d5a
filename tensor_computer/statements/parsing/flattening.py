"""A routine's syntax tree as a list of simple statements, with a temporary for each nested expression."""

import ast
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, TypeAlias

from tensor_computer.isa.semantics import wrap
from tensor_computer.statements import flow
from tensor_computer.statements.forms import OPERAND_NAMES, SCRATCH, Family
from tensor_computer.statements.parsing.patterns import (
    IDIOMS,
    TEMPORARIES,
    Bindings,
    form_pattern,
    match,
    rewritten,
    substituted,
    tree,
)
from tensor_computer.statements.parsing.source import HOLE, TYPED_HOLES, AnyOperator, Source
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, EMPTY, END, Vocabulary

Operand: TypeAlias = int | str  # a constant, a variable's name, or HOLE

TEMPORARY = "$"  # begins the name of each variable that flattening adds
MOST_SLOTS = 2048
OPEN_OPERATIONS = 2  # before the last one of a typed hole
OPENERS = {ast.If: Family.IF, ast.While: Family.WHILE, ast.For: Family.FOR}


@dataclass
class Statement:
    """A slot whose variables still go by name. With `any_kind` its operator is a hole, or if EMPTY, all of it."""

    node: ast.stmt
    kind: int
    target: str | None = None
    operands: list[Operand] = field(default_factory=list)
    any_kind: bool = False
    typed_hole: str = ""  # the one of `TYPED_HOLES` that it is part of


class Flattener:
    """Each statement becomes the form that covers most of it. What that leaves over is computed first."""

    def __init__(self, source: Source, vocabulary: Vocabulary, parameters: list[str]) -> None:
        self.source, self.vocabulary = source, vocabulary
        arrays = [
            name for name, wanted in zip(parameters, vocabulary.signature.arguments, strict=True) if wanted.is_array
        ]
        self.arrays = {name: f"A{number}" for number, name in enumerate(arrays)}
        self.statements: list[Statement] = []
        self._numbers = count()
        self._patterns = _patterns(vocabulary)
        self._ignoring_lengths = {callee.name for callee in vocabulary.library if not callee.heeds_lengths}
        self._storing = _storing(source, vocabulary)
        for function in source.displaced:
            if function.id in self._storing:
                source.fail(function, f"{function.id} changes an array, so first give its result to a variable.")

    def block(self, nodes: list[ast.stmt]) -> None:
        """Add these statements."""
        for node in nodes:
            if len(self.statements) > MOST_SLOTS:
                self.source.fail(node, f"the routine is longer than the limit of {MOST_SLOTS:,} statements.")
            self._statement(node)

    def isolate_counters(self, body: list[ast.stmt]) -> None:
        """Where the machine's `for` would differ from Python's, give the loop a counter and bounds of its own."""
        for block, at, after in flow.with_liveness(body, set()):
            loop = block[at]
            if not isinstance(loop, ast.For) or flow.counts_plainly(loop, after):
                continue
            copies = {
                name: ast.Name(self._fresh()) for name in flow.names(loop.iter) if name not in (*self.arrays, HOLE)
            }
            iterated = substituted(loop.iter, copies)
            used = {name: copy for name, copy in copies.items() if copy.id in flow.names(iterated)}
            own = {name: ast.Name(self._fresh()) for name in flow.names(loop.target)[:1]}
            inside = [*(_assignment(ast.Name(name), counter, loop) for name, counter in own.items()), *loop.body]
            isolated = ast.copy_location(ast.For(substituted(loop.target, own), iterated, inside, loop.orelse), loop)
            block[at : at + 1] = [*(_assignment(copy, ast.Name(name), loop) for name, copy in used.items()), isolated]

    def assign(self, name: str, value: ast.expr, at: ast.stmt) -> None:
        """Add the statements that give a variable a value."""
        self._statement(_assignment(ast.Name(name), value, at))

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass():
                pass
            case ast.Expr(ast.Name(name)) if name == HOLE:
                self.statements.append(Statement(node, EMPTY, HOLE, [HOLE] * len(OPERAND_NAMES), any_kind=True))
            case ast.Assign([ast.Name() as target], ast.Call(ast.Name(name))) if name in TYPED_HOLES:
                self._typed_hole(target, name, node)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values) > 0:
                direct = self._storing.isdisjoint(flow.names(*values))  # whether the first can be computed last
                held = [*values[:direct], *(ast.Name(self._computed(value, node)) for value in values[direct:])]
                self.block([_assignment(*pair, node) for pair in zip(targets, held, strict=True)])
            case ast.Assign(targets, value) if len(targets) > 1:
                shared = value if isinstance(value, ast.Constant) else ast.Name(self._computed(value, node))
                self.block([_assignment(target, shared, node) for target in targets])
            case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
                self.source.fail(node, "a loop cannot have an else.")
            case _:
                node = self._spelt_out(node)
                self._hold_bounds(node)
                if not (self._as_form(node) or self._as_idiom(node)):
                    self.source.fail(node, self._why_not(node))

    def _typed_hole(self, target: ast.Name, name: str, at: ast.stmt) -> None:
        """Open operations on variables of their own, which the chains can fill or a whole tree can replace."""
        first, anything = len(self.statements), ast.Name(HOLE)
        for number in range(OPEN_OPERATIONS):
            self.assign(f"{HOLE}{number}", anything, at)
        if name == "?bool":
            self.assign(target.id, ast.IfExp(anything, ast.Constant(1), ast.Constant(0)), at)
        else:
            self.assign(target.id, anything, at)
        for statement in self.statements[first:]:
            statement.typed_hole = name

    def _hold_bounds(self, node: ast.stmt) -> None:
        """A range with a step becomes a `while`, which must not compute the range anew on every turn."""
        match node:
            case ast.For(iter=ast.Call(ast.Name("range"), [_, _, step] as bounds)):
                for at, bound in enumerate(bounds) if self._atom(step, node) not in (1, -1) else ():
                    if self._atom(bound, node) is None:
                        bounds[at] = ast.Name(self._computed(bound, node))

    def _spelt_out(self, node: Any) -> Any:
        """The statement with a lone hole as any operation, and with what Python lets an index leave out."""
        part = "test" if isinstance(node, ast.If | ast.While) else "value" if isinstance(node, ast.Assign) else None
        if part and _is_hole(getattr(node, part)):
            anything = ast.BinOp(ast.Name(HOLE), AnyOperator(), ast.Name(HOLE))
            node = ast.copy_location(type(node)(**{**dict(ast.iter_fields(node)), part: anything}), node)
        for inner in ast.walk(node) if isinstance(node, ast.Assign | ast.Expr) else ():
            if isinstance(inner, ast.Subscript):
                length = ast.Call(ast.Name("len"), [inner.value], [])
                if isinstance(bounds := inner.slice, ast.Slice):
                    bounds.lower = _from_end(bounds.lower or ast.Constant(0), length)
                    bounds.upper = _from_end(bounds.upper or length, length)
                else:
                    inner.slice = _from_end(bounds, length)
        match getattr(node, "value", None):
            case ast.Call(ast.Name(name), values) if name in self._ignoring_lengths:
                for passed in values:  # where a slice ends makes no difference to such a routine
                    if isinstance(passed, ast.Subscript) and isinstance(passed.slice, ast.Slice):
                        passed.slice.upper = ast.Call(ast.Name("len"), [passed.value], [])
        return node

    def _as_form(self, node: ast.stmt) -> bool:
        forms, expression = self.vocabulary.forms, getattr(node, "test", getattr(node, "value", None))
        stores = isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name)
        if isinstance(expression, ast.BinOp) and isinstance(expression.op, AnyOperator) and not stores:
            family = Family.COMPUTE if isinstance(node, ast.Assign) else OPENERS.get(type(node))
            for kind in (kind for kind, form in enumerate(forms) if (form.family, form.operands) == (family, 2)):
                target = {"d": node.targets[0]} if isinstance(node, ast.Assign) else {}
                self._add(node, kind, {"a": expression.left, "b": expression.right, **target}, any_kind=True)
                return True
        for kind, pattern in self._patterns:
            bindings: Bindings = {}
            if not match(pattern, node, self.arrays, bindings):
                continue
            is_copy = forms[kind].name == "MOV"
            named = not forms[kind].writes_target or isinstance(bindings["d"], ast.Name)
            if named and not (is_copy and self._atom(bindings["a"], node) is None):
                self._add(node, kind, bindings)
                return True
        return False

    def _as_idiom(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            return self._as_form(_assignment(ast.Name(self._fresh()), node.value, node))
        if type(node) in OPENERS and all(form.family != OPENERS[type(node)] for form in self.vocabulary.forms):
            return False
        for idiom, meaning in IDIOMS.items():
            bindings: Bindings = {}
            if match(tree(idiom)[0], node, {}, bindings) and isinstance(bindings.get("d", ast.Name("")), ast.Name):
                if isinstance(node, ast.For) and not self._can_loop_over(node.iter):
                    return False
                self.block(rewritten(meaning, bindings | {t: ast.Name(self._fresh()) for t in TEMPORARIES}, node))
                return True
        return False

    def _can_loop_over(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Name("range"), [_] | [_, _, _], []) | ast.Call(
                ast.Name("reversed"), [ast.Call(ast.Name("range"), [_], [])], []
            ):
                return True
            case ast.Name(name) | ast.Call(ast.Name("enumerate" | "reversed"), [ast.Name(name)], []):
                return name in self.arrays
        return False

    def _add(self, node: Any, kind: int, bindings: Bindings, any_kind: bool = False) -> None:
        form = self.vocabulary.forms[kind]
        target = self._operand(bindings["d"], node, as_variable=True) if form.has_target else None
        parts = [bindings[name] for name in OPERAND_NAMES[: form.operands]]
        # Search takes a test or an operation on constants alone for an idle statement.
        idle = form.family in (Family.COMPUTE, Family.IF, Family.WHILE) and [*map(type, parts)] == [ast.Constant] * 2
        operands = [self._operand(part, node, as_variable=idle and not at) for at, part in enumerate(parts)]
        self.statements.append(Statement(node, kind, None if target is None else str(target), operands, any_kind))
        if form.family not in OPENERS.values():
            return
        self.block(node.body)
        for part, operand in zip(parts, operands, strict=True) if form.family == Family.WHILE else ():
            if self._atom(part, node) is None:
                self.assign(str(operand), part, node)
        if node.orelse:
            self.statements.append(Statement(node, self.vocabulary.kinds["else"]))
            self.block(node.orelse)
        self.statements.append(Statement(node, END))

    def _operand(self, node: ast.expr, at: ast.stmt, as_variable: bool = False) -> Operand:
        atom = self._atom(node, at)
        return self._computed(node, at) if atom is None or (as_variable and isinstance(atom, int)) else atom

    def _atom(self, node: ast.expr, at: ast.stmt) -> Operand | None:
        match node:
            case ast.Constant(int() as value):
                return value
            case ast.Name(name) if name in self.arrays:
                self.source.fail(at, f"{name} is an array. Use {name}[i] or len({name}).")
            case ast.Name(name):
                return name
            case ast.Call(ast.Name("len"), [ast.Name(name)], []) if name in self.arrays:
                return f"len({name})"
            case ast.Call(ast.Name("len"), [ast.Name(name)], []) if name == SCRATCH and self.vocabulary.scratch:
                return self.vocabulary.scratch
        return None

    def _computed(self, node: ast.expr, at: ast.stmt) -> str:
        name = self._fresh()
        self.assign(name, node, at)
        return name

    def _fresh(self) -> str:
        return f"{TEMPORARY}{next(self._numbers)}"

    def _why_not(self, node: ast.stmt) -> str:
        signature = self.vocabulary.signature
        everything = replace(self.vocabulary, operations=ALL_OPERATIONS, families=tuple(Family), writes_arrays=True)
        for kind, pattern in _patterns(everything):
            form = everything.forms[kind]
            if form.name not in self.vocabulary.kinds and match(pattern, node, self.arrays, {}):
                if form.stores and not self.vocabulary.writes_arrays:
                    return "this changes an array, and the task's arrays never change."
                needed = [op.name for op in form.needs if op not in self.vocabulary.operations]
                return f"this needs {', '.join(needed) or form.family.name.lower()}, which is not allowed here."
        if not self.vocabulary.scratch and SCRATCH in {*flow.names(node)} - {*self.arrays}:
            return "this needs scratch memory, which learn.limits.scratch=WORDS allows."
        match node:
            case ast.Return(value):
                return (
                    "only the last statement can be a bare return." if value is None else f"{signature} has no result."
                )
            case ast.Assign(value=ast.Call(ast.Name(name))) | ast.Expr(ast.Call(ast.Name(name))):
                callees = [*self.vocabulary.library, *(form.callee for form in self.vocabulary.forms if form.callee)]
                callee = next((callee for callee in callees if callee.name == name), None)
                return (
                    f"the call does not fit {name}{callee.signature}."
                    if callee
                    else f"there is no routine {name} that takes these arguments."
                )
            case ast.For():
                return "a for loop runs over range(...) or over an array argument."
            case ast.Assign():
                return "the machine has no such expression. It has integers, and the elements of array arguments."
        return f"the machine has no {type(node).__name__.lower().replace('expr', 'such')} statement."


def _patterns(vocabulary: Vocabulary) -> list[tuple[int, ast.stmt]]:
    """The forms that pseudocode spells, by kind, the most specific first."""
    patterns = [
        (kind, form_pattern(form.text)) for kind, form in enumerate(vocabulary.forms) if form.family > Family.ELSE
    ]
    return sorted(patterns, key=lambda entry: -len([*ast.walk(entry[1])]))


def _storing(source: Source, vocabulary: Vocabulary) -> set[str]:
    """The routines that can change an array. One that calls itself is judged by the text."""
    names = {callee.name for callee in vocabulary.library if callee.stores}
    nodes = (node for statement in source.body for node in ast.walk(statement))
    assigns = any(isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) for node in nodes)
    if assigns or not names.isdisjoint(flow.names(*source.body)):
        names |= {form.callee.name for form in vocabulary.forms if form.recursive and form.callee}
    return names


def _assignment(target: ast.expr, value: ast.expr, at: ast.stmt) -> ast.stmt:
    return ast.copy_location(ast.Assign([target], value), at)


def _is_hole(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == HOLE


def _from_end(index: ast.expr, length: ast.expr) -> ast.expr:
    match index:
        case ast.Constant(int() as value) if value < 0:
            return ast.BinOp(length, ast.Sub(), ast.Constant(wrap(-value)))
    return index
