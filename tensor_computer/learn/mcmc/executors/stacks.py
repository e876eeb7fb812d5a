"""Many chains' arguments for one launch: nested named tuples in which some arrays have an entry for each chain."""

import operator
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload


class Each(NamedTuple):
    """Marks an array whose first axis counts the chains."""

    entries: Any


def own(nest: Any, number: int) -> Any:
    """One chain's arguments. Kernels call this too."""
    if isinstance(nest, Each):
        return nest.entries[number]
    return type(nest)(*(own(part, number) for part in nest)) if isinstance(nest, tuple) else nest


def _own_type(nest: Any) -> Any:
    if not isinstance(nest, types.BaseNamedTuple):
        return nest
    if nest.instance_class is not Each:
        return types.BaseTuple.from_types([*map(_own_type, nest)], nest.instance_class)
    return nest[0].copy(ndim=nest[0].ndim - 1) if nest[0].ndim > 1 else nest[0].dtype


@intrinsic(target="cuda")
def _own(_context: Any, nest: Any, _number: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        def part(kind: Any, value: Any) -> Any:
            if not isinstance(kind, types.BaseNamedTuple):
                return value
            fields = cgutils.unpack_tuple(builder, value)
            if kind.instance_class is not Each:
                return context.make_tuple(builder, _own_type(kind), [*map(part, kind, fields)])
            entry = context.get_function(operator.getitem, _own_type(kind)(kind[0], types.uint64))
            return entry(builder, (fields[0], values[1]))

        return part(nest, values[0])

    return _own_type(nest)(nest, types.uint64), generate


overload(own, {"forceinline": True}, strict=False, target="cuda")(
    lambda nest, number: lambda nest, number: _own(nest, number)  # noqa: PLW0108
)
