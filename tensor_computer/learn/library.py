"""A library that outlives a run: one file of pseudocode, to which every run adds the routines that it learns.

- Every stage may call every routine in it, unless `calls` lists that stage.
- A curriculum's stage that the file has a routine for is not learned again, and its `found_by` is `library`. That
  routine must pass the stage's known cases, or the run stops and says so.
- The run's own task is always learned. It is not offered its own routine, or any that calls it.
- Routines are frozen: the file keeps the first of each name. One that calls a routine of `learn.library`, or another of
  the same name as one in the file, is not saved. Nor is one that would pass the size limit. The run says so, and goes
  on.
- A run that was offered routines from an earlier one names `library` under `exceptions`.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from numpy.random import Generator

from tensor_computer.isa.opcodes import IMMEDIATE, Instruction, Op
from tensor_computer.learn.problem import TRAINING_CASES
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.library import Subroutine, link, with_callees
from tensor_computer.statements.loading import load_routines
from tensor_computer.statements.naming import label
from tensor_computer.statements.parsing.source import MAX_BYTES
from tensor_computer.tasks.task import Task
from train_harness.errors import UserError
from train_harness.storage import read_text, write_atomically

VERSION = 1
HEADER = "# A library of learned routines, version {}"
CALL_STEPS = 64  # beyond a task's budget, for saving registers


class SharedLibrary:
    """Routines are frozen: the file only grows, and keeps the first routine of each name."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(str(path))
        if self.path.suffix.lower() != ".txt" or not self.path.parent.is_dir():
            raise UserError(f"shared_library={path}: name a .txt file, new or not, in a folder that exists.")
        text = self._text()
        self.earlier = load_routines(self.path) if _names(text) else []  # from other runs
        self.routines = {_key(routine.name): routine for routine in self.earlier}

    def offered(self, task: Task) -> list[Subroutine]:
        """The routines that a task may call: all but its own, and those that rest on that."""
        own = self.routines.get(_key(task.name))
        return [routine for routine in self.routines.values() if own not in with_callees([routine])]

    def routine_for(self, task: Task, random: Generator) -> Subroutine | None:
        """The routine of a task's name, if there is one. It must pass the task's known cases."""
        if (routine := self.routines.get(_key(task.name))) is None:
            return None
        call = Instruction(Op.CALL, a=IMMEDIATE), Instruction(Op.HALT)
        program = link([Subroutine(f"call_{routine.name}", task.signature, call, {0: routine})])
        cases = [*task.training(random, TRAINING_CASES), *task.validation(random)]
        shapes = {tuple(each.is_array for each in one.signature.arguments) for one in (task, routine)}
        if len(shapes) > 1 or not Suite(cases, lambda case: 2 * task.step_budget(case) + CALL_STEPS).passes(program):
            raise UserError(f"{self.path}: its {routine.name} is wrong for the task {task.name}. Rename or delete it.")
        return routine

    def keep(self, routine: Subroutine, given: Sequence[Subroutine]) -> None:
        """Add a routine and what it calls, or raise why not. The file has to stand without `given`."""
        from filelock import FileLock  # slow to import

        needed = with_callees([routine])
        for each in needed:
            if each in given:
                raise UserError(f"it calls {each.name}, of learn.library.")
            if self.routines.get(_key(each.name), each).pseudocode != each.pseudocode:
                raise UserError(f"{self.path} has another {each.name} already.")
        try:
            with FileLock(f"{self.path}.lock"):  # other runs may be adding theirs
                text = self._text().rstrip()
                new = [each.pseudocode for each in needed[::-1] if _key(each.name) not in _names(text)]
                if new:
                    load_routines(text := "\n\n\n".join([text, *new]) + "\n")  # never leave a file that would not load
                    write_atomically(self.path, text)
        except OSError as error:
            raise UserError(f"{self.path}: cannot be written: {error.strerror}.") from None
        self.routines.setdefault(_key(routine.name), routine)

    def _text(self) -> str:
        text = read_text(self.path, MAX_BYTES) if self.path.exists() else ""
        if not text.strip():
            return HEADER.format(VERSION)
        if not (header := re.match(HEADER.format(r"(\d{1,9})\b"), text.lstrip())):
            raise UserError(f"{self.path}: not a shared library, which begins `{HEADER.format(VERSION)}`.")
        if int(header[1]) > VERSION:
            raise UserError(f"{self.path}: a library of version {header[1]}, and this release reads version {VERSION}.")
        return "\n".join(text.splitlines())


def _key(name: str) -> str:
    """Pseudocode writes a routine named max as max_."""
    return label(name).rstrip("_")


def _names(text: str) -> set[str]:
    return {*map(_key, re.findall(r"^def\s+(\w+)", text, re.MULTILINE))}
