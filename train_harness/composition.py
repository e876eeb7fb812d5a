"""Hydra, driven directly: `hydra.main` composes every config twice, and drops what the jobs return."""

import logging
import secrets
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra.version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import ConfigCompositionException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from train_harness.errors import UserError


class Composer:
    """Composes a command's config under Hydra's own flags, and has Hydra call a job with it."""

    def __init__(self, conf: Path, command: str, flags: list[str]) -> None:
        self._parser = _parser()
        self._flags: Namespace = self._parser.parse_args(flags)
        if self._flags.experimental_rerun:
            raise UserError("--experimental-rerun is not supported. Use resume=DIR.")
        self._name, self.swept = self._flags.config_name or command, self._flags.multirun
        self.folders = [Path(self._flags.config_path or conf).resolve()]  # of config files
        search_path = create_config_search_path(str(self.folders[0]))
        if self._flags.config_dir:
            self.folders.append(Path(self._flags.config_dir).resolve())
            search_path.prepend("command-line", f"file://{self.folders[1]}", SearchPathQuery(provider="schema"))
        if missing := [folder for folder in self.folders if not folder.is_dir()]:
            raise UserError(f"{missing[0]}: no such folder of config files.")
        self._hydra: Any = Hydra.create_main_hydra2(command, search_path)

    def is_group(self, key: str) -> bool:
        """Whether an override of this key chooses a config file."""
        return self._hydra.config_loader.repository.group_exists(key)

    def run(self, overrides: list[str], job: Callable[[DictConfig], Any]) -> list[Any]:
        """What each call of the job returns. There is none if the flags only ask to be shown something."""
        if self._show(overrides):
            return []
        if not self.swept:
            try:
                return [self._hydra.run(self._name, job, overrides).return_value]
            except (AssertionError, ConfigCompositionException):  # how Hydra refuses a config that asks for a sweep
                if self._hydra.get_mode(self._name, overrides) != RunMode.MULTIRUN:
                    raise
        self.swept = True
        batches = self._hydra.multirun(self._name, job, [*overrides, "hydra.mode=MULTIRUN"])
        return [each.return_value for batch in batches for each in batch]

    def _show(self, overrides: list[str]) -> bool:
        flags = self._flags
        if flags.hydra_help:
            self._hydra.hydra_help(self._name, self._parser, flags)
        elif flags.cfg:
            self._hydra.show_cfg(self._name, overrides, flags.cfg, flags.package, flags.resolve)
        elif flags.info:
            self._hydra.show_info(flags.info, self._name, overrides)
        elif flags.shell_completion:
            self._hydra.shell_completion(self._name, overrides)
        else:
            return False
        return True


@contextmanager
def composer_for(conf: Path, command: str, flags: list[str]) -> Iterator[Composer]:
    """A composer, for as long as it holds Hydra's global state."""
    hydra.version.setbase("1.3")
    OmegaConf.register_new_resolver("unique", lambda: secrets.token_hex(3), use_cache=True, replace=True)
    handlers, level = [*logging.root.handlers], logging.root.level
    try:
        yield Composer(conf, command, flags)
    finally:
        GlobalHydra.instance().clear()
        logging.root.handlers = handlers  # --info would leave every library's debugging on the standard output
        logging.root.setLevel(level)


def _parser() -> ArgumentParser:
    """Hydra's parser. One of its help texts is no string, which Python 3.14 refuses as soon as it is added."""
    setattr(ArgumentParser, "_check_help", lambda *_: None)  # noqa: B010 - it hides the inherited check
    try:
        return get_args_parser()
    finally:
        delattr(ArgumentParser, "_check_help")
