"""The paper's own listings, read from the paper."""

import re
from itertools import combinations

import pytest

from tensor_computer.isa.assembler import assemble
from tensor_computer.verify.equivalence import Verdict, verify
from tests.sample_programs import MAX


@pytest.fixture(scope="module")
def paper(repository):
    for path in (repository.parent / "shared" / "seeds").glob("002_*"):
        return path.read_text(encoding="utf-8")
    return pytest.skip("needs the paper in ../shared/seeds, which is not part of the repository")


def test_the_three_abs_programs_of_table_4_are_equal(paper):
    table = re.search(r"Solution\tFrequency\tInstructions\n(.*?)\n\nTable 4", paper, re.DOTALL)[1]
    programs = [assemble(row.split("\t")[-1].replace(";", "\n")) for row in table.splitlines()]
    assert [verify(*pair).verdict for pair in combinations(programs, 2)] == [Verdict.PROVED] * 3


def test_the_branchless_maximum_is_refuted(paper):
    listing = re.search(r"\*\*Branchless Maximum.*?```(.*?)```", paper, re.DOTALL)[1]
    arguments, claimed, true = verify(assemble(listing), assemble(MAX)).counterexample
    assert (claimed.result, true.result) == (min(arguments[:2]), max(arguments[:2]))
