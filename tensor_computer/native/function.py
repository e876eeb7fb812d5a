"""A program as a Python function that runs as host code, on numbers or on NumPy arrays of them.

remainder = NativeFunction(load_program("program.asm"))
remainder(-7), remainder(np.arange(1000))

An argument with more axes than its parameter holds rows, and rows broadcast. Lists and NumPy arrays change in place; a
contiguous `int32` array is not copied. A fault raises `MachineFaultError`, which names the row.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.calling import FOUR_WORDS, as_word
from tensor_computer.isa.opcodes import STORES
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK
from tensor_computer.native.backend import Loaded
from tensor_computer.native.devices import devices_used, refuse_devices
from tensor_computer.native.modules import callable_module, rows_function
from tensor_computer.native.routines import Plan
from tensor_computer.native.status import ADDRESS_SHIFT, error_of
from train_harness.errors import UserError


class NativeFunction:
    """Takes the program's arguments and gives its result, or None if it has none. Arrays change in place.

    An argument with more axes than its parameter holds many rows. Rows broadcast as NumPy's do, and give one result
    each. A fault raises MachineFaultError. Calls release the GIL, and may run in several threads at once.
    """

    def __init__(self, program: Program) -> None:
        self.program, self.signature = program, program.signature or FOUR_WORDS
        plan = Plan(program, [0])
        refuse_devices(devices_used(plan), (), "a native Python function")
        module = callable_module(plan, self.signature, "single")
        module.functions.append(rows_function(self.signature, "rows", "single"))
        self._loaded = Loaded(module)
        self._single, self._rows = self._loaded.functions["single"], self._loaded.functions["rows"]
        self._stores = any(line.op in STORES for line in program.code)
        self._takes_words = not self.signature.arrays

    @property
    def address(self) -> int:
        """Of the host code, which compiled code may call as an export's header says, while this object lives."""
        return ctypes.cast(self._single, ctypes.c_void_p).value or 0

    def __call__(self, *arguments: Any) -> Any:
        """Run the program once, or once for each row."""
        missing = len(self.signature.arguments) - len(arguments)
        if missing:
            if missing < 0 or self.program.signature:
                raise UserError(f"The program takes {self.signature}, and was given {len(arguments)} arguments.")
            arguments += (0,) * missing
        if self._takes_words and all(type(each) is int and INT_MIN <= each <= MASK for each in arguments):
            result = ctypes.c_int32()
            if status := self._single(*arguments, ctypes.byref(result)):
                raise error_of(status, result.value, self.program)
            return None if self.signature.result is None else result.value
        return self._on_rows(arguments)

    def _on_rows(self, arguments: Sequence[Any]) -> Any:
        parameters = self.signature.arguments
        given = [_words(each, *parameter) for each, parameter in zip(arguments, parameters, strict=True)]
        shapes = [each.shape[: each.ndim - is_array] for each, (_, is_array) in zip(given, parameters, strict=True)]
        try:
            rows = np.broadcast_shapes(*shapes) if len(set(shapes)) != 1 else shapes[0]
        except ValueError:
            raise UserError(f"The arguments' rows do not match: {', '.join(map(str, shapes))}.") from None
        columns, passed = [], []
        for words, shape, (_, is_array) in zip(given, shapes, parameters, strict=True):
            column = words if shape == rows else np.broadcast_to(words, rows + words.shape[len(shape) :])
            sharers = sum(np.may_share_memory(words, other) for other in given) if len(given) > 1 else 1
            needs_copy = is_array and (sharers > 1 or not column.flags.writeable)  # the machine's arrays never overlap
            columns.append(np.array(column, order="C", copy=needs_copy or None))
            passed += [columns[-1].ctypes.data, *([min(column.shape[-1], INT_MAX)] if is_array else ())]
        results = np.empty(rows, np.int32)
        outcome = self._rows(results.size, *passed, results.ctypes.data) if results.size else 0
        if self._stores:
            self._write_back(arguments, columns)
        if outcome:
            row = outcome >> ADDRESS_SHIFT
            raise error_of(outcome, int(results.flat[row]), self.program, f", at row {row}" if rows else "")
        return None if self.signature.result is None else results if rows else int(results)

    def _write_back(self, arguments: Sequence[Any], columns: Sequence[NDArray[np.int32]]) -> None:
        changed = [
            (argument, column, name)
            for argument, column, (name, is_array) in zip(arguments, columns, self.signature.arguments, strict=True)
            if is_array and column is not argument and (column != _words(argument, name, is_array)).any()
        ]
        for argument, column, name in changed:
            if isinstance(argument, list) and np.shape(argument) == column.shape:
                argument[:] = column.tolist()
                continue
            target = np.asarray(argument)
            values = column.view(np.uint32) if target.dtype.kind == "u" else column
            is_view = target.flags.writeable and np.may_share_memory(target, np.asarray(argument))
            if not is_view or target.shape != column.shape or (values.astype(target.dtype) != values).any():
                raise UserError(f"The program changes {name!r}, so pass a list or a writable int32 array for each row.")
            target[...] = values


def _words(argument: Any, name: str, is_array: bool) -> NDArray[np.int32]:
    """A user's integers as words. An int32 array stays the very same array."""
    try:
        values = np.asarray(argument)
    except ValueError:
        raise UserError(f"The rows of {name!r} differ in length. Call once for each.") from None
    if values.ndim < is_array:
        raise UserError(f"{name!r} is an array, and was given {argument!r:.40}.")
    if values.dtype == np.int32:
        return values if values.flags.aligned else values.copy()
    if values.size and (values.dtype.kind not in "iub" or values.min() < INT_MIN or values.max() > MASK):
        return np.array([as_word(each) for each in np.asarray(argument, object).flat], np.int32).reshape(values.shape)
    return values.astype(np.int32)
