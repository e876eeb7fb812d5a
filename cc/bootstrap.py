"""Builds the compiler and its libc from their sources on first use, and caches them.

Stage 0, in Python, compiles the compiler into stage 1. That runs on the machine and compiles it again, into stage 2,
which is the one that users get. Stage 3, compiled by stage 2, is the same program.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cc import device_map
from cc.linker import Linker, Unit
from cc.toolchain import Compiler
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.files import VERSION, decode, encode
from tensor_computer.isa.program import Program
from train_harness.storage import cache_folder, read_cached, write_atomically, write_cached

PACKAGE = Path(__file__).resolve().parent
COMPILER_SOURCE = PACKAGE / "compiler" / "cc.c"
LIBC = PACKAGE / "libc"
SOURCES_OF_STAGE_1 = ("compiler/cc.c", "libc/system.c", "libc/memory.c", "libc/string.c")
SOURCES = ("**/*.[ch]", "libc/*.asm", "stage0/*.py", "linker.py", "bootstrap.py")
COMPILER_STACK = 8 << 20  # enough for the limits on nesting in compiler/base.h


class Stage(NamedTuple):
    """A compiler, and the assembly of the libc that was built with it."""

    compiler: Compiler
    libc: str


@cache
def installed() -> Stage:
    """Stage 2, from the cache if it is there and whole."""
    program_file, libc_file = _folder() / "cc.bin", _folder() / "libc.asm"
    if (program := read_cached(program_file)) and (libc := read_cached(libc_file)):
        return Stage(Compiler(decode(program), include_folders()), libc.decode())
    stage = rebuilt_by(stage_1())
    write_cached(libc_file, stage.libc.encode())
    write_cached(program_file, encode(stage.compiler.program))
    return stage


def stage_1() -> Compiler:
    """The compiler as Python compiles it."""
    from cc.stage0.unit import compile_sources

    unit = Unit.parse(compile_sources(SOURCES_OF_STAGE_1, [PACKAGE, *include_folders()]))
    return Compiler(_link(unit, None), include_folders())


def rebuilt_by(compiler: Compiler) -> Stage:
    """The next stage."""
    parts = [compiler.translate(str(path), [f"-N{path.stem}"]).output for path in sorted(LIBC.glob("*.c"))]
    parts += [path.read_bytes() for path in sorted(LIBC.glob("*.asm"))]
    libc = b"".join(parts).decode(errors="replace")
    unit = Unit.parse(compiler.translate(str(COMPILER_SOURCE)).output.decode(errors="replace"))
    return Stage(compiler._replace(program=_link(unit, Unit.parse(libc))), libc)


@cache
def include_folders() -> tuple[Path, ...]:
    """Where the standard headers are. The one that is made from Python's definitions is in the cache."""
    header, text = _folder() / "device_map.h", device_map.header().encode()
    if not header.exists() or header.read_bytes() != text:
        write_atomically(header, text)
    return LIBC / "include", header.parent


def _link(unit: Unit, libc: Unit | None) -> Program:
    return assemble(Linker([unit], libc).program(COMPILER_STACK), "the compiler")


@cache
def _folder() -> Path:
    """The cache's folder for exactly these sources."""
    digest = hashlib.sha256(f"{VERSION} {device_map.header()}".encode())
    for path in sorted(path for pattern in SOURCES for path in PACKAGE.glob(pattern)):
        digest.update(f"\0{path.relative_to(PACKAGE)}\0".encode() + path.read_bytes())
    return cache_folder("cc", digest.hexdigest()[:16])
