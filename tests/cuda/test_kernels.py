"""The scan's and the recurrence's kernels, against autograd."""

import pytest
import torch

from tensor_computer.soft.bits import bounded
from tensor_computer.soft.compiler import cuda_scan, scan
from tensor_computer.soft.compiler.scan import Scan
from umrnn import bptt
from umrnn.compiled import cuda  # noqa: F401 - so that its launches are redirected
from umrnn.spaces import recurrence as spaces

SIMULATED_THREADS = 6


@pytest.fixture(autouse=True)
def gpu_paths(monkeypatch):
    """The simulator's tensors are on the CPU."""
    for module in scan, bptt:
        monkeypatch.setattr(module, "has_kernels", lambda _: True)
    monkeypatch.setattr(bptt, "is_compiled", lambda *_: False)


def with_slopes(function, values, device):
    values = [value.to(device, copy=True).requires_grad_() for value in values]
    found = function(*values)
    weights = torch.linspace(-1, 2, found.numel()).view(found.shape).to(found)
    return [each.cpu() for each in (found, *torch.autograd.grad(found, values, weights))]


def every_kind(state, given):
    mixed = torch.maximum(state, given[..., :1]) / (1 + given[..., 1:])
    return bounded(mixed * state[..., :1] + given[..., :1] / 4)


def scanned(compiled, device, size=3, repeats=2):
    generator = torch.Generator().manual_seed(0)
    values = [torch.rand(shape, generator=generator) / 2 for shape in ((2, size), (2, 2))]
    return with_slopes(lambda *both: Scan(every_kind, (size, 2), compiled=compiled)(*both, repeats), values, device)


def test_a_scan_gives_autograds_values_and_slopes(device, monkeypatch):
    if device.type == "cpu":
        monkeypatch.setattr(cuda_scan, "WARP", 2)  # the simulator's barriers are slow
    sizes = (3, 1) if device.type == "cpu" else (33, 2)
    torch.testing.assert_close(scanned(True, device, *sizes), scanned(False, "cpu", *sizes))


def test_a_circuit_too_wide_for_a_block_still_runs(device, monkeypatch):
    monkeypatch.setattr(cuda_scan, "MOST_ROWS", 8)
    monkeypatch.setattr(cuda_scan, "launch", None)
    torch.testing.assert_close(scanned(True, device), scanned(False, "cpu"))


def recurrence(units, dtype, doubled, device, by_hand):
    generator = torch.Generator().manual_seed(0)
    tokens = torch.randint(3, (5, 2), generator=generator).to(device)
    shapes = (units, 3), (units, units), (units,), (2, units)
    values = [torch.randn(shape, generator=generator, dtype=dtype) / units**0.5 for shape in shapes]

    def plainly(wx, wh, bias, state):
        states = []
        for t, token in enumerate(tokens):
            state = state.detach() if t == 3 else state
            states.append(state := torch.tanh((wx.T[token] + state @ wh.T + bias) / (1 + doubled)))
        return torch.stack(states)

    return with_slopes((lambda *given: bptt.unroll(tokens, *given, 3, doubled)) if by_hand else plainly, values, device)


@pytest.mark.parametrize(("dtype", "doubled"), [(torch.float32, False), (torch.float64, True)])
def test_the_sweeps_give_autograds_values_and_slopes(device, dtype, doubled):
    most = bptt.MAX_COMPILED_UNITS
    for units in (3,) if device.type == "cpu" else (1, 7, 128, 300, most, most + 1):
        expected = recurrence(units, dtype, doubled, "cpu", by_hand=False)
        torch.testing.assert_close(recurrence(units, dtype, doubled, device, by_hand=True), expected)


def settled(count, size, device, by_hand):
    generator, events = torch.Generator().manual_seed(0), count * size
    tokens = torch.randint(3, (3, 2), generator=generator).to(device)
    values = [torch.randn(rows, events, generator=generator) / 4 for rows in (3, events, 2)]

    def plainly(table, wh, state):
        return torch.stack([state := spaces.settle(table[token] + state @ wh.T, size) for token in tokens])

    return with_slopes((lambda *given: spaces.unroll(tokens, *given, size)) if by_hand else plainly, values, device)


def test_the_sweeps_of_event_spaces_do_too(device):
    for shape in [(2, 3)] if device.type == "cpu" else [(2, 3), (24, 8), (1, 5)]:
        torch.testing.assert_close(settled(*shape, device, by_hand=True), settled(*shape, "cpu", by_hand=False))


def test_they_compile_in_single_precision(ptx):
    scanned(True, "cpu")
    kernels = [*ptx.values()]
    recurrence(7, torch.float32, False, "cpu", by_hand=True)
    settled(2, 3, "cpu", by_hand=True)
    for text in [*kernels, *ptx.values()]:
        assert "fma.rn.f32" in text
        assert "fma.rn.f64" not in text
        assert "add.f64" not in text
    assert (len(kernels), len(ptx)) == (2, 4)
