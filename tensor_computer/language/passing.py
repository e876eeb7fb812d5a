"""How a compiled tree program is called. `printing/c_library/machine.c` is the other side of this.

Every program can be called with two arrays of words, at the label `typed`: one holds its arguments, and the other gets
its results. R0 is then the number of words that the results take, which may be more than there was room for.

    boolean     a word
    integer     two words, the low one first; one word if integers wrap at 32 bits or fewer
    text        its size in bytes, then UTF-8 and at least one zero byte, in whole words
    list        its length, then its items

A program that fits the machine's own convention (`isa/calling.py`) is called that way at its first instruction.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, cast

from tensor_computer.isa.calling import ARGUMENT_REGISTERS, Argument, Signature
from tensor_computer.language.printing.c import result_fields
from tensor_computer.language.printing.c_helpers import prefix, type_name
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.types import BOOL, INT, TEXT, Type, Value, list_of
from train_harness.errors import UserError

TYPED = "typed"
BLOCKS = Signature((Argument("arguments", True), Argument("results", True)), "words")
WORDS = (INT, BOOL, list_of(INT), list_of(BOOL))
WORD = 0xFFFFFFFF


class Words(NamedTuple):
    """A schema in the machine's own convention."""

    signature: Signature
    places: tuple[int | None, ...]  # for each result: the argument whose array holds it, or None for R0


def in_words(schema: Schema) -> Words | None:
    """How a schema fits four registers and one result, if it does. A lone list result goes in a lone array."""
    if (schema.bits or 0) > 32 or any(c.type not in WORDS for c in schema.arguments + schema.results):
        return None
    arrays = [at for at, column in enumerate(schema.arguments) if column.depth]
    places = [column.replaces for column in schema.results]
    if len(arrays) == len(places) == 1 and schema.results[0].depth:
        places = [arrays[0]]
    returned = [column for column, place in zip(schema.results, places, strict=True) if place is None]
    if len(returned) > 1 or any(c.depth for c in returned) or len(schema.arguments) + len(arrays) > ARGUMENT_REGISTERS:
        return None
    arguments = tuple(Argument(column.name, column.depth > 0) for column in schema.arguments)
    return Words(Signature(arguments, returned[0].name if returned else None), tuple(places))


def entries(schema: Schema, function: str) -> str:
    """The C functions `call_typed` and, where the schema fits, `call_with_words`, which call `function`."""
    several = len(schema.results) > 1
    results = [f"results.{field}" for field in result_fields(schema)] if several else ["results"]
    kind = f"{function}_results" if several else type_name(schema.results[0].type)
    names = [f"a{at}" for at in range(len(schema.arguments))]
    lines = ["int call_typed(int32_t *given, int length, int32_t *words, int room) {"]
    lines.append("Stream in = {given, 0, length}, out = {words, 0, room};")
    for name, column in zip(names, schema.arguments, strict=True):
        lines.append(f"{type_name(column.type)} {name} = {prefix(column.type)}_read(&in);")
    lines.append(f"{kind} results = {function}({', '.join(names)});")
    lines += [f"{prefix(c.type)}_write(&out, {result});" for c, result in zip(schema.results, results, strict=True)]
    lines.append("return out.at; }")
    if words := in_words(schema):
        columns = dict(zip(names, schema.arguments, strict=True))
        declared = [
            f"int32_t *{name}, int {name}_length" if c.depth else f"int32_t {name}" for name, c in columns.items()
        ]
        passed = [_from_word(name, column, schema.bits) for name, column in columns.items()]
        places = dict(zip(words.places, results, strict=True))
        lines.append(f"int64_t call_with_words({', '.join(declared) or 'void'}) {{")
        lines.append(f"{kind} results = {function}({', '.join(passed)});")
        for at, column in zip(words.places, schema.results, strict=True):
            if at is not None:
                lines.append(f"{prefix(column.type)}_to_words({places[at]}, a{at}, a{at}_length);")
        lines.append(f"return {places.get(None, 0)}; }}")
    return "\n".join(lines) + "\n"


def _from_word(name: str, column: Column, bits: int | None) -> str:
    mask = f"{(1 << bits) - 1}u" if bits else f"{WORD}u" if column.unsigned else "-1"
    if column.depth:
        return f"{prefix(column.type)}_from_words({name}, {name}_length, {mask})"
    return f"{name} & (Int){mask}"


def encode(value: Value, kind: Type, bits: int | None, words: list[int]) -> None:
    """Add a value's words to a list."""
    if isinstance(value, str):
        if "\0" in value:
            raise UserError("text cannot hold the character NUL")
        data = value.encode(errors="surrogatepass")
        words += (len(data), *array("i", data + bytes(4 - len(data) % 4)))
    elif isinstance(value, int):
        words += (value & WORD, value >> 32 & WORD) if kind == INT and _is_wide(bits) else (int(value),)
    else:
        assert kind.item is not None
        words.append(len(value))
        if kind.item == INT:  # without a call for each item
            items = cast(list[int], value)
            words += [half & WORD for item in items for half in (item, item >> 32)] if _is_wide(bits) else items
        else:
            for item in value:
                encode(item, kind.item, bits, words)


def decode(words: Iterator[int], kind: Type, bits: int | None) -> Value:
    """The next value in some signed words."""
    first = next(words)
    if kind.item is not None:
        return [decode(words, kind.item, bits) for _ in range(first)]
    if kind == TEXT:
        return array("i", islice(words, first // 4 + 1)).tobytes()[:first].decode(errors="surrogatepass")
    if kind == BOOL:
        return bool(first)
    value = next(words) << 32 | first & WORD if _is_wide(bits) else first
    return value if bits is None else value & ((1 << bits) - 1)


def from_words(words: int | Sequence[int], column: Column, bits: int | None) -> Value:
    """A result that was left in R0 or in an array."""
    if not isinstance(words, int):
        return [from_words(word, column, bits) for word in words]
    if column.kind == "boolean":
        return bool(words) if words in (0, 1) else words
    return words & ((1 << bits) - 1) if bits else words & WORD if column.unsigned else words


def _is_wide(bits: int | None) -> bool:
    return bits is None or bits > 32
