import numpy as np
import pytest

from tensor_computer.discrete.batch import Batch
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.racing.evaluator import Evaluator
from tensor_computer.learn.racing.proposals import Proposer
from tensor_computer.learn.racing.race import Candidate, Challenge, race
from tensor_computer.learn.racing.search import Racing
from tensor_computer.statements.forms import Family
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import NO_ROW, Vocabulary
from train_harness.errors import UserError
from train_harness.run import Run

FAMILIES = (Family.COMPUTE, Family.IF, Family.ELSE)
VOCABULARY = Vocabulary(Signature((Argument("a"), Argument("b"))), (Op.ADD, Op.SUB, Op.XOR), families=FAMILIES)
A, B, RESULT, X, *_ = VOCABULARY.readable


class Sums(Evaluator):
    """A trial is one pair of numbers, and scores 1 for their sum."""

    vocabulary, ceiling = VOCABULARY, 1.0

    def __init__(self, interrupt=None, after=0):
        self.interrupt, self.after = interrupt, after

    def score(self, rows, trials):
        pairs = [np.random.default_rng(trial).integers(-99, 99, 2).tolist() for trial in trials]
        self.spent += len(rows) * len(trials)
        if self.interrupt and self.spent > self.after:
            self.interrupt.interrupted = True
        batch = Batch(pairs)
        return [batch.run(Routine("f", VOCABULARY, row).program, 99).results == np.sum(pairs, 1) for row in rows]


class Coins(Evaluator):
    """A row's first word is its chance of scoring, in percent."""

    def score(self, rows, trials):
        self.spent += len(rows) * len(trials)
        return [[np.random.default_rng([row[0], trial]).integers(100) < row[0] for trial in trials] for row in rows]


def test_it_learns_from_scores_alone():
    found = Racing(statements=4, chains=4, polish=2, rounds=60).search(Run(quiet=True), Sums())
    assert found.solved
    assert Routine("f", VOCABULARY, found.row).pseudocode.split("\n")[1] in ("    return a + b", "    return b + a")


def test_a_resumed_search_ends_as_an_unbroken_one(tmp_path):
    racing = Racing(statements=4, chains=2, rounds=6, renew=2)
    whole = racing.search(Run(seed=5, quiet=True), Sums())
    run = Run(tmp_path, seed=5, quiet=True)
    assert len(racing.search(run, Sums(run, after=whole.curve[2].spent)).curve) < len(whole.curve)
    resumed = racing.search(Run(tmp_path, seed=5, resume=tmp_path, quiet=True), Sums())
    idle = Sums()
    idle.score = None  # a finished search is not made again
    assert racing.search(Run(seed=5, resume=tmp_path, quiet=True), idle).curve == whole.curve
    assert resumed.curve == whole.curve
    assert (resumed.row == whole.row).all()
    with pytest.raises(UserError, match="other statements, chains or rungs"):
        Racing(statements=4, chains=3).search(Run(resume=tmp_path, quiet=True), Sums())


def test_a_suggestion_is_raced_pruned_and_credited():
    class Helped(Sums):
        suggester = "imitation"

        def suggest(self, parent, random):
            return [VOCABULARY.row(("XOR", X, A, B), ("ADD", RESULT, A, B))]

    found = Racing(chains=1, proposals=0, polish=1).search(Run(quiet=True), Helped())
    assert (found.solved, found.found_by, len(found.row)) == (True, "imitation", 1)


def test_a_race_finds_the_best_coin_with_few_tosses():
    coins, trials = Coins(), range(256)
    parent = Candidate(np.array([50]), scores=coins.score([[50]], trials)[0])
    challenges = [Challenge(Candidate(np.array([chance])), parent, 0.0) for chance in (*range(1, 40), 90)]
    winners = race(coins, challenges, trials, (4, 16, 64, 256), 0.5)
    assert [each.challenger.row[0] for each in winners] == [90]
    assert coins.spent < len(challenges) * len(trials) / 4


def test_neighbours_are_pruned_and_within_the_limit():
    proposer, random, row, seen = Proposer(VOCABULARY, 5), np.random.default_rng(0), NO_ROW, set()
    for _ in range(200):
        *_, row = proposer.neighbours(row, 2, random)
        assert Routine("f", VOCABULARY, row).statements <= 5
        assert np.array_equal(proposer.pruned(row), row)
        seen.add(row.tobytes())
    assert len(seen) > 100


@pytest.mark.parametrize("settings", [{"rungs": (4, 4)}, {"rungs": ()}, {"chains": 0}, {"keep": 0}, {"statements": 0}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(UserError):
        Racing(**settings)
