import time

import pytest

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.semantics import INT_MIN
from tensor_computer.verify.equivalence import Verdict, verify
from tests.sample_programs import BUBBLE_SORT, GCD, INSERTION_SORT, MAX, POPCOUNT_BY_SHIFTS, SUM
from train_harness.errors import UserError

pytestmark = pytest.mark.usefixtures("solver_only")

COUNT_UP = "again: CMP R1, R0\nJGE done\nADD R1, R1, 1\nJMP again\ndone: MOV R0, R1"
ONE_WORD = Signature((Argument("x"),))
# Equal, since multiplication distributes, but far beyond a solver that works on bits.
HARD = (
    "SHR R2, R0, 1\nMUL R2, R2, R1\nAND R0, R0, 1\nMUL R0, R0, R1\nADD R0, R0, R2\nADD R0, R0, R2",
    "MUL R0, R0, R1",
)


def compare(first, second, *arguments, **options):
    return verify(assemble(first), assemble(second), *arguments, **options)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (MAX, "CMP R1, R0\nJLE kept\nMOV R0, R1\nkept:"),
        ("MUL R0, R0, 8", "SHL R0, R0, 3"),
        ("REMU R0, R0, 16", "AND R0, R0, 15"),
        ("SLTU R0, R0, R1", "CMP R0, R1\nMOV R0, 1\nJLTU done\nMOV R0, 0\ndone:"),
        ("PUSH R1\nCALL f\nPOP R0\nHALT\nf: RET", "MOV R0, R1"),
        ("AND R0, R0, 1\nLOAD8 R0, t, R0\n.data\nt: .byte 7, -2", "AND R0, R0, 1\nMUL R0, R0, -9\nADD R0, R0, 7"),
        ("AND R0, R0, 1\nADD R0, R0, t\nJMP R0\nt: MOV R1, R2\nMOV R0, R1", "AND R0, R0, 1\nMOV R0, R1\nCMOV_Z R0, R2"),
    ],
)
def test_equal_programs_are_proved(first, second):
    assert compare(first, second).verdict == Verdict.PROVED


def test_a_difference_at_one_input_is_found():
    found = compare("NOP", "CMP R0, 0x1234567\nCMOV_Z R0, 0", ONE_WORD).counterexample
    assert (found.arguments, found.first.result, found.second.result) == ([0x1234567], 0x1234567, 0)


def test_programs_that_declare_no_result_and_no_array_are_compared_on_r0():
    assert compare('.argument "x"', '.argument "x"\nNOT R0, R0').verdict == Verdict.REFUTED


def test_programs_that_declare_no_result_and_store_nothing_are_compared_on_r0():
    assert compare('.array "values"\nMOV R0, 1', '.array "values"\nMOV R0, 2').verdict == Verdict.REFUTED


def test_programs_that_expect_an_array_must_declare_it():
    with pytest.raises(UserError, match="expect an array and declare none"):
        compare("RAM_LOAD R0, R0", "RAM_LOAD R0, R0\nMUL R0, R0, 7")


def test_a_fault_is_a_difference_even_in_an_unused_value():
    found = compare("DIV R5, R0, R1", "NOP").counterexample
    assert (found.arguments[1], found.first.fault, found.second.fault) == (0, Fault.DIVISION_BY_ZERO, Fault.NONE)
    assert compare("DIV R5, R0, R1", "NOP", preconditions=["R1 != 0"]).verdict == Verdict.PROVED


def test_a_reference_s_faults_can_be_left_out():
    assert compare("DIV R5, R0, R1", "NOP", ignore_first_faults=True).verdict == Verdict.PROVED
    assert compare("NOP", "DIV R5, R0, R1", ignore_first_faults=True).verdict == Verdict.REFUTED
    assert compare("DIV R0, R0, R5", "NOP", ignore_first_faults=True).verdict == Verdict.UNKNOWN


def test_different_faults_differ():
    assert compare("DIV R0, R0, R5", "RAM_LOAD R0, 0").verdict == Verdict.REFUTED


def test_a_program_that_never_halts_differs_from_one_that_does():
    found = compare("stuck: CMP R0, 77\nJEQ stuck", "NOP", ONE_WORD).counterexample
    assert (found.arguments, str(found.first)) == ([77], "never halts")


def test_a_loop_that_always_ends_within_the_bound_is_proved_outright():
    by_sign = "MOV R1, 32\nnext: SHR R2, R0, 31\nADD R5, R5, R2\nSHL R0, R0, 1\nSUB R1, R1, 1\nJGT next\nMOV R0, R5"
    assert compare(POPCOUNT_BY_SHIFTS, by_sign, ONE_WORD, preconditions=["0 <= x < 256"]).verdict == Verdict.PROVED


def test_a_longer_loop_is_proved_only_up_to_the_bound():
    proof = compare(COUNT_UP, "CMP R0, 0\nCMOV_N R0, 0", ONE_WORD, loop_bound=6)
    assert proof.verdict == Verdict.BOUNDED
    assert proof.detail == "equal on all inputs with loops of up to 6 rounds over the whole run"


