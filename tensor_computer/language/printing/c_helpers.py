"""The C functions that stand for operations. A printed program carries those that it uses.

They are in `c_library/`, one definition to a paragraph. An operation is named after the type of its first operand, as
in `int_gcd` and `text_split`. A definition for lists is written once, with `List`, `list_`, `Item` and `item_`, and is
copied for each type that needs it, as `int_list_sort` on an `IntList`. `Int` is the program's integer type.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tensor_computer.language.types import Type, list_of

SHARED = ("integers", "lists", "text", "letters")
HEADERS = {
    "stdbool.h": {"bool", "true", "false"},
    "stdio.h": {"fprintf", "printf"},
    "stdlib.h": {"abort", "malloc", "size_t", "strtoull"},
    "string.h": {"memcpy", "strcat", "strcmp", "strcpy", "strlen", "strncmp", "strspn", "strstr", "strtok"},
}
TOKEN = re.compile(r"""/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b([A-Za-z_]\w*)""", re.DOTALL)
DEFINED = re.compile(r"typedef enum \{([^}]*\} \w+);|enum \{ (\w+)|typedef .*\b(\w+);|[^(;]*\b(\w+)[(;]")
FOR_A_LIST = re.compile(r"(int|bool|text)((?:_list)+)_(\w+)|(Int|Bool|Text)((?:List)+)")
PLACEHOLDER = re.compile(r"\b(?:List(?=(?:List)?\b)|Item\b|list_|item_)")


def type_name(type: Type) -> str:  # noqa: A002
    """A type as C writes it, with `Int` for the program's integers."""
    return "bool" if type.kind == "bool" else prefix(type).title().replace("_", "")


def prefix(type: Type) -> str:  # noqa: A002
    """What the names of a type's functions start with."""
    return type.kind if type.item is None else f"{prefix(type.item)}_list"


def identifiers(source: str) -> list[str]:
    """The names in C source, outside its comments and literals."""
    return [name for name in TOKEN.findall(source) if name]


class Library:
    """The helpers for one kind of integer, on the host or on the machine."""

    def __init__(self, integer: str, *, on_machine: bool) -> None:
        self._integer, self._definitions = integer, dict[str, str]()
        for file in (*SHARED, "exact" if integer == "int64_t" else "wrapping", "machine" if on_machine else "host"):
            self._definitions |= _paragraphs(file)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._definition(name) is not None

    def whole_file(self, source: str, main: str = "") -> str:
        """Source, after the headers and the definitions that it leads to. TC_NO_MAIN leaves out the `main`."""
        seen: set[str] = set()
        text = "\n\n".join([*self._needed(source, seen), source])
        if main:
            text += "\n#ifndef TC_NO_MAIN\n" + "\n\n".join([*self._needed(main, seen), main]) + "#endif\n"
        text = TOKEN.sub(lambda token: self._integer if token[1] == "Int" else token[0], text)
        used = set(identifiers(text))
        headers = ["stdint.h", *(header for header, names in HEADERS.items() if names & used)]
        return "".join(f"#include <{header}>\n" for header in sorted(headers)) + "\n" + text

    def _needed(self, source: str, seen: set[str]) -> Iterator[str]:
        for name in dict.fromkeys(identifiers(source)):
            if (definition := self._definition(name)) and definition not in seen:
                seen.add(definition)
                yield from self._needed(definition, seen)
                yield definition

    def _definition(self, name: str) -> str | None:
        if name in self._definitions and not PLACEHOLDER.match(name):
            return self._definitions[name]
        if not (match := FOR_A_LIST.fullmatch(name)):
            return None
        item = Type((match[1] or match[4]).lower())
        for _ in range((match[2] or match[5]).lower().count("list") - 1):
            item = list_of(item)
        if (generic := self._definitions.get(f"list_{match[3]}" if match[3] else "List")) is None:
            return None
        names = {"List": type_name(list_of(item)), "Item": type_name(item)}
        names |= {"list_": f"{prefix(item)}_list_", "item_": f"{prefix(item)}_"}
        return PLACEHOLDER.sub(lambda placeholder: names[placeholder[0]], generic)


@cache
def _paragraphs(file: str) -> dict[str, str]:
    """A file's definitions, by each name that they define."""
    text = (Path(__file__).with_name("c_library") / f"{file}.c").read_text(encoding="utf-8")
    found: dict[str, str] = {}
    for paragraph in text.strip().split("\n\n")[1:]:
        head = DEFINED.match(re.sub(r"^/\*.*\*/\n", "", paragraph))
        assert head, paragraph
        found |= dict.fromkeys(identifiers(head[head.lastindex or 0]), paragraph)
    return found
