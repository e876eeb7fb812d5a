"""What a program that was compiled from a tree does when it is called with words, to compare it with any other."""

from collections.abc import Sequence

import z3

from tensor_computer.isa.faults import Fault
from tensor_computer.isa.semantics import Word
from tensor_computer.language.passing import in_words
from tensor_computer.language.schema import Column
from tensor_computer.language.tree import Call, Constant, Function, Tree, Variable, children, parameters, walk
from tensor_computer.language.types import INT
from tensor_computer.verify.solving import CARRIED_BITS, WORD_BITS, Prover, UndecidedError
from tensor_computer.verify.symbolic import PAST_BOUND, Arguments, Outcome
from tensor_computer.verify.terms import EXACT_WIDTH, Slot, Term, Terms

SCALING = ("multiply", "divide", "modulo", "divide_up", "divide_half_up", "divide_half_even")
GROW_BY_A_BIT = ("add", "subtract", "negate", "abs", *SCALING[1:])
NO_WIDER = ("min", "max", "if", "bit_and", "bit_or", "bit_xor", "bit_not", "shift_right", "indicator", "lookup")


def outcome_of(function: Function, arguments: Arguments, prover: Prover, loop_bound: int) -> Outcome | None:
    """The outcome as `symbolic.explore` gives it, or None if only the program's instructions can say."""
    schema, words = function.schema, in_words(function.schema)
    if words is None or words.places != (None,):
        return None
    needed = max(_bits(node) for node in walk(function.results[0]))
    width = schema.bits or min(max(needed, WORD_BITS + 1), EXACT_WIDTH)
    terms = Terms(prover, [], width, loop_bound, wrap=bool(schema.bits))

    def from_word(word: Word, column: Column) -> Term:
        if isinstance(word, list):
            return [Slot(terms.true, from_word(each, column)) for each in word]
        low = z3.Extract(min(width, WORD_BITS) - 1, 0, prover.term(word))
        if column.kind == "boolean":
            return low != 0
        return (z3.ZeroExt if column.unsigned else z3.SignExt)(width - low.size(), low)

    given = map(from_word, arguments, schema.arguments)
    scope = {variable.name: term for variable, term in zip(parameters(schema), given, strict=True)}
    try:
        value = terms.of(function.results[0], scope, terms.true)
    except UndecidedError:
        return None
    prover.has_scaling |= any(
        isinstance(node, Call) and node.operation in SCALING for node in walk(function.results[0])
    )
    ending: Word = Fault.NONE.value
    for conditions, cause in (
        (terms.undefined + terms.overflows, Fault.BAD_ADDRESS.value),
        (terms.zero_divisors, Fault.DIVISION_BY_ZERO.value),
        (terms.past_bound, PAST_BOUND),
    ):
        ending = prover.choose(_any(conditions), cause, ending)
    elements = [word for each in arguments if isinstance(each, list) for word in each]
    return Outcome(ending, _as_word(value, prover), elements)


def _any(conditions: Sequence[Term]) -> Term:
    possible = [each for each in conditions if not z3.is_false(z3.simplify(each))]
    return z3.Or(possible) if possible else False


def _as_word(value: Term, prover: Prover) -> Word:
    if z3.is_bool(value):
        return prover.choose(value, 1, 0)
    if value.size() < WORD_BITS:
        return z3.ZeroExt(CARRIED_BITS - value.size(), value)
    return z3.SignExt(CARRIED_BITS - WORD_BITS, z3.Extract(WORD_BITS - 1, 0, value))


def _bits(tree: Tree) -> int:
    """A width that holds a value, with its sign, when the arguments are words. Narrow terms are quicker to solve."""
    match tree:
        case Constant(tuple(items), kind):
            return max((_bits(Constant(item, kind.item or INT)) for item in items), default=1)
        case Constant(value):
            return value.bit_length() + 1 if isinstance(value, int) else WORD_BITS
        case Variable(name) if name.startswith("argument"):
            return WORD_BITS + 1
        case Call("multiply", (a, b)):
            return _bits(a) + _bits(b)
        case Call(operation) if operation in (*GROW_BY_A_BIT, *NO_WIDER) or tree.type.kind == "bool":
            return max(map(_bits, children(tree))) + (operation in GROW_BY_A_BIT)
    return EXACT_WIDTH
