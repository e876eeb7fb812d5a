import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensor_computer.isa import assembler
from tensor_computer.isa.assembler import AssemblyError, assemble
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, OPERANDS, Instruction, Op
from tensor_computer.isa.program import MAX_INSTRUCTIONS
from tests.conformance.generator import generate


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("ADD R1, R2, R3", (Op.ADD, 1, 2, 3, 0)),
        ("\tsub r0,0,sp ; negate", (Op.SUB, 0, IMMEDIATE, 13, 0)),
        ("Mov FP, #-0x10", (Op.MOV, 11, IMMEDIATE, ABSENT, -16)),
        ("AND LR, R15, 0xFFFFFFFF", (Op.AND, 14, 15, IMMEDIATE, -1)),
        ("SHL R1, R1, 010", (Op.SHL, 1, 1, IMMEDIATE, 10)),
        ("PUSH 0b101", (Op.PUSH, 0, IMMEDIATE, ABSENT, 5)),
        ("CMOV_N R4, R1", (Op.CMOV_N, 4, 1, 4, 0)),
        ("RAM_STORE R5, R4", (Op.RAM_STORE, 5, 4, ABSENT, 0)),
        ("CALL R7", (Op.CALL, 0, 7, ABSENT, 0)),
        ("here: JMP HERE + 1", (Op.JMP, 0, IMMEDIATE, ABSENT, 1)),
    ],
)
def test_an_instruction(line, fields):
    assert assemble(line).code == (Instruction(*fields),)


def test_data_and_declarations():
    program = assemble(
        '.stack 5001\n.scratch 6\n.array "a;b"\n.argument "k"\n.result "r"\nf: RET\n'
        '.data\nx: .byte -1, 2\n.half 0x304\n.ascii "é;,\\n"\n.align 4\ny: .word x + 1, f\n.zero 2'
    )
    x = program.symbols["x"]
    assert program.data == b"\xff\2\4\3" + "é;,\n".encode() + bytes(3) + (x + 1).to_bytes(4, "little") + bytes(6)
    assert (program.stack, program.scratch, str(program.signature)) == (5004, 8, "(a;b[], k) -> r")
    assert (x, program.symbols["y"]) == (program.layout().data.start, x + 12)
    assert assemble(disassemble(program)) == program


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("  ADDD R0, R0, R1", 3, "unknown instruction ADDD; did you mean ADD?"),
        ("ADD R0, R1", 1, "ADD takes 3 operands"),
        ("NOT R0, R1, R2", 13, "NOT takes 2 operands"),
        ("MOV 5, R1", 5, "expected a register"),
        ("MOV R0, R16", 9, "registers are R0 to R15"),
        ("MOV R0, 1.5", 9, "expected a register, an integer or a label"),
        ("MOV R0, 4294967296", 9, "does not fit in 32 bits"),
        ("ADD R0, #1, #2", 13, "one immediate"),
        ("LOAD_IMM R0, R1", 14, "takes an immediate"),
        ("\tJMP strat", 6, "did you mean start?"),
        ("start: NOP", 1, "already defined"),
        ("R1: NOP", 1, "is a register"),
        (".word 1", 1, "put .data before it"),
        (".stack -4", 8, "expected a number of bytes"),
        ('.result "open', 9, "closing quote"),
        (r'.result "\q"', 9, "unknown escape"),
        (".global start", 1, "unknown directive"),
    ],
)
def test_an_error_shows_file_line_and_caret(line, column, message):
    with pytest.raises(AssemblyError) as raised:
        assemble(f"start: NOP\r\n\r\n{line}\r\nHALT", "sort.asm")
    head, shown, caret = str(raised.value).splitlines()
    assert head.startswith(f"sort.asm:3:{column}: ")
    assert message in head
    assert (shown, caret) == (line.replace("\t", " "), "^".rjust(column))


def test_a_character_that_cannot_be_seen_is_spelt_out():
    with pytest.raises(AssemblyError, match=r"unknown instruction \\u200bHALT"):
        assemble("\u200bHALT")


def test_size_limits(monkeypatch):
    assert len(assemble("NOP\n" * MAX_INSTRUCTIONS).code) == MAX_INSTRUCTIONS
    with pytest.raises(AssemblyError, match=":65537:1: the machine holds 65,536 instructions"):
        assemble("NOP\n" * (MAX_INSTRUCTIONS + 1))
    with pytest.raises(AssemblyError, match="RAM ends"):
        assemble(".scratch 40000000\n.stack 40000000")
    with pytest.raises(AssemblyError, match=r":3:1: the data is larger than RAM"):
        assemble(".data\n" + ".zero 40000000\n" * 100)
    monkeypatch.setattr(assembler, "MAX_CHARACTERS", 10)
    with pytest.raises(AssemblyError, match="limit of 10 characters"):
        assemble(" " * 11)


def test_an_error_in_a_long_line_shows_only_its_surroundings():
    with pytest.raises(AssemblyError) as raised:
        assemble(".data\n.byte " + "1, " * 20_000 + "256")
    _, shown, caret = str(raised.value).splitlines()
    assert len(shown) <= 100
    assert shown[len(caret) - 1 :] == "256"


@pytest.mark.parametrize("seed", range(20))
def test_disassembly_assembles_to_the_same_program(seed):
    program = generate(seed).program
    again = assemble(disassemble(program))
    assert (again.code, again.data, again.layout()) == (program.code, program.data, program.layout())


PIECES = ["ADD ", "JMP ", "R1", ", ", "#", "-", "+", "0x", "9", "a", ":", "\n", ";", '"', "\\", "\0", "²", "\u2028"]
PIECES += [".data\n", ".word ", ".ascii ", ".zero ", ".align ", ".array ", '"\\ud800"']


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_assembles_or_is_refused_with_a_caret(text):
    try:
        outcome = disassemble(assemble(text))
    except AssemblyError as error:
        outcome = str(error)
    assert outcome.endswith("^") or assemble(outcome).code == assemble(text).code


def test_the_reference_page_lists_every_opcode(repository):
    page = (repository / "docs" / "reference" / "instruction-set.md").read_text(encoding="utf-8")
    assert [op.name for op in OPERANDS if f"| `0x{op:02X}` | `{op.name}" not in page] == []
