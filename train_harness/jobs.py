"""From a command line, through Hydra, to a call of `job(run, **settings)`."""

import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from train_harness.composition import Composer, composer_for
from train_harness.errors import UserError
from train_harness.outputs import RunFolder
from train_harness.overrides import key_of, split_arguments, value_of
from train_harness.record import Record, recorded
from train_harness.run import Run
from train_harness.settings import check_targets, explain, explain_value, instantiate
from train_harness.status import Status
from train_harness.sweeps import Ending, check_launcher, is_submitted, log_result, report
from train_harness.trust import check_code, check_replayed, trusted_names


def run_jobs(conf: Path, command: str, arguments: list[str], started: float) -> Status:
    """Run the one job, or the sweep, that the arguments ask for, and say how it ended."""
    flags, typed = split_arguments(arguments)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # the user's own targets, for an installed command as for `python train.py`
    overrides = typed
    try:
        with composer_for(conf, command, flags) as composer:
            overrides = _with_resumed(typed, composer)
            check_launcher(overrides)
            job = partial(_run_job, typed=typed, conf_folders=composer.folders, started=started)
            endings = composer.run(overrides, job)
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(explain(error, conf, command, overrides)) from None
    except FileExistsError as error:  # Hydra makes the folder itself
        raise UserError(f"{error.filename}: cannot be written: {error.strerror}.") from None
    if composer.swept:
        report(endings)
    if mistakes := [ending.mistake for ending in endings if ending.mistake]:
        raise UserError("\n".join(dict.fromkeys(mistakes)))
    statuses = {ending.status for ending in endings}
    return next((worst for worst in (Status.FAILED, Status.INCONCLUSIVE) if worst in statuses), Status.SUCCEEDED)


def _with_resumed(typed: list[str], composer: Composer) -> list[str]:
    """A resumed run keeps its settings and, unless it is given another, its folder."""
    given = {key_of(override): override for override in typed}
    if "resume" not in given or not (folder := value_of(given["resume"])):
        return typed
    if not isinstance(folder, str):
        raise UserError("resume= takes one folder. Resume the runs of a sweep one at a time.")
    record = Record.read(Path(folder))
    replayed = [override for override in record.overrides if key_of(override) not in given]
    check_replayed(record.folder, replayed, composer.is_group)
    same_folder = [] if "hydra.run.dir" in given else ["hydra.run.dir=" + given["resume"].partition("=")[2]]
    return replayed + typed + same_folder


def _run_job(config: DictConfig, typed: list[str], conf_folders: list[Path], started: float) -> Ending:
    """What Hydra calls, perhaps in another process. A mistake is returned, so that a sweep can report every job."""
    hydra_config = cast(DictConfig, HydraConfig.get())
    folder = Path(_unresolved(hydra_config.runtime)["output_dir"])
    folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    settings, swept = _unresolved(config), hydra_config.mode == RunMode.MULTIRUN
    record = Record(folder, _unresolved(hydra_config.overrides)["task"], settings, Path.cwd())
    try:
        resume, trusted = config.resume, None
        if resume:
            record, trusted = record.continuing(Record.read(Path(resume)), typed), trusted_names(typed, conf_folders)
        if is_submitted(hydra_config) and record.is_written():  # Slurm has requeued this job
            resume = folder
        status = _run(record, resume, trusted, time.monotonic() if swept else started, swept)
    except UserError as error:
        return Ending(folder, record.overrides, Status.FAILED, str(error))
    except OmegaConfBaseException as error:
        return Ending(folder, record.overrides, Status.FAILED, explain_value(error))
    return Ending(folder, record.overrides, status)


def _run(record: Record, resume: str | Path | None, trusted: set[str] | None, started: float, swept: bool) -> Status:
    config = OmegaConf.create(record.settings_here())
    settings = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
    if trusted is not None:
        check_code(Path(str(resume)), settings, trusted, record.overrides)
    with RunFolder(record.folder, resume) as output, recorded(record):
        check_targets(record.settings, settings)  # which imports them before the run seeds the generators
        run = Run(
            output,
            seed=settings["seed"],
            device=settings["device"],
            cluster=settings.get("cluster"),
            seconds=settings["budget"]["seconds"],
            resume=resume,
            started=started,
        )
        job = instantiate(settings["job"] | {"_partial_": True})
        with run:
            status = Status.of(job(run))
        log_result(run, record.overrides, swept)
    if run.interrupted:
        print(f"Interrupted. To continue: resume={record.folder}", file=sys.stderr)
        sys.exit(status.value)  # ends a sweep too
    return status


def _unresolved(node: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node))
