"""The template against the two machines that run its crystallized program."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tensor_computer.agents.networks.classifier import Classifier
from tensor_computer.agents.networks.lowering import Lowered
from tensor_computer.agents.networks.template import LEAD_GAIN, Body, Glancing, fields_of, lead_of
from tensor_computer.isa.gpu import place_tensors
from tensor_computer.soft.bits import from_bits
from tensor_computer.soft.code import encode
from tensor_computer.soft.devices.gpu import Gpu
from tensor_computer.soft.devices.system import System
from tensor_computer.soft.machine import SoftMachine

WORDS = ["same3x3/2", "loop3", "pool2", "conv4x2", "loop2", "pool"]


def decided(seed, images, words=WORDS):
    """A template whose fields are at random one-hot values, but not crystallized."""
    torch.manual_seed(seed)
    whole = Glancing(Body(words, tuple(images.shape[1:]), 4), 1)
    for field in fields_of(whole):
        field.logits.data[torch.randint(len(field.logits), ())] = 200
    with torch.no_grad():
        for _ in range(20):
            whole.body(images)  # gives the batch norms statistics
        whole.lead.fill_(1.01 * lead_of(whole.eval().body(images)).quantile(0.7) / LEAD_GAIN)
    return whole


def crystallized(whole):
    for field in fields_of(whole):
        field.crystallize()
    return whole


@pytest.mark.parametrize("seed", range(4))
@torch.no_grad()
def test_at_one_hot_the_template_is_the_exact_machine(data, seed):
    pixels = data.test.pixels[:40]
    images = torch.tensor(pixels) / 255
    whole = decided(seed, images)
    mixed = whole.body(images)
    plan = crystallized(whole).plan()
    once = Classifier(Lowered(replace(plan, glances=())).program)
    assert once.scores(pixels) == pytest.approx(mixed.numpy(), abs=1e-4)
    classifier, glances = Classifier(Lowered(plan).program), whole.exits(images).glances.numpy()
    outcomes = classifier.run(pixels)
    assert glances.min() == 1 < glances.max()
    assert (outcomes.multiply_adds == glances * once.run(pixels).multiply_adds).all()
    assert classifier.scores(pixels) / glances[:, None] == pytest.approx(whole(images).numpy(), abs=1e-3)
    assert outcomes.results.tolist() == [*map(classifier.one, pixels)] == whole(images).argmax(1).tolist()


def test_fields_start_uniform_and_each_gets_a_gradient(data):
    torch.manual_seed(0)
    whole = Glancing(Body(WORDS, data.shape, 4), 1)
    assert not any(field.logits.any() for field in fields_of(whole))
    torch.nn.functional.cross_entropy(
        whole(torch.tensor(data.test.pixels[:8]) / 255), torch.tensor(data.test.labels[:8])
    ).backward()
    assert all(each.grad.any() for each in [whole.lead, *(field.logits for field in fields_of(whole))])


def test_its_gradient_is_that_of_the_soft_machine_on_bits(data):
    pixels = data.test.pixels[:8, :, 3:8, 3:8]
    images = torch.tensor(pixels) / 255
    whole = decided(0, images, ["conv2x3", "loop2"])
    whole.body.slots[1].passes.logits.data[2] = 999
    body = crystallized(whole).body
    program = Lowered(body.plan()).program
    machine = SoftMachine(bus=System([Gpu()]))
    state = machine.start(program, [[pixels[0].ravel().tolist()]])
    memory = state.storage["gpu"].requires_grad_()
    state = machine(encode(program.code), state, 80)
    scores, place = body(images[:1])[0], program.data[program.symbols["store"] - program.layout().data.start + 4 :]
    assert (state.halted.item(), from_bits(state.result).item()) == (1, scores.argmax())
    state.storage["gpu"].flatten()[np.frombuffer(place, np.int32)[0]].backward()
    scores[0].backward()
    found = memory.grad.flatten()[place_tensors(program.tensors)["weight1"].cells]
    assert found.any()
    assert found.tolist() == pytest.approx(body.slots[1].kernels.grad.flatten().tolist(), abs=1e-5)
