"""The joint machine, against the exact machine, against enumerating programs, and against autograd."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
import pytest
import torch
from torch.nn.functional import one_hot

from tensor_computer.learn.gradient.joint.settings import Outline
from tensor_computer.learn.gradient.joint.trials import Trial
from tensor_computer.learn.suite import Suite
from tensor_computer.soft.joint import graph
from tensor_computer.soft.joint.machine import Example, JointMachine
from tensor_computer.soft.joint.outline import Blocks
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import KIND, NO_ROW, Vocabulary
from tensor_computer.tasks.catalogue import named
from tests.soft.sorting import ORDER

WIDE = 2048  # a beam that drops nothing here
LOOPS = {
    "count_positives": Outline("for", before=1, body=2, after=1),
    "bubble_pass": Outline("for", body=2),
    "max": Outline("while", before=1, body=2, temporaries=0),
    "swap": Outline(before=3, temporaries=2),
}


@cache
def trial_of(name):
    task, library = named(name), (ORDER.subroutine,) if name == "bubble_pass" else ()
    vocabulary = Vocabulary(task.signature, library=library, writes_arrays=task.signature.result is None)
    outline = LOOPS.get(name, Outline("for", body=3))
    return Trial(outline, vocabulary, task.training(np.random.default_rng(0), 64), bitwise=True)


def machine_of(trial, beam=WIDE):
    return JointMachine(trial.vocabulary, trial.blocks, trial.statements, trial.headers, turns=trial.longest, beam=beam)


def passes(vocabulary, row, case):
    return Suite([case], lambda _: 10_000).passes(Routine("row", vocabulary, row).program)


@pytest.mark.parametrize("name", LOOPS)
def test_one_hot_programs_are_right_where_the_exact_machine_says_so(name):
    trial, random = trial_of(name), np.random.default_rng(0)
    slots = torch.tensor(random.integers(len(trial.statements), size=(60, sum(trial.blocks))))
    headers = torch.tensor(random.integers(max(1, len(trial.headers)), size=60))
    header = one_hot(headers, max(1, len(trial.headers))).float()[:, : len(trial.headers)]
    cases = trial.cases[:12]
    examples = [*map(trial.example, cases)]
    right = machine_of(trial)(one_hot(slots, len(trial.statements)).float(), header, examples).right
    assert {*right.flatten().tolist()} == {0, 1}
    for chosen, first, found in zip(slots.numpy(), headers.tolist(), right, strict=True):
        row = trial.blocks.row(trial.vocabulary, trial.statements[chosen], trial.headers[first : first + 1])
        claimed = [case for case, chance in zip(cases, found, strict=True) if chance]
        assert not claimed or Suite(claimed, lambda _: 10_000).passes(Routine("row", trial.vocabulary, row).program)


def test_a_blend_without_a_loop_gives_the_chance_that_a_drawn_program_is_right():
    task = named("order")
    vocabulary, case = Vocabulary(task.signature), task.case([5, 3, 4], 0, 1)
    (i, j), (x, y) = vocabulary.writable[:2], vocabulary.locals[:2]
    statements = vocabulary.row(("load0", x, i), ("load0", y, j), ("store0", y, i), ("store0", x, j), ("if_less", y, x))
    blocks, weights = (
        Blocks(5),
        torch.rand(1, 5, 5, generator=torch.Generator().manual_seed(0)).add(0.5).log().softmax(-1),
    )
    machine = JointMachine(vocabulary, blocks, statements, NO_ROW, turns=0, beam=WIDE)
    found = machine(weights, torch.zeros(1, 0), [Example(vocabulary, [x, y], case, range(6), 0)]).right
    chance = 0.0
    for chosen in product(range(5), repeat=5):
        if {0, 1, 2, 3} <= {*chosen} and passes(
            vocabulary, blocks.row(vocabulary, statements[[*chosen]], NO_ROW), case
        ):
            chance += weights[0, range(5), chosen].prod().item()
    assert found.item() == pytest.approx(chance, rel=1e-4)
    assert chance > 0


def test_the_gradient_through_a_loop_is_autograds():
    """The reference is the same Markov chain, written out for these statements."""
    task, values = named("sum_array"), [1, 2, 1]
    vocabulary = Vocabulary(task.signature, writes_arrays=False)
    (n,), (total, x, i) = vocabulary.lengths, vocabulary.locals[:3]
    statements = vocabulary.row(("load0", x, i), ("ADD", total, total, x), ("if_less", total, 2), ("return", 4))
    headers = vocabulary.row(("for_up", i, 0, n), ("for_up", i, 1, n))

    def reference(slots, header):
        def block(states, weights):
            left = defaultdict(float)
            for weight in weights:
                onward = defaultdict(float)
                for (t, e, k), mass in states.items():
                    if k < len(values):
                        onward[t, values[k], k] += mass * weight[0]
                    if t + e <= 4:
                        onward[t + e, e, k] += mass * weight[1]
                    (onward if t < 2 else left)[t, e, k] += mass * weight[2]
                    finished[4] += mass * weight[3]
                states = onward
            return {state: states.get(state, 0) + left.get(state, 0) for state in {*states, *left}}

        finished, past, states = defaultdict(float), defaultdict(float), {(0, 0, k): header[k] for k in (0, 1)}
        while states:
            turned, states = block(states, slots[:2]), {}
            for (t, e, k), mass in turned.items():
                if k + 1 < len(values):
                    states[t, e, k + 1] = mass * header.sum()
                else:
                    past[t, e, k + 1] += mass * header.sum()
        for (t, _, _), mass in block(past, slots[2:]).items():
            finished[t] += mass
        return finished[4].log() - 0.7 * sum(finished.values()).log()

    generator = torch.Generator().manual_seed(0)
    weights = [(0.2 + 0.2 * torch.rand(shape, generator=generator)).requires_grad_() for shape in ((17, 3, 4), (17, 2))]
    machine = JointMachine(vocabulary, Blocks(0, 2, 1), statements, headers, turns=3, beam=WIDE)
    found = machine(*weights, [Example(vocabulary, [total, x, i], task.case(values), range(5), 3)], 0.7).objective
    wanted = torch.stack([reference(*program) for program in zip(*weights, strict=True)])
    torch.testing.assert_close(found, wanted)
    for ours, theirs in zip(
        *(torch.autograd.grad(each @ torch.arange(17.0), weights) for each in (found, wanted)), strict=True
    ):
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def blends(trial, seed):
    generator = torch.Generator().manual_seed(seed)
    shapes = (4, sum(trial.blocks), len(trial.statements)), (4, len(trial.headers))
    return [(3 * torch.randn(shape, generator=generator)).softmax(-1) for shape in shapes]


def test_a_narrow_beam_only_loses_probability():
    trial = trial_of("count_positives")
    examples = [*map(trial.example, trial.cases[:4])]
    narrow, wide = (machine_of(trial, beam)(*blends(trial, 0), examples).right for beam in (4, 256))
    assert (narrow <= wide * 1.001).all()
    assert (narrow < 0.9 * wide).any()


@pytest.mark.parametrize("full", [False, True])
def test_the_result_does_not_depend_on_what_ran_before(full):
    trial = trial_of("swap")
    machine, used, fresh = machine_of(trial, 16), *(trial.example(trial.cases[0]) for _ in range(2))
    machine(*blends(trial, 1), [used])
    used.graph.counts[graph.FULL] = full
    assert torch.equal(*(machine(*blends(trial, 2), [example]).objective for example in (used, fresh)))


def test_equal_statements_are_offered_once_and_a_rare_test_is_kept():
    trial = trial_of("linear_search")
    vocabulary, offered = trial.vocabulary, {*map(tuple, trial.statements[:, :4].tolist())}
    key, (result, x), kinds = vocabulary.writable[0], trial.targets, vocabulary.kinds
    assert {(kinds["MOV"], result, x, result), (kinds["if_equal"], result, key, x)} <= offered
    assert (
        len({(kinds["ADD"], result, key, x), (kinds["ADD"], result, x, key), (kinds["ADD"], result, x, 0)} & offered)
        == 1
    )
    assert (trial.statements[:, KIND] == kinds["empty"]).sum() == 1
