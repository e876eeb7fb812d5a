"""The recurrence of any cell, forward and backward. `umrnn/cells.py` has the definitions.

Shapes: T steps, B sequences, H units, R rows of sums. A GRU has no c, and keeps there the sum that its reset gate
multiplies. `g_` marks a gradient.
"""

from train_harness.kernel import inlined, kernel
from umrnn.compiled.elementary import tanh
from umrnn.compiled.matrices import Array, product

TANH, RELU, GRU, LSTM = range(4)


@inlined
def _sigmoids(gates: Array, given: Array, own: Array) -> None:
    half = gates.dtype.type(0.5)
    for j in range(len(gates)):
        gates[j] = half + half * tanh(half * (given[j] + own[j]))


@inlined
def _tanhs(gates: Array, given: Array, own: Array) -> None:
    for j in range(len(gates)):
        gates[j] = tanh(given[j] + own[j])


@inlined
def _gru(given: Array, own: Array, gates: Array, before: Array, h: Array, c: Array) -> None:
    n = len(h)
    _sigmoids(gates[: 2 * n], given, own)
    reset, keep, new, own_new = gates[:n], gates[n:], gates[2 * n :], own[2 * n :]
    for j in range(n):
        c[j] = own_new[j]
        own_new[j] *= reset[j]
    _tanhs(new, given[2 * n :], own_new)
    for j in range(n):
        h[j] = new[j] + keep[j] * (before[j] - new[j])


@inlined
def _lstm(given: Array, own: Array, gates: Array, before: Array, h: Array, c: Array) -> None:
    n = len(h)
    i, f, g, o = gates[:n], gates[n:], gates[2 * n : 3 * n], gates[3 * n :]
    _sigmoids(gates[: 2 * n], given, own)
    _tanhs(g, given[2 * n :], own[2 * n :])
    _sigmoids(o, given[3 * n :], own[3 * n :])
    for j in range(n):
        c[j] = f[j] * before[j] + i[j] * g[j]
    for j in range(n):
        h[j] = o[j] * tanh(c[j])


@kernel
def forward(
    cell: int, given: Array, outgoing: Array, bias: Array, gates: Array, h: Array, c: Array, own: Array
) -> None:
    """Fill `gates` (T, B, R), and h and c (T + 1, B, H) from their first rows. `outgoing` is wh.T; `own` is scratch."""
    zero = h.dtype.type(0)
    for t in range(len(given)):
        for b in range(len(own)):
            for r in range(len(bias)):
                own[b, r] = bias[r]
        product(own, h[t], outgoing, True)
        for b in range(len(own)):
            if cell == LSTM:
                _lstm(given[t, b], own[b], gates[t, b], c[t, b], h[t + 1, b], c[t + 1, b])
            elif cell == GRU:
                _gru(given[t, b], own[b], gates[t, b], h[t, b], h[t + 1, b], c[t + 1, b])
            elif cell == TANH:
                _tanhs(h[t + 1, b], given[t, b], own[b])
            else:
                for j in range(len(bias)):
                    total = given[t, b, j] + own[b, j]
                    h[t + 1, b, j] = zero if total < zero else total  # noqa: FURB136  (keeps NaN)


@inlined
def _gru_back(gates: Array, before: Array, own_new: Array, g_h: Array, g_given: Array, g_own: Array) -> None:
    n, one = len(g_h), g_h.dtype.type(1)
    reset, keep, new = gates[:n], gates[n:], gates[2 * n :]
    g_keep, g_new, g_own_new = g_given[n:], g_given[2 * n :], g_own[2 * n :]
    for j in range(n):
        g_new[j] = g_h[j] * (one - keep[j]) * (one - new[j] * new[j])
    for j in range(n):
        g_keep[j] = g_h[j] * (before[j] - new[j]) * keep[j] * (one - keep[j])
    for j in range(n):
        g_given[j] = g_new[j] * own_new[j] * reset[j] * (one - reset[j])
    for j in range(2 * n):
        g_own[j] = g_given[j]
    for j in range(n):
        g_own_new[j] = g_new[j] * reset[j]
        g_h[j] *= keep[j]


@inlined
def _lstm_back(gates: Array, before: Array, c: Array, g_h: Array, g_c: Array, g_sums: Array) -> None:
    n, one = len(g_h), g_h.dtype.type(1)
    i, f, g, o = gates[:n], gates[n:], gates[2 * n :], gates[3 * n :]
    g_i, g_f, g_g, g_o = g_sums[:n], g_sums[n:], g_sums[2 * n :], g_sums[3 * n :]
    for j in range(n):
        squashed = tanh(c[j])
        g_o[j] = g_h[j] * squashed * o[j] * (one - o[j])
        g_c[j] += g_h[j] * o[j] * (one - squashed * squashed)
    for j in range(n):
        g_i[j] = g_c[j] * g[j] * i[j] * (one - i[j])
        g_g[j] = g_c[j] * i[j] * (one - g[j] * g[j])
    for j in range(n):
        g_f[j] = g_c[j] * before[j] * f[j] * (one - f[j])
        g_c[j] *= f[j]


@kernel(forceinline=False)
def step_back(
    cell: int, wh: Array, gates: Array, h: tuple[Array, Array], c: tuple[Array, Array], g: tuple[Array, ...]
) -> None:
    """Take the gradients of h and c (B, H) back over one step, in place, and fill those of the sums (B, R).

    `h` and `c` are each (before, after), and `g` is (g_h, g_c, g_given, g_own). Only a GRU's last two differ.
    """
    g_h, g_c, g_given, g_own = g
    (h_before, h_after), (c_before, c_after) = h, c
    zero, one = g_h.dtype.type(0), g_h.dtype.type(1)
    for b in range(len(g_h)):
        if cell == LSTM:
            _lstm_back(gates[b], c_before[b], c_after[b], g_h[b], g_c[b], g_given[b])
        elif cell == GRU:
            _gru_back(gates[b], h_before[b], c_after[b], g_h[b], g_given[b], g_own[b])
        elif cell == TANH:
            for j in range(g_h.shape[1]):
                g_given[b, j] = g_h[b, j] * (one - h_after[b, j] * h_after[b, j])
        else:
            for j in range(g_h.shape[1]):
                g_given[b, j] = g_h[b, j] if h_after[b, j] > zero else zero
    product(g_h, g_own, wh, cell == GRU)


@inlined
def _add(total: Array, terms: Array) -> None:
    for b in range(total.shape[0]):
        for j in range(total.shape[1]):
            total[b, j] += terms[b, j]


@kernel
def backward(
    cell: int,
    wh: Array,
    direct_h: Array,
    direct_c: Array,
    gates: Array,
    h: Array,
    c: Array,
    g_h: Array,
    g_c: Array,
    g_given: Array,
    g_own: Array,
) -> None:
    """From the states' direct gradients (T, B, H), or none, fill those of the sums (T, B, R) and of the first state."""
    for t in range(len(gates) - 1, -1, -1):
        if len(direct_h):
            _add(g_h, direct_h[t])
        if len(direct_c):
            _add(g_c, direct_c[t])
        step_back(cell, wh, gates[t], (h[t], h[t + 1]), (c[t], c[t + 1]), (g_h, g_c, g_given[t], g_own[t]))
