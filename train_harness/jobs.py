"""From a command line, through Hydra, to a call of `job(run, **settings)`."""

import os
import secrets
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, InstantiationException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from train_harness.errors import UserError
from train_harness.outputs import RunFolder
from train_harness.overrides import key_of, split_arguments, value_of
from train_harness.record import recorded, resumed_overrides, resumed_settings
from train_harness.run import Run
from train_harness.settings import check_targets, explain
from train_harness.status import Status
from train_harness.sweeps import check_launcher


class UnsuccessfulJobError(Exception):
    """Carries a job's `Status` out through Hydra, which drops what a job returns."""


def run_jobs(conf: Path, command: str, arguments: list[str], started: float) -> Status:
    """Run the one job, or the sweep, that the arguments ask for, and say how it ended."""
    flags, overrides = split_arguments(arguments)
    OmegaConf.register_new_resolver("unique", lambda: secrets.token_hex(3), use_cache=True, replace=True)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # the user's own targets, for an installed command as for `python train.py`

    errors: list[Exception] = []

    @hydra.main(config_path=str(conf), config_name=command, version_base="1.3")
    def main(config: DictConfig) -> None:
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            _run_job(config, time.monotonic())
            return
        try:
            _run_job(config, started)
        except Exception as error:  # noqa: BLE001
            errors.append(error)  # Hydra would put a line of its own before it, which helps only in a sweep

    own_arguments = sys.argv
    try:
        overrides = _with_resumed(overrides)
        check_launcher(overrides)
        sys.argv = [sys.argv[0], *overrides, *flags]
        os.environ["HYDRA_FULL_ERROR"] = "1"  # errors come here instead of being printed
        main()
        if errors:
            raise errors[0]
    except UnsuccessfulJobError as error:
        return error.args[0]
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(explain(error, conf, command, overrides)) from None
    except FileExistsError as error:  # Hydra makes the folder itself
        raise UserError(f"{error.filename}: cannot be written: {error.strerror}.") from None
    finally:
        sys.argv = own_arguments
    return Status.SUCCEEDED


def _with_resumed(overrides: list[str]) -> list[str]:
    """A resumed run keeps its settings and, unless it is given another, its folder."""
    given = {key_of(override): override for override in overrides}
    if "resume" not in given or not (folder := value_of(given["resume"])):
        return overrides
    same_folder = [] if "hydra.run.dir" in given else ["hydra.run.dir=" + given["resume"].partition("=")[2]]
    return resumed_overrides(Path(str(folder)), overrides) + same_folder


def _instantiated(job: DictConfig) -> Callable[[Run], bool | Status]:
    try:
        return hydra.utils.instantiate(job, _partial_=True, _convert_="all")
    except InstantiationException as error:
        raise error.__cause__ or error from None  # what the `_target_` itself raised


def _run_job(config: DictConfig, started: float) -> None:
    hydra_config = HydraConfig.get()
    folder = Path(hydra_config.runtime.output_dir)
    folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    overrides = cast(list[str], OmegaConf.to_container(hydra_config.overrides.task))
    settings = cast(dict[str, Any], OmegaConf.to_container(config))
    if config.resume:
        config = OmegaConf.create(settings := resumed_settings(Path(config.resume), settings, overrides))
    with RunFolder(folder, config.resume) as output, recorded(folder, settings, overrides):
        OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        # Every target is imported before the run seeds the generators, and instantiated after.
        for key, node in config.items():
            check_targets(node, str(key))
        run = Run(
            output,
            seed=config.seed,
            device=config.device,
            cluster=config.get("cluster"),
            seconds=config.budget.seconds,
            resume=config.resume,
            started=started,
        )
        job = _instantiated(config.job)
        with run:
            status = Status.of(job(run))
    if run.interrupted:
        print(f"Interrupted. To continue: resume={folder}", file=sys.stderr)
        sys.exit(status.value)  # ends a sweep too
    if not status:
        raise UnsuccessfulJobError(status)
