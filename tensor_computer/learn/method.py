"""The interface of every way to find programs, and the one loop that runs them.

Methods are scheduled by work and never by seconds, so a seed fixes the result. One unit of work is about 10 ns of one
core: a vector instruction of an MCMC chain, for instance. A method estimates its own, from what it has counted.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

from train_harness.run import Run
from train_harness.threads import in_parallel

Candidate_co = TypeVar("Candidate_co", covariant=True)

ROUND_WORK = 10_000_000  # between two looks at the clock


class Method(Protocol[Candidate_co]):
    """A search for programs of any form, which can be paused, saved and restored."""

    @property
    def finished(self) -> bool:
        """Whether more work would achieve nothing."""

    def advance(self, work: int) -> int:
        """Do about this much work, and return how much was done. That may be less, or one indivisible step more."""

    def candidates(self) -> Sequence[Candidate_co]:
        """The best programs that it now has to offer, best first. The caller checks them."""

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs, as arrays and plain values."""

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a `state_dict`."""


def advance_together(quotas: Sequence[tuple[Method[Any], int]]) -> list[int]:
    """Give each method its work, side by side, and return what each did. The last runs on the calling thread."""
    return in_parallel([partial(method.advance, work) for method, work in quotas])


class Portfolio(Method[Candidate_co]):
    """Methods that share the work, equally or in proportion to `shares`. They run side by side on threads.

    One that overspends sits out until the others have caught up.
    """

    def __init__(self, methods: Sequence[Method[Candidate_co]], shares: Sequence[float] | None = None) -> None:
        self.methods, self.shares = methods, shares or [1.0] * len(methods)
        self._debts = [0] * len(methods)

    @property
    def finished(self) -> bool:
        """Whether all of them are."""
        return all(method.finished for method in self.methods)

    def advance(self, work: int) -> int:
        """Divide the work among those that are not finished."""
        active = [number for number, method in enumerate(self.methods) if not method.finished]
        total = sum(self.shares[number] for number in active)
        for number in active:
            self._debts[number] -= max(1, round(work * self.shares[number] / total))
        due = [number for number in active if self._debts[number] < 0]
        spent = advance_together([(self.methods[number], -self._debts[number]) for number in due])
        for number, amount in zip(due, spent, strict=True):
            self._debts[number] = max(0, self._debts[number] + amount)
        return sum(spent)

    def candidates(self) -> list[Candidate_co]:
        """Each method's in turn."""
        return [candidate for method in self.methods for candidate in method.candidates()]

    def state_dict(self) -> dict[str, Any]:
        """Each method's state and debt."""
        return {"methods": [method.state_dict() for method in self.methods], "debts": list(self._debts)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint of the same methods."""
        self._debts = state["debts"]
        for method, saved in zip(self.methods, state["methods"], strict=True):
            method.load_state_dict(saved)


def drive(
    run: Run, method: Method[Any], name: str, *, until: Callable[[], bool] = lambda: False, work: int = ROUND_WORK
) -> None:
    """Advance a method, `work` at a time, until it is finished, `until()` holds or the run must stop.

    It goes on from the checkpoint's part called `name`, if there is one, and keeps that part up to date.
    """
    if (saved := run.restore(name)) is not None:
        method.load_state_dict(saved)
    checkpointed = saved is not None
    while not (method.finished or until() or run.stopping):
        method.advance(work)
        if run.checkpoint_due:
            run.save(name, method.state_dict())
            checkpointed = True
    if checkpointed or run.stopping:  # otherwise it was so short that it is quicker done again
        run.save(name, method.state_dict())
