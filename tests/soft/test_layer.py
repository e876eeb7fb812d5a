"""The layer against brute force: every input and every way to fill the holes, each run on the exact machine."""

import copy
import io
from itertools import product
from math import prod

import numpy as np
import pytest
import torch
from torch.func import functional_call

from tensor_computer.discrete.batch import Batch
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.files import save_program
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.soft.layer.encodings import ArrayOf, Bits
from tensor_computer.soft.layer.module import ProgramLayer
from tests.conformance.generator import generate
from train_harness.errors import UserError

DIGITS, FEW = range(10), (0, 1, 3)
ADD = "def add(a, b):\n    return a + b"
TOTAL = "def total(xs):\n    for x in xs:\n        s += x\n    return s"
SORT = """
def sort(xs):
    for i in range(len(xs)):
        for j in range(1, len(xs)):
            if xs[j] < xs[j - 1]:
                xs[j], xs[j - 1] = xs[j - 1], xs[j]
"""


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def drawn(*shape):
    return torch.randn(*shape, dtype=torch.float64).softmax(-1)


def brute_force(program, kinds, tensors, result):
    """The distribution of the result, for tensors with no batch."""
    arguments = []
    for kind, tensor in zip(kinds, tensors, strict=True):
        if isinstance(kind, ArrayOf):
            arrays = product(*(zip(kind.element, cell.tolist(), strict=True) for cell in tensor))
            arguments.append([([value for value, _ in each], prod(p for _, p in each)) for each in arrays])
        else:
            arguments.append([*zip(kind, tensor.tolist(), strict=True)])
    cases = [*product(*arguments)]
    outcomes = Batch([[value for value, _ in case] for case in cases]).run(program, 20_000)
    weights = np.array([prod(p for _, p in case) for case in cases]) * outcomes.halted
    return torch.tensor([weights[outcomes.results == value].sum() for value in result])


def inputs_for(kinds, length=3):
    return [drawn(length, len(kind.element)) if isinstance(kind, ArrayOf) else drawn(len(kind)) for kind in kinds]


FIXED = {
    "a loop": ("def gcd(a, b):\n    while b != 0:\n        a, b = b, a % b\n    return a", [DIGITS, DIGITS]),
    "a fault": ("def f(a, b):\n    return 7 / b + a / (b - 2)", [range(-4, 5), range(-3, 4)]),
    "recursion": ("def f(n):\n    if n < 2:\n        return n\n    return f(n - 1) + f(n - 2)", [range(7)]),
    "an uncertain index": ("def f(xs, i):\n    return xs[xs[i]] + xs[0]", [ArrayOf(range(4)), range(4)]),
    "elements read twice": (
        "def f(xs):\n    for x in xs:\n        for y in xs:\n            n += x < y\n    return n",
        [ArrayOf(FEW)],
    ),
    "an early return": (
        "def f(xs, k):\n    for i in range(len(xs)):\n        if xs[i] == k:\n            return i\n    return -1",
        [ArrayOf(FEW), FEW],
    ),
    "scratch": ("def f(xs):\n    for x in xs:\n        scratch[x] += 1\n    return scratch[1]", [ArrayOf(FEW)]),
}


@pytest.mark.parametrize("name", FIXED)
def test_a_fixed_program_gives_the_exact_distribution(name):
    text, kinds = FIXED[name]
    layer, tensors = ProgramLayer(text, kinds, range(-2, 9)), inputs_for(kinds)
    torch.testing.assert_close(layer(*tensors), brute_force(layer.extract(), kinds, tensors, range(-2, 9)))
    assert not [*layer.parameters()]


@pytest.mark.parametrize("seed", range(12))
def test_random_assembly_on_extreme_words_gives_the_exact_distribution(seed):
    program, words = generate(seed).program, (INT_MIN, 5, INT_MAX)
    kinds = [ArrayOf((-1, 0x80)), words, words]
    cases = [[list(xs), a, b] for xs, a, b in product(product((-1, 0x80), repeat=4), words, words)]
    results = sorted({*Batch(cases).run(program, 20_000).results.tolist()})
    tensors = inputs_for(kinds, 4)
    torch.testing.assert_close(
        ProgramLayer(program, kinds, results)(*tensors), brute_force(program, kinds, tensors, results)
    )


