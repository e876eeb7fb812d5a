"""A job that starts at once, for sweeps."""

import os
import random

from train_harness.errors import UserError


def draw(run):
    run.write_json("result.json", {"drawn": random.random(), "process": os.getpid()})
    if run.seed == 4:
        raise UserError("A mistake.")
    return True
