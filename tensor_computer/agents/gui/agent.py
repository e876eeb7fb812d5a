"""A learned agent and its folder: `agent.json`, and `program.asm`, which is what runs."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.page import Sees
from tensor_computer.agents.gui.reading import Example, RequestReader, Scores, distinct_wordings
from tensor_computer.agents.gui.tasks import Task, find_task
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program
from train_harness.errors import UserError
from train_harness.storage import read_text, write_atomically

FORMAT = "tensor-computer GUI agent"
VERSION = 2
MAX_BYTES = 2**22


@dataclass(frozen=True)
class Agent:
    """A program for a task. With a `model`, that reads each request, prompted by the `examples`."""

    task: Task
    sees: Sees
    program: Program
    model: str | None = None
    examples: tuple[Example, ...] = ()
    keys: tuple[str, ...] | None = None  # of the fields that a user gives, if the page is a plain one
    version: int = VERSION  # of the bridge that it was compiled for

    def player(self) -> Player:
        """A computer that runs the program, with the model attached."""
        reader = RequestReader(scores_of(self.model), self.examples) if self.model else None
        return Player(self.program, reader, self.version)

    def save(self, folder: Path) -> None:
        """Write the agent's folder."""
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / "program.asm", disassemble(self.program))
        settings = {"format": FORMAT, "version": self.version, "task": self.task.reference, "sees": self.sees}
        settings |= {"model": self.model, "examples": {request: dict(fields) for request, fields in self.examples}}
        write_atomically(folder / "agent.json", json.dumps(settings | {"keys": self.keys}, indent=2) + "\n")


def load_agent(folder: str | Path) -> Agent:
    """The agent that `save` wrote."""
    path = Path(folder, "agent.json")
    if not path.exists():
        raise UserError(f"{folder}: holds no agent.json. Name one task's folder in a GUI run, such as RUN/login-user.")
    try:
        stored = json.loads(read_text(path, MAX_BYTES))
        if stored["format"] != FORMAT:
            raise ValueError
        if stored["version"] > VERSION:
            raise UserError(f"{path}: agent version {stored['version']} is newer than {VERSION}. Upgrade to open it.")
        examples = distinct_wordings(Example(text, (*fields.items(),)) for text, fields in stored["examples"].items())
        task, sees, model = find_task(stored["task"]), stored["sees"], stored["model"]
        keys = None if stored.get("keys") is None else tuple(map(str, stored["keys"]))
        if sees not in get_args(Sees) or not (model is None or (isinstance(model, str) and examples)):
            raise ValueError
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise UserError(f"{path}: not an agent's settings, or damaged.") from None
    return Agent(task, sees, load_program(path.with_name("program.asm")), model, examples, keys, stored["version"])


@cache
def scores_of(model: str) -> Scores:
    """A language model, loaded once."""
    from tensor_computer.agents.gui.language import LanguageModel

    return LanguageModel(model).scores
