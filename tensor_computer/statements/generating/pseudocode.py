"""A tree as pseudocode, so that a later run can start from it or call it.

Pseudocode computes on 32-bit words, so the two agree only where no value leaves 32 bits.
"""

from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.language.passing import in_words
from tensor_computer.language.printing.masks import masked
from tensor_computer.language.tree import Function, parameters
from tensor_computer.statements.generating.selection import to_row
from tensor_computer.statements.naming import label
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, Vocabulary


def to_pseudocode(function: Function) -> str | None:
    """The routine's text, or None unless the tree takes words and arrays of them, makes no list, and gives one word."""
    schema, arguments = function.schema, parameters(function.schema)
    if (words := in_words(schema)) is None or words.places != (None,):
        return None
    tree = masked(function.results[0], schema.bits) if schema.bits in (8, 16) else function.results[0]
    signature = Signature(tuple(Argument(each.name, each.type.is_sequence) for each in arguments))
    vocabulary = Vocabulary(signature, ALL_OPERATIONS)
    if (row := to_row(tree, arguments, vocabulary, wrapping=schema.bits is not None)) is None:
        return None
    body = Routine(label(function.name), vocabulary, row).pseudocode.partition("\n")[2]
    declared = (f"{name}: list" if is_array else name for name, is_array in signature.arguments)
    return f"def {label(function.name)}({', '.join(declared)}):\n{body}\n"
