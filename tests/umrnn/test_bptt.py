import numpy as np
import pytest
import torch

from umrnn.bptt import transposed, unroll
from umrnn.compiled.matrices import product


def by_autograd(tokens, wx, wh, bias, state, truncation):
    states = []
    for t, token in enumerate(tokens):
        if t and truncation and t % truncation == 0:
            state = state.detach()
        state = torch.tanh(wx.T[token] + state @ wh.T + bias)
        states.append(state)
    return torch.stack(states)


def inputs(steps, batch, hidden, symbols=5):
    torch.manual_seed(steps + hidden)
    shapes = (hidden, symbols), (hidden, hidden), (hidden,), (batch, hidden)
    scales = 1, hidden**-0.5, 0.3, 0.5
    values = [(s * torch.randn(shape).double()).requires_grad_() for shape, s in zip(shapes, scales, strict=True)]
    return torch.randint(symbols, (steps, batch)), values


@pytest.mark.parametrize("doubled", [False, True])
@pytest.mark.parametrize(
    ("steps", "batch", "hidden", "truncation"), [(1, 1, 1, None), (23, 1, 128, 10), (12, 6, 77, 5), (9, 5, 150, None)]
)
def test_states_and_gradients_match_autograd(engine, steps, batch, hidden, truncation, doubled):
    tokens, (wx, wh, bias, state) = inputs(steps, batch, hidden)
    scale = 2 if doubled else 1
    ours = unroll(tokens, scale * wx, scale * wh, scale * bias, state, truncation, doubled)
    theirs = by_autograd(tokens, wx, wh, bias, state, truncation)
    direction = torch.randn_like(ours)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-12)
    gradients = (torch.autograd.grad(states, (wx, wh, bias, state), direction) for states in (ours, theirs))
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-10)


@pytest.mark.parametrize("doubled", [False, True])
def test_gradcheck_with_a_state_carried_into_a_ragged_chunk(engine, doubled):
    tokens, values = inputs(7, 2, 3)

    def in_chunks(wx, wh, bias, state):
        first = unroll(tokens[:5], wx, wh, bias, state, doubled=doubled)
        return first, unroll(tokens[5:], wx, wh, bias, first[-1], doubled=doubled)

    assert torch.autograd.gradcheck(in_chunks, values)


def test_single_precision_tanh_is_within_rounding():
    sums = torch.cat([torch.logspace(-20, 3, 500), -torch.logspace(-20, 3, 500), torch.linspace(-9, 9, 999)])
    states = unroll(torch.arange(len(sums)), sums[None], torch.zeros(1, 1), torch.zeros(1))
    torch.testing.assert_close(states[:, 0].double(), sums.double().tanh(), rtol=4e-7, atol=0)


@pytest.mark.parametrize("token", [-1, 5])
def test_a_token_out_of_range_is_refused(engine, token):
    _, (wx, wh, bias, _) = inputs(1, 1, 3)
    with pytest.raises(IndexError):
        unroll(torch.tensor([token]), wx, wh, bias)


@pytest.mark.parametrize(("rows", "terms", "columns"), [(1, 1, 1), (7, 129, 211), (262, 300, 83)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_products_and_transposes_of_ragged_shapes(rows, terms, columns, dtype):
    random = np.random.default_rng(0)
    a, b, c = (random.integers(-9, 9, s).astype(dtype) for s in ((rows, terms), (terms, columns), (rows, columns)))
    expected = c + a @ b
    product(c, a, b, True)
    assert (c == expected).all()
    product(c, np.asfortranarray(a), b, False)
    assert (c == a @ b).all()
    assert (transposed(torch.from_numpy(b)) == b.T).all()


def test_other_devices_get_no_tensor_from_the_cpu(random_rnn):
    model = random_rnn().to("meta")
    logits, state = model(torch.zeros(6, 2, dtype=torch.long, device="meta"))
    logits.sum().backward()
    assert {tensor.device.type for tensor in (state, *(p.grad for p in model.parameters()))} == {"meta"}


@pytest.mark.gpu
def test_cuda_gradients_match_the_cpu():
    tokens, values = inputs(12, 6, 77)
    results = (unroll(tokens.to(device), *(v.to(device) for v in values), 5).sum() for device in ("cpu", "cuda"))
    torch.testing.assert_close(*(torch.autograd.grad(result, values) for result in results), rtol=0, atol=1e-10)
