"""The C header of the machine's addresses and codes, made from their definitions in Python."""

import re
from collections.abc import Iterator
from enum import EnumType

from tensor_computer.isa import devices, gpu, memory_map, paging
from tensor_computer.isa.memory_map import Region

PREFIXES = {memory_map: "TC_", devices: "TC_", gpu: "TC_GPU_", paging: "TC_PAGING_"}


def header() -> str:
    """The text of <device_map.h>."""
    macros = "".join(f"#define {name} {value if value < 0x1_0000 else hex(value)}\n" for name, value in _constants())
    return f"/* Made by cc/device_map.py. */\n#ifndef _DEVICE_MAP_H\n#define _DEVICE_MAP_H\n{macros}#endif\n"


def _constants() -> Iterator[tuple[str, int]]:
    for module, prefix in PREFIXES.items():
        for name, value in vars(module).items():
            if isinstance(value, EnumType) and value.__module__ == module.__name__:
                words = re.sub(r"\B([A-Z])", r"_\1", name).upper()
                yield from ((f"TC_{words}_{key}", int(getattr(value, key))) for key in value.__members__)
            elif isinstance(value, Region):
                yield from ((f"{prefix}{name}_START", value.start), (f"{prefix}{name}_BYTES", value.size))
            elif isinstance(value, int):
                yield prefix + name, value
