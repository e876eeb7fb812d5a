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
