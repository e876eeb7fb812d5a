"""exp, tanh and softmax for kernels. In float32 they use polynomials, which vectorise where calls to libm do not."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

from train_harness.kernel import OPTIONS, kernel
from umrnn.compiled.matrices import Array

_EXACT_ORDER = OPTIONS | {"fastmath": {"contract"}}  # reordering would undo the two-part reduction below
_ONE, _TWO, _HALF = np.float32(1), np.float32(2), np.float32(0.5)
_LOG2_E = np.float32(1 / math.log(2))
_LN2_HIGH = np.float32(355 / 512)  # few enough bits that its multiples are exact
_LN2_LOW = np.float32(math.log(2) - 355 / 512)
_LOWEST = np.float32(-60)  # e^-60 is as good as zero, and its products stay clear of slow subnormal numbers
_C2, _C3, _C4, _C5, _C6, _C7 = (np.float32(1 / math.factorial(n)) for n in range(2, 8))
_EXPONENT_BIAS, _MANTISSA_BITS = 127, 23


def exp(x: Any) -> Any:
    """e^x, for x <= 0."""
    return math.exp(x)


def tanh(x: Any) -> Any:
    """The hyperbolic tangent."""
    return math.tanh(x)


@register_jitable(**_EXACT_ORDER)
def _split_exp(x: Any) -> tuple[Any, Any]:
    """(s, q) with e^x = s (1 + q), s being a power of two."""
    x = _LOWEST if x < _LOWEST else x  # noqa: FURB136  (keeps NaN, and vectorises)
    n = np.floor(x * _LOG2_E + _HALF)
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    q = r + r * r * (_C2 + r * (_C3 + r * (_C4 + r * (_C5 + r * (_C6 + r * _C7)))))
    return np.int32((np.int32(n) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float32), q


@overload(exp, jit_options=_EXACT_ORDER)
def _exp(x: Any) -> Any:
    def single(x: Any) -> Any:
        scale, q = _split_exp(x)
        return scale + scale * q

    return single if x == types.float32 else exp


@overload(tanh, jit_options=_EXACT_ORDER)
def _tanh(x: Any) -> Any:
    def single(x: Any) -> Any:
        scale, q = _split_exp(-_TWO * abs(x))
        less_one = scale * q + (scale - _ONE)  # e^-2|x| - 1, without cancellation near zero
        return math.copysign(less_one / (_TWO + less_one), x)

    return single if x == types.float32 else tanh


@kernel(forceinline=False, fastmath=True)
def softmax_error(row: Array, bias: Array, target: int, scale: float) -> float:
    """-log P(target) for the logits `row` + `bias`. `row` becomes `scale` times that loss's gradient."""
    real = row.dtype.type
    top, others = row[0] + bias[0], real(0)
    for o in range(len(row)):
        row[o] += bias[o]
        top = row[o] if row[o] > top else top  # noqa: FURB136
    lead = top - row[target]
    for o in range(len(row)):
        row[o] = exp(row[o] - top)
    own, row[target] = row[target], 0
    for o in range(len(row)):  # 1 - P(target) is the sum of the others, which keeps its digits when the model is sure
        others += row[o]
    row[target], share = -others, real(scale) / (own + others)
    for o in range(len(row)):
        row[o] *= share
    return float(lead + math.log(own + others))
