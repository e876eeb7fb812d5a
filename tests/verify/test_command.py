import json

import pytest

from tensor_computer.__main__ import main
from tests.sample_programs import INSERTION_SORT, SUM
from tests.verify.test_equivalence import HARD


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_command(first, second, *options):
        (tmp_path / "a.asm").write_text(first)
        (tmp_path / "b.asm").write_text(second)
        return main(["verify", "a.asm", "b.asm", *options]), "".join(capsys.readouterr())

    return run_command


def test_only_a_proof_exits_0(verify):
    assert verify("ADD R0, R0, R0", "SHL R0, R0, 1") == (0, "proved: equal on all inputs\n")
    assert verify(SUM, SUM, "--array-bound", "2")[0] == 4
    assert verify(*HARD, "--seconds", "0.2") == (3, "unknown: the time limit of 0.2 s ran out\n")


def test_a_counterexample_shows_both_runs(verify):
    arguments = ("DIV R0, 8, R0", "NOP", "--signature", "x -> y", "--assume", "x == 0")
    shown = "refuted: the programs differ at x = 0\n  a.asm faults: division by zero\n  b.asm returns 0\n"
    assert verify(*arguments) == (1, shown)
    found = json.loads(verify(*arguments, "--json")[1])["counterexample"]
    assert (found["args"], found["program"]["fault"], found["other"]["result"]) == ([0], "division by zero", 0)


def test_the_learned_sort_is_proved_up_to_five_elements(verify, repository):
    learned = (repository / "benchmarks/native_programs/bubble_sort.asm").read_text()
    proved = "proved up to the bound: equal on all inputs with arrays of up to 5 elements, comparing only the arrays\n"
    assert verify(learned, INSERTION_SORT) == (4, proved)


@pytest.mark.parametrize(
    "option", ["--signature=a,,b", "--signature=a[], b[], c", "--seconds=nan", "--array-bound=999"]
)
def test_bad_options_get_one_line(verify, option):
    status, printed = verify("NOP", "NOP", option)
    assert (status, printed.count("\n")) == (2, 1)


def summing(limit):
    return f""".array "values"\n.result "sum"
    CMP R1, {limit}\nJLT start\nMOV R1, {limit}
    start: MOV R2, 0
    again: CMP R1, 0\nJEQ done\nRAM_LOAD R3, R0\nADD R2, R2, R3\nADD R0, R0, 4\nSUB R1, R1, 1\nJMP again
    done: MOV R0, R2"""


@pytest.mark.parametrize("limit", [5, 40, 777])
def test_a_sum_of_the_first_elements_is_refuted_past_the_bound(verify, limit):
    status, printed = verify(summing(2**30), summing(limit), "--json")
    found = json.loads(printed)["counterexample"]
    (values,) = found["args"]
    assert (status, found["program"]["result"], found["other"]["result"]) == (1, sum(values), sum(values[:limit]))
    assert len(values) == limit + 1


@pytest.mark.parametrize(
    ("condition", "status"),
    [("len(values) <= 5", 4), ("all(1000 <= v < 1010 for v in values)", 1), ("ascending(values)", 1)],
)
def test_long_inputs_meet_the_preconditions(verify, condition, status):
    assert verify(summing(2**30), summing(5), "--assume", condition)[0] == status


def test_a_loop_that_goes_wrong_past_the_bound_is_refuted(verify):
    counting = "MOV R1, 0\nagain: CMP R1, R0\nJGE done\nADD R1, R1, 1\nJMP again\ndone: AND R0, R1, {}"
    options = "--signature", "n -> count", "--loop-bound", "4"
    assert verify(counting.format(-1), counting.format(0xFFF), *options)[0] == 1
