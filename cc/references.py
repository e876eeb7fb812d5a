"""Reference programs for imitation, which reaches them through a Hydra `_target_`."""

from dataclasses import dataclass
from pathlib import Path

from cc.api import compile_function, function_names
from tensor_computer.isa.program import Program

BUILT_IN = Path(__file__).with_name("references.c")


@dataclass(frozen=True)
class References:
    """The functions of a C file, by default those written for the built-in tasks."""

    path: str | Path | None = None

    def __call__(self, name: str) -> Program | None:
        """The compiled function of this name, if the file has one that is not static."""
        source = BUILT_IN if self.path is None else Path(self.path)
        return compile_function(source, name) if name in function_names(source) else None