SKETCHES = {
    "an operator": ("def f(a, b):\n    return (a ? b) + 1", [FEW, FEW]),
    "a test": ("def f(a, b):\n    if a ? b:\n        return ?\n    else:\n        a += 1\n    return a", [FEW, FEW]),
    "a target": ("def f(a, b):\n    ? = a + 2\n    return a - b", [FEW, FEW]),
    "a while": ("def f(a, b):\n    while a ? b:\n        a += 1\n    return a", [FEW, FEW]),
    "a for": ("def f(a):\n    for i in range(?, a):\n        s += i\n    return s", [range(5)]),
    "in a loop": ("def f(xs):\n    for x in xs:\n        s = s ? x\n    return s", [ArrayOf(FEW)]),
    "a long array": ("def f(xs):\n    for x in xs:\n        s = s ? x\n    return s", [ArrayOf(range(13))]),
    "a call": ("def g(x, y):\n    return x - y\ndef f(a):\n    return g(?, 1) + a", [FEW]),
    "a statement": ("def f(xs):\n    ?\n    r = xs[r]\n    return r", [ArrayOf((0, 1))]),
}


@pytest.mark.parametrize("name", SKETCHES)
def test_a_sketch_gives_the_mean_of_its_programs(name):
    text, kinds = SKETCHES[name]
    layer = ProgramLayer(text, kinds, range(-3, 9), operations=["ADD", "SUB", "DIV"], constants=[1]).double()
    tensors, chances = inputs_for(kinds), [logits[0].softmax(0).tolist() for logits in layer.logits]
    fillings = [*product(*(range(len(each)) for each in chances))]
    found, expected = layer(*tensors), 0
    for filling in fillings:
        for logits, choice in zip(layer.logits, filling, strict=True):
            logits.data[0] = torch.arange(logits.shape[1]) == choice
        weight = prod(each[choice] for each, choice in zip(chances, filling, strict=True))
        expected += weight * brute_force(layer.extract(simplify=False), kinds, tensors, range(-3, 9))
    assert len(fillings) > 1
    torch.testing.assert_close(found, expected)


def test_the_sum_of_forty_digits_is_their_convolution():
    digits, expected = drawn(40, 10), np.ones(1)
    for digit in digits:
        expected = np.convolve(expected, digit)
    assert np.allclose(ProgramLayer(TOTAL, [ArrayOf(DIGITS)], range(361))(digits), expected, rtol=1e-9, atol=0)


def test_an_array_is_returned_as_the_program_leaves_it():
    layer, cells = ProgramLayer(SORT, [ArrayOf(range(4), returned=True)]), drawn(4, 4)
    expected = torch.zeros_like(cells)
    for array in product(range(4), repeat=4):
        expected[range(4), sorted(array)] += cells[range(4), array].prod()
    torch.testing.assert_close(layer(cells), expected)
    assert layer(torch.tensor([[3, 0, 2]])).argmax(-1).tolist() == [[0, 2, 3]]


def test_soft_bits_go_in_and_come_out():
    a, b = torch.rand(2, 5, 3)
    xor = ProgramLayer(assemble("XOR R0, R0, R1"), [Bits(3), Bits(3)], Bits(3))
    torch.testing.assert_close(xor(a, b), a + b - 2 * a * b)
    sign = ProgramLayer(assemble("SRA R0, R0, 31"), [Bits(3, signed=True)], Bits(32))
    torch.testing.assert_close(sign(a), a[:, 2:].expand(5, 32))


def test_batches_broadcast_and_integers_are_certain(tmp_path):
    save_program(assemble("ADD R0, R0, R1"), tmp_path / "add.asm")
    layer, digits = ProgramLayer(tmp_path / "add.asm", [DIGITS, DIGITS], range(19)), drawn(2, 1, 10)
    found = layer(digits, torch.tensor([0, 4, 9]))
    assert found.shape == (2, 3, 19)
    torch.testing.assert_close(found[:, 1, 4:14], digits[:, 0])
    assert layer(torch.zeros(0, 10), torch.zeros(0, 10)).shape == (0, 19)


