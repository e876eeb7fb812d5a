"""The options that attach devices, and the computer that they describe. A device is imported only if it is attached."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tensor_computer.commands.options import add_force, count, json_list
from tensor_computer.isa.device_names import device_at
from tensor_computer.isa.devices import CACHE_WAYS, Port
from tensor_computer.isa.faults import Fault, MachineFaultError, StepLimitError
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from train_harness.outputs import check_output, write_output
from train_harness.suggestions import suggestion

if TYPE_CHECKING:
    from tensor_computer.discrete.bus import Device
    from tensor_computer.discrete.computer import Computer
    from tensor_computer.discrete.devices.folders import FileSystem
    from tensor_computer.discrete.devices.rings import Console

# A device's class has its name, capitalized.
MODULES = {
    **{name: f"discrete.devices.{name}" for name in ("cache", "paging", "arbiter", "dma", "ntm", "screen", "disk")},
    "gpu": "gpu.device",
}
UNMAPPED = (Fault.BAD_ADDRESS, Fault.PAGE_NOT_PRESENT)


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument_group("devices", "The ports are always attached, and the GPU if the code uses it.")
    names = f"any of {', '.join(MODULES)}, with commas between them"
    add.add_argument("--attach", type=_names, action="extend", default=[], metavar="NAMES", help=names)
    add.add_argument("--disk", metavar="IMAGE", help="attach the disk in this file, which is created if need be")
    add.add_argument("--screen", metavar="PNG", help="attach the framebuffer, and save it here at the end")
    add.add_argument("--files", metavar="FOLDER", help="let the program read and write the files in this folder")
    add.add_argument("--keyboard", default="", metavar="TEXT", help="characters for the program to read")
    for port in ("mouse", "network"):
        add.add_argument(f"--{port}", default="[]", metavar="JSON", help="words for the program to read, or @FILE")
    add.add_argument("--ways", type=count, metavar="N", help=f"attach the cache, with N ways (default: {CACHE_WAYS})")
    add.add_argument("--gpu-words", type=count, metavar="N", help="the size of GPU memory")
    add.add_argument("--gpu-device", choices=("cpu", "cuda"), default="cpu", help="where torch runs GPU commands")
    add_force(parser)


@contextmanager
def computer(
    program: Program,
    arguments: list[Any],
    options: Namespace,
    *,
    argv: Sequence[str] | None = None,
    files: "FileSystem | None" = None,
    console: "Console | None" = None,
    sent: dict[str, list[int]] | None = None,
    kind: "type[Computer] | None" = None,
) -> Iterator[Any]:
    """The program, loaded on a computer with the devices that it and the options ask for.

    `files` serves where the options name no folder. `sent` collects the words written to each ring, by its port's name.
    """
    from tensor_computer.discrete.computer import Computer
    from tensor_computer.discrete.devices.files import HostFiles
    from tensor_computer.discrete.devices.folders import Folder
    from tensor_computer.discrete.devices.rings import Console, Timer

    program.check_arguments(arguments)
    if options.screen:
        read = [getattr(options, name, None) for name in ("program", "disk", "stdin", "image")]
        lists = [getattr(options, name, "") for name in ("args", "mouse", "network")]
        read += [*getattr(options, "sources", []), *(text[1:] for text in lists if text.startswith("@"))]
        check_output(options.screen, read, options.force)
    console = console or Console()
    host = HostFiles(console, Folder(options.files) if options.files else files, argv or [options.program])
    ports = [console, host, Timer(), *_rings(options, {} if sent is None else sent)]
    with ExitStack() as stack:
        chosen = {name: _build(name, options, stack) for name in _chosen(program, options)}
        loaded = (kind or Computer)(program, arguments, [*ports, *chosen.values()])
        try:
            yield loaded
        except (StepLimitError, KeyboardInterrupt):
            host.write_buffers(loaded.bus)
            raise
        except MachineFaultError as error:
            host.write_buffers(loaded.bus)
            owner = (device_at(int(loaded.status["address"])) or "").removeprefix("the ").lower()
            if error.fault in UNMAPPED and owner in MODULES and owner not in chosen:
                error.args = (f"{error}; that needs --attach {owner}",)
            raise
        if options.screen:
            write_output(options.screen, chosen["screen"].png(), force=options.force)


def _names(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in MODULES:
            raise ArgumentTypeError(f"there is no device {name}. {suggestion(name, MODULES)}")
    return names


def _chosen(program: Program, options: Namespace) -> list[str]:
    uses_gpu = any(instruction.op in (Op.GPU_CMD, Op.GPU_SYNC) for instruction in program.code)
    implied = {"disk": options.disk, "screen": options.screen, "cache": options.ways is not None, "gpu": uses_gpu}
    return [name for name in MODULES if name in options.attach or implied.get(name)]


def _build(name: str, options: Namespace, stack: ExitStack) -> Any:
    settings: dict[str, dict[str, Any]] = {
        "cache": {"ways": CACHE_WAYS if options.ways is None else options.ways},
        "disk": {"path": options.disk},
        "gpu": {"words": options.gpu_words, "device": options.gpu_device},
    }
    device = getattr(import_module(f"tensor_computer.{MODULES[name]}"), name.capitalize())(**settings.get(name, {}))
    return stack.enter_context(device) if name == "disk" else device


def _rings(options: Namespace, sent: dict[str, list[int]]) -> Iterator["Device"]:
    from tensor_computer.discrete.devices.rings import Peripheral

    def ring(port: Port, words: list[int]) -> Peripheral:
        peripheral = Peripheral(port, sink=lambda word: sent.setdefault(port.name.lower(), []).append(word))
        peripheral.feed(words)
        return peripheral

    yield ring(Port.KEYBOARD, [*map(ord, options.keyboard)])
    yield ring(Port.MOUSE, json_list(options.mouse, "--mouse"))
    yield ring(Port.NETWORK, json_list(options.network, "--network"))
