"""Assembly text to a Program. The syntax is in docs/reference/instruction-set.md."""

import difflib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

from tensor_computer.isa.calling import ARGUMENT_REGISTERS, Argument, Signature
from tensor_computer.isa.memory_map import DEFAULT_STACK, RAM_END, lay_out
from tensor_computer.isa.opcodes import (
    ABSENT,
    CONDITIONAL_MOVES,
    IMMEDIATE,
    LAST_OPERAND_OPTIONAL,
    OPERANDS,
    REGISTER_NAMES,
    Instruction,
    Op,
)
from tensor_computer.isa.program import MAX_INSTRUCTIONS, Program
from tensor_computer.isa.semantics import INT_MIN, MASK, WORD_BYTES, wrap
from train_harness.errors import UserError

MAX_CHARACTERS = 2**25
SHOWN_COLUMNS = 100

NAME = r"[A-Za-z_.$][\w.$]*"
NUMBER = r"0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|[0-9]{1,20}"
STRING = r'"(?:[^"\\]|\\.)*+"'
LABEL = re.compile(rf"\s*({NAME})\s*:")
MNEMONIC = re.compile(r"\s*([^\s;]*)\s*")
OPERAND = re.compile(rf'\s*({STRING}|[^,;"]*+)\s*(,?)')
VALUE = re.compile(rf"#?\s*(?:({NAME})|(?=[-+0-9]))\s*(?:((?(1)[-+]|[-+]?))\s*({NUMBER}))?")
DATA_SIZES = {".word": 4, ".half": 2, ".byte": 1}


class AssemblyError(UserError):
    """A mistake in assembly text, shown with its line and a caret."""


class Token(NamedTuple):
    """Text, and the place where it starts."""

    text: str
    line: int
    column: int


class Reference(NamedTuple):
    """A value that names a label, so is known only once the whole text is read."""

    token: Token
    label: str
    offset: int


TensorReader = Callable[[str], Mapping[str, Any]]


def assemble(text: str, name: str = "<assembly>", read_tensors: TensorReader | None = None) -> Program:
    """The program that `text` spells. `name` is what errors call it, and `read_tensors` serves `.tensors`."""
    if len(text) > MAX_CHARACTERS:
        raise AssemblyError(f"{name}: longer than the limit of {MAX_CHARACTERS:,} characters.")
    return _Assembler(text, name, read_tensors).program()