@pytest.mark.parametrize("kinds", [[FEW, Bits(2)], [ArrayOf(range(13))]], ids=["tabulated", "lazy"])
def test_gradients_match_finite_differences(kinds):
    layer = ProgramLayer.learnable(kinds, range(4), candidates=2, operations=["ADD"], constants=[1]).double()
    names = [name for name, _ in layer.named_parameters()]
    tensors = [drawn(2, 3), drawn(2, 2)] if len(kinds) == 2 else [drawn(2, 3, 13)]

    def call(*leaves):
        return functional_call(layer, dict(zip(names, leaves, strict=False)), leaves[len(names) :])

    leaves = [each.detach().requires_grad_() for each in (*layer.parameters(), *tensors)]
    assert torch.autograd.gradcheck(call, leaves, fast_mode=True)
    assert torch.autograd.gradgradcheck(call, leaves, fast_mode=True)


def test_a_layer_is_saved_copied_and_moved_as_any_module_is():
    layer, fresh = (ProgramLayer.learnable([FEW, FEW], range(7), candidates=3) for _ in range(2))
    with torch.inference_mode():
        tensors = [drawn(4, 3).float(), drawn(4, 3).float()]
        layer(*tensors)
    tensors, file = [each.clone() for each in tensors], io.BytesIO()
    expected = layer(*tensors)
    expected.sum().backward()
    fresh.load_state_dict(layer.state_dict())
    torch.save(layer, file)
    file.seek(0)
    for other in (fresh, copy.deepcopy(layer), torch.load(file, weights_only=False)):
        assert torch.equal(other(*tensors), expected)
        assert other.extract() == layer.extract()
    assert layer.bfloat16()(*(each.bfloat16() for each in tensors)).dtype == torch.bfloat16
    assert layer.to("meta")(*(each.to("meta") for each in tensors)).is_meta


def test_gradients_fill_a_sketch_and_the_idle_parts_are_left_out():
    sketch = "def f(a, b):\n    x = a ? 1\n    if a ? b:\n        return b ? a\n    return a ? b"
    layer = ProgramLayer(sketch, [DIGITS, DIGITS], DIGITS, candidates=8)
    a, b = torch.cartesian_prod(torch.arange(10), torch.arange(10)).T
    optimizer = torch.optim.Adam(layer.parameters(), lr=0.3)
    for _ in range(60):
        optimizer.zero_grad()
        (-(layer(a, b)[range(100), (a - b).abs()] + 1e-9).log().mean()).backward()
        optimizer.step()
    assert torch.equal(layer.hardened()(a, b).argmax(-1), (a - b).abs())
    assert "x =" in layer.extract(simplify=False).pseudocode
    assert "x =" not in layer.extract().pseudocode


def add(*tensors):
    return ProgramLayer(ADD, [DIGITS, DIGITS], range(19))(*tensors)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: add(drawn(10)), "takes 2 tensors"),
        (lambda: add(drawn(10), drawn(9)), "Argument 2: its shape .* must end in 10"),
        (lambda: add(drawn(10).log(), drawn(10)), "through softmax"),
        (lambda: add(drawn(10), torch.tensor([3, 12])), "12 is not among its values"),
        (lambda: add(drawn(2, 10), drawn(3, 10)), "do not broadcast"),
        (lambda: ProgramLayer(ADD, [DIGITS], DIGITS), "takes 2 arguments"),
        (lambda: ProgramLayer(ADD, [10, 10], DIGITS), r"as range\(10\) does"),
        (lambda: ProgramLayer(ADD, [DIGITS, DIGITS]), "either a result or"),
        (lambda: ProgramLayer(assemble('.array "xs"\nHALT'), [ArrayOf(FEW)], FEW), "has no result"),
        (lambda: ProgramLayer(ADD, [DIGITS, DIGITS], DIGITS, operations=["plus"]), "list some of ADD"),
        (lambda: ProgramLayer(ADD, [Bits(32)] * 2, DIGITS)(*torch.rand(2, 32)), "SoftMachine takes wider"),
        (lambda: ProgramLayer(ADD, [Bits(12)] * 2, DIGITS)(*torch.rand(2, 12)), "limit of 8,388,608 edges"),
        (lambda: ProgramLayer(assemble("top: JMP top"), [FEW], FEW, max_turns=9)(drawn(3)), "after 9 turns"),
        (lambda: ProgramLayer(assemble("DIV R0, R0, 0"), [FEW], FEW)(drawn(3)), "no result on any"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(UserError, match=message):
        mistake()
