"""A program as assembly, an object file, a C header, C source or an executable.

export = Export(load_program("program.asm"), "sort")
Path("sort.c").write_text(export.c_source())

The function is `tc_` and the output's name, or `--name`. Parameter names keep only their ASCII letters and digits, and
gain an underscore. A program with no signature takes four words. An executable for the other processor is linked
statically, by default with `aarch64-linux-gnu-gcc` or `x86_64-linux-gnu-gcc`.

A function's executable takes a word for each parameter, with an array as 3,1,2 or '[3, 1, 2]'. It prints the result and
then each array, and exits 1 after a fault. A C program's takes its own arguments, and exits with R0, or 139 on a fault.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import tempfile
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from string import Template

from tensor_computer.isa import devices
from tensor_computer.isa.calling import FOUR_WORDS
from tensor_computer.isa.device_names import PORTS
from tensor_computer.isa.devices import FILE_MODES, FileCall, FileError, Port
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.program import Program
from tensor_computer.native.c_text import c_text
from tensor_computer.native.code import Module
from tensor_computer.native.devices import SOME_PORT, devices_used, refuse_devices
from tensor_computer.native.memory import Memory
from tensor_computer.native.modules import AFTER_A_FAULT, callable_module
from tensor_computer.native.routines import Plan
from tensor_computer.native.status import ADDRESSED, CAUSE_SHIFT, Refusal
from train_harness.errors import UserError

TRIPLES = {"x86-64": "x86_64-unknown-linux-gnu", "aarch64": "aarch64-unknown-linux-gnu"}
MACHINES = {"x86_64": "x86-64", "amd64": "x86-64", "aarch64": "aarch64", "arm64": "aarch64"}  # as systems name them
HOST = MACHINES.get(platform.machine().lower(), platform.machine())
C_MAIN = "_main"  # the label of a C program's `main`
LONGEST_NAME = 48
WITH_PORTS = "#define TC_PORTS\n#ifndef _XOPEN_SOURCE\n#define _XOPEN_SOURCE 700\n#endif\n"  # -std=c99 hides POSIX
CAUSES: dict[Fault | Refusal, str] = {fault: fault.cause for fault in Fault if Fault.NONE < fault <= Fault.NO_DEVICE}
CAUSES |= {refusal: refusal.name.lower().replace("_", " ") for refusal in Refusal}


class Export:
    """One program's exports. Each has the function `tc_<name>`, which the header describes."""

    def __init__(self, program: Program, name: str = "program") -> None:
        self.program, self.signature = program, program.signature or FOUR_WORDS
        self.name = f"tc_{_identifier(name) or 'program'}"
        self._plan = Plan(program, [0])
        used = devices_used(self._plan)
        if self.signature.arrays:
            refuse_devices(used, [PORTS[Port.CONSOLE]], "an export with array arguments")
        else:
            refuse_devices(used, [PORTS[Port.CONSOLE], PORTS[Port.FILES], SOME_PORT], "an export")
        self._has_ports = bool(used)

    def header(self) -> str:
        """The function's declaration, and for a program that uses the console or files, the code that serves them."""
        parameters = [
            f"int32_t *{name}, int32_t {name}length" if is_array else f"int32_t {name}"
            for name, (_, is_array) in zip(self._names, self.signature.arguments, strict=True)
        ]
        port = f"int64_t {self.name}_port(void *memory, int32_t port, int32_t writes, int32_t word);\n"
        return self._filled(
            "header.h",
            cause_shift=CAUSE_SHIFT,
            causes=",\n".join(f"    TC_{cause.name} = {cause.value}" for cause in CAUSES),
            parameters=", ".join([*parameters, "int32_t *result"]),
            port_declaration=port * self._has_ports,
            ports=f"\n{self._ports()}" if self._has_ports else "",
        )

    def c_source(self) -> str:
        """One C99 file that needs only libc. It has a `main`, unless TC_NO_MAIN is defined."""
        return "\n".join([WITH_PORTS * self._has_ports + self.header(), c_text(self._module), self._main()])

    def assembly(self, target: str = HOST) -> str:
        """The function, for the GNU assembler on Linux."""
        from tensor_computer.native import backend

        return backend.assembly(self._module, _triple(target))

    def object_file(self, target: str = HOST) -> bytes:
        """The function, as a position-independent ELF object."""
        from tensor_computer.native import backend

        return backend.object_file(self._module, _triple(target))

    def executable(self, target: str = HOST, linker: str | None = None) -> bytes:
        """A Linux executable. `linker` is the command of a C compiler for the target."""
        command = _linker_command(target, linker)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "main.c").write_text(f"{WITH_PORTS}{self.header()}\n{self._main()}", encoding="ascii")
            (folder / "program.o").write_bytes(self.object_file(target))
            command += ["-O1", "main.c", "program.o", "-o", "program"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
            if done.returncode or not (folder / "program").is_file():
                raise UserError(f"The linker {command[0]} failed: {done.stderr.strip()[:2000] or 'it wrote nothing.'}")
            return (folder / "program").read_bytes()

    @cached_property
    def _module(self) -> Module:
        return callable_module(self._plan, self.signature, self.name, f"{self.name}_port" if self._has_ports else None)

    @cached_property
    def _names(self) -> list[str]:
        """The parameters in C. No keyword or standard macro ends in an underscore, so any name is safe with one."""
        names = [_identifier(name) for name, _ in self.signature.arguments]
        usable = [name if name[:1].isalpha() and names.count(name) == 1 else "" for name in names]
        return [f"{name}_" if name else f"argument{number}" for number, name in enumerate(usable, 1)]

    def _ports(self) -> str:
        memory = Memory(self.program, 0, Module())
        constants = {name: getattr(devices, name) for name in ("EMPTY", "FAILED", "MAX_OPEN_FILES", "MAX_PATH_BYTES")}
        constants |= {f"CALL_{call.name}": call.value for call in FileCall} | {"STANDARD_STREAMS": 3}
        constants |= {f"PORT_{port.name}": port.value for port in (Port.CONSOLE, Port.FILES)}
        constants |= {"ERROR_EIO": FileError.EIO.value, "AFTER_A_FAULT": AFTER_A_FAULT}
        return self._filled(
            "ports.c",
            errors=", ".join(f"{{{cause.name}, {cause.value}}}" for cause in FileError),
            constants=", ".join(f"{name} = {value}" for name, value in constants.items()),
            regions=", ".join(f"{{{region.start:#x}, {region.end:#x}}}" for region in memory.layout.regions),
            origin=hex(memory.origin),
            modes=", ".join(f'[{number}] = "{mode}"' for number, mode in FILE_MODES.items()),
        )

    def _main(self) -> str:
        if not self.program.signature and (self._has_ports or C_MAIN in self.program.labels):
            keep = "host_argument_count = count, host_arguments = arguments;"
            main = self._filled(
                "command.c", keep_arguments=keep if self._has_ports else "(void)count, (void)arguments;"
            )
        else:
            arrays = [is_array for _, is_array in self.signature.arguments]
            call = [
                f"given[{n}].words, given[{n}].length" if each else f"*given[{n}].words"
                for n, each in enumerate(arrays)
            ]
            main = self._filled(
                "function.c",
                count=len(arrays),
                required=len(arrays) if self.program.signature else 0,
                has_result=int(self.signature.result is not None),
                is_array=", ".join(str(int(each)) for each in (*arrays, False)),
                usage="".join(
                    f" {name.rstrip('_')}{',...' if each else ''}"
                    for name, each in zip(self._names, arrays, strict=True)
                ),
                call=", ".join([*call, "&result"]),
            )
        return self._filled(
            "main.c",
            cause_texts=", ".join(f'[TC_{cause.name}] = "{text}"' for cause, text in CAUSES.items()),
            is_addressed=" || ".join(f"cause == TC_{fault.name}" for fault in ADDRESSED),
            main=main,
        )

    def _filled(self, template: str, **fields: object) -> str:
        text = (files("tensor_computer.native") / "templates" / template).read_text(encoding="ascii")
        return Template(text).substitute(fields, name=self.name)


def _identifier(text: str) -> str:
    return "_".join(re.findall("[A-Za-z0-9]+", text))[:LONGEST_NAME].rstrip("_")


def _triple(target: str) -> str:
    if target not in TRIPLES:
        raise UserError(f"There is no target {target!r}. Choose {' or '.join(TRIPLES)}.")
    return TRIPLES[target]


def _linker_command(target: str, linker: str | None) -> list[str]:
    """A foreign executable is static, so that it runs under an emulator with none of its own libraries."""
    cross = f"{_triple(target).partition('-')[0]}-linux-gnu-gcc"
    is_foreign = (platform.system(), HOST) != ("Linux", target)
    try:
        program, *options = shlex.split(linker or (cross if is_foreign else os.environ.get("CC") or "cc"))
    except ValueError:
        raise UserError(f"The linker {linker or os.environ['CC']!r} is not a command.") from None
    if not (path := shutil.which(program)):
        raise UserError(f"The linker {program} was not found. Install it, or name another C compiler with --linker.")
    command = [os.path.abspath(path), *options]
    return [*command, "-static"] if is_foreign else command
