"""A row of slots as structured text, in the names of the task's arguments."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import chain, count
from keyword import iskeyword
from typing import Any

from tensor_computer.statements import flow
from tensor_computer.statements.forms import OPERAND_NAMES, SCRATCH, Family
from tensor_computer.statements.parsing.patterns import form_pattern, substituted
from tensor_computer.statements.printing.folding import fold, spell_out_loops
from tensor_computer.statements.printing.rendering import Renderer
from tensor_computer.statements.vocabulary import KIND, TARGET, VARIABLE, Row, Vocabulary

COUNTERS, TEMPORARIES = "ijkm", "xyzuvw"


def identifier(name: str) -> str:
    """A user's name for something, as a word that pseudocode and assembly can hold."""
    word = re.sub(r"\W+", "_", name).strip("_") or "value"
    return f"_{word}" if word[0].isdigit() or iskeyword(word) else word


def fixed_names(vocabulary: Vocabulary, called: Collection[str] = ()) -> dict[int, str]:
    """The names of the arguments, their lengths and the result, by variable. An array goes by its address's."""
    signature, names = vocabulary.signature, dict[int, str]()
    wanted = [
        (VARIABLE + r, argument.name) for r, argument in zip(vocabulary.arguments, signature.arguments, strict=True)
    ]
    if signature.result is not None and vocabulary.locals:
        wanted.append((vocabulary.result, signature.result))
    for variable, name in wanted:
        word = _unlike(called, identifier(name))
        names[variable] = next(_unused([word], word, names))
    return names | {length: f"len({names[length - 1]})" for length in vocabulary.lengths}


def variable_names(vocabulary: Vocabulary, row: Row) -> dict[int, str]:
    """A name for every variable. Temporaries are named in the order that they are first assigned."""
    names = fixed_names(vocabulary, _called(vocabulary, row))
    counters = {slot[TARGET] for slot in row if vocabulary.forms[slot[KIND]].family == Family.FOR}
    assigned = [slot[TARGET] for slot in row if vocabulary.forms[slot[KIND]].has_target]
    for variable in (*assigned, *vocabulary.readable):
        if variable not in names:
            names[variable] = next(_unused(list(COUNTERS if variable in counters else TEMPORARIES), "t", names))
    return names


def describe_slots(vocabulary: Vocabulary, row: Row) -> list[str]:
    """Each slot's statement as one line, or "" for `empty` and `end`."""
    names, renderer = variable_names(vocabulary, row), Renderer(vocabulary.kinds)
    forms = [vocabulary.forms[kind] for kind in row[:, KIND]]
    return [
        renderer.head(_statement(vocabulary, slot, names)) if form.family > Family.ELSE else form.text
        for slot, form in zip(row, forms, strict=True)
    ]


def describe_routine(name: str, vocabulary: Vocabulary, row: Row, mask: int | None = None) -> str:
    """The whole routine, with its blocks indented and its temporaries folded into expressions."""
    names, renderer = variable_names(vocabulary, row), Renderer(vocabulary.kinds)
    body = _body(vocabulary, row, names)
    for node in (node for statement in body for node in ast.walk(statement)):
        if mask and isinstance(node, ast.Return) and node.value:
            node.value = ast.BinOp(node.value, ast.BitAnd(), ast.Constant(mask))
    spell_out_loops(body)
    calls = [(form, form.callee.name) for kind in row[:, KIND] if (form := vocabulary.forms[kind]).callee]
    fold(body, {callee for form, callee in calls if form.stores}, renderer.head)
    unset = flow.live_before(body, set())
    zeros = [ast.Assign([ast.Name(names[v])], ast.Constant(0)) for v in vocabulary.locals if names[v] in unset]
    parameters = ", ".join(names[VARIABLE + register] for register in vocabulary.arguments)
    own_name = next((callee for form, callee in calls if form.recursive), _unlike(_called(vocabulary, row), name))
    return "\n".join([f"def {own_name}({parameters}):", *renderer.lines([*zeros, *body])])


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


def _statement(vocabulary: Vocabulary, slot: Row, names: dict[int, str]) -> Any:
    """A slot as a syntax tree. If it opens a block, that is empty."""
    values = {f"A{number}": VARIABLE + base for number, base in enumerate(vocabulary.bases)}
    values |= zip(f"d{OPERAND_NAMES}", slot[TARGET:].tolist(), strict=True)
    bindings = {
        letter: ast.Name(names[value]) if value in names else ast.Constant(value) for letter, value in values.items()
    }
    node = substituted(form_pattern(vocabulary.forms[slot[KIND]].text), bindings)
    for block in flow.blocks(node):
        block.clear()
    return node


def _body(vocabulary: Vocabulary, row: Row, names: dict[int, str]) -> list[ast.stmt]:
    """The row as a syntax tree, less what follows a `return`."""
    open_blocks: list[list[Any]] = [[]]
    for slot, depth in nested(vocabulary, row):
        if depth is None:
            continue
        del open_blocks[depth + 1 :]
        family = vocabulary.forms[slot[KIND]].family
        if family == Family.ELSE:
            open_blocks.append(open_blocks[-1][-1].orelse)
        elif family != Family.END:
            open_blocks[-1].append(node := _statement(vocabulary, slot, names))
            open_blocks += flow.blocks(node)[:1]
    if vocabulary.signature.result is not None:
        open_blocks[0].append(ast.Return(ast.Name(names[vocabulary.result])))
    return flow.reachable(open_blocks[0])


def _called(vocabulary: Vocabulary, row: Row) -> set[str]:
    """The functions that a row's text may call, and the scratch memory if it names that."""
    texts = " ".join(vocabulary.forms[kind].text for kind in row[:, KIND])
    called = {*re.findall(r"(\w+)\(", texts)}
    if vocabulary.lengths:
        called.add("len")
    return called | {SCRATCH} if SCRATCH in texts else called


def _unlike(called: Collection[str], name: str) -> str:
    """A column or a task named `max` must not hide the function."""
    return f"{name}_" if name in called else name


def _unused(preferred: list[str], stem: str, names: dict[int, str]) -> Iterator[str]:
    return (name for name in chain(preferred, (f"{stem}{n}" for n in count(2))) if name not in names.values())
