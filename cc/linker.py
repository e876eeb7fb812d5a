"""Joins units into one program's assembly, keeping only the definitions that it reaches.

A unit is assembly cut into pieces by headings, which are comments to the assembler:

    ;@ function LABEL RESULT; PARAMETER; ...    a definition, with its C types
    ;@ object LABEL BYTES                       a definition
    ;@ inline LABEL                             any other definition of the label may take this one's place
    ;@ missing LABEL, ;@ repeated LABEL         the diagnostic to show if there is no definition, or a second one
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tensor_computer.isa.memory_map import RAM_END, SEGMENT, lay_out
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError

DEFAULT_C_STACK = 2**20
HEADING = re.compile(r"^;@ (\w+) (\S+) ?(.*)\n", re.MULTILINE)
REFERENCE = re.compile(r"\.ascii .*|(?<![\w.$])(_[\w.$]+)")  # text in quotes refers to nothing

MAIN, HEAP_SIZE = "_main", "___heap_size"
WORK_AT_EXIT = ("___flush_at_exit", "_atexit")
# A program that brings its own allocator gives it to libc too. Otherwise libc keeps using its own definitions.
REPLACEABLE = ("_malloc", "_calloc", "_realloc", "_free")


class CompileError(UserError):
    """The C source is invalid, or asks for what the compiler or the machine lacks."""


class Definition(NamedTuple):
    """A function or an object."""

    text: str
    types: tuple[str, ...] = ()  # a function's result, then its parameters, each with its name
    size: int = 0  # an object's bytes

    def references(self) -> list[str]:
        """The labels that the text names, its own first."""
        return [label for label in REFERENCE.findall(self.text) if label]


@dataclass
class Unit:
    """What compiling one file gives."""

    definitions: dict[str, Definition] = field(default_factory=dict)
    inline: set[str] = field(default_factory=set)
    complaints: dict[tuple[str, str], str] = field(default_factory=dict)

    @classmethod
    def parse(cls, assembly: str) -> "Unit":
        """Cut assembly at its headings."""
        unit, parts = cls(), HEADING.split(assembly)
        for kind, label, details, text in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True):
            if kind == "function":
                unit.definitions[label] = Definition(text, types=tuple(details.split("; ")))
            elif kind == "object":
                unit.definitions[label] = Definition(text, size=int(details))
            elif kind == "inline":
                unit.inline.add(label)
            else:
                unit.complaints[kind, label] = re.sub(r"(?m)^; ", "", text).rstrip()
        return unit


class Linker:
    """Holds the definitions of a program's units, and of the library behind them."""

    def __init__(self, units: Sequence[Unit], library: Unit | None = None) -> None:
        self.units = units
        self.own = _merge(units)
        self.library = dict(library.definitions if library else {})
        self.hidden = self.own.keys() & self.library.keys() - set(REPLACEABLE)
        self.library |= {f"{label}.libc": self.library[label] for label in self.hidden}

    def program(self, stack: int = DEFAULT_C_STACK) -> str:
        """The assembly of a program that runs `main`, and halts with its exit status in R0."""
        if MAIN not in self.own or not self.own[MAIN].types:
            raise CompileError("cc: error: no file defines the function 'main'")
        calls = ["___call_main" if len(self.own[MAIN].types) > 1 else MAIN]
        if self.reach(calls).keys() & WORK_AT_EXIT:
            calls.append(self._from_library("_exit"))
        return lay_end_to_end(
            "".join(f"    CALL {label}\n" for label in calls) + "    HALT\n", self.reach(calls), stack
        )

    def reach(self, roots: Iterable[str]) -> dict[str, Definition]:
        """The definitions that some labels lead to, nearest first."""
        reached: dict[str, Definition] = {}
        queue = list(roots)
        for label in queue:
            if label not in reached:
                reached[label] = self._definition(label)
                queue += reached[label].references()
        return reached

    def _definition(self, label: str) -> Definition:
        if label in self.own:
            return self.own[label]
        if label == HEAP_SIZE:
            return Definition("", size=WORD_BYTES)  # written once all else has its place
        if label not in self.library:
            complaints = (unit.complaints.get(("missing", label)) for unit in self.units)
            raise CompileError(next(filter(None, complaints), f"cc: error: undefined reference to '{label[1:]}'"))
        found = self.library[label]
        return found._replace(text=REFERENCE.sub(lambda match: self._from_library(match[0]), found.text))

    def _from_library(self, label: str) -> str:
        return f"{label}.libc" if label in self.hidden else label


def lay_end_to_end(start: str, definitions: dict[str, Definition], stack: int, heap: int | None = None) -> str:
    """Whole assembly that begins with `start`. A heap, if one is used, takes all free RAM unless it is given a size."""
    data = sum(-(-each.size // WORD_BYTES) * WORD_BYTES for each in definitions.values())
    try:
        free = RAM_END - max(region.end for region in lay_out(stack, 0, data).regions)
    except UserError:
        message = f"{data:,} bytes of static objects and {stack:,} of stack do not fit in the machine's {RAM_END:,}"
        raise CompileError(f"cc: error: {message}") from None
    parts = [f".stack {stack}\n", start]
    parts += [each.text for each in sorted(definitions.values(), key=lambda each: not each.types)]
    if HEAP_SIZE in definitions:
        heap = free // SEGMENT * SEGMENT if heap is None else heap
        parts.append(f".scratch {heap}\n.data\n.align {WORD_BYTES}\n{HEAP_SIZE}:\n    .word {heap}\n")
    return "".join(parts)


def _merge(units: Sequence[Unit]) -> dict[str, Definition]:
    merged = {label: unit.definitions[label] for unit in units for label in sorted(unit.inline)}
    firm: set[str] = set()
    for unit in units:
        for label, definition in unit.definitions.items():
            if label in unit.inline:
                continue
            if label in firm:
                raise CompileError(unit.complaints["repeated", label])
            firm.add(label)
            merged[label] = definition
    return merged
