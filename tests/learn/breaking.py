"""Runs that break off at chosen moments, whatever the clock says."""

import shutil

import numpy as np

from train_harness.run import CHECKPOINT, Run


class Watched(Run):
    """Checkpoints whenever it may, and keeps each checkpoint, as a kill just after it would."""

    checkpoint_due = True

    def __init__(self, folder):
        super().__init__(folder, quiet=True)
        self.saves = 0

    def save(self, name, state):
        super().save(name, state)
        self.saves += 1
        shutil.copy(self.folder / CHECKPOINT, self.folder / f"{self.saves:05}.kept")


class Stopped(Run):
    """Goes on from its folder, and is interrupted once it has looked this many times."""

    def __init__(self, folder, looks):
        super().__init__(folder, resume=folder, quiet=True)
        self.looks = looks

    @property
    def stopping(self):
        self.looks -= 1
        return self.looks < 0


def killed_runs(folder, count):
    """Resumptions of a Watched run, from its first checkpoint to its last. Each notes the steps that it shows."""
    kept = sorted(folder.glob("*.kept"))
    for at in np.unique(np.linspace(0, len(kept) - 1, count).astype(int)):
        shutil.copy(kept[at], folder / CHECKPOINT)
        run = Run(resume=folder, quiet=True)
        run.progress.names = names = []
        run.progress.show = lambda name, *_, names=names, **__: names.append(name)
        yield run


def summary(learned):
    """All of a result but its times."""
    stages = [
        (stage.found_by, stage.candidates, [(p["phase"], p.get("candidates"), p.get("steps")) for p in stage.phases])
        for stage in learned.stages
    ]
    return learned.routine.assembly, learned.solved, learned.held_out, stages
