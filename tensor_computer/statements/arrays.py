"""The statements that reach memory: reading and writing elements, and calls, which may pass arrays."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from tensor_computer.isa.memory_map import RAM_START
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, Op
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.statements.forms import OPERAND_NAMES, SCRATCH, Family, Form, template
from tensor_computer.statements.library import Subroutine

WHOLE, SLICE, TAIL = "", "_slice", "_tail"  # how much of an array a call passes


class ArrayRef(NamedTuple):
    """An array that statements can name: an argument, or the scratch memory."""

    label: str  # in the names of forms
    text: str  # in their pseudocode
    address: str  # this and the next are operands of instructions
    length: str
    usual_end: int  # the register that holds where a slice of it mostly ends, or ABSENT


def array_refs(bases: Sequence[int], scratch: int) -> list[ArrayRef]:
    """The arguments whose addresses are in `bases`, each followed by its length; then any words of scratch."""
    refs = [ArrayRef(str(k), f"{{A{k}}}", f"R{base}", f"R{base + 1}", base + 1) for k, base in enumerate(bases)]
    end = refs[0].usual_end if refs else ABSENT
    if scratch:
        refs.append(ArrayRef(f"_{SCRATCH}", SCRATCH, str(RAM_START), str(scratch), end))
    return refs


def element_forms(array: ArrayRef) -> Iterator[Form]:
    """Reading and writing an element, or its neighbour."""
    in_scratch = array.text == SCRATCH
    for suffix, index, offset in (("", "{a}", 0), ("_next", "{a} + 1", 1), ("_previous", "{a} - 1", -1)):
        if in_scratch:
            place = f"{{0}} d, R12, {RAM_START + offset * WORD_BYTES}"
        elif offset:
            place = f"ADD R12, {array.address}, R12 | {{0}} d, R12, {offset * WORD_BYTES}"
        else:
            place = f"{{0}} d, {array.address}, R12"
        load, store = (template("SHL R12, a, 2 | " + place.format(op.name)) for op in (Op.RAM_LOAD, Op.RAM_STORE))
        element, label = f"{array.text}[{index}]", array.label + suffix
        yield Form(f"load{label}", Family.LOAD, "{d} = " + element, load, scratch=in_scratch)
        yield Form(f"store{label}", Family.STORE, element + " = {d}", store, stores=True, scratch=in_scratch)


def call_forms(
    callee: Subroutine, entry: int | str, arrays: Sequence[ArrayRef], words: Sequence[int]
) -> Iterator[Form]:
    """Calling the routine at `entry` on any of the caller's arrays, whole or in part.

    `words` has, for each argument register, the register that keeps the caller's own word argument there, or ABSENT.
    """
    choices = product(arrays, (WHOLE, SLICE if callee.heeds_lengths else TAIL))
    for passed in product(choices, repeat=len(callee.signature.arrays)):
        parts = [part for _, part in passed]
        yield _call(callee, entry, [array for array, _ in passed], parts, words)


def _call(callee: Subroutine, entry: int | str, arrays: list[ArrayRef], parts: list[str], words: Sequence[int]) -> Form:
    operands, registers = iter(OPERAND_NAMES), iter(range(callee.signature.registers))
    passed, lines, shown, usual = zip(arrays, parts, strict=True), list[str](), list[str](), list[int]()
    for argument in callee.signature.arguments:
        if not argument.is_array:
            register, operand = next(registers), next(operands)
            lines.append(f"MOV R{register}, {operand}")
            shown.append(f"{{{operand}}}")
            usual.append(words[register])
            continue
        (address, length), (array, part) = islice(registers, 2), next(passed)
        if part == WHOLE:
            lines += f"MOV R{address}, {array.address}", f"MOV R{length}, {array.length}"
            shown.append(array.text)
            continue
        first, last = next(operands), next(operands) if part == SLICE else array.length
        lines += f"SHL R12, {first}, 2", f"ADD R{address}, {array.address}, R12", f"SUB R{length}, {last}, {first}"
        shown.append(f"{array.text}[{{{first}}}:" + (f"{{{last}}}]" if part == SLICE else f"len({array.text})]"))
        usual += (IMMEDIATE, array.usual_end) if part == SLICE else (IMMEDIATE,)
    text = f"{callee.name}({', '.join(shown)})"
    lines.append(f"CALL {entry}")
    if callee.signature.result is not None:
        text = "{d} = " + text
        lines.append("MOV d, R0")
    in_order = [array.label for array in arrays] == [*map(str, range(len(arrays)))] and len({*parts}) <= 1
    which = "".join(parts[:1] if in_order else (f"_{a.label}{part}" for a, part in zip(arrays, parts, strict=True)))
    return Form(
        f"call_{callee.name}{which}",
        Family.CALL,
        text,
        template("|".join(lines)),
        stores=callee.stores,
        callee=callee,
        scratch=any(array.text == SCRATCH for array in arrays),
        usual=tuple(usual),
        passes=tuple(zip((array.text for array in arrays), (part != WHOLE for part in parts), strict=True)),
    )
