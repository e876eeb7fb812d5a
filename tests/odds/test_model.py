import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load, save

from tensor_computer.language.cost import node_bits
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import Variable, call
from tensor_computer.language.types import BOOL, INT, TEXT, list_of
from tensor_computer.learn.api import learn
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.odds.model import SHIPPED, Guide, Model, load_model, model_from, shipped_model
from tensor_computer.learn.odds.signatures import signature
from tensor_computer.learn.odds.table import prior
from tensor_computer.learn.trees.guidance import Schedule
from tensor_computer.learn.trees.search import TreeSearch
from tensor_computer.tasks.examples import ExamplesTask
from train_harness.errors import UserError

FIXTURE = Path(__file__).with_name("odds_v1.safetensors")
INTS = list_of(INT)
LISTS = [[3, 1, 2], [9, 4, 7, 8], [5, 6, 0, 2, 2], [8, 3], [1, 7, 4, 9, 6, 5], [6, 2, 8]]
NAMES = ["ada king", "alan mathison turing", "grace hopper", "edsger dijkstra", "john von neumann"]


def test_a_signature_tells_what_holds_in_every_row_from_what_holds_in_some():
    found = signature([(INTS, LISTS)], (INTS, [sorted(each) for each in LISTS]), None)
    assert found["list[int] to list[int] permutation=1"] == found["result list[int] ascending=1"] == 1
    assert found["list[int] to list[int] same first"] == pytest.approx(1 / 6)


def test_any_types_have_a_signature_even_when_they_are_empty():
    columns = [(INT, [0, -(2**63) + 1]), (BOOL, [True, False]), (TEXT, ["", "é b"])]
    for _ in range(2):
        columns += [(list_of(kind), [[], values]) for kind, values in columns[-3:]]
    columns += [(INTS, [[], []]), (TEXT, ["", ""])]
    for result in columns:
        for argument in columns:
            assert all(0 <= strength <= 1 for strength in signature([argument], result, None).values())


@pytest.mark.parametrize(
    ("kind", "inputs", "rule", "operation"),
    [
        (INTS, LISTS, sorted, "sort"),
        (INTS, LISTS, lambda items: items[::-1], "reverse"),
        (TEXT, NAMES, str.upper, "upper"),
        (TEXT, NAMES, lambda name: name.replace(" ", "_"), "replace"),
    ],
)
def test_the_shipped_model_sees_an_operation_in_its_results(kind, inputs, rule, operation):
    def bits(outputs):
        return shipped_model().odds([(kind, inputs)], (kind, outputs), None).bits[kind.kind][operation]

    assert bits([*map(rule, inputs)]) < min(node_bits(kind.kind)[operation], bits([each[1:] for each in inputs])) - 1


def test_the_shipped_model_is_small_and_goes_to_other_processes():
    assert SHIPPED.stat().st_size < 2_000_000
    assert pickle.loads(pickle.dumps(shipped_model())).to_bytes() == shipped_model().to_bytes()


def test_version_1_opens_and_an_operation_that_it_lacks_keeps_the_prior():
    model = load_model(FIXTURE)
    odds = model.odds([(INT, [1, 2])], (INT, [1, 4]), None)
    # The fixture's logits are 0 for `add` and 2 for `multiply`, and it calls its one routine half of the time.
    chance = 0.85 * math.exp(2) / (1 + math.exp(2)) + 0.15 * 2 ** -node_bits("int")["multiply"]
    assert odds.bits["int"]["multiply"] == pytest.approx(-math.log2(chance))
    assert odds.bits["int"]["gcd"] == node_bits("int")["gcd"]
    x = Variable("argument0", INT)
    assert [(routine.results, bits) for routine, bits in odds.routines] == [((call("multiply", x, x),), 1)]
    assert model.share("body: int", "meeting") > model.share("body: int", "new") == 1 > model.share("body: int", "map")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "version 2"), ({"features": []}, "damaged"), ({"outputs": ["calls 0"]}, "damaged")],
)
def test_a_newer_or_inconsistent_file_is_refused(change, message):
    tensors = load(FIXTURE.read_bytes())
    description = json.loads(tensors["description"].tobytes()) | change
    with pytest.raises(UserError, match=message):
        model_from(save(tensors | {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}), "f")


def test_a_near_miss_makes_its_operations_cheaper_and_the_others_dearer():
    before = prior(False)
    after = before.favouring([(call("gcd", Variable("x", INT), 6), 0.8)])
    assert after.bits["int"]["gcd"] < before.bits["int"]["gcd"] - 2
    assert after.bits["int"]["add"] > before.bits["int"]["add"]
    assert sum(2**-bits for bits in after.bits["int"].values()) == pytest.approx(1)


def test_odds_change_neither_a_programs_bits_nor_the_order_in_which_rivals_are_sought():
    schema = Schema((Column("values", depth=1),), (Column("result", depth=1),))
    searches = [TreeSearch(schema, [Row((each,), (sorted(each),)) for each in LISTS], guide=g) for g in (Guide(), None)]
    goal = searches[1].goal(0, searches[1].setting(0), splitting=False)
    assert isinstance(goal.context.setting.guide, Model)
    assert Schedule(goal, 10**7, splitting=False).odds(range(6)) != prior(False)
    for search in searches:
        search.advance()
    assert searches[0].candidates()[0] == searches[1].candidates()[0]
    goal.bound = searches[1].bound(0)
    assert Schedule(goal, 10**7, splitting=False).odds(range(6)) == prior(False)


def test_the_chains_beside_the_trees_propose_what_a_users_odds_favour(monkeypatch):
    class StopError(Exception):
        pass

    def stage(learner, *_):
        raise StopError(learner.search.prior.styles[-1])

    monkeypatch.setattr(Learner, "stage", stage)
    monkeypatch.setattr("tensor_computer.learn.typed.HEAD_START", 0)
    task = ExamplesTask.from_rows([(n, n * n % 23) for n in range(12)])
    with pytest.raises(StopError) as stopped:
        learn(task, learner=Learner(gradients=None, odds_file=FIXTURE), seconds=600)
    (style,) = stopped.value.args
    assert style["MUL"] > 2 * style["ADD"]  # the hand-set odds have it the other way round
