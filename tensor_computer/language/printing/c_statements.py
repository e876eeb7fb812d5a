"""Steps as C statements."""

from collections.abc import Iterator, Sequence

from tensor_computer.language.printing.c_expressions import Expressions
from tensor_computer.language.printing.c_helpers import prefix, type_name
from tensor_computer.language.printing.names import INDICES, Names
from tensor_computer.language.printing.steps import (
    Append,
    Assign,
    Branch,
    Each,
    Repeat,
    Return,
    Step,
    Steps,
    blocks,
    every_step,
    read_by,
)
from tensor_computer.language.tree import Call, Constant, Tree, Variable
from tensor_computer.language.types import INT

INDENT = "    "


class Statements:
    """Prints steps, and declares each variable in the innermost block that holds all of its uses."""

    def __init__(self, expressions: Expressions, results_type: str) -> None:
        self._expressions, self._results_type = expressions, results_type

    def block(self, steps: Steps, declared: frozenset[Variable], names: Names) -> Iterator[str]:
        """The lines of a block, in which the `declared` variables already exist."""
        for at, step in enumerate(steps):
            new = [each for each in _assigned([step]) if each not in declared]
            if isinstance(step, Assign):
                yield from self._assignment(step, new, names)
            else:
                later = {each for other in every_step(steps[at + 1 :]) for each in read_by(other)}
                new = [each for each in new if each in later]
                yield from (f"{type_name(each.type)} {each.name};" for each in new)
                yield from self._step(step, declared | {*new}, names)
            declared |= {*new}

    def _assignment(self, step: Assign, new: Sequence[Variable], names: Names) -> Iterator[str]:
        text = self._expressions.text
        if len(step.targets) > 1:
            following = [Variable(names.take(f"next {each.name}"), each.type) for each in step.targets[:-1]]
            for variable, value in zip(following, step.values, strict=False):
                yield f"{type_name(variable.type)} {variable.name} = {text(value)};"
            yield f"{step.targets[-1].name} = {text(step.values[-1])};"
            yield from (f"{a.name} = {b.name};" for a, b in zip(step.targets, following, strict=False))
            return
        (target,), (value,) = step.targets, step.values
        match self._expressions.unmasked(value):
            case Constant(()) if new:
                yield f"{type_name(target.type)} {target.name} = {{0}};"
            case Call(operation, (a, b)) as whole if a == target and (symbol := self._expressions.symbol(whole)):
                is_counting = operation == "add" and b == Constant(1, INT)
                change = "++" if is_counting else f" {symbol}= {self._expressions.code(b, operation).text}"
                yield f"{target.name}{change};"
            case _:
                yield f"{f'{type_name(target.type)} ' if new else ''}{target.name} = {text(value)};"

    def _step(self, step: Step, declared: frozenset[Variable], names: Names) -> Iterator[str]:
        text = self._expressions.text
        match step:
            case Append():
                yield f"{prefix(step.target.type)}_append(&{step.target.name}, {text(step.value)});"
            case Branch():
                yield from self._branch(step, declared, names)
            case Each():
                yield from self._loop(step, declared, names)
            case Repeat():
                yield from _braced(f"while ({text(step.test)})", list(self.block(step.body, declared, names.inner())))
            case Return((value,)):
                yield f"return {text(value)};"
            case Return(values):
                yield f"return ({self._results_type}){{{', '.join(map(text, values))}}};"
            case _:
                yield "break;"

    def _branch(self, step: Branch, declared: frozenset[Variable], names: Names) -> Iterator[str]:
        head = f"if ({self._expressions.text(step.test)})"
        then, otherwise = (list(self.block(block, declared, names.inner())) for block in blocks(step))
        if not otherwise or any(isinstance(each, Return) for each in every_step(step.then)):
            yield from [f"{head} {then[0]}"] if len(then) == 1 else _braced(head, then)
            yield from otherwise
            return
        yield from _braced(head, then)[:-1]
        match step.otherwise:
            case [Branch()] if otherwise[0].endswith("{"):
                yield from (f"}} else {otherwise[0]}", *otherwise[1:])
            case _:
                yield from _braced("} else", otherwise)

    def _loop(self, step: Each, declared: frozenset[Variable], names: Names) -> Iterator[str]:
        text, arrays = self._expressions.text, self._expressions.arrays
        match step:
            case Each((item,), (Call("range", (start, end)),), None):
                limit = text(end) if isinstance(end, Constant | Variable) else names.take("end")
                setup = "" if limit == text(end) else f", {limit} = {text(end)}"
                head = f"for (Int {item.name} = {text(start)}{setup}; {item.name} < {limit}; {item.name}++)"
                yield from _braced(head, list(self.block(step.body, declared, names.inner())))
                return
        sources: list[Tree] = []
        for item, source in zip(step.items, step.sources, strict=True):
            if not isinstance(source, Variable):
                yield f"{type_name(source.type)} {(name := names.take(f'{item.name}s'))} = {text(source)};"
                source = Variable(name, source.type)
            sources.append(source)
        inner = names.inner()
        counter = inner.take(*INDICES)
        kind = "size_t" if all(source in arrays for source in sources) else "int"
        lengths = [arrays.get(source) or f"{text(source)}.length" for source in sources]
        used = {each for inside in every_step(step.body) for each in read_by(inside)}
        body = [f"Int {step.index.name} = {counter};"] if step.index in used and step.index else []
        for item, source in zip(step.items, sources, strict=True):
            if item in used:
                items = text(source) if source in arrays else f"{text(source)}.items"
                body.append(f"{type_name(item.type)} {item.name} = {items}[{counter}];")
        test = " && ".join(f"{counter} < {length}" for length in lengths)
        body += self.block(step.body, declared, inner)
        yield from _braced(f"for ({kind} {counter} = 0; {test}; {counter}++)", body)


def _assigned(steps: Steps) -> list[Variable]:
    return list(dict.fromkeys(each for step in every_step(steps) if isinstance(step, Assign) for each in step.targets))


def _braced(head: str, lines: Sequence[str]) -> list[str]:
    return [f"{head} {{", *(INDENT + line for line in lines), "}"]
