"""A saved policy as a Python callable that runs as host code.

policy = load_policy("outputs/…")
action = policy(observation)
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.errors import TypingError
from numba.extending import intrinsic
from numpy.typing import NDArray

from tensor_computer.agents.control.encoding import MOST_CELLS, Encoding, encode
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program
from tensor_computer.native.function import NativeFunction
from train_harness.errors import UserError
from train_harness.kernel import kernel
from train_harness.storage import read_text

DESCRIPTION, FUNCTION = "policy.json", "policy.asm"
FORMAT, VERSION = "tensor-computer policy", 1
SIZE_LIMIT = 1 << 16


@intrinsic
def _call(_context: Any, address: Any, words: Any) -> Any:
    """The status of `function(words, len(words) - 1, &words[-1])`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, word = context.make_array(signature.args[1])(context, builder, values[1]), ir.IntType(32)
        length = builder.sub(array.nitems, array.nitems.type(1))
        kind = ir.FunctionType(word, [array.data.type, word, array.data.type])
        arguments = [array.data, builder.trunc(length, word), builder.gep(array.data, [length])]
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), arguments)

    return types.int32(types.int64, words), generate


@kernel
def _decide(observation: NDArray[Any], scale: int, address: int, words: NDArray[np.int32]) -> int:
    encode(observation, scale, words)
    return -1 if _call(address, words) else words[len(words) - 1]


class Policy:
    """From an observation, as the environment gives it, to an action. Each thread needs a Policy of its own."""

    def __init__(self, program: Program, encoding: Encoding) -> None:
        if not (program.signature and [argument.is_array for argument in program.signature.arguments] == [True]):
            raise UserError("A policy's program declares one argument, the observation, with .array.")
        self.encoding, self._function = encoding, NativeFunction(program)
        self._words = np.zeros(encoding.size + 2, np.int32)  # the observation, the memory, the result
        self._shape, self._scale, self._actions, self._first = encoding
        self._address = self._function.address

    def reset(self) -> None:
        """Clear the policy's memory. Call it as an episode begins."""
        self._words[:] = 0

    def __call__(self, observation: Any) -> int:
        """Decide."""
        cells = np.asarray(observation)
        if cells.shape != self._shape:
            raise UserError(f"The policy takes observations of shape {self._shape}, not {cells.shape}.")
        try:
            action = _decide(cells, self._scale, self._address, self._words)
        except (TypingError, NotImplementedError):
            raise UserError(f"The policy cannot read observations of type {cells.dtype}.") from None
        if 0 <= action < self._actions:
            return action + self._first
        result = self._function(self._words[:-1])  # which raises the fault, if that was it
        raise UserError(f"The program chose action {result}, and there are {self._actions}.")


def describe(encoding: Encoding, environment: str) -> dict[str, Any]:
    """What DESCRIPTION holds."""
    return {"format": FORMAT, "version": VERSION, "environment": environment, **encoding._asdict()}


def read_description(path: str | Path) -> Encoding:
    """The encoding that a DESCRIPTION file gives."""
    try:
        stored = json.loads(read_text(path, SIZE_LIMIT))
        if stored["format"] == FORMAT and stored["version"] > VERSION:
            raise UserError(f"{path}: policy version {stored['version']} is newer than {VERSION}. Upgrade to open it.")
        encoding = Encoding(tuple(stored["shape"]), *(stored[name] for name in Encoding._fields[1:]))
        counts = (*encoding.shape, encoding.scale, encoding.actions)
        whole = all(type(number) is int for number in (*counts, encoding.first_action))
        if (
            stored["format"] == FORMAT
            and whole
            and 0 < min(counts) <= max(counts) < 2**31
            and encoding.size <= MOST_CELLS
        ):
            return encoding
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise UserError(f"{path}: not the description of a policy, or a damaged one.")


def load_policy(folder: str | Path) -> Policy:
    """The policy that a run saved in this folder."""
    encoding = read_description(Path(folder, DESCRIPTION))
    return Policy(load_program(Path(folder, FUNCTION)), encoding)
