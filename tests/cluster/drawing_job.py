"""A job that starts at once, for sweeps."""

import os
import random
import signal

from train_harness.errors import UserError


def draw(run):
    run.write_json("result.json", {"drawn": random.random(), "process": os.getpid()})
    if run.seed == 4:
        raise UserError("A mistake.")
    return True


def outlast(run):
    if not run.resumes:
        run.save("part", "work")
        os.kill(os.getpid(), signal.SIGUSR2)  # what Slurm sends before it preempts a job
    run.write_json("result.json", {"restored": run.restore("part")})
    return True
