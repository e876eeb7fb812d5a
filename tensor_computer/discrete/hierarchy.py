"""The instruction loop's route through paging, cache and bus. It is compiled only for runs that attach one of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from tensor_computer.discrete.devices import arbiter, cache, paging
from tensor_computer.discrete.interpreter import Core, access_fault, entry_point, locate, loop, place_of, retire
from tensor_computer.isa.devices import LINE_WORDS
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.paging import LEVELS
from train_harness.kernel import OPTIONS, inlined, kernel

ACCESS = np.dtype([(name, "i8") for name in ("made", "virtual", "physical", "writing", "cached")], align=True)


class Route(NamedTuple):
    """The three stages, and the current instruction's access, which they account for only once it has completed."""

    access: NDArray[Any]  # one ACCESS record
    paging: paging.State
    cache: cache.State
    arbiter: arbiter.State


class Hierarchy:
    """Runs a processor through the stages that are attached."""

    def __init__(self, core: Core, **stages: Any) -> None:
        absent: dict[str, Any] = {"paging": paging.state(0), "cache": cache.state(0, 0), "arbiter": arbiter.state(())}
        self._core, self.route = core, Route(np.zeros(1, ACCESS), **absent | stages)

    def run(self, budget: int) -> int:
        """Execute at most `budget` instructions, and return a Stop."""
        return entry_point(_run, self._core, self.route, budget)(self._core, self.route, budget)

    def retire(self) -> None:
        """Account for the instruction at which `run` stopped, which a device has since completed."""
        entry_point(_retire_served, self._core, self.route)(self._core, self.route)

    def physical(self, address: int) -> int:
        """What an address translates to, whatever the page's permissions."""
        arguments = self.route.paging, self._core, address
        physical = entry_point(paging.look_up, *arguments)(*arguments)
        if physical < 0:
            raise DeviceError(Fault(-physical), f" {address:#x}")
        return physical


@overload(locate, jit_options=OPTIONS, strict=False)
def _locate(route: Any, core: Any, address: Any, size: Any, writing: Any, on_stack: Any) -> Callable[..., int] | None:
    def translated(route: Route, core: Core, address: int, size: int, writing: bool, on_stack: bool) -> int:
        physical = paging.translate(route.paging, core, address, writing)
        if physical < 0:
            return physical
        in_ram = access_fault(core, physical, size) == Fault.NONE
        access = route.access[0]
        access.made, access.virtual, access.physical = True, address, physical
        access.writing, access.cached = writing, in_ram and len(route.cache.lines) > 0
        if in_ram:
            return physical
        return -Fault.BAD_ADDRESS.value if on_stack else place_of(core, physical, size)

    return translated if getattr(route, "instance_class", None) is Route else None


@overload(retire, jit_options=OPTIONS, strict=False)
def _retire(route: Any, core: Any) -> Callable[..., None] | None:
    def account(route: Route, core: Core) -> None:
        access, words = route.access[0], 0
        if access.made:
            access.made = False
            words = LEVELS * paging.record(route.paging, core, access.virtual, access.writing)
            words += LINE_WORDS * cache.record(route.cache, access.physical, access.writing) if access.cached else 1
        arbiter.record(route.arbiter, words)

    return account if getattr(route, "instance_class", None) is Route else None


@inlined
def resume(core: Core, route: Route, budget: int) -> int:
    """The instruction loop, forgetting the access of an instruction that faulted."""
    route.access[0].made = False
    return loop(core, route, budget)


@kernel
def _run(core: Core, route: Route, budget: int) -> int:
    return resume(core, route, budget)


@kernel
def _retire_served(core: Core, route: Route) -> None:
    retire(route, core)