def test_an_inner_loop_s_rounds_add_up():
    inner = "MOV R2, 3\ninner: ADD R3, R3, 1\nCMP R0, R3\nJEQ found\nSUB R2, R2, 1\nJGT inner\n"
    nested = f"MOV R1, 3\nouter: {inner}SUB R1, R1, 1\nJGT outer\nHALT\nfound:"
    wrong_from_8 = f"{nested} AND R0, R0, 7"
    assert "4 rounds over the whole run" in compare(nested, wrong_from_8, ONE_WORD, loop_bound=4).detail
    assert compare(nested, wrong_from_8, ONE_WORD, loop_bound=9).verdict == Verdict.REFUTED


def test_a_difference_in_the_last_round_within_the_bound_is_found():
    proof = compare(COUNT_UP, "CMP R0, 0\nCMOV_N R0, 0\nCMP R0, 6\nCMOV_Z R0, 0", ONE_WORD, loop_bound=6)
    assert proof.counterexample.arguments == [6]


def test_nothing_is_proved_of_no_inputs():
    assert compare("NOP", "NOT R0, R0", preconditions=["R0 > 1", "R0 < 1"]).verdict == Verdict.UNKNOWN
    assert compare(COUNT_UP, COUNT_UP, ONE_WORD, preconditions=["x > 99"], loop_bound=3).verdict == Verdict.UNKNOWN


def test_two_sorts_are_equal_up_to_five_elements():
    proof = compare(BUBBLE_SORT, INSERTION_SORT)
    assert proof.verdict == Verdict.BOUNDED
    assert proof.detail == "equal on all inputs with arrays of up to 5 elements, comparing only the arrays"


def test_an_unsigned_sort_is_refuted_by_its_array():
    found = compare(BUBBLE_SORT.replace("CMP R1, R2\n        JLE", "CMP R2, R1\nJGEU"), INSERTION_SORT).counterexample
    assert found.second.arrays == [sorted(found.arguments[0])] != found.first.arrays


def test_reading_past_an_array_is_a_difference():
    assert compare(SUM.replace("JGE", "JGT"), SUM).counterexample.first.fault == Fault.BAD_ADDRESS


def test_the_time_limit_gives_unknown():
    start = time.process_time()
    proof = compare(*HARD, seconds=0.3)
    assert (proof.verdict, proof.holds, "time limit" in proof.detail) == (Verdict.UNKNOWN, False, True)
    assert time.process_time() - start < 5


def test_the_time_limit_holds_while_lengths_are_ruled_out():
    both = '.array "a"\n.array "b"'
    assert "time limit" in compare(both, both, preconditions=["len(a) > 256"], array_bound=256, seconds=0.1).detail


def test_the_work_limit_gives_unknown():
    assert "work limit" in compare(GCD, GCD.replace("REM", "REMU"), preconditions=["R0 > 0 < R1"], work=50_000).detail


def test_devices_and_unlike_signatures_are_refused():
    with pytest.raises(UserError, match="IO_WRITE uses a device"):
        compare("IO_WRITE R0, 3", "NOP")
    with pytest.raises(UserError, match="STORE8 uses the screen"):
        compare("STORE8 R0, 0x30000000", "STORE8 R1, 0x30000000")
    with pytest.raises(UserError, match="arguments differ"):
        compare(SUM, '.argument "x"')


@pytest.mark.parametrize(
    "text",
    [
        "x % 7 == 3",
        "x // 3 == -2",
        "abs(x) > 4 and not x & 1",
        "unsigned(x) >= 2**31",
        "x * x << 40 > 3",
        "-x - 1 > ~3",
    ],
)
def test_preconditions_mean_what_they_do_in_python(text):
    for x in (INT_MIN, -6, -4, 0, 3, 10):
        proof = compare("NOP", "NOT R0, R0", ONE_WORD, preconditions=[text, f"x == {x}"])
        assert (proof.verdict == Verdict.REFUTED) == bool(eval(text, {"x": x, "unsigned": lambda v: v % 2**32}))


def test_preconditions_on_arrays():
    nothing = '.array "values"'
    assert compare(INSERTION_SORT, nothing, preconditions=["ascending(values)"], array_bound=3).holds
    assert compare(INSERTION_SORT, nothing, preconditions=["all(v == values[0] for v in values)"], array_bound=3).holds
    assert not compare(INSERTION_SORT, nothing, preconditions=["len(values) == 3"], array_bound=3).holds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y > 0", "y is not an argument"),
        ("x >", "not a Python"),
        ("open('f')", "not a number"),
        ("x % x", "constant"),
        ("x / 2", "//"),
    ],
)
def test_a_bad_precondition_is_named(text, message):
    with pytest.raises(UserError, match=message):
        compare("NOP", "NOP", ONE_WORD, preconditions=[text])
