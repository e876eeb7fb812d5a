"""The listings in section 7 of the paper, which is read from beside the checkout."""

import re
from itertools import product

import pytest

from tensor_computer.discrete.machine import Machine, run
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import INT_MAX, INT_MIN

SMALL = (0, 1, -1, 17, -300, 2**30 - 1, -(2**30))
WORDS = (*SMALL, INT_MAX, INT_MIN)


def signed(value):
    return (value + 2**31) % 2**32 - 2**31


@pytest.fixture(scope="module")
def paper(repository):
    paths = list((repository.parent / "shared" / "seeds").glob("002_*.txt"))
    if not paths:
        pytest.skip("needs the paper in ../shared, which is not part of the repository")
    return paths[0].read_text(encoding="utf-8")


def section(paper, number):
    return re.search(rf"(?ms)^#+ {re.escape(number)} (.*?)^#+ (?!{re.escape(number)}\.)\d", paper)[1]


def listings(paper, number):
    text = re.sub(r"```\s*```", "", section(paper, number))  # a page break cuts one listing in two
    return [assemble(block) for block in re.findall(r"(?s)```(.*?)```", text)]


def in_one_line(text):
    """Programs that are written with semicolons between their instructions."""
    return [assemble(row.replace(";", "\n")) for row in re.findall(r"\b[A-Z]{3} R\d.*;.*", text)]


def test_every_listing_assembles(paper):
    assert len(listings(paper, "7")) == 6


def test_addition(paper):
    (program,) = in_one_line(section(paper, "7.3.1"))
    assert all(run(program, a, b).result == signed(a + b) for a, b in product(WORDS, repeat=2))


def test_maximum_is_right_under_overflow(paper):
    (program,) = listings(paper, "7.3.2")
    assert all(run(program, a, b).result == max(a, b) for a, b in product(WORDS, repeat=2))


def test_the_three_absolute_values(paper):
    programs = in_one_line(section(paper, "7.3.3"))
    assert [[run(program, a).result for a in WORDS] for program in programs] == [[signed(abs(a)) for a in WORDS]] * 3


def test_the_loop_sums_any_array_and_the_unrolled_sum_only_four_words(paper):
    loop, unrolled = listings(paper, "7.4")
    assert all(run(loop, WORDS[:length]).result == signed(sum(WORDS[:length])) for length in range(len(WORDS) + 1))
    assert run(unrolled, [1, 2, 3, 4]).result == run(unrolled, [1, 2, 3, 4, 5]).result == 10
    with pytest.raises(MachineFaultError, match="bad address"):
        run(unrolled, [1, 2, 3])


def test_the_branchless_maximum_computes_the_minimum_and_the_swap_swaps(paper):
    branchless, swap = listings(paper, "7.7")
    assert all(run(branchless, a, b).result == min(a, b) for a, b in product(SMALL, repeat=2))
    for a, b in product(WORDS, repeat=2):
        machine = Machine(swap, [a, b])
        machine.run()
        assert machine.registers[:2].tolist() == [b, a]


def test_the_paper_s_opcodes_keep_their_numbers(paper):
    table = {name: int(number, 16) for number, name in re.findall(r"(?m)^0x([0-9A-F]{2})\t(\w+)", paper)}
    assert table == {op.name: op.value for op in Op if op <= Op.NOP}
