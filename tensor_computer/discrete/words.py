"""Makes `isa.semantics` callable from kernels. Kernels import it from here."""

from collections.abc import Callable
from inspect import getmembers, isfunction
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from tensor_computer.isa import semantics
from train_harness.kernel import OPTIONS, inlined

__all__ = ["semantics", "signed"]

signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]  # in a kernel, this is what `int` means


@overload(semantics.wrap, jit_options=OPTIONS, strict=False)
def _wrap(value: Any) -> Callable[..., Any] | None:
    return (lambda value: np.int64(np.int32(value))) if isinstance(value, types.Integer) else None


@intrinsic
def _divide(_context: Any, _a: Any, _b: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda _context, builder, _signature, values: builder.sdiv(*values)


@overload(semantics.quotient, jit_options=OPTIONS, strict=False)
def _quotient(a: Any, b: Any) -> Callable[..., Any] | None:
    return (lambda a, b: _divide(a, b)) if isinstance(a, types.Integer) else None  # noqa: PLW0108


for _, function in getmembers(semantics, isfunction):
    if function.__module__ == semantics.__name__ and not hasattr(function, "register"):
        inlined(function)
