"""A transducer as a program of the tree language, over the inputs and outputs as the user writes them."""

from collections import Counter
from collections.abc import Iterator
from string import ascii_lowercase
from textwrap import dedent

from extraction.subject import Spelling, Subject
from extraction.transducer import Transducer, listed
from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.printing.python import to_python
from tensor_computer.language.schema import Column, Kind, Schema
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Function,
    State,
    Tree,
    Variable,
    call,
    constant,
    free_variables,
    parameters,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import INT, Type, item_of

ENTRY = "network"
NAMES = {"modulo": "remainder", "bit_xor": "parity", "max": "largest", "min": "smallest"}


def narrowed(program: Transducer) -> Iterator[Transducer]:
    """Where a variable is only read as some f(v), the program that keeps f(v) instead. It need not be equivalent."""
    for at, (variable, start, update) in enumerate(program.states):
        readers = [*(each.update for each in program.states if each.variable != variable), *program.outputs]
        parts = (part for tree in readers for part in walk(tree) if isinstance(part, Call) and part.type == INT)
        for part in dict.fromkeys(part for part in parts if free_variables(part) == {variable}):
            if part != update and all(variable not in free_variables(substituted(t, {part: start})) for t in readers):
                kept = [each._replace(update=substituted(each.update, {part: variable})) for each in program.states]
                first = value_or_none(evaluator(part), {variable.name: evaluator(start)({})})
                kept[at] = State(variable, constant(first or 0), substituted(part, {variable: update}))
                outputs = tuple(substituted(tree, {part: variable}) for tree in program.outputs)
                yield Transducer(program.inputs, tuple(kept), outputs, program.found_as)


def named(program: Transducer) -> Transducer:
    """With a name for each variable, from what it holds. The printer would replace one that ends in a digit."""
    lags = {each: (each.name, 0) for each in program.inputs}
    for _ in program.states:
        for variable, _, update in program.states:
            if isinstance(update, Variable) and update in lags and variable not in lags:
                lags[variable] = lags[update][0], lags[update][1] + 1
    wishes = [
        "{}_{}_back".format(*lags[each.variable]) if each.variable in lags else _wish(each, program)
        for each in program.states
    ]
    totals, used, names = Counter(wishes), Counter[str](), {}
    for variable, wish in zip(program.variables, wishes, strict=True):
        names[variable] = Variable(wish if totals[wish] == 1 else f"{wish}_{ascii_lowercase[used[wish]]}", INT)
        used[wish] += 1
    return program.replaced(names)


def _wish(state: State, program: Transducer) -> str:
    variable, _, update = state
    if variable not in free_variables(update):
        return "previous"
    match update:
        case Call("add", (_, Call("indicator") | Constant(1))):
            return "count"
        case Call("subtract", (Constant(1), _)):
            return "toggle"
        case Call("add" | "subtract"):
            return "total"
        case Call("max" | "min", operands) if variable not in operands:  # a counter with a floor or a ceiling
            return "level"
        case Call("divide", operands) if any(call("modulo", *operands) in walk(tree) for tree in program.outputs):
            return "carry"
        case Call("modulo", (_, Constant(2))):
            return "parity"
        case Call(operation) if operation in NAMES:
            return NAMES[operation]
    return "state"


def function_of(program: Transducer, subject: Subject) -> Function:
    """A function from the list of inputs to the list of outputs."""
    schema = Schema((_column("inputs", subject.inputs),), (_column("outputs", subject.outputs),))
    (source,) = parameters(schema)
    item = _item(subject.inputs, item_of(source.type))
    states = tuple(each._replace(update=_reading(each.update, item, program, subject)) for each in program.states)
    element = _written([_reading(tree, item, program, subject) for tree in program.outputs], subject.outputs)
    return Function(ENTRY, schema, (Comprehension((item,), (source,), element, states=states),))


def update_of(state: State, program: Transducer, subject: Subject) -> str:
    """The Python that gives a variable its next value."""
    column = _column("", subject.inputs)
    item = _item(subject.inputs, item_of(column.type))
    arguments = [Column(item.name, "text" if column.kind == "text" else "integer", column.depth - 1)]
    schema = Schema((*arguments, *(Column(each.name) for each in program.variables)), (Column("value"),))
    replacements = dict(zip([item, *program.variables], parameters(schema), strict=True))
    tree = substituted(_reading(state.update, item, program, subject), replacements)
    tables, _, definition = to_python(Function("update", schema, (tree,))).short.partition("def update(")
    return (tables + dedent(definition.partition("\n")[2]).replace("return ", f"{state.variable.name} = ")).strip()


def _column(name: str, spelling: Spelling) -> Column:
    kind: Kind = "text" if spelling.labels else "decimal" if spelling.places else "integer"
    return Column(name, kind, 2 if spelling.width > 1 or spelling.one_hot else 1, spelling.places)


def _item(spelling: Spelling, kind: Type) -> Variable:
    return Variable("symbol" if spelling.labels else "x", kind)


def _reading(tree: Tree, item: Variable, program: Transducer, subject: Subject) -> Tree:
    """A tree that reads `item` in place of the transducer's inputs."""
    labels, codes = subject.inputs.labels, subject.alphabet[:, 0].tolist()

    def read(node: Tree) -> Tree:
        match node:
            case Call("equal" | "unequal", (given, Constant(code))) if (
                labels and given in program.inputs and code in codes
            ):
                return call(node.operation, item, labels[code])
            case Call("item", (Constant(values, kind), given)) if (
                labels and given in program.inputs and codes[-1] < len(values)
            ):
                return call(
                    "lookup",
                    item,
                    constant([labels[code] for code in codes]),
                    constant([values[code] for code in codes], kind),
                )
            case Variable() if node in program.inputs and labels:
                return call("lookup", item, constant([labels[code] for code in codes]), constant(codes))
            case Variable() if node in program.inputs and subject.inputs.one_hot:
                return call("index", item, 1)
            case Variable() if node in program.inputs:
                return call("item", item, program.inputs.index(node)) if len(program.inputs) > 1 else item
        return rebuilt(node, read)

    return read(tree)


def _written(outputs: list[Tree], spelling: Spelling) -> Tree:
    if spelling.width > 1:
        return listed(outputs)
    match outputs[0]:
        case output if not spelling.labels:
            return output
        case Call("indicator", (test,)):
            return call("if", test, spelling.labels[1], spelling.labels[0])
    return call("item", constant(spelling.labels), outputs[0])
