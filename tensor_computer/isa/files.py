"""Programs on disk: assembly text, or a versioned binary file in the safetensors container."""

import json
from pathlib import Path
from typing import Any

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.opcodes import Instruction, Op
from tensor_computer.isa.program import Program
from train_harness.errors import UserError
from train_harness.storage import decode_text, read_bytes, write_atomically

FORMAT = "tensor-computer program"
VERSION = 1
MAX_FILE_BYTES = 2**30
TENSOR_PREFIX = "tensor."


def load_program(path: str | Path) -> Program:
    """Read a program from either kind of file, which its contents tell apart."""
    contents = read_bytes(path, MAX_FILE_BYTES)
    if not contents or contents.isspace():
        raise UserError(f"{path}: is empty, so it holds no program.")
    if contents[4:9] == b"\0\0\0\0{":  # the container opens with a 64-bit length, then JSON
        return decode(contents, str(path))
    if Path(path).suffix == ".c":
        raise UserError(f"{path}: is C source. Compile it with tc-cc, adding --function NAME for a single function.")
    return assemble(decode_text(contents, path), str(path), lambda name: _read_tensors(Path(path).with_name(name)))


def save_program(program: Program, path: str | Path) -> None:
    """Write the binary form."""
    write_atomically(path, encode(program))


def encode(program: Program) -> bytes:
    """The binary form. Equal programs give equal bytes."""
    import numpy as np
    import safetensors.numpy

    header = {"format": FORMAT, "version": VERSION, "labels": dict(program.labels), "symbols": dict(program.symbols)}
    header |= {"stack": program.stack, "scratch": program.scratch, "signature": program.signature}
    header |= {key: value for key in ("workspace", "pseudocode", "types") if (value := getattr(program, key))}
    parts: dict[str, np.ndarray] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "code": np.array(program.code, np.int32).reshape(-1, len(Instruction._fields)),
        "data": np.frombuffer(program.data, np.uint8),
    }
    tensors = {TENSOR_PREFIX + name: np.asarray(tensor, order="C") for name, tensor in program.tensors.items()}
    return safetensors.numpy.save(parts | tensors)


def decode(contents: bytes, name: str = "<program>") -> Program:
    """The program that `encode` wrote."""
    import safetensors.numpy

    try:
        parts = safetensors.numpy.load(contents)
        header = json.loads(parts.pop("header").tobytes())
        if header["format"] != FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION:
            raise UserError(f"program format version {header['version']} is newer than {VERSION}. Upgrade to open it.")
        ops = {op.value: op for op in Op}
        rows = parts.pop("code").astype("int32", casting="equiv").tolist()
        return Program(
            code=tuple(Instruction(ops[op], d, a, b, imm) for op, d, a, b, imm in rows),
            data=parts.pop("data").tobytes(),
            labels={label: int(position) for label, position in header["labels"].items()},
            symbols={symbol: int(address) for symbol, address in header["symbols"].items()},
            stack=int(header["stack"]),
            scratch=int(header["scratch"]),
            signature=_signature(*header["signature"]) if header["signature"] else None,
            tensors={key.removeprefix(TENSOR_PREFIX): tensor for key, tensor in parts.items()},
            workspace=int(header.get("workspace", 0)),
            pseudocode=str(header.get("pseudocode", "")),
            types=str(header.get("types", "")),
        )
    except UserError as error:
        raise UserError(f"{name}: {error}") from None
    except (safetensors.SafetensorError, AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise UserError(f"{name}: not a program file, or a damaged one.") from None


def _read_tensors(path: Path) -> dict[str, Any]:
    import safetensors.numpy

    try:
        return safetensors.numpy.load(read_bytes(path, MAX_FILE_BYTES))
    except (safetensors.SafetensorError, KeyError):
        raise UserError(f"{path}: not a safetensors file, or one of a type that NumPy lacks.") from None


def _signature(arguments: list[tuple[str, bool]], result: str | None) -> Signature:
    return Signature(tuple(Argument(str(name), bool(is_array)) for name, is_array in arguments), result)
