"""The exports: in this process, as C under the undefined-behaviour sanitizer, and as AArch64 under an emulator."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tensor_computer.isa.faults import Fault, MachineFaultError
from tensor_computer.native.export import Export
from tensor_computer.native.function import NativeFunction
from tests.conformance.generator import CORE_FAULTS
from tests.conformance.outcome import Engine, Outcome

FAULTS = tuple(fault for fault in CORE_FAULTS if fault != Fault.NO_DEVICE)  # an export refuses those programs
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsanitize=undefined", "-fno-sanitize-recover"]


def in_process(program, arguments):
    values, *words = arguments
    values = [*values]
    try:
        return Outcome(0, NativeFunction(program)(values, *words), [values], fault=Fault.NONE)
    except MachineFaultError as error:
        return Outcome(1, arrays=[values], fault=error.fault, pc=error.pc)


def system_program(name):
    return shutil.which(name) or pytest.skip(f"needs the system program {name}")


def outcome_of(command, arguments):
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, check=False)
    if not done.returncode:
        result, values = map(json.loads, done.stdout.splitlines())
        return Outcome(0, result, [values], fault=Fault.NONE)
    report = re.fullmatch(r"fault at PC (\d+): ([a-z ]+?)( 0x\w+)?\n", done.stderr)
    assert report, done.stderr
    return Outcome(1, fault=Fault[report[2].upper().replace(" ", "_")], pc=int(report[1]))


def sanitized_c(program, arguments):
    with tempfile.TemporaryDirectory() as folder:
        source = Export(program).c_source().encode()
        subprocess.run([system_program("gcc"), *STRICT, "-xc", "-", "-o", f"{folder}/c"], input=source, check=True)
        return outcome_of([f"{folder}/c"], arguments)


def emulated(program, arguments):
    emulator, linker = system_program("qemu-aarch64"), system_program("aarch64-linux-gnu-gcc")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "aarch64")
        path.write_bytes(Export(program).executable("aarch64", linker))
        path.chmod(0o700)
        return outcome_of([emulator, path], arguments)


ENGINES = {
    "native": Engine(in_process, faults=FAULTS),
    "native_c": Engine(sanitized_c, faults=FAULTS, seeds=12),
    "native_aarch64": Engine(emulated, faults=FAULTS, seeds=12),
}
