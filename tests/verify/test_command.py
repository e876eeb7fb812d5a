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
    assert verify(SUM, SUM, "--array-bound", "2")[0] == 0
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
    assert verify(learned, INSERTION_SORT) == (0, proved)


@pytest.mark.parametrize(
    "option", ["--signature=a,,b", "--signature=a[], b[], c", "--seconds=nan", "--array-bound=999"]
)
def test_bad_options_get_one_line(verify, option):
    status, printed = verify("NOP", "NOP", option)
    assert (status, printed.count("\n")) == (2, 1)
