"""The two sweeps of backpropagation through time. Shapes: T steps, B sequences, H units, V symbols."""

from train_harness.kernel import inlined, kernel
from umrnn.compiled.elementary import exp, tanh
from umrnn.compiled.matrices import Array, product


@inlined
def squash(z: Array, doubled: bool) -> None:
    """Turn sums (B, H) into states in place: by tanh or, if `doubled`, as p(h+) - p(h-) from a binary softmax."""
    one = z.dtype.type(1)
    for b in range(z.shape[0]):
        if doubled:
            for j in range(z.shape[1]):
                weaker = exp(-abs(z[b, j]))  # once opposed supports cancel, one event has |z| and the other none
                lead = (one - weaker) / (one + weaker)
                z[b, j] = lead if z[b, j] > 0 else -lead
        else:
            for j in range(z.shape[1]):
                z[b, j] = tanh(z[b, j])


@kernel(forceinline=False)
def forward(states: Array, tokens: Array, table: Array, bias: Array, outgoing: Array, doubled: bool) -> None:
    """Fill states[1:] of (T + 1, B, H) from states[0]. `table` is Wx.T and `outgoing` is Wh.T."""
    for t in range(tokens.shape[0]):
        z = states[t + 1]
        for b in range(z.shape[0]):
            token = tokens[t, b]
            for j in range(z.shape[1]):
                z[b, j] = table[token, j] + bias[j]
        product(z, states[t], outgoing, True)
        squash(z, doubled)


@kernel(forceinline=False)
def backward(flow: Array, states: Array, wh: Array, slope: float, truncation: int) -> None:
    """Turn flow[1:] of (T + 1, B, H) from the states' direct gradients into the sums' total gradients.

    The first state's gradient is added to flow[0]. Nothing passes from one run of `truncation` steps to the run before.
    `slope` is the nonlinearity's at zero.
    """
    one, scale = flow.dtype.type(1), flow.dtype.type(slope)
    for t in range(flow.shape[0] - 1, 0, -1):
        g, h = flow[t], states[t]
        for b in range(g.shape[0]):
            for j in range(g.shape[1]):
                g[b, j] *= scale * (one - h[b, j] * h[b, j])
        if t == 1 or (t - 1) % truncation:
            product(flow[t - 1], g, wh, True)
