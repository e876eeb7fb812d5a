"""A run for the training that an analysis does on its own account."""

from train_harness.run import Run


class SideRun(Run):
    """It starts from its parent's seed and shows its progress there, but writes nothing and has no time budget.

    A model trained halfway would give a wrong figure, so an interruption ends the analysis instead of the training.
    """

    def __init__(self, parent: Run) -> None:
        super().__init__(seed=parent.seed, device=parent.requested_device, quiet=True)
        self.parent, self.progress = parent, parent.progress

    @property
    def stopping(self) -> bool:
        """Never, but the parent's interruption is raised here."""
        if self.parent.interrupted:
            raise KeyboardInterrupt
        return False
