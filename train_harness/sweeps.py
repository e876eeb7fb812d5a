"""What Hydra's launchers need from ours: to be installed, and to say where a sweep writes."""

import shutil
from importlib import import_module
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from train_harness.errors import UserError, needs_extra

PLUGINS = {"joblib": "joblib", "submitit_local": "submitit", "submitit_slurm": "submitit"}  # by launcher


def check_launcher(overrides: list[str]) -> None:
    """Refuse a launcher that cannot work here."""
    for name, plugin in PLUGINS.items():
        if f"hydra/launcher={name}" in overrides:
            with needs_extra("cluster"):
                import_module(f"hydra_plugins.hydra_{plugin}_launcher")
    if "hydra/launcher=submitit_slurm" in overrides and not shutil.which("srun"):
        raise UserError("submitit_slurm: this machine has no srun. Start from a Slurm node, or use submitit_local.")


class Announcement(Callback):
    """Jobs that submitit runs print to files, so without this a sweep would say nothing."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Name the folder."""
        print(f"The sweep writes to {config.hydra.sweep.dir}", flush=True)
