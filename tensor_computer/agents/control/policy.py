"""A saved policy as a Python callable that runs as host code.

policy = load_policy("outputs/…")
action = policy(observation)
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.errors import TypingError
from numba.extending import intrinsic
from numpy.typing import NDArray

from tensor_computer.agents.control.encoding import ARRAY_SPACES, MOST_CELLS, Actions, Encoding, Part, encode
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program
from tensor_computer.native.function import NativeFunction
from train_harness.errors import UserError
from train_harness.kernel import kernel
from train_harness.storage import read_text

DESCRIPTION, FUNCTION = "policy.json", "policy.asm"
FORMAT, VERSION = "tensor-computer policy", 2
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
        self.encoding, self._function, self._bounds = encoding, NativeFunction(program), encoding.actions.bounds
        self._words = np.zeros(encoding.size + 2 + len(self._bounds), np.int32)  # the last is the result
        self._address, (self._shape, self._scale, path) = self._function.address, encoding.parts[0]
        self._first, self._last = encoding.actions.low[0], self._bounds[0][1]
        self._plain = not path and encoding.actions.space == "Discrete"  # then one compiled call does it all

    def reset(self) -> None:
        """Clear the policy's memory. Call it as an episode begins."""
        self._words[:] = 0

    def __call__(self, observation: Any) -> Any:
        """Decide."""
        try:
            is_plain = self._plain and (cells := np.asarray(observation)).shape == self._shape
            if is_plain and 0 <= (action := _decide(cells, self._scale, self._address, self._words)) <= self._last:
                return action + self._first
            self.encoding.write(observation, self._words)
        except (TypingError, NotImplementedError, LookupError, TypeError, ValueError):
            raise UserError(f"The policy cannot read the observation {observation!r:.60}.") from None
        if (result := _decide(self._words[:0], 1, self._address, self._words)) == -1:
            self._function(self._words[:-1].copy())  # which raises the fault, if that was it
        words = self._words[self.encoding.size + 1 : -1].tolist() if len(self._bounds) > 1 else [result]
        if not all(low <= word <= high for word, (low, high) in zip(words, self._bounds, strict=True)):
            raise UserError(f"The program chose {words}, which is not one of the actions.")
        return self.encoding.actions.decoded(words)


def describe(encoding: Encoding, environment: str) -> dict[str, Any]:
    """What DESCRIPTION holds."""
    spaces = {"parts": [part._asdict() for part in encoding.parts], "actions": encoding.actions._asdict()}
    return {"format": FORMAT, "version": VERSION, "environment": environment, **spaces}


def read_description(path: str | Path) -> Encoding:
    """The encoding that a DESCRIPTION file gives."""
    try:
        stored = json.loads(read_text(path, SIZE_LIMIT), object_hook=_with_tuples)
        if stored["format"] == FORMAT and stored["version"] > VERSION:
            raise UserError(f"{path}: policy version {stored['version']} is newer than {VERSION}. Upgrade to open it.")
        if stored["version"] == 1:
            first = stored["first_action"]
            stored["parts"] = [{"shape": stored["shape"], "scale": stored["scale"]}]
            stored["actions"] = {"low": (first,), "high": (first + stored["actions"] - 1,)}
        parts, actions = tuple(Part(**part) for part in stored["parts"]), Actions(**stored["actions"])
        counts = [*actions.shape, actions.scale, *(count for part in parts for count in (*part.shape, part.scale))]
        if (
            stored["format"] == FORMAT
            and all(type(number) is int and abs(number) < 2**31 for number in (*counts, *actions.low, *actions.high))
            and min(counts) > 0
            and 0 < Encoding(parts, actions).size <= MOST_CELLS
            and all(low <= high for low, high in actions.bounds)
            and len(actions.low) == math.prod(actions.shape)
            and (actions.space in ARRAY_SPACES and actions.dtype in np.sctypeDict)
        ):
            return Encoding(parts, actions)
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise UserError(f"{path}: not the description of a policy, or a damaged one.")


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def load_policy(folder: str | Path) -> Policy:
    """The policy that a run saved in this folder."""
    encoding = read_description(Path(folder, DESCRIPTION))
    return Policy(load_program(Path(folder, FUNCTION)), encoding)