class _Assembler:
    def __init__(self, text: str, name: str, read_tensors: TensorReader | None) -> None:
        self.name, self.lines, self.read_tensors = name, re.split(r"\r\n?|\n", text), read_tensors
        self.tensors: Mapping[str, Any] = {}
        self.workspace = 0
        self.types: list[str] = []
        self.code: list[Instruction] = []
        self.data = bytearray()
        self.in_data = False
        self.labels: dict[str, int] = {}
        self.offsets: dict[str, int] = {}  # of labels in the data
        self.code_references: list[tuple[int, Reference]] = []
        self.data_references: list[tuple[int, int, Reference]] = []
        self.sizes = {".stack": DEFAULT_STACK, ".scratch": 0}
        self.signature: Signature | None = None
        self.seen: dict[str, Instruction] = {}  # compiled code repeats most of its lines

    def program(self) -> Program:
        for number, line in enumerate(self.lines):
            if line in self.seen and not self.in_data and len(self.code) < MAX_INSTRUCTIONS:
                self.code.append(self.seen[line])
            elif line:
                self.read_line(number, line)
        stack, scratch = self.sizes[".stack"], self.sizes[".scratch"]
        try:
            start = lay_out(stack, scratch, len(self.data)).data.start
        except UserError as error:
            raise AssemblyError(f"{self.name}: {error}") from None
        symbols = {label: start + offset for label, offset in self.offsets.items()}
        self.resolve(self.labels | symbols)
        code, data = tuple(self.code), bytes(self.data)
        declared = self.signature, self.tensors, self.workspace
        return Program(code, data, self.labels, symbols, stack, scratch, *declared, types="".join(self.types))

    def read_line(self, number: int, line: str) -> None:
        column = 0
        while label := LABEL.match(line, column):
            self.define(Token(label[1], number, label.start(1)))
            column = label.end()
        head = MNEMONIC.match(line, column)
        if not head or not head[1]:
            return
        mnemonic = Token(head[1], number, head.start(1))
        operands = self.split_operands(number, head.end())
        if mnemonic.text.startswith("."):
            self.directive(mnemonic, operands)
            return
        references = len(self.code_references)
        self.code.append(self.instruction(mnemonic, operands))
        if column == 0 and references == len(self.code_references):
            self.seen[line] = self.code[-1]

    def split_operands(self, number: int, column: int) -> list[Token]:
        line = self.lines[number]
        operands: list[Token] = []
        more = line[column : column + 1] not in ("", ";")
        while more and (match := OPERAND.match(line, column)):
            operands.append(Token(match[1].rstrip(), number, match.start(1)))
            column, more = match.end(), bool(match[2])
        if line[column : column + 1] not in ("", ";"):
            self.fail(Token("", number, column), "expected a comma, or a string with its closing quote")
        return operands

    def define(self, label: Token) -> None:
        if label.text.upper() in REGISTER_NAMES:
            self.fail(label, f"{label.text} is a register, so it cannot be a label")
        if label.text in self.labels or label.text in self.offsets:
            self.fail(label, f"the label {label.text} is already defined")
        if self.in_data:
            self.offsets[label.text] = len(self.data)
        else:
            self.labels[label.text] = len(self.code)

    def instruction(self, mnemonic: Token, operands: list[Token]) -> Instruction:
        op = Op.__members__.get(mnemonic.text.upper())
        if op is None:
            hint = _suggestion(mnemonic.text.upper(), Op.__members__)
            self.fail(mnemonic, f"unknown instruction {_quoted(mnemonic)}{hint}")
        if self.in_data:
            self.fail(mnemonic, "an instruction cannot be data; put .text before it")
        if len(self.code) == MAX_INSTRUCTIONS:
            self.fail(mnemonic, f"the machine holds {MAX_INSTRUCTIONS:,} instructions")
        fields = OPERANDS[op]
        self.expect_count(mnemonic, operands, len(fields) - (op in LAST_OPERAND_OPTIONAL), len(fields))
        chosen = {"d": 0, "a": ABSENT, "b": ABSENT}
        immediate: int | Reference | None = None
        for field, operand in zip(fields, operands, strict=False):
            chosen[field] = REGISTER_NAMES.get(operand.text.upper(), IMMEDIATE)
            if chosen[field] != IMMEDIATE:
                continue
            if field == "d":
                self.fail(operand, "expected a register, R0 to R15")
            value = self.value(operand)
            if immediate not in (None, value):
                self.fail(operand, "an instruction holds one immediate; move the other into a register first")
            immediate = value
        if op == Op.LOAD_IMM and immediate is None:
            self.fail(operands[1], "LOAD_IMM takes an immediate; MOV copies a register")
        if op in CONDITIONAL_MOVES and chosen["b"] == ABSENT:
            chosen["b"] = chosen["d"]
        if isinstance(immediate, Reference):
            self.code_references.append((len(self.code), immediate))
            immediate = None
        return Instruction(op, chosen["d"], chosen["a"], chosen["b"], wrap(immediate or 0))

    def directive(self, head: Token, operands: list[Token]) -> None:
        name = head.text.lower()
        if name in (".text", ".data"):
            self.expect_count(head, operands, 0, 0)
            self.in_data = name == ".data"
        elif name in self.sizes:
            self.sizes[name] = -(-self.size(head, operands) // WORD_BYTES) * WORD_BYTES
        elif name == ".workspace":
            self.workspace = self.size(head, operands, "words")
        elif name == ".types":
            self.types += map(self.string, operands)
        elif name == ".tensors":
            self.include_tensors(head, operands)
        elif name in (".argument", ".array", ".result"):
            self.declare(head, operands)
        elif name in (*DATA_SIZES, ".ascii", ".zero", ".align"):
            if not self.in_data:
                self.fail(head, f"{name} makes data; put .data before it")
            self.emit(head, operands)
        else:
            self.fail(head, f"unknown directive {_quoted(head)}")

    def include_tensors(self, head: Token, operands: list[Token]) -> None:
        self.expect_count(head, operands, 1, 1)
        file = self.string(operands[0])
        if not re.fullmatch(r"\w[\w .()+-]*", file):
            self.fail(operands[0], "expected the name of a file beside this one, with no folder")
        if self.tensors or self.read_tensors is None:
            self.fail(head, ".tensors goes once in a program, and only in one that is read from a file")
        self.tensors = self.read_tensors(file)

    def declare(self, head: Token, operands: list[Token]) -> None:
        self.expect_count(head, operands, 1, 1)
        name, kind = self.string(operands[0]), head.text.lower()
        arguments, result = self.signature or ((), None)
        if kind == ".result":
            self.signature = Signature(arguments, name)
        else:
            self.signature = Signature((*arguments, Argument(name, kind == ".array")), result)
        if self.signature.registers > ARGUMENT_REGISTERS:
            self.fail(head, "arguments have four registers, and an array takes two")

    def emit(self, head: Token, operands: list[Token]) -> None:
        name = head.text.lower()
        if name == ".zero":
            self.data += bytes(self.size(head, operands))
        elif name == ".align":
            self.data += bytes(-len(self.data) % max(1, self.size(head, operands)))
        elif name == ".ascii":
            self.data += "".join(map(self.string, operands)).encode()
        else:
            for operand in operands:
                size, value = DATA_SIZES[name], self.value(operand)
                if isinstance(value, Reference):
                    self.data_references.append((len(self.data), size, value))
                    value = 0
                self.data += self.packed(operand, value, size)
        if len(self.data) > RAM_END:
            self.fail(head, "the data is larger than RAM")

    def resolve(self, values: dict[str, int]) -> None:
        in_any_case: dict[str, list[int]] = {}
        for label, value in values.items():
            in_any_case.setdefault(label.upper(), []).append(value)

        def resolved(reference: Reference) -> int:
            token, label, offset = reference
            matches = [values[label]] if label in values else in_any_case.get(label.upper(), [])
            if len(matches) != 1:
                hint = "; registers are R0 to R15" if re.fullmatch(r"[rR]\d+", label) else _suggestion(label, values)
                self.fail(token, f"the label {label[:40]} is not defined{hint}")
            return matches[0] + offset

        for position, reference in self.code_references:
            self.code[position] = self.code[position]._replace(imm=wrap(resolved(reference)))
        for offset, size, reference in self.data_references:
            self.data[offset : offset + size] = self.packed(reference.token, resolved(reference), size)

    def value(self, operand: Token) -> int | Reference:
        match = VALUE.fullmatch(operand.text)
        if not match:
            self.fail(operand, "expected a register, an integer or a label, with commas between operands")
        label, sign, digits = match.groups(default="0")
        number = int(digits, 10 if digits.isdigit() else 0) * (-1 if sign == "-" else 1)
        if not INT_MIN <= number <= MASK:
            self.fail(operand, f"{number} does not fit in 32 bits")
        return Reference(operand, label, number) if match[1] else number

    def size(self, head: Token, operands: list[Token], unit: str = "bytes") -> int:
        self.expect_count(head, operands, 1, 1)
        value = self.value(operands[0])
        if isinstance(value, Reference) or not 0 <= value <= RAM_END:
            self.fail(operands[0], f"expected a number of {unit}, at most {RAM_END:,}")
        return value

    def string(self, operand: Token) -> str:
        try:
            text = json.loads(operand.text, strict=False) if operand.text.startswith('"') else None
            return str(text.encode().decode()) if text is not None else self.fail(operand, "expected a quoted string")
        except ValueError:
            self.fail(operand, r"unknown escape; strings take JSON's: \" \\ \n \t \r \u0000")

    def packed(self, operand: Token, value: int, size: int) -> bytes:
        if not -(1 << 8 * size - 1) <= value < 1 << 8 * size:
            self.fail(operand, f"{value} does not fit in {8 * size} bits")
        return (value % (1 << 8 * size)).to_bytes(size, "little")

    def expect_count(self, head: Token, operands: list[Token], least: int, most: int) -> None:
        if not least <= len(operands) <= most:
            wanted = f"{least} or {most}" if least != most else most
            noun = "operand" if most == 1 else "operands"
            message = f"{head.text} takes {wanted} {noun}, separated by commas, not {len(operands)}"
            self.fail(operands[most] if len(operands) > most else head, message)

    def fail(self, token: Token, message: str) -> NoReturn:
        first = max(0, token.column - SHOWN_COLUMNS // 2)
        shown = "".join(c if c.isprintable() else " " for c in self.lines[token.line][first : first + SHOWN_COLUMNS])
        place = f"{self.name}:{token.line + 1}:{token.column + 1}"
        raise AssemblyError(f"{place}: {message}\n{shown}\n{' ' * (token.column - first)}^")


def _quoted(token: Token) -> str:
    """The start of a token, with any character that cannot be seen spelt out."""
    return repr(token.text[:40])[1:-1]


def _suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word[:40], known, n=1)
    return f"; did you mean {close[0]}?" if close else ""
