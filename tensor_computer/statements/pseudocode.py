"""A row of slots as structured text, in the names of the task's arguments."""

import re
from collections.abc import Iterator
from itertools import chain, count
from keyword import iskeyword

from tensor_computer.isa.semantics import unsigned
from tensor_computer.statements.forms import OPERAND_NAMES, Family
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row, Vocabulary

INDENT = "    "
COUNTERS, TEMPORARIES = "ijkm", "xyzuvw"
BITWISE = ("AND", "OR", "XOR", "if_any_bit", "if_no_bit", "while_any_bit", "while_no_bit")
MIRRORED = {" < ": " > ", " <= ": " >= ", " == ": " == ", " != ": " != ", " + ": " + ", " & ": " & ", " * ": " * "}


def identifier(name: str) -> str:
    """A user's name for something, as a word that pseudocode and assembly can hold."""
    word = re.sub(r"\W+", "_", name).strip("_") or "value"
    return f"_{word}" if word[0].isdigit() or iskeyword(word) else word


def fixed_names(vocabulary: Vocabulary) -> dict[int, str]:
    """The names of the arguments, their lengths and the result, by variable. An array goes by its address's."""
    signature, names = vocabulary.signature, dict[int, str]()
    wanted = [
        (VARIABLE + r, argument.name) for r, argument in zip(vocabulary.arguments, signature.arguments, strict=True)
    ]
    if signature.result is not None and vocabulary.locals:
        wanted.append((vocabulary.result, signature.result))
    for variable, name in wanted:
        names[variable] = next(_unused([identifier(name)], identifier(name), names))
    return names | {length: f"len({names[length - 1]})" for length in vocabulary.lengths}


def variable_names(vocabulary: Vocabulary, row: Row) -> dict[int, str]:
    """A name for every variable. Temporaries are named in the order that they are first assigned."""
    names = fixed_names(vocabulary)
    counters = {slot[TARGET] for slot in row if vocabulary.forms[slot[KIND]].family == Family.FOR}
    assigned = [slot[TARGET] for slot in row if vocabulary.forms[slot[KIND]].has_target]
    for variable in (*assigned, *vocabulary.readable):
        if variable not in names:
            names[variable] = next(_unused(list(COUNTERS if variable in counters else TEMPORARIES), "t", names))
    return names


def describe_slots(vocabulary: Vocabulary, row: Row) -> list[str]:
    """Each slot's statement as one line, or "" for `empty` and `end`."""
    names = variable_names(vocabulary, row)
    arrays = {f"A{number}": names[VARIABLE + base] for number, base in enumerate(vocabulary.bases)}
    lines = []
    for slot in row.tolist():
        form = vocabulary.forms[slot[KIND]]
        text, operands = form.text, slot[FIRST_OPERAND:]
        if operands[0] < VARIABLE <= operands[1]:  # read `x > 3`, not `3 < x`
            for sign, mirrored in MIRRORED.items():
                text = text.replace(f"{{a}}{sign}{{b}}", f"{{b}}{mirrored}{{a}}")
        shown = [names.get(value) or _constant(value, form.name in BITWISE) for value in operands]
        lines.append(text.format(d=names.get(slot[TARGET]), **dict(zip(OPERAND_NAMES, shown, strict=True)), **arrays))
    return lines


def describe_routine(name: str, vocabulary: Vocabulary, row: Row, mask: int | None = None) -> str:
    """The whole routine, with its blocks indented."""
    names, signature = variable_names(vocabulary, row), vocabulary.signature
    masked = f" & {mask:#x}" if mask else ""
    lines = [f"def {name}({', '.join(names[VARIABLE + register] for register in vocabulary.arguments)}):"]
    lines += [f"{INDENT}{names[variable]} = 0" for variable in _read_at_zero(vocabulary, row)]
    for (slot, depth), text in zip(nested(vocabulary, row), describe_slots(vocabulary, row), strict=True):
        if text and depth is not None:
            lines.append(INDENT * (depth + 1) + text + masked * (vocabulary.forms[slot[KIND]].family == Family.RETURN))
    if signature.result is not None and not lines[-1].startswith(f"{INDENT}return "):
        lines.append(f"{INDENT}return {names[vocabulary.result]}{masked}")
    return "\n".join(lines)


def nested(vocabulary: Vocabulary, row: Row) -> Iterator[tuple[Row, int | None]]:
    """Each slot with the number of blocks around it, or None if the slot does nothing."""
    blocks: list[Family] = []
    for slot in row:
        family = vocabulary.forms[slot[KIND]].family
        stray = {Family.EMPTY: True, Family.END: not blocks, Family.ELSE: blocks[-1:] != [Family.IF]}.get(family)
        if not stray and family in (Family.END, Family.ELSE):
            blocks.pop()
        yield slot, None if stray else len(blocks)
        if not stray and Family.ELSE <= family <= Family.WHILE:
            blocks.append(family)


def _read_at_zero(vocabulary: Vocabulary, row: Row) -> list[int]:
    """The locals that may be read before anything is assigned to them."""
    read, assigned = set(), dict[int, int]()  # for each variable surely assigned, the depth of the block that did it
    for slot, depth in nested(vocabulary, row):
        if depth is None:
            continue
        form = vocabulary.forms[slot[KIND]]
        assigned = {variable: level for variable, level in assigned.items() if level <= depth}
        stored = [slot[TARGET]] * (form.family == Family.STORE)
        read |= {*slot[FIRST_OPERAND : FIRST_OPERAND + form.operands], *stored} - set(assigned)
        if form.writes_target:
            assigned.setdefault(slot[TARGET], depth)
        if form.family == Family.RETURN:
            assigned.setdefault(vocabulary.result, depth)
    if vocabulary.signature.result is not None and assigned.get(vocabulary.result) != 0:
        read.add(vocabulary.result)
    return [variable for variable in vocabulary.locals if variable in read]


def _unused(preferred: list[str], stem: str, names: dict[int, str]) -> Iterator[str]:
    return (name for name in chain(preferred, (f"{stem}{n}" for n in count(2))) if name not in names.values())


def _constant(value: int, bitwise: bool) -> str:
    return f"{unsigned(value):#x}" if bitwise and abs(value) > 9 else str(value)
